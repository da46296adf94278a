//! Floating-point arithmetic.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, Round};

use super::convert::{rounding, to_double};
use super::{Formula, Kind, Modifiers, Type, approximate, formula, integer};

#[derive(Clone, Copy)]
enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Fma,
}

pub fn formula_for(name: &str, ty: Type, modifiers: &mut Modifiers) -> Option<Formula> {
    if ty.kind == Kind::Halves {
        let each = formula_for(name, Type::F16, modifiers).filter(|_| name != "setp")?;
        return formula(move |inputs| {
            let half =
                |shift: u32| (each(inputs.map(|bits| bits >> shift & 0xffff)) as u64) << shift;
            half(0) | half(16)
        });
    }
    let (flushes, saturates) = (modifiers.take("ftz"), modifiers.take("sat"));
    let inner = unflushed(name, ty, modifiers)?;
    if !flushes && !saturates {
        return Some(inner);
    }
    let flush = move |bits| if flushes { flushed(ty, bits) } else { bits };
    let is_test = name == "setp";
    formula(move |inputs| match inner(inputs.map(flush)) as u64 {
        truth if is_test => truth,
        result if saturates => saturated(ty, flush(result)),
        result => flush(result),
    })
}

fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits - 1)
}

/// The bits of the least normal number, and of one.
fn landmarks(ty: Type) -> (u64, u64) {
    match ty.bits {
        16 => (0x400, 0x3c00),
        32 => (f32::MIN_POSITIVE.to_bits().into(), 1f32.to_bits().into()),
        _ => (f64::MIN_POSITIVE.to_bits(), 1f64.to_bits()),
    }
}

pub fn flushed(ty: Type, bits: u64) -> u64 {
    if bits & (sign_bit(ty) - 1) < landmarks(ty).0 {
        bits & sign_bit(ty)
    } else {
        bits
    }
}

/// Within 0 and 1, where NaN gives 0.
pub fn saturated(ty: Type, bits: u64) -> u64 {
    if to_double(ty, bits) > 0.0 {
        ty.unsigned(bits).min(landmarks(ty).1)
    } else {
        0
    }
}

/// Only `double` keeps what a NaN holds.
pub fn canonical(ty: Type, bits: u64) -> u64 {
    if ty.bits < 64 && to_double(ty, bits).is_nan() {
        sign_bit(ty) - 1
    } else {
        bits
    }
}

fn unflushed(name: &str, ty: Type, modifiers: &mut Modifiers) -> Option<Formula> {
    if let Some(kind) = modifiers.one_of(&["approx", "full"]) {
        return approximate::formula_for(name, kind, ty);
    }
    let (round, sign) = (modifiers.take_with(rounding), sign_bit(ty));
    let arithmetic =
        |operation, round| formula(move |inputs| rounded(operation, ty, round, inputs));
    let nearest = Round::NearestTiesToEven;
    match (name, round) {
        ("add", _) => arithmetic(Operation::Add, round.unwrap_or(nearest)),
        ("sub", _) => arithmetic(Operation::Sub, round.unwrap_or(nearest)),
        ("mul", _) => arithmetic(Operation::Mul, round.unwrap_or(nearest)),
        ("div", Some(round)) => arithmetic(Operation::Div, round),
        ("fma" | "mad", Some(round)) => arithmetic(Operation::Fma, round),
        ("rcp", Some(round)) => {
            formula(move |[a, ..]| rounded(Operation::Div, ty, round, [landmarks(ty).1, a, 0, 0]))
        }
        ("sqrt", Some(Round::NearestTiesToEven)) => formula(move |[a, ..]| match ty.bits {
            32 => canonical(ty, f32::from_bits(a as u32).sqrt().to_bits().into()),
            _ => f64::from_bits(a).sqrt().to_bits(),
        }),
        (_, Some(_)) => None,
        ("abs", _) => formula(move |[a, ..]| a & (sign - 1)),
        ("neg", _) => formula(move |[a, ..]| ty.unsigned(a ^ sign)),
        ("copysign", _) => formula(move |[a, b, ..]| a & sign | b & (sign - 1)),
        ("min" | "max", _) => {
            let (keeps_nan, is_min) = (modifiers.take("NaN"), name == "min");
            formula(move |[a, b, ..]| {
                let (x, y) = (to_double(ty, a), to_double(ty, b));
                let takes_a = match (x.is_nan(), y.is_nan()) {
                    (false, false) => x.total_cmp(&y).is_lt() == is_min,
                    (is_nan, _) => is_nan == keeps_nan,
                };
                canonical(ty, ty.unsigned(if takes_a { a } else { b }))
            })
        }
        ("setp", _) => {
            let holds = integer::comparison(modifiers)?;
            formula(move |[a, b, ..]| holds(to_double(ty, a).partial_cmp(&to_double(ty, b))).into())
        }
        ("testp", _) => {
            let test = modifiers.take_with(|word| match word {
                "finite" => Some(f64::is_finite as fn(f64) -> bool),
                "infinite" => Some(f64::is_infinite),
                "notanumber" => Some(f64::is_nan),
                _ => None,
            })?;
            formula(move |[a, ..]| test(to_double(ty, a)).into())
        }
        _ => None,
    }
}

fn rounded(operation: Operation, ty: Type, round: Round, inputs: [u64; 4]) -> u64 {
    macro_rules! natively {
        ($float:ty) => {{
            let [a, b, c, _] = inputs.map(|bits| <$float>::from_bits(bits as _));
            let result = match operation {
                Operation::Add => a + b,
                Operation::Sub => a - b,
                Operation::Mul => a * b,
                Operation::Div => a / b,
                Operation::Fma => a.mul_add(b, c),
            };
            result.to_bits().into()
        }};
    }
    let inputs = inputs.map(|bits| ty.unsigned(bits));
    let bits = match (ty.bits, round) {
        (32, Round::NearestTiesToEven) => natively!(f32),
        (64, Round::NearestTiesToEven) => natively!(f64),
        (16, _) => in_software::<Half>(operation, round, inputs),
        (32, _) => in_software::<Single>(operation, round, inputs),
        _ => in_software::<Double>(operation, round, inputs),
    };
    canonical(ty, bits)
}

fn in_software<F: Float>(operation: Operation, round: Round, inputs: [u64; 4]) -> u64 {
    let [a, b, c, _] = inputs.map(|bits| F::from_bits(bits.into()));
    let result = match operation {
        Operation::Add => a.add_r(b, round),
        Operation::Sub => a.sub_r(b, round),
        Operation::Mul => a.mul_r(b, round),
        Operation::Div => a.div_r(b, round),
        Operation::Fma => a.mul_add_r(b, c, round),
    };
    result.value.to_bits() as u64
}
