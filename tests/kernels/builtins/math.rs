//! References for the floating-point built-ins, in `f64`, with the specification's error bounds.

use std::f64::consts::PI;

use kiln_dialects::builtin::{Base, Builtin, Rounding};

use super::exact::real_to_real;
use super::number::Expected::{self, Anything, Near, Ulps};
use super::number::{Number, format, largest, ulp};

/// The bound for `half_*`. Kiln holds `native_*` to it too, on ordinary arguments.
pub const ROUGH: f64 = 8192.0;

fn is_odd(whole: f64) -> bool {
    (whole % 2.0).abs() == 1.0
}

fn sinpi(x: f64) -> f64 {
    let r = x - x.round();
    let sine = (r * PI).sin() * if is_odd(x.round()) { -1.0 } else { 1.0 };
    if r == 0.0 { 0f64.copysign(x) } else { sine }
}

fn cospi(x: f64) -> f64 {
    let r = (x - x.round()).abs();
    let size = if r < 0.25 {
        (r * PI).cos()
    } else {
        ((0.5 - r) * PI).sin()
    };
    if is_odd(x.round()) { 0.0 - size } else { size }
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() {
        f64::NAN
    } else {
        x.abs().powf(y)
    }
}

fn rootn(x: f64, n: f64) -> f64 {
    if n == 0.0 || (x < 0.0 && !is_odd(n)) {
        return f64::NAN;
    }
    // Taking whole powers of two out first keeps the rounding of 1 / n harmless.
    let (fraction, exponent) = libm::frexp(x.abs());
    let whole = (f64::from(exponent) / n).trunc();
    let rest = (f64::from(exponent) - whole * n) / n;
    let root = libm::ldexp(fraction.powf(1.0 / n) * rest.exp2(), whole as i32);
    if is_odd(n) { root.copysign(x) } else { root }
}

fn by_magnitude(x: f64, y: f64, larger: bool) -> Expected {
    match x.abs().partial_cmp(&y.abs()) {
        Some(order) if order.is_ne() => Ulps(if order.is_gt() == larger { x } else { y }, 0.0),
        _ => either_zero(if larger { x.max(y) } else { x.min(y) }),
    }
}

fn either_zero(x: f64) -> Expected {
    if x == 0.0 {
        Near(0.0, 0.0)
    } else {
        Ulps(x, 0.0)
    }
}

/// For functions with no bound of their own: a few roundings of terms of size `scale`, where
/// nothing comes near overflow or underflow.
pub fn roughly(value: f64, scale: f64, base: Base) -> Expected {
    let safe = if base == Base::Half {
        1e-3..1e4
    } else {
        1e-30..1e30
    };
    if safe.contains(&scale) {
        Near(value, 8.0 * ulp(scale, base))
    } else {
        Anything
    }
}

fn approximate(builtin: Builtin, x: f64, y: f64) -> Expected {
    let (kind, function) = builtin.name().split_once('_').expect("there is a prefix");
    let value = match function {
        "cos" | "sin" | "tan" if x.abs() > 65536.0 => return Anything,
        "cos" => x.cos(),
        "sin" => x.sin(),
        "tan" => x.tan(),
        "divide" => x / y,
        "exp" => x.exp(),
        "exp2" => x.exp2(),
        "exp10" => libm::exp10(x),
        "log" => x.ln(),
        "log2" => x.log2(),
        "log10" => x.log10(),
        "powr" => powr(x, y),
        "recip" => x.recip(),
        "rsqrt" => x.sqrt().recip(),
        "sqrt" => x.sqrt(),
        _ => unreachable!("{function} has no reference"),
    };
    let is_ordinary = |x: f64| (1e-4..1e4).contains(&x.abs());
    let is_subnormal = |x: f64| x != 0.0 && x.abs() < f32::MIN_POSITIVE.into();
    match kind {
        "native" if !is_ordinary(x) || !is_ordinary(value) || x.abs() > 100.0 => Anything,
        _ if [x, y, value].into_iter().any(is_subnormal) => Anything,
        _ => Ulps(value, ROUGH),
    }
}

