//! Instructions on integers, bits and predicates.

use std::cmp::Ordering;

use super::{Formula, Modifiers, Type, formula};

/// The ISA leaves the result of a division by zero to the machine.
const UNSPECIFIED: i128 = 0x5bad_5bad_5bad_5bad;

pub fn formula_for(name: &str, ty: Type, modifiers: &mut Modifiers) -> Option<Formula> {
    let on_integers = |result: fn(i128, i128) -> i128| {
        formula(move |[a, b, ..]| ty.extend(result(ty.integer(a), ty.integer(b)) as u64))
    };
    let count = |bits: u64| (bits as u32).min(64);
    match name {
        "add" | "sub" if modifiers.take("sat") => {
            let sign = if name == "add" { 1 } else { -1 };
            formula(move |[a, b, ..]| ty.saturate(ty.integer(a) + sign * ty.integer(b)))
        }
        "add" | "addc" => Some(Box::new(move |[a, b, carry, _]| sum(ty, a, b, carry, 1))),
        "sub" | "subc" => Some(Box::new(move |[a, b, borrow, _]| sum(ty, a, b, borrow, -1))),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => product(name, ty, modifiers),
        "div" => on_integers(|a, b| a.checked_div(b).unwrap_or(UNSPECIFIED)),
        "rem" => on_integers(|a, b| a.checked_rem(b).unwrap_or(UNSPECIFIED)),
        "abs" => on_integers(|a, _| a.abs()),
        "neg" => on_integers(|a, _| -a),
        "min" => on_integers(i128::min),
        "max" => on_integers(i128::max),
        "and" => on_integers(|a, b| a & b),
        "or" => on_integers(|a, b| a | b),
        "xor" => on_integers(|a, b| a ^ b),
        "not" => on_integers(|a, _| !a),
        "cnot" => on_integers(|a, _| (a == 0).into()),
        "sad" => formula(move |[a, b, c, _]| {
            ty.extend((ty.integer(a).abs_diff(ty.integer(b)) as u64).wrapping_add(c))
        }),
        "shl" => formula(move |[a, by, ..]| ty.extend((u128::from(a) << count(by)) as u64)),
        "shr" => formula(move |[a, by, ..]| (ty.integer(a) >> count(by)) as u64),
        "setp" => {
            let holds = comparison(modifiers)?;
            formula(move |[a, b, ..]| holds(Some(ty.integer(a).cmp(&ty.integer(b)))).into())
        }
        _ => on_bits(name, ty, modifiers),
    }
}

/// It takes `None` for numbers that are unordered.
pub fn comparison(modifiers: &mut Modifiers) -> Option<impl Fn(Option<Ordering>) -> bool + use<>> {
    // Whether it holds for less, equal, greater and unordered.
    let truths = modifiers.take_with(|word| {
        let (stem, unordered) = word
            .strip_suffix('u')
            .map_or((word, false), |stem| (stem, true));
        Some(match stem {
            "eq" => [false, true, false, unordered],
            "ne" => [true, false, true, unordered],
            "lt" | "lo" => [true, false, false, unordered],
            "le" | "ls" => [true, true, false, unordered],
            "gt" | "hi" => [false, false, true, unordered],
            "ge" | "hs" => [false, true, true, unordered],
            "num" => [true, true, true, false],
            "nan" => [false, false, false, true],
            _ => return None,
        })
    })?;
    Some(move |order: Option<Ordering>| truths[order.map_or(3, |order| (order as i8 + 1) as usize)])
}

/// `a + sign * (b + carry)`, with the new carry or borrow above it.
fn sum(ty: Type, a: u64, b: u64, carry: u64, sign: i128) -> u128 {
    let [a, b] = [a, b].map(|bits| i128::from(ty.unsigned(bits)));
    let exact = a + sign * (b + i128::from(carry));
    u128::from(ty.extend(exact as u64)) | u128::from(exact >> ty.bits != 0) << 64
}

