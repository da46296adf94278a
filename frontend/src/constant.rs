//! Scalar constants and their arithmetic, which gives what the same code gives at run time.

use std::cmp::Ordering;

use half::f16;
use kiln_dialects::builtin::Builtin;

use crate::operator::{Arithmetic, Comparison};
use crate::types::Scalar;

/// A value of a scalar type of fixed width, so never of `Size` or `PtrDiff`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Every expression has room for one, and the alignment of a `u128` would add padding to each.
#[repr(Rust, packed(4))]
pub struct Constant {
    pub scalar: Scalar,
    bits: u128,
}

impl Constant {
    /// Keeps as many of the low bits as the type has.
    pub fn from_bits(scalar: Scalar, bits: u128) -> Constant {
        let unused = 128 - scalar.fixed_bits();
        let bits = if scalar.is_signed() {
            ((bits << unused) as i128 >> unused) as u128
        } else {
            bits << unused >> unused
        };
        Constant { scalar, bits }
    }

    pub fn from_float(scalar: Scalar, value: f64) -> Constant {
        let bits = match scalar {
            Scalar::Half => kiln_ir::nearest_half(value).to_bits().into(),
            Scalar::Float => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        };
        Constant { scalar, bits }
    }

    /// A float's encoding, or an integer extended by its own signedness.
    pub fn bits(self) -> u128 {
        self.bits
    }

    /// The upper half of `unsigned long long`'s range comes out negative.
    pub fn integer(self) -> i128 {
        self.bits as i128
    }

    pub fn float(self) -> f64 {
        match self.scalar {
            Scalar::Half => f16::from_bits(self.bits as u16).to_f64(),
            Scalar::Float => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits as u64),
        }
    }

    pub fn is_true(self) -> bool {
        if self.scalar.is_float() {
            self.float() != 0.0
        } else {
            self.bits() != 0
        }
    }

    pub fn convert(self, to: Scalar) -> Constant {
        match (self.scalar.is_float(), to.is_float()) {
            _ if to == self.scalar => self,
            _ if to == Scalar::Bool => Constant::from_bits(to, self.is_true().into()),
            (false, false) => Constant::from_bits(to, self.bits),
            (false, true) => self.rounded(to),
            (true, true) => Constant::from_float(to, self.float()),
            (true, false) => self.truncated(to),
        }
    }

    fn rounded(self, to: Scalar) -> Constant {
        let is_negative = self.scalar.is_signed() && self.integer() < 0;
        let magnitude = match is_negative {
            true => self.integer().unsigned_abs(),
            false => self.bits,
        };
        // Going through `f64` would round a `float` twice.
        let value = match to {
            Scalar::Double => magnitude as f64,
            _ => (magnitude as f32).into(),
        };
        Constant::from_float(to, if is_negative { -value } else { value })
    }

    /// Out of range the result is undefined. As in clang's initialisers, it is the nearest.
    fn truncated(self, to: Scalar) -> Constant {
        let unused = 128 - to.fixed_bits();
        let bits = match to.is_signed() {
            true => (self.float() as i128).clamp(i128::MIN >> unused, i128::MAX >> unused) as u128,
            false => (self.float() as u128).min(u128::MAX >> unused),
        };
        Constant::from_bits(to, bits)
    }

    pub fn negate(self) -> Constant {
        let sign = 1 << (self.scalar.fixed_bits() - 1);
        let bits = if self.scalar.is_float() {
            self.bits ^ sign
        } else {
            self.bits().wrapping_neg()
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
            // The sign of a new NaN would depend on the processor that compiles.
            let is_new_nan = value.is_nan() && !a.is_nan() && !b.is_nan();
            let value = if is_new_nan { f64::NAN } else { value };
            return Some(Constant::from_float(self.scalar, value));
        }
        let (a, b, is_signed) = (self.bits, other.bits, self.scalar.is_signed());
        let count = b as u32 & (self.scalar.fixed_bits() - 1);
        let value = match operator {
            Arithmetic::Add => a.wrapping_add(b),
            Arithmetic::Subtract => a.wrapping_sub(b),
            Arithmetic::Multiply => a.wrapping_mul(b),
            Arithmetic::Divide | Arithmetic::Remainder if b == 0 => return None,
            Arithmetic::Divide if is_signed => (a as i128).wrapping_div(b as i128) as u128,
            Arithmetic::Divide => a / b,
            Arithmetic::Remainder if is_signed => (a as i128).wrapping_rem(b as i128) as u128,
            Arithmetic::Remainder => a % b,
            Arithmetic::ShiftLeft => a << count,
            Arithmetic::ShiftRight if is_signed => (a as i128 >> count) as u128,
            Arithmetic::ShiftRight => a >> count,
            Arithmetic::And => a & b,
            Arithmetic::Or => a | b,
            Arithmetic::Xor => a ^ b,
        };
        Some(Constant::from_bits(self.scalar, value))
    }

    pub fn compare(self, comparison: Comparison, other: Constant) -> bool {
        let order = if self.scalar.is_float() {
            self.float().partial_cmp(&other.float())
        } else if self.scalar.is_signed() {
            Some(self.integer().cmp(&other.integer()))
        } else {
            Some(self.bits().cmp(&other.bits()))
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

/// The result of a built-in that stands behind a `__builtin_*` function which clang folds.
pub fn call(builtin: Builtin, arguments: &[Constant], result: Scalar) -> Option<Constant> {
    let (&first, rest) = arguments.split_first()?;
    let (is_float, width) = (first.scalar.is_float(), first.scalar.fixed_bits());
    let own = |value: Constant| value.bits << (128 - width) >> (128 - width);
    let (bits, sign) = (own(first), 1 << (width - 1));
    let lesser_or = |is_lesser: bool, other: Constant| {
        let takes_other = other.compare(Comparison::Less, first) == is_lesser;
        if takes_other { other.bits } else { first.bits }
    };
    let bits = match (builtin, rest) {
        (Builtin::Clz, []) => (bits.leading_zeros() - (128 - width)).into(),
        (Builtin::Ctz, []) => bits.trailing_zeros().min(width).into(),
        (Builtin::Popcount, []) => bits.count_ones().into(),
        (Builtin::Rotate, &[count]) => {
            let count = count.bits as u32 % width;
            bits << count | bits >> (width - count)
        }
        (Builtin::Abs, []) => first.integer().unsigned_abs(),
        (Builtin::Min, &[other]) if !is_float => lesser_or(true, other),
        (Builtin::Max, &[other]) if !is_float => lesser_or(false, other),
        (Builtin::Fmin | Builtin::Fmax, &[other]) if first.float().is_nan() => other.bits,
        (Builtin::Fmin | Builtin::Fmax, &[other]) if other.float().is_nan() => bits,
        (Builtin::Fmin, &[other]) => lesser_or(true, other),
        (Builtin::Fmax, &[other]) => lesser_or(false, other),
        (Builtin::Fabs, []) => bits & !sign,
        (Builtin::Copysign, &[other]) => bits & !sign | other.bits & sign,
        (Builtin::Signbit, []) => (bits & sign != 0).into(),
        (Builtin::IsNan, []) => first.float().is_nan().into(),
        (Builtin::IsInf, []) => first.float().is_infinite().into(),
        (Builtin::IsFinite, []) => first.float().is_finite().into(),
        (Builtin::IsNormal, []) => match first.scalar {
            Scalar::Half => f16::from_bits(bits as u16).is_normal().into(),
            Scalar::Float => f32::from_bits(bits as u32).is_normal().into(),
            _ => first.float().is_normal().into(),
        },
        _ => return None,
    };
    Some(Constant::from_bits(result, bits))
}
