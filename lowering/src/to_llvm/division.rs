//! Integer division, which must not trap, and on the host has no vector instruction.
//!
//! Drivers need the guard too: their LLVM takes a divisor to be nonzero, and drops tests of it.

use kiln_dialects::llvm::{self, BinaryKind, Build, CastKind, IntPredicate};
use kiln_ir::{Attr, AttrData, Type, Value};

use super::Lowering;

impl Lowering<'_> {
    /// `kind` is a quotient or a remainder.
    pub(super) fn divide(&mut self, kind: BinaryKind, lhs: Value, rhs: Value) -> Value {
        let signed = matches!(kind, BinaryKind::SDiv | BinaryKind::SRem);
        if self.is_harmless_divisor(rhs, signed) {
            return self.b.binary(kind, lhs, rhs);
        }
        let [lhs, rhs] = [lhs, rhs].map(|operand| llvm::Freeze::build(&mut self.b, operand));
        let (ty, rhs) = (self.b.ty(lhs), self.safe_divisor(lhs, rhs, signed));
        if !self.is_host() || !ty.is_vector() || ty.element_bits(0) > 32 {
            return self.b.binary(kind, lhs, rhs);
        }
        let quotient = self.quotient_in_floats(lhs, rhs, signed);
        if matches!(kind, BinaryKind::SDiv | BinaryKind::UDiv) {
            return quotient;
        }
        let product = self.b.binary(BinaryKind::Mul, quotient, rhs);
        self.b.binary(BinaryKind::Sub, lhs, product)
    }

    fn is_harmless_divisor(&self, divisor: Value, signed: bool) -> bool {
        let Some(constant) = self.b.constant(divisor) else {
            return false;
        };
        let lanes = match self.b.attr_data(constant) {
            Some(AttrData::Elements(_, lanes)) => lanes,
            _ => std::slice::from_ref(&constant),
        };
        let mut numbers = lanes.iter().filter_map(|lane| lane.as_int());
        numbers.all(|number| number != 0 && !(signed && number == -1))
    }

    /// `rhs`, with one in the lanes where dividing by it is undefined.
    fn safe_divisor(&mut self, lhs: Value, rhs: Value, signed: bool) -> Value {
        let ty = self.b.ty(lhs);
        let [zero, one] = [0, 1].map(|number| self.int(number, ty));
        let mut undefined = llvm::ICmp::build(&mut self.b, rhs, zero, IntPredicate::Eq);
        if signed {
            let least = self.int(-1 << (ty.element_bits(0).clamp(1, 64) - 1), ty);
            let minus_one = self.int(-1, ty);
            let b = &mut self.b;
            let is_least = llvm::ICmp::build(b, lhs, least, IntPredicate::Eq);
            let negates = llvm::ICmp::build(b, rhs, minus_one, IntPredicate::Eq);
            let overflows = b.binary(BinaryKind::And, is_least, negates);
            undefined = b.binary(BinaryKind::Or, undefined, overflows);
        }
        llvm::Select::build(&mut self.b, undefined, one, rhs)
    }

    /// A quotient that is no integer lies at least `1 / rhs` from one, which is more than it is
    /// rounded by when the float holds `lhs` exactly. So truncating it is exact.
    fn quotient_in_floats(&mut self, lhs: Value, rhs: Value, signed: bool) -> Value {
        let ty = self.b.ty(lhs);
        let is_short = ty.element_bits(0) <= 16;
        let float = ty.with_element(if is_short { Type::F32 } else { Type::F64 });
        let there = if signed {
            CastKind::SiToFp
        } else {
            CastKind::UiToFp
        };
        let [lhs, rhs] = [lhs, rhs].map(|operand| self.b.convert(there, operand, float));
        if signed || is_short {
            let quotient = self.b.binary(BinaryKind::FDiv, lhs, rhs);
            let back = if signed {
                CastKind::FpToSi
            } else {
                CastKind::FpToUi
            };
            return self.b.convert(back, quotient, ty);
        }
        // Before AVX-512 nothing converts to `uint`. But `(lhs + 0.5) / rhs - 0.5` is nearer to the
        // quotient than to any other integer, and adding 1.5 * 2^52 rounds that into the low bits.
        let [half, shifter] = [0.5, 1.5 * (1u64 << 52) as f64]
            .map(|number| self.number(Attr::float(number, Type::F64), float));
        let b = &mut self.b;
        let above = b.binary(BinaryKind::FAdd, lhs, half);
        let above = b.binary(BinaryKind::FDiv, above, rhs);
        let near = b.binary(BinaryKind::FSub, above, half);
        let shifted = b.binary(BinaryKind::FAdd, near, shifter);
        let bits = b.convert(CastKind::Bitcast, shifted, ty.with_element(Type::I64));
        b.convert(CastKind::Trunc, bits, ty)
    }
}
