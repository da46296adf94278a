//! Arithmetic on constants, giving the bits that the op would give when run. Where a target may
//! choose the result (a NaN's payload, division by zero, a conversion out of range) there is none.

use kiln_ir::{Attr, Module, Type, Value};

use super::{BinaryKind, CastKind, Predicate, Splat, element_bits};
use crate::bits::{sign_extend, zero_extend};

/// The constant that `value` is, or that it has in every lane.
pub fn splat_constant(m: &Module, value: Value) -> Option<Attr> {
    let scalar = m.defined_by::<Splat>(value).map(|splat| splat.input(m));
    m.constant(scalar.unwrap_or(value))
}

/// [`splat_constant`] for an integer, sign-extended: `true` is -1.
pub fn splat_int(m: &Module, value: Value) -> Option<i64> {
    splat_constant(m, value)?.as_int()
}

fn integer(m: &Module, value: i64, ty: Type) -> Option<Attr> {
    let bits = element_bits(m, ty);
    (bits <= 64).then(|| Attr::Int(sign_extend(value, bits), ty))
}

/// Halves are only made where no rounding is needed.
fn float(value: f64, ty: Type) -> Option<Attr> {
    let rounded = Attr::float(value, ty);
    let certain = !value.is_nan() && (ty != Type::F16 || rounded.as_float() == Some(value));
    certain.then_some(rounded)
}

/// The number of type `ty` that has these bits.
pub fn number_from_bits(m: &Module, bits: u64, ty: Type) -> Option<Attr> {
    if ty.is_float() {
        Some(Attr::Float(
            zero_extend(bits as i64, element_bits(m, ty)),
            ty,
        ))
    } else {
        integer(m, bits as i64, ty).filter(|_| ty.is_integer())
    }
}

impl BinaryKind {
    pub fn evaluate(self, m: &Module, lhs: Attr, rhs: Attr) -> Option<Attr> {
        let ty = lhs.number_type()?;
        if self.is_float() {
            // A double has over twice the digits of a float, so rounding twice does no harm.
            return float(self.on_floats(lhs.as_float()?, rhs.as_float()?)?, ty);
        }
        let result = self.on_integers(lhs.as_int()?, rhs.as_int()?, element_bits(m, ty))?;
        integer(m, result, ty)
    }

    fn on_floats(self, a: f64, b: f64) -> Option<f64> {
        match self {
            Self::FAdd => Some(a + b),
            Self::FSub => Some(a - b),
            Self::FMul => Some(a * b),
            Self::FDiv => Some(a / b),
            _ => None,
        }
    }

    fn on_integers(self, a: i64, b: i64, bits: u32) -> Option<i64> {
        let (unsigned_a, unsigned_b) = (zero_extend(a, bits), zero_extend(b, bits));
        let count = (unsigned_b < bits.min(64).into()).then_some(unsigned_b);
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::SDiv => a.checked_div(b)?,
            Self::SRem => a.checked_rem(b)?,
            Self::UDiv => unsigned_a.checked_div(unsigned_b)? as i64,
            Self::URem => unsigned_a.checked_rem(unsigned_b)? as i64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << count?,
            Self::AShr => a >> count?,
            Self::LShr => (unsigned_a >> count?) as i64,
            Self::FAdd | Self::FSub | Self::FMul | Self::FDiv => return None,
        })
    }
}

impl Predicate {
    pub fn evaluate(self, lhs: Attr, rhs: Attr) -> Option<bool> {
        use Predicate::*;
        let order = match self {
            _ if self.is_float() => lhs.as_float()?.partial_cmp(&rhs.as_float()?),
            // Sign extension keeps the unsigned order too.
            Ult | Ule | Ugt | Uge => Some((lhs.as_int()? as u64).cmp(&(rhs.as_int()? as u64))),
            _ => Some(lhs.as_int()?.cmp(&rhs.as_int()?)),
        };
        let Some(order) = order else {
            return Some(matches!(self, Une | Uno));
        };
        Some(match self {
            Eq | Oeq => order.is_eq(),
            Ne | One | Une => order.is_ne(),
            Slt | Ult | Olt => order.is_lt(),
            Sle | Ule | Ole => order.is_le(),
            Sgt | Ugt | Ogt => order.is_gt(),
            Sge | Uge | Oge => order.is_ge(),
            Ord => true,
            Uno => false,
        })
    }

    /// The predicate that gives the same answer with the operands swapped.
    pub fn swapped(self) -> Predicate {
        use Predicate::*;
        let pairs = [
            (Slt, Sgt),
            (Sle, Sge),
            (Ult, Ugt),
            (Ule, Uge),
            (Olt, Ogt),
            (Ole, Oge),
        ];
        self.partner(&pairs).unwrap_or(self)
    }

    /// The predicate that always gives the other answer, if there is one.
    pub fn inverse(self) -> Option<Predicate> {
        use Predicate::*;
        self.partner(&[
            (Eq, Ne),
            (Slt, Sge),
            (Sle, Sgt),
            (Ult, Uge),
            (Ule, Ugt),
            (Oeq, Une),
            (Ord, Uno),
        ])
    }

    /// The same order on unsigned integers.
    pub fn unsigned(self) -> Predicate {
        match self {
            Self::Slt => Self::Ult,
            Self::Sle => Self::Ule,
            Self::Sgt => Self::Ugt,
            Self::Sge => Self::Uge,
            _ => self,
        }
    }

    fn partner(self, pairs: &[(Predicate, Predicate)]) -> Option<Predicate> {
        let &(a, b) = pairs.iter().find(|&&(a, b)| a == self || b == self)?;
        Some(if a == self { b } else { a })
    }
}

impl CastKind {
    /// Converts to the scalar type `to`.
    pub fn evaluate(self, m: &Module, input: Attr, to: Type) -> Option<Attr> {
        let from_bits = element_bits(m, input.number_type()?);
        let unsigned = input.as_int().map(|value| zero_extend(value, from_bits));
        match self {
            Self::Trunc | Self::SExt => integer(m, input.as_int()?, to),
            Self::ZExt => integer(m, unsigned? as i64, to),
            Self::FloatToFloat => float(input.as_float()?, to),
            Self::SignedToFloat => integer_to_float(input.as_int()?.into(), to),
            Self::UnsignedToFloat => integer_to_float(unsigned?.into(), to),
            Self::FloatToSigned | Self::FloatToUnsigned => {
                let whole = input.as_float().filter(|value| !value.is_nan())? as i128;
                let count = 1i128 << element_bits(m, to).min(64);
                let least = if self == Self::FloatToSigned {
                    -count / 2
                } else {
                    0
                };
                integer(m, whole as i64, to).filter(|_| (least..least + count).contains(&whole))
            }
            Self::Bitcast => match input {
                Attr::Float(bits, _) => number_from_bits(m, bits, to),
                _ => number_from_bits(m, unsigned?, to),
            },
            Self::PointerToIndex | Self::IndexToPointer | Self::AddressSpace => None,
        }
    }
}

/// A long that went through a double on its way to a float could be rounded twice.
fn integer_to_float(value: i128, to: Type) -> Option<Attr> {
    if to == Type::F32 {
        float((value as f32).into(), to)
    } else {
        float(value as f64, to)
    }
}
