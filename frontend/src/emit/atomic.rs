//! C11's atomics and fences. Every operation works on the bits of its object, as an integer.

use kiln_dialects::cir::{
    self, Atomic, AtomicKind, BinaryKind, Break, Build, CastKind, CompareExchange, Continue, Fence,
    FenceKind, Offset, Predicate,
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
            AtomicOperation::Nand => self.retry(object, ty, &|this, old| {
                let both = this.b.binary(BinaryKind::And, old, value);
                this.b.not(both)
            }),
            AtomicOperation::Update(kind)
                if self.is_part_of_word(ty)
                    || ty.is_float() && matches!(kind, Add | Sub | SMin | SMax) =>
            {
                self.retry(object, ty, &|this, old| this.combine(kind, old, value))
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

    /// Devices have no atomics of fewer than 32 bits.
    fn is_part_of_word(&self, ty: IrType) -> bool {
        cir::element_bits(&self.b, ty) < 32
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
        let old = match self.is_part_of_word(ty) {
            true => self.retry(object, ty, &|this, old| {
                let is_wanted = this.b.compare(Predicate::Eq, old, wanted);
                this.b.select(is_wanted, desired, old)
            }),
            false => CompareExchange::build(&mut self.b, object, wanted, desired),
        };
        let wrote = self.b.compare(Predicate::Eq, old, wanted);
        self.when(wrote, false, |this| {
            let old = this.same_bits(old, ty);
            this.b.store(expected, old, align);
        });
        self.b.resize(wrote, IrType::I8, false)
    }

    /// Replaces the object's value with what `update` makes of it, and gives the old one. Tries
    /// until no other work-item has written in between.
    fn retry(
        &mut self,
        object: Value,
        ty: IrType,
        update: &dyn Fn(&mut Self, Value) -> Value,
    ) -> Value {
        if self.is_part_of_word(ty) {
            return self.retry_in_word(object, ty, update);
        }
        let zero = self.b.zero(IrType::int(cir::element_bits(&self.b, ty)));
        let first = Atomic::build(&mut self.b, object, zero, AtomicKind::Or);
        let retry = cir::Loop::create(&mut self.b, &[first], &[ty]);
        let (label, seen) = (retry.label(&self.b), retry.carried(&self.b)[0]);
        self.enter(retry.block(&self.b));
        let old = self.same_bits(seen, ty);
        let new = update(self, old);
        let new = self.bits_of(new);
        let found = CompareExchange::build(&mut self.b, object, seen, new);
        let wrote = self.b.compare(Predicate::Eq, found, seen);
        self.when(wrote, true, |this| {
            _ = Break::build(&mut this.b, label, &[old])
        });
        self.leave(|b| _ = Continue::build(b, label, &[found]));
        retry.results(&self.b)[0]
    }

    /// The same for a `char` or a `short`, by way of the aligned word that holds it.
    fn retry_in_word(
        &mut self,
        object: Value,
        ty: IrType,
        update: &dyn Fn(&mut Self, Value) -> Value,
    ) -> Value {
        let address = self
            .b
            .convert(CastKind::PointerToIndex, object, IrType::INDEX);
        let skipped = self.b.binary_int(BinaryKind::And, address, 3);
        let back = self.b.binary_int(BinaryKind::Mul, skipped, -1);
        let word = Offset::build(&mut self.b, object, back, 1);
        let skipped = self.b.resize(skipped, IrType::I32, false);
        let shift = self.b.binary_int(BinaryKind::Mul, skipped, 8);
        let part = |this: &mut Self, word| {
            let lowered = this.b.binary(BinaryKind::LShr, word, shift);
            this.b.resize(lowered, ty, false)
        };
        let old = self.retry(word, IrType::I32, &|this, word| {
            let old = part(this, word);
            let new = update(this, old);
            let change = this.b.binary(BinaryKind::Xor, old, new);
            let change = this.b.resize(change, IrType::I32, false);
            let change = this.b.binary(BinaryKind::Shl, change, shift);
            this.b.binary(BinaryKind::Xor, word, change)
        });
        part(self, old)
    }

    fn combine(&mut self, kind: AtomicKind, old: Value, value: Value) -> Value {
        let is_float = self.b.ty(old).is_float();
        let replaces = match kind {
            AtomicKind::Exchange => return value,
            AtomicKind::Add if is_float => return self.b.binary(BinaryKind::FAdd, old, value),
            AtomicKind::Sub if is_float => return self.b.binary(BinaryKind::FSub, old, value),
            AtomicKind::Add => return self.b.binary(BinaryKind::Add, old, value),
            AtomicKind::Sub => return self.b.binary(BinaryKind::Sub, old, value),
            AtomicKind::And => return self.b.binary(BinaryKind::And, old, value),
            AtomicKind::Or => return self.b.binary(BinaryKind::Or, old, value),
            AtomicKind::Xor => return self.b.binary(BinaryKind::Xor, old, value),
            AtomicKind::SMin if is_float => Predicate::Olt,
            AtomicKind::SMax if is_float => Predicate::Ogt,
            AtomicKind::SMin => Predicate::Slt,
            AtomicKind::SMax => Predicate::Sgt,
            AtomicKind::UMin => Predicate::Ult,
            AtomicKind::UMax => Predicate::Ugt,
        };
        let mut replaces = self.b.compare(replaces, value, old);
        if is_float {
            // As in `fmin` and `fmax`, a number wins over a NaN.
            let is_nan = self.b.compare(Predicate::Uno, old, old);
            replaces = self.b.binary(BinaryKind::Or, replaces, is_nan);
        }
        self.b.select(replaces, value, old)
    }
}
