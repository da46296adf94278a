//! Ids, sizes and offsets. Work-items report them in rows that an atomic counter hands out, so that
//! a wrong id is seen and does no harm.

use kiln_icd::sys::{CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_VALUE, CL_INVALID_WORK_GROUP_SIZE};

use super::rig::{Check, Outcome, Problem, Rig, compare, require};
use crate::{Arg, Error, NdRange};

pub const CHECKS: &[Check] = &[
    ("atomics in `global` memory", |rig| {
        let got = rig.launch("global_atomics", &[], &NdRange::new(&[96]), 5)?;
        compare(&got, &[288, 95, 96, 7, 1], |_| "a result".into())
    }),
    ("ids and offsets", |rig| {
        launch(rig, &[15], &[5], &[70_001], 0)?;
        launch(rig, &[6, 10], &[3, 2], &[0, 0], 0)?;
        launch(rig, &[4, 9, 4], &[2, 3, 1], &[7, 11, 13], 0)?;
        launch(rig, &[2, 1, 6], &[1, 1, 2], &[0, 5, 3], 0)?;
        match rig.context().device().has_non_uniform_groups() {
            true => launch(rig, &[7, 5, 3], &[3, 4, 2], &[1, 2, 3], 0),
            false => Ok(()),
        }
    }),
    ("ids in a large launch", |rig| {
        (0..3).try_for_each(|axis| {
            // Groups of two tell a count of groups from a count of work-items.
            let (mut global, mut local) = ([1; 3], [1; 3]);
            (global[axis], local[axis]) = (2 * (MOST_BLOCKS + 4), 2);
            match launch(rig, &global, &local, &[3; 3], MOST_BLOCKS - 2) {
                // A launch that is refused gives nobody wrong results.
                Err(Problem::Refused(Error::OpenCl {
                    code:
                        CL_INVALID_GLOBAL_WORK_SIZE | CL_INVALID_VALUE | CL_INVALID_WORK_GROUP_SIZE,
                    ..
                })) => Ok(()),
                outcome => outcome,
            }
        })
    }),
];

/// A grid has at most so many along y and z on many GPUs, so that a driver must split a larger one.
const MOST_BLOCKS: usize = 65_535;

/// After `get_work_dim`, a row has each of these for x, y and z.
const FUNCTIONS: [&str; 7] = [
    "get_num_groups",
    "get_local_size",
    "get_local_id",
    "get_group_id",
    "get_global_id",
    "get_global_offset",
    "get_global_size",
];
const COLUMNS: usize = 1 + 3 * FUNCTIONS.len();
const MOST_ROWS: usize = 256;

type Row = [u32; COLUMNS];

fn launch(rig: &Rig, global: &[usize], local: &[usize], offset: &[usize], least: usize) -> Outcome {
    let range = NdRange::new(global).with_local(local).with_offset(offset);
    let args = [Arg::Value(&(least as u32).to_ne_bytes())];
    let words = rig.launch("ids", &args, &range, 1 + COLUMNS * MOST_ROWS)?;
    let right = right_rows(global, local, offset, least);
    compare(&words, &[right.len() as u32], |_| {
        "the number of work-items that reported".into()
    })?;
    let got: &[Row] = &words[1..].as_chunks().0[..right.len()];
    for column in 0..COLUMNS {
        let [got, right] = [got, &right].map(|rows| sorted(rows.iter().map(|row| row[column])));
        compare(&got, &right, |_| match column.checked_sub(1) {
            Some(at) => format!("`{}({})`", FUNCTIONS[at / 3], at % 3),
            None => "`get_work_dim()`".into(),
        })?;
    }
    require(sorted(got) == sorted(&right), || {
        "the ids of a work-item did not fit each other".into()
    })
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

fn right_rows(global: &[usize], local: &[usize], offset: &[usize], least: usize) -> Vec<Row> {
    let dimensions = global.len() as u32;
    let pad = |sizes: &[usize], unused| [0, 1, 2].map(|d| *sizes.get(d).unwrap_or(&unused));
    let (global, local, offset) = (pad(global, 1), pad(local, 1), pad(offset, 0));
    let row = |place: [usize; 3]| {
        let mut row = [dimensions; COLUMNS];
        for d in 0..3 {
            let group = place[d] / local[d];
            let answers = [
                global[d].div_ceil(local[d]),
                local[d].min(global[d] - group * local[d]),
                place[d] % local[d],
                group,
                offset[d] + place[d],
                offset[d],
                global[d],
            ];
            for (function, answer) in answers.into_iter().enumerate() {
                row[1 + 3 * function + d] = answer as u32;
            }
        }
        row
    };
    let [x, y, z] = global;
    let places = (0..x * y * z).map(|n| [n % x, n / x % y, n / x / y]);
    let places = places.filter(|[i, j, k]| i / local[0] + j / local[1] + k / local[2] >= least);
    places.map(row).collect()
}
