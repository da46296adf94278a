//! References for the built-ins with exact results: integer functions and conversions.

use kiln_dialects::builtin::{Base, Builtin, Name, Rounding};

use super::number::{Expected, Number, bits, integer_range, largest, ulp};

/// The result for one lane. Missing arguments are zero.
pub fn integer(builtin: Builtin, base: Base, [x, y, z]: [i128; 3]) -> Expected {
    use Builtin::*;
    let width = bits(base);
    let (least, most) = integer_range(base);
    let raw = x as u128 & ((1 << width) - 1);
    let high = if base.is_unsigned() {
        ((x as u128).wrapping_mul(y as u128) >> width) as i128
    } else {
        (x * y) >> width
    };
    let fits_24_bits = |n: &i128| (least >> 8..=most >> 8).contains(n);
    Expected::Integer(match builtin {
        Abs => x.abs(),
        AbsDiff => (x - y).abs(),
        AddSat => (x + y).clamp(least, most),
        SubSat => (x - y).clamp(least, most),
        MadSat => x.saturating_mul(y).saturating_add(z).clamp(least, most),
        Hadd => (x + y) >> 1,
        Rhadd => (x + y + 1) >> 1,
        Clamp if y <= z => x.clamp(y, z),
        Max => x.max(y),
        Min => x.min(y),
        Clz => (raw.leading_zeros() - (128 - width)).into(),
        Popcount => raw.count_ones().into(),
        MulHi => high,
        MadHi => high + z,
        Rotate => {
            ((raw << width | raw) >> (i128::from(width) - y.rem_euclid(width.into()))) as i128
        }
        Upsample => x << width | y,
        Mul24 | Mad24 if [x, y].iter().all(fits_24_bits) => x * y + z,
        Clamp | Mul24 | Mad24 => return Expected::Anything,
        _ => unreachable!("{builtin:?} has no reference"),
    })
}

fn round(x: f64, mode: Rounding) -> f64 {
    match mode {
        Rounding::NearestEven => x.round_ties_even(),
        Rounding::TowardZero => x.trunc(),
        Rounding::Up => x.ceil(),
        Rounding::Down => x.floor(),
    }
}

pub fn real_to_real(x: f64, to: Base, mode: Rounding) -> f64 {
    let rounded = round(x / ulp(x, to), mode) * ulp(x, to);
    let overflows = round(0.75f64.copysign(x), mode) != 0.0;
    match rounded.abs() > largest(to) && x.is_finite() {
        true if overflows => f64::INFINITY.copysign(x),
        true => largest(to).copysign(x),
        // The quotient of a tiny `double` may have underflowed.
        false if x != 0.0 && x.abs() < ulp(0.0, to) / 4.0 => {
            round(0.25f64.copysign(x), mode) * ulp(0.0, to)
        }
        false => rounded,
    }
}

fn integer_to_real(n: i128, to: Base, mode: Rounding) -> f64 {
    let fraction = super::number::format(to).0 as u32;
    let step = 1 << n.abs().max(1).ilog2().saturating_sub(fraction);
    // An even multiple of the step is taken out, so that the rest is exact in `f64`.
    let rest = n % (2 * step);
    (n - rest + round(rest as f64 / step as f64, mode) as i128 * step) as f64
}

pub fn convert(number: Number, to: Base, name: Name) -> Expected {
    if to.is_float() {
        let mode = name.rounding.unwrap_or(Rounding::NearestEven);
        return Expected::exactly(Number::Real(match number {
            // The second step only finds an overflow.
            Number::Integer(n) => real_to_real(integer_to_real(n, to, mode), to, mode),
            Number::Real(x) => real_to_real(x, to, mode),
        }));
    }
    let (least, most) = integer_range(to);
    let whole = match number {
        Number::Integer(n) => n,
        Number::Real(x) => round(x, name.rounding.unwrap_or(Rounding::TowardZero)) as i128,
    };
    match number {
        _ if name.saturate => Expected::Integer(whole.clamp(least, most)),
        Number::Real(x) if x.is_nan() || !(least..=most).contains(&whole) => Expected::Anything,
        _ => Expected::Integer(whole),
    }
}
