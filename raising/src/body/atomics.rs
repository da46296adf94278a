//! Atomics and fences.

use kiln_dialects::cir::{
    self, AtomicKind, BinaryKind, Break, Build, CastKind, Continue, FenceKind, Loop, Predicate,
};
use kiln_dialects::llvm::{self, AtomicOrdering};
use kiln_ir::{Builder, Type, Value};

use super::Body;
use crate::Outcome;

/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
const ALL_MEMORY: i64 = 3;

impl Body<'_, '_> {
    pub(super) fn fence(&mut self, ordering: AtomicOrdering) {
        let kind = match ordering {
            AtomicOrdering::SeqCst => FenceKind::Total,
            _ if ordering > AtomicOrdering::Monotonic => FenceKind::Device,
            _ => return,
        };
        let flags = self.b.int(ALL_MEMORY, Type::I32);
        cir::Fence::build(&mut self.b, flags, kind);
    }

    pub(super) fn atomic(
        &mut self,
        kind: AtomicKind,
        address: Value,
        value: Value,
        ordering: AtomicOrdering,
    ) -> Value {
        let ty = self.b.ty(value);
        let integer = Type::int(cir::element_bits(&self.b, ty));
        let bits = self.b.convert(CastKind::Bitcast, value, integer);
        // The update itself keeps an earlier store from passing a later load.
        let ordering = ordering.min(AtomicOrdering::AcqRel);
        self.fence(ordering);
        let old = cir::Atomic::build(&mut self.b, address, bits, kind);
        self.fence(ordering);
        self.b.convert(CastKind::Bitcast, old, ty)
    }

    /// `atomicrmw`. What cir has no op for is tried until nobody has written in between.
    pub(super) fn update(
        &mut self,
        kind: llvm::AtomicKind,
        address: Value,
        value: Value,
        ordering: AtomicOrdering,
    ) -> Outcome<Value> {
        if let Some(kind) = atomic_kind(kind) {
            return Ok(self.atomic(kind, address, value, ordering));
        }
        let ty = self.b.ty(value);
        let zero = self.b.zero(Type::int(cir::element_bits(&self.b, ty)));
        let first = self.atomic(AtomicKind::Or, address, zero, ordering);
        let retry = Loop::create(&mut self.b, &[first], &[ty]);
        let (label, seen) = (retry.label(&self.b), retry.carried(&self.b)[0]);
        self.within(retry.block(&self.b), |this| {
            let b = &mut this.b;
            let old = b.convert(CastKind::Bitcast, seen, ty);
            let (new, bits) = (combine(b, kind, old, value), b.ty(seen));
            let new = b.convert(CastKind::Bitcast, new, bits);
            let found = cir::CompareExchange::build(b, address, seen, new);
            let wrote = b.compare(Predicate::Eq, found, seen);
            this.when(wrote, true, |this| {
                Break::build(&mut this.b, label, &[old]);
                Ok(())
            })?;
            Continue::build(&mut this.b, label, &[found]);
            Ok(())
        })?;
        self.fence(ordering.min(AtomicOrdering::AcqRel));
        Ok(retry.results(&self.b)[0])
    }
}

fn atomic_kind(kind: llvm::AtomicKind) -> Option<AtomicKind> {
    use llvm::AtomicKind::*;
    Some(match kind {
        Xchg => AtomicKind::Exchange,
        Add => AtomicKind::Add,
        Sub => AtomicKind::Sub,
        And => AtomicKind::And,
        Or => AtomicKind::Or,
        Xor => AtomicKind::Xor,
        Max => AtomicKind::SMax,
        Min => AtomicKind::SMin,
        UMax => AtomicKind::UMax,
        UMin => AtomicKind::UMin,
        Nand | FAdd | FSub | FMax | FMin => return None,
    })
}

/// For the kinds that [`atomic_kind`] leaves.
fn combine(b: &mut Builder, kind: llvm::AtomicKind, old: Value, value: Value) -> Value {
    use llvm::AtomicKind::*;
    let keeps = match kind {
        FAdd => return b.binary(BinaryKind::FAdd, old, value),
        FSub => return b.binary(BinaryKind::FSub, old, value),
        FMin => Predicate::Ole,
        FMax => Predicate::Oge,
        _ => {
            let both = b.binary(BinaryKind::And, old, value);
            return b.not(both);
        }
    };
    let keeps = b.compare(keeps, old, value);
    let is_nan = b.compare(Predicate::Uno, value, value);
    let keeps = b.binary(BinaryKind::Or, keeps, is_nan);
    b.select(keeps, old, value)
}
