//! OpenCL's scalar types, and numbers as their little-endian bytes.

use std::fmt;
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub class: Class,
    pub size: usize,
}

/// Holds any value of any scalar type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn parse(text: &str) -> Result<Number> {
        let text = text.trim();
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        let magnitude = u64::from_str_radix(hex.unwrap_or(digits), hex.map_or(10, |_| 16));
        match (magnitude, text.parse()) {
            (Ok(magnitude), _) => Ok(Number::Integer(sign * i128::from(magnitude))),
            (_, Ok(float)) => Ok(Number::Float(float)),
            _ => bail!("`{text}` is not a number"),
        }
    }

    /// An integer, if it is one that is written as a float. Negative zero keeps its sign for floats.
    pub fn exact(self) -> Number {
        match self {
            Number::Float(float)
                if (float as i128 as f64).to_bits() == float.to_bits() && float.abs() < 1e20 =>
            {
                Number::Integer(float as i128)
            }
            other => other,
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Number::Integer(integer) => integer as f64,
            Number::Float(float) => float,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Integer(integer) => write!(f, "{integer}"),
            Number::Float(float) => write!(f, "{float:?}"),
        }
    }
}

impl Scalar {
    pub const UCHAR: Scalar = Scalar::new("uchar", Class::Unsigned, 1);

    const ALL: [Scalar; 11] = [
        Scalar::new("char", Class::Signed, 1),
        Scalar::new("short", Class::Signed, 2),
        Scalar::new("int", Class::Signed, 4),
        Scalar::new("long", Class::Signed, 8),
        Scalar::UCHAR,
        Scalar::new("ushort", Class::Unsigned, 2),
        Scalar::new("uint", Class::Unsigned, 4),
        Scalar::new("ulong", Class::Unsigned, 8),
        Scalar::new("half", Class::Float, 2),
        Scalar::new("float", Class::Float, 4),
        Scalar::new("double", Class::Float, 8),
    ];

    const fn new(name: &'static str, class: Class, size: usize) -> Scalar {
        Scalar { name, class, size }
    }

    pub fn named(name: &str) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.name == name)
    }

    pub fn of(class: Class, size: usize) -> Option<Scalar> {
        let mut all = Scalar::ALL.into_iter();
        all.find(|scalar| (scalar.class, scalar.size) == (class, size))
    }

    /// The values of an integer type.
    pub fn integers(self) -> Range<i128> {
        let count = 1 << (8 * self.size);
        match self.class {
            Class::Signed => -count / 2..count / 2,
            _ => 0..count,
        }
    }

    /// The nearest value of a floating-point type.
    pub fn round(self, value: f64) -> f64 {
        match self.size {
            2 => kiln_ir::nearest_half(value).to_f64(),
            4 => f64::from(value as f32),
            _ => value,
        }
    }

    /// Appends the number's bytes, if this type can hold it.
    pub fn encode(self, number: Number, bytes: &mut Vec<u8>) -> Result<()> {
        let bits = match (self.class, number) {
            (Class::Float, _) => {
                let value = number.to_f64();
                let fits = self.round(value).is_finite() || !value.is_finite();
                ensure!(fits, "{number} is too large for {self}");
                match self.size {
                    2 => kiln_ir::nearest_half(value).to_bits().into(),
                    4 => (value as f32).to_bits().into(),
                    _ => value.to_bits(),
                }
            }
            (_, Number::Integer(integer)) if self.integers().contains(&integer) => integer as u64,
            (_, Number::Float(zero)) if zero == 0.0 && zero.is_sign_negative() => 0,
            _ => {
                let Range { start, end } = self.integers();
                let last = end - 1;
                bail!("{self} holds the integers from {start} to {last}, not {number}");
            }
        };
        bytes.extend_from_slice(&bits.to_le_bytes()[..self.size]);
        Ok(())
    }

    pub fn decode(self, bytes: &[u8]) -> Number {
        let mut padded = [0; 8];
        padded[..self.size].copy_from_slice(bytes);
        let bits = u64::from_le_bytes(padded);
        let unused = 64 - 8 * self.size;
        match (self.class, self.size) {
            (Class::Unsigned, _) => Number::Integer(bits.into()),
            (Class::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (Class::Float, 2) => Number::Float(f16::from_bits(bits as u16).into()),
            (Class::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Class::Float, _) => Number::Float(f64::from_bits(bits)),
        }
    }

    /// The number in these bytes, with no more digits than its type has.
    pub fn show(self, bytes: &[u8]) -> String {
        match self.decode(bytes) {
            Number::Float(value) if self.size < 8 => format!("{:?}", value as f32),
            number => number.to_string(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(scalar: &str, text: &str) -> String {
        let (scalar, mut bytes) = (Scalar::named(scalar).unwrap(), Vec::new());
        match Number::parse(text).and_then(|number| scalar.encode(number, &mut bytes)) {
            Ok(()) => scalar.show(&bytes),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn numbers_reach_the_ends_of_their_types() {
        for (scalar, text, expected) in [
            ("char", "-128", "-128"),
            ("short", "-0x10", "-16"),
            ("ulong", "0xffffffffffffffff", "18446744073709551615"),
            ("long", "-9223372036854775808", "-9223372036854775808"),
            ("half", "0.333", "0.3330078"),
            ("float", "0.1", "0.1"),
            ("float", "-inf", "-inf"),
            ("double", "3", "3.0"),
            ("float", "1e39", "1e39 is too large for `float`"),
            (
                "uchar",
                "256",
                "`uchar` holds the integers from 0 to 255, not 256",
            ),
            (
                "char",
                "1.5",
                "`char` holds the integers from -128 to 127, not 1.5",
            ),
            ("int", "--1", "`--1` is not a number"),
        ] {
            assert_eq!(round_trip(scalar, text), expected);
        }
    }
}
