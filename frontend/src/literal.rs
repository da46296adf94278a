//! The values of number, character and string tokens.

use std::cmp::Ordering;

use crate::encoding::{UNDECODED, undecoded_message};
use crate::types::Scalar;

pub enum Number {
    Integer(Integer),
    /// Rounding it to the suffix's type gives the number nearest to what was written.
    Float {
        value: f64,
        suffix: Option<Scalar>,
    },
}

pub struct Integer {
    pub value: u128,
    unsigned: bool,
    /// The fewest bits that the suffix allows.
    width: u32,
    decimal: bool,
}

impl Integer {
    /// The first type of C's list that holds the value.
    pub fn scalar(&self) -> Scalar {
        use Scalar::*;
        let needed = 128 - self.value.leading_zeros();
        let holds = |scalar: &Scalar| match scalar.is_signed() {
            true => !self.unsigned && needed < scalar.fixed_bits(),
            false => (self.unsigned || !self.decimal) && needed <= scalar.fixed_bits(),
        };
        let all = [Int, UInt, Long, ULong, LongLong].into_iter();
        let mut allowed = all.filter(|scalar| scalar.fixed_bits() >= self.width);
        allowed.find(holds).unwrap_or(ULongLong)
    }

    /// Its type in `#if`, where every integer is as wide as the widest.
    pub fn widest_scalar(&self) -> Scalar {
        Scalar::integer(128, !self.unsigned && i128::try_from(self.value).is_ok())
    }
}

pub fn number(text: &str) -> Result<Number, String> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let length = digits
        .find(|c: char| !c.is_digit(radix))
        .unwrap_or(digits.len());
    let parsed = match (radix, digits.as_bytes().get(length)) {
        (10, Some(b'.' | b'e' | b'E')) | (16, Some(b'.' | b'p' | b'P')) => float(digits, radix),
        _ => {
            let radix = if radix == 10 && text.starts_with('0') {
                8
            } else {
                radix
            };
            match u128::from_str_radix(&digits[..length], radix) {
                Ok(value) => integer(value, &digits[length..], radix),
                Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
                    return Err(format!("the integer `{text}` does not fit in 128 bits"));
                }
                Err(_) => None,
            }
        }
    };
    parsed.ok_or_else(|| format!("`{text}` is not a valid number"))
}

fn integer(value: u128, suffix: &str, radix: u32) -> Option<Number> {
    let without_u = suffix
        .strip_prefix(['u', 'U'])
        .or(suffix.strip_suffix(['u', 'U']));
    let width = match without_u.unwrap_or(suffix) {
        "" => 32,
        "l" | "L" => 64,
        "ll" | "LL" => 128,
        _ => return None,
    };
    Some(Number::Integer(Integer {
        value,
        unsigned: without_u.is_some(),
        width,
        decimal: radix == 10,
    }))
}

fn float(text: &str, radix: u32) -> Option<Number> {
    if let Some(digits) = text.strip_suffix("f16").or(text.strip_suffix("F16")) {
        return float(&format!("{digits}h"), radix);
    }
    let suffix = match text.as_bytes().last()? {
        b'f' | b'F' => Some(Scalar::Float),
        b'h' | b'H' => Some(Scalar::Half),
        b'l' | b'L' => Some(Scalar::Double),
        _ => None,
    };
    let digits = &text[..text.len() - usize::from(suffix.is_some())];
    let value = match (radix, suffix) {
        (16, Some(Scalar::Float)) => hexadecimal_float(digits, 24, -149)?,
        (16, Some(Scalar::Half)) => hexadecimal_float(digits, 11, -24)?,
        (16, _) => hexadecimal_float(digits, 53, -1074)?,
        // Going through `f64` would round twice.
        (_, Some(Scalar::Float)) => digits.parse::<f32>().ok()?.into(),
        (_, Some(Scalar::Half)) => rounded_to_odd(digits)?,
        _ => digits.parse().ok()?,
    };
    Some(Number::Float { value, suffix })
}

/// A decimal number as a `double` that lies midway between two `half`s only if the number does.
fn rounded_to_odd(text: &str) -> Option<f64> {
    let significant = |text: &str| {
        let digits = text.split(['e', 'E']).next().unwrap_or_default();
        digits.replace('.', "").trim_matches('0').to_owned()
    };
    let nearest: f64 = text.parse().ok()?;
    // Every such midpoint has fewer digits than this.
    let exact = significant(&format!("{nearest:.40e}"));
    Some(match significant(text).cmp(&exact) {
        _ if nearest.to_bits() & 1 == 1 => nearest,
        Ordering::Less => nearest.next_down(),
        Ordering::Equal => nearest,
        Ordering::Greater => nearest.next_up(),
    })
}

/// Rounds to nearest even, to `precision` bits of which none is worth less than `2^lowest`.
fn hexadecimal_float(text: &str, precision: i64, lowest: i64) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = None;
    for digit in whole.chars().chain(fraction.chars()) {
        let (digit, so_far) = (u128::from(digit.to_digit(16)?), mantissa.unwrap_or(0u128));
        mantissa = Some(if so_far >> 100 == 0 {
            so_far << 4 | digit
        } else {
            exponent += 4;
            so_far | u128::from(digit != 0)
        });
    }
    let mut mantissa = mantissa?;
    let bits = i64::from(128 - mantissa.leading_zeros());
    let excess = (bits - precision).max(lowest - exponent);
    if mantissa == 0 || excess > bits {
        return Some(0.0);
    }
    if excess > 0 {
        mantissa = (mantissa + (1 << (excess - 1)) - 1 + (mantissa >> excess & 1)) >> excess;
        exponent += excess;
    }
    // In two steps, since the power alone may be out of range.
    let exponent = exponent.min(2046);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}

pub fn character(text: &str) -> Result<i32, String> {
    match unescape(text)?[..] {
        [] => Err("a character constant cannot be empty".into()),
        [byte] => Ok((byte as i8).into()),
        _ if !text.is_ascii() => Err(format!("{text} does not fit in a `char`")),
        ref bytes => Ok(bytes
            .iter()
            .fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes between the quotes of a string or character token.
pub fn unescape(text: &str) -> Result<Vec<u8>, String> {
    if text.contains(UNDECODED) {
        return Err(undecoded_message("this literal"));
    }
    let mut rest = &text[1..text.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len() + 1);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        rest = escape_sequence(escape, &mut bytes)
            .ok_or_else(|| format!("invalid escape sequence in {text}"))?;
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// Reads what follows a backslash, and gives the text after it.
fn escape_sequence<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let digits = |text: &'a str, radix: u32, most: usize| {
        let length = text
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        Some((
            u32::from_str_radix(&text[..length], radix).ok()?,
            &text[length..],
        ))
    };
    let first = text.chars().next()?;
    let after = &text[first.len_utf8()..];
    let (character, rest) = match first {
        '0'..='7' | 'x' => {
            let (value, rest) = if first == 'x' {
                digits(after, 16, usize::MAX)?
            } else {
                digits(text, 8, 3)?
            };
            bytes.push(u8::try_from(value).ok()?);
            return Some(rest);
        }
        'u' | 'U' => {
            let (value, rest) = digits(after, 16, if first == 'u' { 4 } else { 8 })?;
            (char::from_u32(value)?, rest)
        }
        'a' => ('\x07', after),
        'b' => ('\x08', after),
        'e' => ('\x1b', after),
        'f' => ('\x0c', after),
        'n' => ('\n', after),
        'r' => ('\r', after),
        't' => ('\t', after),
        'v' => ('\x0b', after),
        other => (other, after),
    };
    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    Some(rest)
}
