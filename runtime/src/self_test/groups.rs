//! What the work-items of a group do together.

use super::rig::{Check, Outcome, Rig, compare};
use crate::NdRange;

pub const CHECKS: &[Check] = &[
    ("barriers with `local` memory", |rig| {
        exchange(rig, "local_barriers")
    }),
    ("barriers with `global` memory", |rig| {
        exchange(rig, "global_barriers")
    }),
    ("atomics in `local` memory", |rig| {
        let got = rig.launch("local_atomics", &[], &NdRange::new(&[8, 3]), 1)?;
        compare(&got, &[24 * 36], |_| "a sum".into())
    }),
];

/// Several warps, as one may keep in step with no barrier.
const GROUP_SIZE: usize = 256;

fn exchange(rig: &Rig, kernel: &str) -> Outcome {
    let size = rig
        .largest_group(kernel)?
        .min(rig.context().device().limits().local_size[0])
        .min(GROUP_SIZE);
    let range = NdRange::new(&[size]).with_local(&[size]);
    let got = rig.launch(kernel, &[], &range, 2 * GROUP_SIZE + 1)?;
    let right: Vec<u32> = (3000..3000 + size as u32).rev().collect();
    compare(&got, &right, |at| format!("what work-item {at} received"))
}
