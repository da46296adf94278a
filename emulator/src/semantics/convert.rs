//! `cvt`

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::float::{canonical, flushed, saturated};
use super::{Formula, Kind, Modifiers, Type, formula};

pub fn rounding(word: &str) -> Option<Round> {
    Some(match word {
        "rn" => Round::NearestTiesToEven,
        "rz" => Round::TowardZero,
        "rm" => Round::TowardNegative,
        "rp" => Round::TowardPositive,
        _ => return None,
    })
}

fn integer_rounding(word: &str) -> Option<fn(f64) -> f64> {
    Some(match word {
        "rni" => f64::round_ties_even,
        "rzi" => f64::trunc,
        "rmi" => f64::floor,
        "rpi" => f64::ceil,
        _ => return None,
    })
}

pub fn half_to_single(bits: u16) -> f32 {
    let single: Single = Half::from_bits(bits.into()).convert(&mut false).value;
    f32::from_bits(single.to_bits() as u32)
}

pub fn single_to_half(number: f32) -> u16 {
    from_double(Type::F16, number.into(), Round::NearestTiesToEven) as u16
}

/// It is exact.
pub fn to_double(ty: Type, bits: u64) -> f64 {
    match ty.bits {
        16 => half_to_single(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn from_double(ty: Type, number: f64, round: Round) -> u64 {
    let double = Double::from_bits(number.to_bits().into());
    let bits = match ty.bits {
        16 => FloatConvert::<Half>::convert_r(double, round, &mut false)
            .value
            .to_bits(),
        32 => FloatConvert::<Single>::convert_r(double, round, &mut false)
            .value
            .to_bits(),
        _ => double.to_bits(),
    };
    canonical(ty, bits as u64)
}

fn from_integer(ty: Type, number: i128, round: Round) -> u64 {
    (match ty.bits {
        16 => Half::from_i128_r(number, round).value.to_bits(),
        32 => Single::from_i128_r(number, round).value.to_bits(),
        _ => Double::from_i128_r(number, round).value.to_bits(),
    }) as u64
}

pub fn formula_for(modifiers: &mut Modifiers) -> Option<Formula> {
    let (to, from) = (modifiers.ty()?, modifiers.ty()?);
    let (round, whole) = (
        modifiers.take_with(rounding),
        modifiers.take_with(integer_rounding),
    );
    let (flushes, saturates) = (modifiers.take("ftz"), modifiers.take("sat"));
    let flush = move |ty, bits| {
        if flushes && ty == Type::F32 {
            flushed(ty, bits)
        } else {
            bits
        }
    };
    let read = move |bits| to_double(from, flush(from, bits));
    let finish = move |bits| {
        if saturates {
            saturated(to, flush(to, bits))
        } else {
            flush(to, bits)
        }
    };
    match (from.is_float(), to.is_float(), round, whole) {
        (false, false, None, None) if saturates => {
            formula(move |[a, ..]| to.saturate(from.integer(a)))
        }
        (false, false, None, None) => formula(move |[a, ..]| to.extend(from.extend(a))),
        (false, true, Some(round), None) => {
            formula(move |[a, ..]| finish(from_integer(to, from.integer(a), round)))
        }
        (true, false, None, Some(whole)) => formula(move |[a, ..]| match read(a) {
            nan if nan.is_nan() && (from.bits == 64 || to.bits == 64) => {
                to.extend(1 << (to.bits - 1))
            }
            number => to.saturate(whole(number) as i128),
        }),
        (true, true, Some(round), None) if to.kind == Kind::Halves => formula(move |[a, b, ..]| {
            from_double(Type::F16, read(a), round) << 16 | from_double(Type::F16, read(b), round)
        }),
        (true, true, _, _) if round.is_some() == (to.bits < from.bits) => {
            formula(move |[a, ..]| {
                let number = whole.map_or(read(a), |whole| whole(read(a)));
                finish(from_double(
                    to,
                    number,
                    round.unwrap_or(Round::NearestTiesToEven),
                ))
            })
        }
        _ => None,
    }
}
