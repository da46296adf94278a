//! The approximate instructions that Kiln's math functions are made of.

use std::fmt::Display;

use bytemuck::Pod;

use super::rig::{Check, Outcome, Rig, require};
use crate::{Arg, Buffer, NdRange, Route};

pub const CHECKS: &[Check] = &[("approximate instructions", accuracy)];

enum Bound {
    Ulps(f64),
    Absolute(f64),
}

/// The exact function takes an input, and the input at the opposite end.
type Function = (&'static str, fn(f64, f64) -> f64, Bound);

/// With OpenCL's bounds: for the `native_` functions, those of fast math.
const FUNCTIONS: [Function; 9] = [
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

/// The host's own results may be one ULP out.
const DOUBLE_FUNCTIONS: [Function; 2] = [
    (
        "`rsqrt` of `double`",
        |x, _| x.sqrt().recip(),
        Bound::Ulps(3.0),
    ),
    ("`log` of `double`", |x, _| x.ln(), Bound::Ulps(4.0)),
];

const INPUTS: usize = 64;

fn accuracy(rig: &Rig) -> Outcome {
    // Only there do Kiln's functions rest on how accurate a GPU's instructions are.
    if rig.route != Route::Ptx {
        return Ok(());
    }
    results_of::<f32>(rig, "math", &FUNCTIONS, f32::EPSILON.into())?;
    match rig.input.signature("double_math") {
        Ok(_) => results_of::<f64>(rig, "double_math", &DOUBLE_FUNCTIONS, f64::EPSILON),
        Err(_) => Ok(()),
    }
}

/// `epsilon` is the ULP of one in `T`.
fn results_of<T: Pod + Into<f64> + Display>(
    rig: &Rig,
    kernel: &str,
    functions: &[Function],
    epsilon: f64,
) -> Outcome {
    // All the bounds hold from a half to two.
    let inputs: [f32; INPUTS] = std::array::from_fn(|i| 0.51 + 0.0233 * i as f32);
    let buffer = Buffer::from_slice(rig.context(), &inputs)?;
    let row_words = functions.len() * size_of::<T>() / 4;
    let range = NdRange::new(&[INPUTS]);
    let words = rig.launch(kernel, &[Arg::Buffer(&buffer)], &range, INPUTS * row_words)?;
    for (i, row) in words.chunks(row_words).enumerate() {
        let results = bytemuck::cast_slice::<u32, u8>(row).chunks(size_of::<T>());
        for (bytes, (name, exact, bound)) in results.zip(functions) {
            let got: T = bytemuck::pod_read_unaligned(bytes);
            let right = exact(inputs[i].into(), inputs[INPUTS - 1 - i].into());
            let allowed = match bound {
                Bound::Ulps(count) => count * epsilon * right.abs().log2().floor().exp2(),
                Bound::Absolute(power) => power.exp2(),
            };
            require((got.into() - right).abs() <= allowed, || {
                format!("{name} gave {got}, too far from {right}")
            })?;
        }
    }
    Ok(())
}
