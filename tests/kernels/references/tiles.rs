//! Kernels that are written for groups of one size.

use std::array::from_fn;

use super::{ROUNDING, Setting, total};
use crate::Outcome;

pub fn clamped_tile(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.groups_of(&[16, 16]);
    let ([width, height], low, high, steps) = (grid.extents(), 2, 12, 3);
    let mut image = setting.signed_floats(width * height);
    let launch = setting.launch(&grid).arg("steps", steps);
    let launch = launch
        .arg("low", low)
        .arg("high", high)
        .buffer("in", &image);
    let results = launch.output::<f32>("out", image.len()).run()?;

    for step in 1..=steps {
        let (before, inside) = (image.clone(), step..16 - step);
        for (x, y) in grid
            .pixels()
            .filter(|(x, y)| inside.contains(&(x % 16)) && inside.contains(y))
        {
            let (at, row) = (y * width + x, y * width + x / 16 * 16);
            let (west, east) = (row + low.max(x % 16 - 1), row + high.min(x % 16 + 1));
            image[at] = total([at, west, east, at - width, at + width].map(|at| before[at])) / 5.0;
        }
    }
    results
        .within(ROUNDING)
        .expect("out", image.into_iter().enumerate())
}

pub fn narrow_groups(setting: &mut Setting) -> Outcome {
    let (grid, n) = (setting.shape.groups_of(&[4, 4, 4]), 128);
    let charges = setting.floats(4 * n, 0.0..90.0);
    let launch = setting
        .launch(&grid)
        .arg("n", n)
        .buffer("charges", &charges);
    let results = launch.output::<f32>("grid", grid.cells().count()).run()?;

    let potential = |cell @ [x, y, z]: [usize; 3]| {
        let term = |charge: &[f32]| {
            let squared = total((0..3).map(|axis| (charge[axis] - cell[axis] as f32).powi(2)));
            charge[3] * (1.0 - squared / 1e4).max(0.0).powi(2)
        };
        (
            x / 4 * 64 + z * 16 + y * 4 + x % 4,
            total(charges.chunks(4).map(term)),
        )
    };
    results
        .within(ROUNDING)
        .expect("grid", grid.cells().map(potential))
}

pub fn same_in_every_group(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.groups_of(&[64]);
    let blocks = setting.signed_floats(16 * grid.items().len());
    let results = setting.launch(&grid).buffer("blocks", &blocks).run()?;

    let turned = blocks.chunks(2).enumerate().map(|(at, v)| {
        let turn = (at % 512 / 64 * (at % 64)) as f32 * std::f32::consts::TAU / 512.0;
        let (radius, angle) = (v[0].hypot(v[1]), v[1].atan2(v[0]) - turn);
        (at, [radius * angle.cos(), radius * angle.sin()])
    });
    results.within(ROUNDING).expect_vectors("blocks", turned)
}

pub fn split_ids(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.groups_of(&[64]);
    let mut data = setting.signed_floats(8 * grid.items().len());
    let results = setting.launch(&grid).buffer("data", &data).run()?;

    for block in data.as_chunks_mut::<512>().0 {
        for _ in 0..4 {
            // The two high digits of an octal index change places.
            let source = |at: usize| at / 8 % 8 * 64 + at / 64 * 8 + at % 8;
            *block = from_fn(|at| (block[source(at)] + block[source(at) ^ 64]) / 2.0);
        }
    }
    results
        .within(ROUNDING)
        .expect("data", data.into_iter().enumerate())
}