/// The result for one lane. Missing arguments are zero.
pub fn result(builtin: Builtin, base: Base, [x, y, z]: [f64; 3]) -> Expected {
    use Builtin::*;
    let is_single = base == Base::Float;
    let exact = |value| Ulps(value, 0.0);
    match builtin {
        Acos => Ulps(x.acos(), 4.0),
        Acosh => Ulps(if x < 1.0 { f64::NAN } else { libm::acosh(x) }, 4.0),
        Acospi => Ulps(x.acos() / PI, 5.0),
        Asin => Ulps(x.asin(), 4.0),
        Asinh => Ulps(libm::asinh(x), 4.0),
        Asinpi => Ulps(x.asin() / PI, 5.0),
        Atan => Ulps(x.atan(), 5.0),
        Atan2 => Ulps(x.atan2(y), 6.0),
        Atan2pi => Ulps(x.atan2(y) / PI, 6.0),
        Atanh => Ulps(libm::atanh(x), 5.0),
        Atanpi => Ulps(x.atan() / PI, 5.0),
        Cbrt => Ulps(x.cbrt(), 2.0),
        Ceil => exact(x.ceil()),
        Copysign => exact(x.copysign(y)),
        Cos => Ulps(x.cos(), 4.0),
        Cosh => Ulps(x.cosh(), 4.0),
        Cospi => Ulps(cospi(x), 4.0),
        Erf => Ulps(libm::erf(x), 16.0),
        Erfc => Ulps(libm::erfc(x), 16.0),
        Exp => Ulps(x.exp(), 3.0),
        Exp2 => Ulps(x.exp2(), 3.0),
        Exp10 => Ulps(10f64.powf(x), 3.0),
        Expm1 => Ulps(x.exp_m1(), 3.0),
        Fabs => exact(x.abs()),
        Fdim => exact(libm::fdim(x, y)),
        Floor => exact(x.floor()),
        Fma if is_single => exact((x as f32).mul_add(y as f32, z as f32).into()),
        Fma if base == Base::Half => {
            exact(real_to_real(x.mul_add(y, z), base, Rounding::NearestEven))
        }
        Fma => exact(x.mul_add(y, z)),
        Fmax => either_zero(x.max(y)),
        Fmin => either_zero(x.min(y)),
        Fmod => exact(x % y),
        Fract if x.is_nan() => exact(x),
        Fract if x == 0.0 || x.is_infinite() => exact(0f64.copysign(x)),
        Fract => exact((x - x.floor()).min(1.0 - ulp(0.5, base))),
        Frexp => exact(libm::frexp(x).0),
        Hypot => Ulps(x.hypot(y), 4.0),
        Ilogb => Expected::Integer(if x.is_nan() { i32::MAX } else { libm::ilogb(x) }.into()),
        Ldexp => exact(libm::ldexp(x, y as i32)),
        // The specification sets no bound. Near the zeros only the absolute error can be small.
        Lgamma | LgammaR => match libm::lgamma(x) {
            value if value.abs() < 4.0 => Near(value, 16.0 * ulp(4.0, base)),
            value => Ulps(value, 16.0),
        },
        Log => Ulps(x.ln(), 3.0),
        Log2 => Ulps(x.log2(), 3.0),
        Log10 => Ulps(x.log10(), 3.0),
        Log1p => Ulps(x.ln_1p(), 2.0),
        Logb if x == 0.0 || !x.is_finite() => exact(x.abs().ln()),
        Logb => exact(libm::ilogb(x).into()),
        Mad => roughly(x * y + z, (x * y).abs() + z.abs(), base),
        Maxmag => by_magnitude(x, y, true),
        Minmag => by_magnitude(x, y, false),
        Modf => exact(libm::modf(x).0),
        Nan => exact(f64::NAN),
        Nextafter if is_single => exact(libm::nextafterf(x as f32, y as f32).into()),
        Nextafter if base == Base::Half => exact(match y.partial_cmp(&x) {
            None => f64::NAN,
            Some(order) if order.is_eq() => y,
            _ if x.is_infinite() => largest(base).copysign(x),
            _ if x == 0.0 => ulp(0.0, base).copysign(y),
            // Toward zero the spacing is that just below `x`.
            _ if (y > x) != (x > 0.0) => (x.abs() - ulp(x * 0.9999, base)).copysign(x),
            _ => x + ulp(x, base).copysign(x),
        }),
        Nextafter => exact(libm::nextafter(x, y)),
        Pow | Pown => Ulps(x.powf(y), 16.0),
        Powr => Ulps(powr(x, y), 16.0),
        Remainder | Remquo => exact(libm::remainder(x, y)),
        Rint => exact(x.round_ties_even()),
        Rootn => Ulps(rootn(x, y), 16.0),
        Round => exact(x.round()),
        Rsqrt => Ulps(x.sqrt().recip(), 2.0),
        Sin | Sincos => Ulps(x.sin(), 4.0),
        Sinh => Ulps(x.sinh(), 4.0),
        Sinpi => Ulps(sinpi(x), 4.0),
        Sqrt => Ulps(x.sqrt(), if base == Base::Double { 0.0 } else { 3.0 }),
        Tan => Ulps(x.tan(), 5.0),
        Tanh => Ulps(x.tanh(), 5.0),
        Tanpi => Ulps(sinpi(x) / cospi(x), 6.0),
        Tgamma => Ulps(libm::tgamma(x), 16.0),
        Trunc => exact(x.trunc()),

        Clamp if y <= z => either_zero(x.max(y).min(z)),
        Max if x.is_finite() && y.is_finite() => either_zero(x.max(y)),
        Min if x.is_finite() && y.is_finite() => either_zero(x.min(y)),
        Mix if (0.0..=1.0).contains(&z) => roughly(x + (y - x) * z, x.abs() + y.abs(), base),
        Smoothstep if x < y && (x.abs() + y.abs() + z.abs()) < largest(base) / 4.0 => {
            let t = ((z - x) / (y - x)).clamp(0.0, 1.0);
            Near(t * t * (3.0 - 2.0 * t), ulp(1.0, base).max(1e-5))
        }
        Clamp | Max | Min | Mix | Smoothstep => Anything,
        Degrees => Ulps(x.to_degrees(), 2.0),
        Radians => Ulps(x.to_radians(), 2.0),
        Step if x.is_nan() || y.is_nan() => Anything,
        Step => exact(if y < x { 0.0 } else { 1.0 }),
        Sign if x.is_nan() => exact(0.0),
        Sign => exact(if x == 0.0 { x } else { x.signum() }),
        _ => approximate(builtin, x, y),
    }
}

