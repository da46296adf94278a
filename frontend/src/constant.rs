//! Scalar constants and their arithmetic, which gives what the same code gives at run time.

use std::cmp::Ordering;

use half::f16;

use crate::operator::{Arithmetic, Comparison};
use crate::types::Scalar;

/// A value of a scalar type of fixed width, so never of `Size` or `PtrDiff`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub scalar: Scalar,
    /// A float's encoding, or an integer extended to 64 bits by its own signedness.
    pub bits: u64,
}

impl Constant {
    /// Keeps as many of the low bits as the type has.
    pub fn from_bits(scalar: Scalar, bits: u64) -> Constant {
        let unused = 64 - scalar.fixed_bits();
        let bits = if scalar.is_signed() {
            ((bits << unused) as i64 >> unused) as u64
        } else {
            bits << unused >> unused
        };
        Constant { scalar, bits }
    }

    pub fn from_float(scalar: Scalar, value: f64) -> Constant {
        let bits = match scalar {
            Scalar::Half => f16::from_f64_const(value).to_bits().into(),
            Scalar::Float => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Constant { scalar, bits }
    }

    pub fn integer(self) -> i128 {
        if self.scalar.is_signed() {
            (self.bits as i64).into()
        } else {
            self.bits.into()
        }
    }

    pub fn float(self) -> f64 {
        match self.scalar {
            Scalar::Half => f16::from_bits(self.bits as u16).to_f64(),
            Scalar::Float => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }

    pub fn is_true(self) -> bool {
        if self.scalar.is_float() {
            self.float() != 0.0
        } else {
            self.bits != 0
        }
    }

    pub fn convert(self, to: Scalar) -> Constant {
        match (self.scalar.is_float(), to.is_float()) {
            _ if to == self.scalar => self,
            _ if to == Scalar::Bool => Constant::from_bits(to, self.is_true().into()),
            (false, false) => Constant::from_bits(to, self.bits),
            // Going through `f64` would round twice.
            (false, true) if to == Scalar::Float => {
                Constant::from_float(to, (self.integer() as f32).into())
            }
            (false, true) => Constant::from_float(to, self.integer() as f64),
            (true, true) => Constant::from_float(to, self.float()),
            (true, false) => Constant::from_bits(to, self.float() as i128 as u64),
        }
    }

    pub fn negate(self) -> Constant {
        let sign = 1 << (self.scalar.fixed_bits() - 1);
        let bits = if self.scalar.is_float() {
            self.bits ^ sign
        } else {
            self.bits.wrapping_neg()
        };
        Constant::from_bits(self.scalar, bits)
    }

    /// `None` for an integer division by zero.
    pub fn apply(self, operator: Arithmetic, other: Constant) -> Option<Constant> {
        if self.scalar.is_float() {
            // One operation in `f64`, rounded again to a narrower type, is still correctly rounded.
            let (a, b) = (self.float(), other.float());
            let value = match operator {
                Arithmetic::Add => a + b,
                Arithmetic::Subtract => a - b,
                Arithmetic::Multiply => a * b,
                Arithmetic::Divide => a / b,
                _ => return None,
            };
            return Some(Constant::from_float(self.scalar, value));
        }
        let (a, b) = (self.integer(), other.integer());
        let count = other.bits as u32 & (self.scalar.fixed_bits() - 1);
        let value = match operator {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a.wrapping_mul(b),
            Arithmetic::Divide => a.checked_div(b)?,
            Arithmetic::Remainder => a.checked_rem(b)?,
            Arithmetic::ShiftLeft => a << count,
            Arithmetic::ShiftRight => a >> count,
            Arithmetic::And => a & b,
            Arithmetic::Or => a | b,
            Arithmetic::Xor => a ^ b,
        };
        Some(Constant::from_bits(self.scalar, value as u64))
    }

    pub fn compare(self, comparison: Comparison, other: Constant) -> bool {
        let order = if self.scalar.is_float() {
            self.float().partial_cmp(&other.float())
        } else {
            Some(self.integer().cmp(&other.integer()))
        };
        match comparison {
            Comparison::Equal => order == Some(Ordering::Equal),
            Comparison::NotEqual => order != Some(Ordering::Equal),
            Comparison::Less => order == Some(Ordering::Less),
            Comparison::LessEqual => order.is_some_and(Ordering::is_le),
            Comparison::Greater => order == Some(Ordering::Greater),
            Comparison::GreaterEqual => order.is_some_and(Ordering::is_ge),
        }
    }
}
