//! Arithmetic, comparisons and conversions: where C's types choose among cir's signless ops.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    self, Binary, BinaryKind, Build, CallBuiltin, CastKind, Flags, Negate, Predicate, Shuffle,
};
use kiln_ir::{Attr, Type as IrType, Value};

use super::{Emitter, scalar_type};
use crate::operator::{Arithmetic, Comparison};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};

/// Of three choices, the one for floats, signed integers, or anything else.
fn by_type<T>(ty: Type, [float, signed, unsigned]: [T; 3]) -> T {
    match ty.element() {
        Some(scalar) if scalar.is_float() => float,
        Some(scalar) if scalar.is_signed() => signed,
        _ => unsigned,
    }
}

impl Emitter<'_> {
    pub(super) fn constant(&mut self, bits: u128, ty: Type) -> Value {
        if ty.is_wide() {
            return self.wide_constant(bits);
        }
        let ty = self.ir_type(ty);
        if ty.is_float() {
            self.b.number(Attr::Float(bits as u64, ty), ty)
        } else {
            self.b.int(bits as i64, ty)
        }
    }

    /// Signed overflow is undefined for scalars. Clang lets vectors wrap, and kernels rely on it.
    fn overflow_flags(&self, ty: Type) -> Flags {
        let signed = if ty.is_vector() {
            Flags::NONE
        } else {
            Flags::NSW
        };
        by_type(ty, [self.float_flags, signed, Flags::NONE])
    }

    pub(super) fn negation(&mut self, operand: ExprId) -> Value {
        let (ty, value) = (self.tree.ty(operand), self.value(operand));
        if ty.has_floats() {
            return Negate::build(&mut self.b, value);
        }
        if ty.is_wide() {
            return self.wide_negation(value);
        }
        let (zero, flags) = (self.constant(0, ty), self.overflow_flags(ty));
        Binary::build(&mut self.b, zero, value, BinaryKind::Sub, flags)
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        use BinaryKind::*;
        let ty = self.tree.ty(left);
        if ty.is_wide() {
            return self.wide_arithmetic(operator, left, right);
        }
        let (left, right) = self.operands(left, |this| {
            if operator.is_shift() {
                this.shift_count(right)
            } else {
                this.value(right)
            }
        });
        let kinds = match operator {
            Arithmetic::Add => [FAdd, Add, Add],
            Arithmetic::Subtract => [FSub, Sub, Sub],
            Arithmetic::Multiply => [FMul, Mul, Mul],
            Arithmetic::Divide => [FDiv, SDiv, UDiv],
            Arithmetic::Remainder => [SRem, SRem, URem],
            Arithmetic::ShiftRight => [AShr, AShr, LShr],
            Arithmetic::ShiftLeft => [Shl; 3],
            Arithmetic::And => [And; 3],
            Arithmetic::Or => [Or; 3],
            Arithmetic::Xor => [Xor; 3],
        };
        let kind = by_type(ty, kinds);
        let flags = if kind.is_float() || matches!(kind, Add | Sub | Mul) {
            self.overflow_flags(ty)
        } else {
            Flags::NONE
        };
        Binary::build(&mut self.b, left, right, kind, flags)
    }

    /// OpenCL C takes a count modulo the width.
    fn shift_count(&mut self, count: ExprId) -> Value {
        let ty = self.ir_type(self.tree.ty(count));
        let mask = i64::from(cir::element_bits(&self.b, ty)) - 1;
        if let Some(constant) = self.tree.constant(count) {
            return self.b.int(constant.bits() as i64 & mask, ty);
        }
        let count = self.value(count);
        self.b.binary_int(BinaryKind::And, count, mask)
    }

    /// A sum or difference of floats with a product on one side, as `mad`.
    pub(super) fn multiply_add(
        &mut self,
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
    ) -> Option<Value> {
        let tree = self.tree;
        let factors = |expr: ExprId| match tree.exprs[expr].kind {
            ExprKind::Arithmetic {
                operator: Arithmetic::Multiply,
                left,
                right,
                ..
            } => Some((left, right)),
            _ => None,
        };
        if !tree.ty(left).has_floats()
            || !matches!(operator, Arithmetic::Add | Arithmetic::Subtract)
        {
            return None;
        }
        let (mut operands, subtracted) = match factors(left) {
            Some((a, b)) => ([a, b, right].map(|expr| self.value(expr)), 2),
            None => {
                let (a, b) = factors(right)?;
                let (addend, (a, b)) = self.operands(left, |this| (this.value(a), this.value(b)));
                ([a, b, addend], 0)
            }
        };
        if operator == Arithmetic::Subtract {
            operands[subtracted] = Negate::build(&mut self.b, operands[subtracted]);
        }
        let (name, ty) = (self.b.symbol(Builtin::Mad.name()), self.b.ty(operands[0]));
        let call = CallBuiltin::build(&mut self.b, &operands, name, false, &[ty]);
        Some(call.results(&self.b)[0])
    }

    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        use Predicate::*;
        let predicates = match comparison {
            Comparison::Equal => [Oeq, Eq, Eq],
            Comparison::NotEqual => [Une, Ne, Ne],
            Comparison::Less => [Olt, Slt, Ult],
            Comparison::LessEqual => [Ole, Sle, Ule],
            Comparison::Greater => [Ogt, Sgt, Ugt],
            Comparison::GreaterEqual => [Oge, Sge, Uge],
        };
        let predicate = by_type(self.tree.ty(left), predicates);
        let (ty, left, right) = (self.tree.ty(left), self.value(left), self.value(right));
        self.compare(ty, predicate, left, right)
    }

    pub(super) fn compare(&mut self, ty: Type, predicate: Predicate, a: Value, b: Value) -> Value {
        match ty.is_wide() {
            true => self.wide_comparison(predicate, a, b),
            false => self.b.compare(predicate, a, b),
        }
    }

    pub(super) fn conversion(&mut self, operand: ExprId, to: Type) -> Value {
        use CastKind::*;
        let (from, target) = (self.tree.ty(operand), self.ir_type(to));
        if let Kind::Handle(handle) = to.kind {
            return self.handle_constant(handle, operand, target);
        }
        let value = self.value(operand);
        let is_signed = from.element().is_some_and(Scalar::is_signed);
        match (from.is_pointer(), to.is_pointer()) {
            _ if from.is_wide() || to.is_wide() => self.wide_conversion(value, from, to),
            (true, true) => self.b.convert(AddressSpace, value, target),
            (true, false) => {
                let address = self.b.convert(PointerToIndex, value, IrType::INDEX);
                self.b.resize(address, target, false)
            }
            (false, true) => {
                let address = self.b.resize(value, IrType::INDEX, is_signed);
                self.b.convert(IndexToPointer, address, target)
            }
            _ if from.has_floats() => self.b.convert(
                by_type(to, [FloatToFloat, FloatToSigned, FloatToUnsigned]),
                value,
                target,
            ),
            _ if to.has_floats() => self.b.convert(
                if is_signed {
                    SignedToFloat
                } else {
                    UnsignedToFloat
                },
                value,
                target,
            ),
            _ => self.b.resize(value, target, is_signed),
        }
    }

    /// A vector of three is reinterpreted as one of four.
    pub(super) fn reinterpretation(&mut self, operand: ExprId, to: Type) -> Value {
        let padded = |this: &Self, ty: Type| {
            let element = scalar_type(this.tree.types.fixed(ty.element().unwrap_or(Scalar::Size)));
            if ty.is_vector() {
                element.vector(ty.lanes().next_power_of_two().into())
            } else {
                element
            }
        };
        let (from, target) = (self.tree.ty(operand), self.ir_type(to));
        let mut value = self.value(operand);
        if from.lanes() == to.lanes() && ![self.b.ty(value), target].contains(&IrType::INDEX) {
            return self.b.convert(CastKind::Bitcast, value, target);
        }
        value = match from.lanes() {
            3 => self.swizzle(value, [0, 1, 2, 2].into_iter()),
            _ => self.b.convert(CastKind::SExt, value, padded(self, from)),
        };
        value = self.b.convert(CastKind::Bitcast, value, padded(self, to));
        match to.lanes() {
            3 => self.swizzle(value, 0..3),
            _ => self.b.convert(CastKind::SExt, value, target),
        }
    }

    /// The lane that a vector of three lacks may be anything, and reads as its last.
    pub(super) fn swizzle(&mut self, vector: Value, lanes: impl Iterator<Item = u8>) -> Value {
        let last = i64::from(self.b.ty(vector).lanes()) - 1;
        let picks: smallvec::SmallVec<[i64; 16]> =
            lanes.map(|lane| last.min(lane.into())).collect();
        match picks[..] {
            [lane] => self.b.lane(vector, lane as u32),
            _ => Shuffle::build(&mut self.b, vector, vector, &picks),
        }
    }
}
