//! Short ways to build the commonest ops.

use kiln_ir::{Attr, Builder, Type, Value};

use super::{
    Binary, BinaryKind, Cast, CastKind, Compare, Constant, Extract, Flags, Load, Offset, Predicate,
    Select, Splat, Store, element_bits,
};

/// Methods of [`Builder`] that make cir ops.
pub trait Build {
    /// The constant `value`, in every lane of `ty`.
    fn number(&mut self, value: Attr, ty: Type) -> Value;
    /// `value` wrapped to an integer or `index` type, in every lane.
    fn int(&mut self, value: i64, ty: Type) -> Value;
    /// Zero in every lane, or a null pointer.
    fn zero(&mut self, ty: Type) -> Value;
    /// An op with no flags.
    fn binary(&mut self, kind: BinaryKind, lhs: Value, rhs: Value) -> Value;
    /// An op with no flags, and a constant on the right.
    fn binary_int(&mut self, kind: BinaryKind, lhs: Value, rhs: i64) -> Value;
    /// Flips every bit.
    fn not(&mut self, value: Value) -> Value;
    fn compare(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Value;
    fn compare_int(&mut self, predicate: Predicate, lhs: Value, rhs: i64) -> Value;
    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value;
    /// `value` itself if it already has the type.
    fn convert(&mut self, kind: CastKind, value: Value, ty: Type) -> Value;
    /// Truncates or extends an integer or `index`, as needed.
    fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value;
    fn lane(&mut self, vector: Value, lane: u32) -> Value;
    /// `base` itself if `bytes` is zero.
    fn offset_bytes(&mut self, base: Value, bytes: i64) -> Value;
    fn load(&mut self, address: Value, ty: Type, align: u64) -> Value;
    fn store(&mut self, address: Value, value: Value, align: u64);
}

impl Build for Builder<'_> {
    fn number(&mut self, value: Attr, ty: Type) -> Value {
        let value = match value {
            Attr::Int(value, Type::INDEX) if element_bits(self, Type::INDEX) == 32 => {
                Attr::Int((value as i32).into(), Type::INDEX)
            }
            _ => value,
        };
        let scalar = Constant::build(self, value);
        if ty.is_vector() {
            Splat::build(self, scalar, ty)
        } else {
            scalar
        }
    }

    fn int(&mut self, value: i64, ty: Type) -> Value {
        self.number(Attr::int(value, ty.element()), ty)
    }

    fn zero(&mut self, ty: Type) -> Value {
        if ty.is_float() {
            self.number(Attr::Float(0, ty.element()), ty)
        } else if ty.is_pointer() {
            let zero = self.int(0, ty.with_element(Type::INDEX));
            Cast::build(self, zero, CastKind::IndexToPointer, ty)
        } else {
            self.int(0, ty)
        }
    }

    fn binary(&mut self, kind: BinaryKind, lhs: Value, rhs: Value) -> Value {
        Binary::build(self, lhs, rhs, kind, Flags::NONE)
    }

    fn binary_int(&mut self, kind: BinaryKind, lhs: Value, rhs: i64) -> Value {
        let rhs = self.int(rhs, self.ty(lhs));
        self.binary(kind, lhs, rhs)
    }

    fn not(&mut self, value: Value) -> Value {
        self.binary_int(BinaryKind::Xor, value, -1)
    }

    fn compare(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Value {
        Compare::build(self, lhs, rhs, predicate)
    }

    fn compare_int(&mut self, predicate: Predicate, lhs: Value, rhs: i64) -> Value {
        let rhs = self.int(rhs, self.ty(lhs));
        self.compare(predicate, lhs, rhs)
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        Select::build(self, condition, if_true, if_false)
    }

    fn convert(&mut self, kind: CastKind, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty {
            value
        } else {
            Cast::build(self, value, kind, ty)
        }
    }

    fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let (from, to) = (element_bits(self, self.ty(value)), element_bits(self, ty));
        let kind = if from > to {
            CastKind::Trunc
        } else if signed || from == to {
            CastKind::SExt
        } else {
            CastKind::ZExt
        };
        self.convert(kind, value, ty)
    }

    fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let lane = self.int(lane.into(), Type::I32);
        Extract::build(self, vector, lane)
    }

    fn offset_bytes(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let index = self.int(bytes, Type::INDEX);
        Offset::build(self, base, index, 1)
    }

    fn load(&mut self, address: Value, ty: Type, align: u64) -> Value {
        Load::build(self, address, None, align, false, ty)
    }

    fn store(&mut self, address: Value, value: Value, align: u64) {
        Store::build(self, address, value, None, align, false);
    }
}
