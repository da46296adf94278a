//! The approximate instructions that Kiln's math functions are made of.

use super::rig::{Check, Outcome, Rig, require};
use crate::{Arg, Buffer, NdRange, Route};

pub const CHECKS: &[Check] = &[("approximate instructions", accuracy)];

enum Bound {
    Ulps(f64),
    Absolute(f64),
}

/// It takes an input, and the input at the opposite end.
type Exact = fn(f64, f64) -> f64;

/// With OpenCL's bounds: for the `native_` functions, those of fast math.
const FUNCTIONS: [(&str, Exact, Bound); 9] = [
    ("division", |x, y| y / x, Bound::Ulps(2.5)),
    ("`sqrt`", |x, _| x.sqrt(), Bound::Ulps(3.0)),
    ("`rsqrt`", |x, _| x.sqrt().recip(), Bound::Ulps(2.0)),
    ("`exp2`", |x, _| x.exp2(), Bound::Ulps(3.0)),
    ("`log2`", |x, _| x.log2(), Bound::Ulps(3.0)),
    ("`native_recip`", |x, _| x.recip(), Bound::Ulps(2.5)),
    ("`native_log2`", |x, _| x.log2(), Bound::Absolute(-21.0)),
    ("`native_sin`", |x, _| x.sin(), Bound::Absolute(-11.0)),
    ("`native_cos`", |x, _| x.cos(), Bound::Absolute(-11.0)),
];

const INPUTS: usize = 64;

fn accuracy(rig: &Rig) -> Outcome {
    // There the functions are the driver's own, so a fallback would gain nothing.
    if matches!(rig.route, Route::Spirv | Route::Driver) {
        return Ok(());
    }
    // All the bounds hold from a half to two.
    let inputs: [f32; INPUTS] = std::array::from_fn(|i| 0.51 + 0.0233 * i as f32);
    let buffer = Buffer::from_slice(rig.context(), &inputs)?;
    let (range, count) = (NdRange::new(&[INPUTS]), INPUTS * FUNCTIONS.len());
    let got = rig.launch("math", &[Arg::Buffer(&buffer)], &range, count)?;
    for (i, row) in got.chunks(FUNCTIONS.len()).enumerate() {
        for (&bits, (name, exact, bound)) in row.iter().zip(&FUNCTIONS) {
            let got = f32::from_bits(bits);
            let right = exact(inputs[i].into(), inputs[INPUTS - 1 - i].into());
            let allowed = match bound {
                Bound::Ulps(count) => count * (right.abs().log2().floor() - 23.0).exp2(),
                Bound::Absolute(power) => power.exp2(),
            };
            require((f64::from(got) - right).abs() <= allowed, || {
                format!("{name} gave {got}, too far from {}", right as f32)
            })?;
        }
    }
    Ok(())
}