/// What goes through the pointer, for one lane.
pub fn second_result(builtin: Builtin, [x, y, _]: [f64; 3]) -> Expected {
    let integer = |n: i32| Expected::Integer(n.into());
    match builtin {
        Builtin::Fract => Ulps(x.floor(), 0.0),
        Builtin::Modf => Ulps(x.trunc(), 0.0),
        Builtin::Sincos => Ulps(x.cos(), 4.0),
        Builtin::Frexp => integer(libm::frexp(x).1),
        Builtin::LgammaR if !libm::lgamma(x).is_finite() => Anything,
        Builtin::LgammaR => integer(libm::lgamma_r(x).1),
        Builtin::Remquo => Expected::Quotient(libm::remquo(x, y).1),
        _ => unreachable!("{builtin:?} has one result"),
    }
}

/// Whether a relation holds, if the built-in is one.
pub fn relation(builtin: Builtin, base: Base, [x, y, _]: [f64; 3]) -> Option<bool> {
    use Builtin::*;
    Some(match builtin {
        IsEqual => x == y,
        IsNotEqual => x != y,
        IsGreater => x > y,
        IsGreaterEqual => x >= y,
        IsLess => x < y,
        IsLessEqual => x <= y,
        IsLessGreater => x.partial_cmp(&y).is_some_and(|order| order.is_ne()),
        IsOrdered => x.partial_cmp(&y).is_some(),
        IsUnordered => x.partial_cmp(&y).is_none(),
        IsFinite => x.is_finite(),
        IsInf => x.is_infinite(),
        IsNan => x.is_nan(),
        IsNormal => x.is_finite() && libm::ilogb(x) >= format(base).1,
        Signbit => x.is_sign_negative(),
        _ => return None,
    })
}

/// The result of a geometric function, if the built-in is one.
pub fn geometry(builtin: Builtin, base: Base, args: &[&[Number]]) -> Option<Vec<Expected>> {
    use Builtin::*;
    let reals = |arg: &[Number]| arg.iter().map(|lane| lane.real()).collect::<Vec<_>>();
    let (a, b) = (reals(args[0]), reals(args[args.len() - 1]));
    let pairs = |join: fn(f64, f64) -> f64| {
        a.iter()
            .zip(&b)
            .map(|(&x, &y)| join(x, y))
            .collect::<Vec<_>>()
    };
    let length = |v: &[f64]| v.iter().fold(0.0, |sum: f64, &x| sum.hypot(x));
    let is_finite = a.iter().chain(&b).all(|x| x.abs() < largest(base) / 4.0);
    let measure = |size: f64| match builtin {
        Length | Distance if is_finite => Ulps(size, 4.0),
        _ if is_finite && (1e-15..1e15).contains(&size) => Ulps(size, ROUGH),
        _ => Anything,
    };
    let unit = |&x: &f64| match length(&a) {
        0.0 => Ulps(x, 0.0),
        size if !size.is_normal()
            || matches!(measure(size), Anything) && (builtin != Normalize || !is_finite) =>
        {
            Anything
        }
        size => Near(
            x / size,
            if builtin == Normalize { 4.0 } else { ROUGH } * ulp(1.0, base),
        ),
    };
    let cross = |lane: usize| {
        let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
        let (plus, minus) = (a[next] * b[last], a[last] * b[next]);
        if lane == 3 {
            Near(0.0, 0.0)
        } else {
            roughly(plus - minus, plus.abs() + minus.abs(), base)
        }
    };
    Some(match builtin {
        Dot => vec![roughly(
            pairs(|x, y| x * y).iter().sum(),
            pairs(|x, y| (x * y).abs()).iter().sum(),
            base,
        )],
        Cross => (0..a.len()).map(cross).collect(),
        Length | FastLength => vec![measure(length(&a))],
        Distance | FastDistance => vec![measure(length(&pairs(|x, y| x - y)))],
        Normalize | FastNormalize => a.iter().map(unit).collect(),
        _ => return None,
    })
}
