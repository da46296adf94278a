//! Short ways to build the commonest ops.

use kiln_ir::{Attr, AttrData, Builder, Type, Value};

use super::atomic::exchange_type;
use super::{
    AtomicOrdering, Binary, BinaryKind, Call, CallIntrinsic, Cast, CastKind, CmpXchg, Constant,
    ExtractValue, Flags, Func, GepIndex, GetElementPtr, InsertElement, Memcpy, Memset, NoWrap,
    ParamAttrs, Poison, ShuffleVector,
};

/// Methods of [`Builder`] that make llvm ops.
pub trait Build {
    /// The constant `value`, in every lane of `ty`.
    fn number(&mut self, value: Attr, ty: Type) -> Value;
    /// `value` wrapped to an integer type, in every lane.
    fn int(&mut self, value: i64, ty: Type) -> Value;
    /// An op with no flags.
    fn binary(&mut self, kind: BinaryKind, lhs: Value, rhs: Value) -> Value;
    /// `value` itself if it already has the type.
    fn convert(&mut self, kind: CastKind, value: Value, ty: Type) -> Value;
    /// Truncates or extends an integer, as needed.
    fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value;
    /// A vector with `value` in every lane.
    fn splat(&mut self, value: Value, lanes: u32) -> Value;
    /// `base` plus `index` values of type `element`. Either may be a vector.
    fn offset(&mut self, base: Value, index: Value, element: Type, no_wrap: NoWrap) -> Value;
    /// A call with the convention and attributes of `callee`; gives its result, if it has one.
    fn call(&mut self, callee: Func, args: &[Value]) -> Option<Value>;
    /// A call of an intrinsic that gives a `ty`.
    fn intrinsic(&mut self, name: &str, args: &[Value], ty: Type) -> Value;
    fn memcpy(&mut self, destination: Value, source: Value, size: Value, align: u64);
    fn memset(&mut self, destination: Value, byte: Value, size: Value, align: u64);
    /// A `llvm.cmpxchg` that orders no other access; gives what was there.
    fn compare_exchange(&mut self, address: Value, expected: Value, replacement: Value) -> Value;
}

impl Build for Builder<'_> {
    fn number(&mut self, value: Attr, ty: Type) -> Value {
        let value = if ty.is_vector() {
            self.intern_attr(AttrData::Elements(ty, vec![value; ty.lanes() as usize]))
        } else {
            value
        };
        Constant::build(self, value, ty)
    }

    fn int(&mut self, value: i64, ty: Type) -> Value {
        self.number(Attr::int(value, ty.element()), ty)
    }

    fn binary(&mut self, kind: BinaryKind, lhs: Value, rhs: Value) -> Value {
        Binary::build(self, kind, lhs, rhs, Flags::default())
    }

    fn convert(&mut self, kind: CastKind, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty {
            value
        } else {
            Cast::build(self, kind, value, ty)
        }
    }

    fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let kind = match (self.ty(value).element_bits(0) > ty.element_bits(0), signed) {
            (true, _) => CastKind::Trunc,
            (false, true) => CastKind::SExt,
            (false, false) => CastKind::ZExt,
        };
        self.convert(kind, value, ty)
    }

    fn splat(&mut self, value: Value, lanes: u32) -> Value {
        let ty = self.ty(value).vector(lanes);
        if let Some(number) = self.constant(value) {
            return self.number(number, ty);
        }
        let (poison, first) = (Poison::build(self, ty), self.int(0, Type::I32));
        let vector = InsertElement::build(self, poison, value, first);
        ShuffleVector::build(self, vector, poison, &vec![0; lanes as usize])
    }

    fn offset(&mut self, base: Value, index: Value, element: Type, no_wrap: NoWrap) -> Value {
        GetElementPtr::with_indices(self, base, &[GepIndex::Dynamic(index)], element, no_wrap)
    }

    fn call(&mut self, callee: Func, args: &[Value]) -> Option<Value> {
        let (name, cconv, result) = (
            callee.sym_name(self),
            callee.cconv(self),
            callee.result_type(self),
        );
        let var_type = callee.is_variadic(self).then(|| callee.function_type(self));
        let call = Call::build(self, args, name, cconv, var_type, result.as_slice());
        if callee.arg_attrs(self).is_some() {
            let attrs: Vec<_> = (0..args.len())
                .map(|index| ParamAttrs::of(self, callee.0, index))
                .collect();
            ParamAttrs::attach_all(self, call.0, &attrs);
        }
        let (res_attrs, convergent) = (callee.res_attrs(self), callee.convergent(self));
        call.set_res_attrs(self, res_attrs);
        call.set_convergent(self, convergent);
        call.results(self).first().copied()
    }

    fn intrinsic(&mut self, name: &str, args: &[Value], ty: Type) -> Value {
        let name = self.symbol(name);
        CallIntrinsic::build(self, args, name, &[ty]).results(self)[0]
    }

    fn memcpy(&mut self, destination: Value, source: Value, size: Value, align: u64) {
        let (op, aligned) = (
            Memcpy::build(self, destination, source, size, false),
            ParamAttrs::aligned(align),
        );
        ParamAttrs::attach_all(self, op.0, &[aligned, aligned, ParamAttrs::default()]);
    }

    fn memset(&mut self, destination: Value, byte: Value, size: Value, align: u64) {
        let (op, none) = (
            Memset::build(self, destination, byte, size, false),
            ParamAttrs::default(),
        );
        ParamAttrs::attach_all(self, op.0, &[ParamAttrs::aligned(align), none, none]);
    }

    fn compare_exchange(&mut self, address: Value, expected: Value, replacement: Value) -> Value {
        let (pair, relaxed) = (exchange_type(self.ty(expected)), AtomicOrdering::Monotonic);
        let pair = self.intern_type(pair);
        let outcome = CmpXchg::build(self, address, expected, replacement, relaxed, relaxed, pair);
        ExtractValue::build(self, outcome, &[0])
    }
}