fn product(name: &str, ty: Type, modifiers: &mut Modifiers) -> Option<Formula> {
    let factor = if name.ends_with("24") {
        Type { bits: 24, ..ty }
    } else {
        ty
    };
    let (result, shift) = match modifiers.one_of(&["lo", "hi", "wide"])? {
        "lo" => (ty, 0),
        "hi" => (ty, 2 * factor.bits - ty.bits),
        _ => (
            Type {
                bits: 2 * ty.bits,
                ..ty
            },
            0,
        ),
    };
    (result.bits <= 64).then_some(Box::new(move |[a, b, c, carry]| {
        let exact = factor.integer(a).wrapping_mul(factor.integer(b));
        sum(result, (exact >> shift) as u64, c, carry, 1)
    }))
}

fn on_bits(name: &str, ty: Type, modifiers: &mut Modifiers) -> Option<Formula> {
    let top = u64::from(ty.bits) - 1;
    // The bits of a field, as far as they lie in the type.
    let field = move |start: u64, len: u64| {
        (0..len & 0xff)
            .take_while(move |bit| (start & 0xff) + bit <= top)
            .map(move |bit| (bit, (start & 0xff) + bit))
    };
    match name {
        "popc" => formula(move |[a, ..]| ty.unsigned(a).count_ones().into()),
        "clz" => formula(move |[a, ..]| (ty.unsigned(a).leading_zeros() + ty.bits - 64).into()),
        "brev" => formula(move |[a, ..]| a.reverse_bits() >> (64 - ty.bits)),
        "bfind" => {
            let as_shift = modifiers.take("shiftamt");
            formula(move |[a, ..]| {
                let number = ty.integer(a);
                match number.max(!number).checked_ilog2().map(u64::from) {
                    Some(bit) if as_shift => top - bit,
                    found => found.unwrap_or(u32::MAX.into()),
                }
            })
        }
        "bfe" => formula(move |[a, start, len, _]| {
            let last = field(start, len).last().map_or(top, |(_, from)| from);
            let is_negative = ty.is_signed() && len & 0xff != 0 && a >> last & 1 == 1;
            let put = |all: u64, (to, from): (u64, u64)| all & !(1 << to) | (a >> from & 1) << to;
            field(start, len).fold(if is_negative { !0 } else { 0 }, put)
        }),
        "bfi" => formula(move |[a, b, start, len]| {
            let put = |all: u64, (from, to): (u64, u64)| all & !(1 << to) | (a >> from & 1) << to;
            field(start, len).fold(ty.unsigned(b), put)
        }),
        "prmt" => formula(move |[a, b, picks, _]| {
            let bytes = (b << 32 | ty.unsigned(a)).to_le_bytes();
            let byte = |pick: u64| match bytes[pick as usize & 7] {
                byte if pick & 8 != 0 => (byte as i8 >> 7) as u8,
                byte => byte,
            };
            u32::from_le_bytes([0, 4, 8, 12].map(|shift| byte(picks >> shift))).into()
        }),
        "shf" => {
            let is_left = modifiers.one_of(&["l", "r"])? == "l";
            let wraps = modifiers.one_of(&["wrap", "clamp"])? == "wrap";
            formula(move |[low, high, by, _]| {
                let by = if wraps {
                    by & 31
                } else {
                    ty.unsigned(by).min(32)
                };
                ty.unsigned((high << 32 | ty.unsigned(low)) >> if is_left { 32 - by } else { by })
            })
        }
        "lop3" => formula(move |[a, b, c, table]| {
            let row = |bit: u32| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1;
            (0..32).map(|bit| (table >> row(bit) & 1) << bit).sum()
        }),
        "szext" => {
            let wraps = modifiers.one_of(&["wrap", "clamp"])? == "wrap";
            formula(move |[a, len, ..]| {
                match if wraps {
                    len as u32 & 31
                } else {
                    (len as u32).min(32)
                } {
                    0 => 0,
                    bits => Type { bits, ..ty }.extend(a),
                }
            })
        }
        _ => None,
    }
}
