//! C11's atomics and fences. Every operation works on the bits of its object, as an integer.

use kiln_dialects::cir::{
    self, Atomic, AtomicKind, BinaryKind, Break, Build, CastKind, CompareExchange, Continue, Fence,
    FenceKind, Predicate,
};
use kiln_ir::{Type as IrType, Value};

use super::Emitter;
use crate::tree::{AtomicCall, AtomicOperation, ExprId};

/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
const ALL_MEMORY: i64 = 3;

impl Emitter<'_> {
    pub(super) fn fence(&mut self, kind: FenceKind) {
        let flags = self.b.int(ALL_MEMORY, IrType::I32);
        Fence::build(&mut self.b, flags, kind);
    }

    pub(super) fn atomic_call(&mut self, call: AtomicCall, operands: &[ExprId]) -> Value {
        use AtomicKind::{Add, SMax, SMin, Sub};
        let values: Vec<Value> = operands
            .iter()
            .map(|&operand| self.value(operand))
            .collect();
        let (object, value) = (values[0], values[values.len() - 1]);
        let ty = self.b.ty(value);
        call.before.into_iter().for_each(|kind| self.fence(kind));
        let result = match call.operation {
            AtomicOperation::CompareExchange => self.exchange_if_expected(object, values[1], value),
            AtomicOperation::Update(kind @ (Add | Sub | SMin | SMax)) if ty.is_float() => {
                self.update_float(kind, object, value)
            }
            AtomicOperation::Update(kind) => {
                let bits = self.bits_of(value);
                let old = Atomic::build(&mut self.b, object, bits, kind);
                self.same_bits(old, ty)
            }
        };
        call.after.into_iter().for_each(|kind| self.fence(kind));
        result
    }

    fn bits_of(&mut self, value: Value) -> Value {
        let bits = cir::element_bits(&self.b, self.b.ty(value));
        self.same_bits(value, IrType::int(bits))
    }

    fn same_bits(&mut self, value: Value, ty: IrType) -> Value {
        match ty.is_float() || self.b.ty(value).is_float() {
            true => self.b.convert(CastKind::Bitcast, value, ty),
            false => self.b.resize(value, ty, true),
        }
    }

    fn exchange_if_expected(&mut self, object: Value, expected: Value, desired: Value) -> Value {
        let ty = self.b.ty(desired);
        let align = cir::store_size(&self.b, ty);
        let wanted = self.b.load(expected, ty, align);
        let [wanted, desired] = [wanted, desired].map(|value| self.bits_of(value));
        let old = CompareExchange::build(&mut self.b, object, wanted, desired);
        let wrote = self.b.compare(Predicate::Eq, old, wanted);
        self.when(wrote, false, |this| {
            let old = this.same_bits(old, ty);
            this.b.store(expected, old, align);
        });
        self.b.resize(wrote, IrType::I8, false)
    }

    /// Tries until no other work-item has written in between.
    fn update_float(&mut self, kind: AtomicKind, object: Value, value: Value) -> Value {
        let ty = self.b.ty(value);
        let zero = self.b.zero(IrType::int(cir::element_bits(&self.b, ty)));
        let first = Atomic::build(&mut self.b, object, zero, AtomicKind::Or);
        let retry = cir::Loop::create(&mut self.b, &[first], &[ty]);
        let (label, seen) = (retry.label(&self.b), retry.carried(&self.b)[0]);
        self.enter(retry.block(&self.b));
        let old = self.same_bits(seen, ty);
        let new = self.combine_floats(kind, old, value);
        let new = self.bits_of(new);
        let found = CompareExchange::build(&mut self.b, object, seen, new);
        let wrote = self.b.compare(Predicate::Eq, found, seen);
        self.when(wrote, true, |this| {
            _ = Break::build(&mut this.b, label, &[old])
        });
        self.leave(|b| _ = Continue::build(b, label, &[found]));
        retry.results(&self.b)[0]
    }

    fn combine_floats(&mut self, kind: AtomicKind, old: Value, value: Value) -> Value {
        let replaces = match kind {
            AtomicKind::Add => return self.b.binary(BinaryKind::FAdd, old, value),
            AtomicKind::Sub => return self.b.binary(BinaryKind::FSub, old, value),
            AtomicKind::SMin => self.b.compare(Predicate::Olt, value, old),
            _ => self.b.compare(Predicate::Ogt, value, old),
        };
        self.b.select(replaces, value, old)
    }
}
