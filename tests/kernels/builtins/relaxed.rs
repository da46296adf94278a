//! The bounds under `-cl-fast-relaxed-math`. A function with no row here keeps its usual one.

use std::f64::consts::PI;

use kiln_dialects::builtin::{Base, Builtin};

use super::math::ROUGH;
use super::number::Expected::{self, Anything, Near, Ulps};
use super::number::{format, largest};

const CIRCULAR_ERROR: f64 = 1.0 / 2048.0;

/// What is left of `strict`, the usual expectation for these arguments.
pub fn loosen(strict: Expected, builtin: Builtin, base: Base, args: &[f64]) -> Expected {
    use Builtin::*;
    // Denormal numbers may be flushed, and nothing may be infinite.
    let normal = libm::ldexp(2.0, format(base).1)..largest(base) / 2.0;
    let is_ordinary = |x: f64| x == 0.0 || normal.contains(&x.abs());
    if !args.iter().all(|&x| is_ordinary(x)) {
        return Anything;
    }
    let (Ulps(value, _) | Near(value, _)) = strict else {
        return strict;
    };
    let (x, y) = (args[0], args[args.len() - 1]);
    match builtin {
        _ if !is_ordinary(value) => Anything,
        _ if base != Base::Float => strict,
        Exp | Exp2 => Ulps(value, 3.0 + (2.0 * x).abs().floor()),
        Log | Log2 | Log10 if (0.5..=2.0).contains(&x) => Near(value, 2f64.powi(-21)),
        Sin | Cos | Sincos | NativeSin | NativeCos if x.abs() <= PI => Near(value, CIRCULAR_ERROR),
        Tan | NativeTan if x.abs() < 1.5 => Near(value, CIRCULAR_ERROR * (1.0 + value * value)),
        Sin | Cos | Sincos | Tan | NativeSin | NativeCos | NativeTan => Anything,
        // These may be `exp2(y * log2(x))`, whose error grows with y.
        Pow | Powr | Pown | Rootn if x == 0.0 || y.abs() > 256.0 => Anything,
        Pow | Powr | Pown | Rootn | Exp10 | Cosh | Tanh => Ulps(value, ROUGH),
        _ => strict,
    }
}
