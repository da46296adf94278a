//! `.approx` and `.full` instructions. Each result is as far off as the ISA allows, above or below by
//! the bits of its operands, so that code which relies on more is found out.

use std::f64::consts::TAU;

use super::float::canonical;
use super::{Formula, Type, formula};

enum Bound {
    Ulps(f64),
    /// These two are powers of two.
    Relative(f64),
    Absolute(f64),
}

use Bound::*;

fn on_circle(angle: f64) -> Bound {
    Absolute(if angle.abs() <= TAU { -20.5 } else { -14.7 })
}

pub fn formula_for(name: &str, kind: &str, ty: Type) -> Option<Formula> {
    if ty.bits == 64 {
        return seed(name);
    }
    let exact: fn(f64, f64) -> (f64, Bound) = match (name, kind) {
        ("div", "full") => |a, b| (a / b, Ulps(2.0)),
        (_, "full") => return None,
        // It multiplies by a reciprocal, which is zero beyond this.
        ("div", _) => |a, b| {
            (
                if b.abs() > 2f64.powi(126) {
                    a * 0f64.copysign(b)
                } else {
                    a / b
                },
                Ulps(2.0),
            )
        },
        ("rcp", _) => |a, _| (1.0 / a, Ulps(1.0)),
        ("sqrt", _) => |a, _| (a.sqrt(), Relative(-23.0)),
        ("rsqrt", _) => |a, _| (1.0 / a.sqrt(), Relative(-22.9)),
        ("ex2", _) => |a, _| (a.exp2(), Ulps(if a == 0.0 { 0.0 } else { 2.0 })),
        ("lg2", _) => |a, _| {
            (
                a.log2(),
                if (0.5..2.0).contains(&a) {
                    Absolute(-22.0)
                } else {
                    Relative(-22.0)
                },
            )
        },
        ("sin", _) => |a, _| (a.sin(), on_circle(a)),
        ("cos", _) => |a, _| (a.cos(), if a == 0.0 { Ulps(0.0) } else { on_circle(a) }),
        ("tanh", _) => |a, _| (a.tanh(), Relative(-11.0)),
        _ => return None,
    };
    (ty == Type::F32).then_some(())?;
    formula(move |[a, b, ..]| {
        let [x, y] = [a, b].map(|bits| f64::from(f32::from_bits(bits as u32)));
        let (value, bound) = exact(x, y);
        let is_above = (a as u32 ^ b as u32).count_ones().is_multiple_of(2);
        canonical(ty, furthest(value, bound, is_above).to_bits().into())
    })
}

/// The last `float` within the bound. Zeros, infinities and NaNs are exact.
fn furthest(value: f64, bound: Bound, is_above: bool) -> f32 {
    let nearest = value as f32;
    if nearest == 0.0 || !nearest.is_finite() {
        return nearest;
    }
    let error = match bound {
        Ulps(count) => {
            // At a power of two, the smaller of the steps on its two sides.
            let exponent =
                (value.abs().next_down().log2().floor()).min(value.abs().log2().ceil() - 1.0);
            count * (exponent.max(-126.0) - 23.0).exp2()
        }
        Relative(power) => value.abs() * power.exp2(),
        Absolute(power) => power.exp2(),
    };
    let end = (if is_above {
        value + error
    } else {
        value - error
    }) as f32;
    let is_within = |number: f32| (f64::from(number) - value).abs() <= error;
    let inward = if is_above {
        end.next_down()
    } else {
        end.next_up()
    };
    let keeps_sign =
        |number: &f32| matches!(bound, Absolute(_)) || f64::from(*number) * value > 0.0;
    [end, inward]
        .into_iter()
        .filter(keeps_sign)
        .find(|&number| is_within(number))
        .unwrap_or(nearest)
}

/// Those for `double` read and write only the upper 32 bits.
fn seed(name: &str) -> Option<Formula> {
    let exact: fn(f64) -> f64 = match name {
        "rcp" => f64::recip,
        "rsqrt" => |a| a.sqrt().recip(),
        _ => return None,
    };
    formula(move |[a, ..]| exact(f64::from_bits(a >> 32 << 32)).to_bits() >> 32 << 32)
}
