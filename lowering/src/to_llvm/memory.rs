//! Private variables, addresses, accesses and atomics.

use kiln_dialects::cir::{self, AnyOp, AtomicKind};
use kiln_dialects::llvm::{
    self, AtomicOrdering, BinaryKind, Build, GepIndex, IntPredicate, NoWrap,
};
use kiln_ir::{AddressSpace, Op, Type, Value};

use super::layout::Place;
use super::{Lowered, Lowering};
use crate::shared::choose;

impl Lowering<'_> {
    pub(super) fn alloca(&mut self, op: cir::Alloca) -> Lowered<Value> {
        let src = self.src;
        let ty = self.storage(Place::Pointer(op.result(src)), op.size(src))?;
        let (one, align) = (self.int(1, Type::I32), Some(op.align(src)));
        Ok(self.in_prologue(|this| {
            llvm::Alloca::build(&mut this.b, one, ty, align, Type::llvm_ptr(0))
        }))
    }

    pub(super) fn offset(&mut self, op: cir::Offset, base: Value, index: Value) -> Lowered<Value> {
        let (src, scale) = (self.src, op.scale(self.src));
        let accessed = [op.result(src), op.base(src)]
            .into_iter()
            .find_map(|pointer| self.accesses.at(Place::Pointer(pointer)));
        // An inactive lane's address may lie anywhere.
        let no_wrap = if self.is_host() {
            NoWrap::NONE
        } else {
            NoWrap::INBOUNDS
        };
        if let Some(count) = self.b.constant_int(index) {
            let bytes = count.wrapping_mul(scale as i64);
            let (unit, size) = self.unit(accessed, bytes.unsigned_abs())?;
            let count = self.int(bytes / size as i64, self.index_type());
            return Ok(self.b.offset(base, count, unit, no_wrap));
        }
        let (unit, size) = self.unit(accessed, scale)?;
        if size == scale {
            return Ok(self.b.offset(base, index, unit, no_wrap));
        }
        // Going on into the array gives SPIR-V a pointer to the unit.
        let indices = [GepIndex::Dynamic(index), GepIndex::Constant(0)];
        let depth = if self.is_host() || scale == 0 { 1 } else { 2 };
        let array = self.array(scale / size, unit);
        Ok(llvm::GetElementPtr::with_indices(
            &mut self.b,
            base,
            &indices[..depth],
            array,
            no_wrap,
        ))
    }

    /// The mask of an access, if it needs one.
    fn lane_mask(&mut self, address: Value, mask: Option<Value>) -> Option<Value> {
        let ty = self.b.ty(address);
        mask.or_else(|| {
            ty.is_vector()
                .then(|| self.int(1, ty.with_element(Type::I1)))
        })
    }

    /// The alignment to claim for `op`. A program's own memory need not be aligned as its vectors
    /// are, and the only instructions that care are no faster.
    fn alignment(&self, op: Op, promised: u64) -> u64 {
        let may_be_shared = |&operand: &Value| {
            let space = self.src.ty(operand).address_space();
            space.is_some_and(|space| space != AddressSpace::Private)
        };
        match self.is_host() && self.src.operands(op).iter().any(may_be_shared) {
            true => promised.min(8),
            false => promised,
        }
    }

    pub(super) fn load(
        &mut self,
        op: cir::Load,
        address: Value,
        mask: Option<Value>,
        ty: Type,
    ) -> Value {
        let align = self.alignment(op.0, op.align(self.src));
        let Some(mask) = self.lane_mask(address, mask) else {
            return llvm::Load::build(&mut self.b, address, Some(align), op.volatile(self.src), ty);
        };
        let (zero, is_gather) = (self.zero(ty), self.b.ty(address).is_vector());
        let build = if is_gather {
            llvm::Gather::build
        } else {
            llvm::MaskedLoad::build
        };
        build(&mut self.b, address, mask, Some(zero), align as u32, ty)
    }

    /// Lowers an op that writes memory and has no result.
    pub(super) fn write(&mut self, op: Op, args: &[Value]) -> Lowered<()> {
        let (src, index_type) = (self.src, self.index_type());
        match AnyOp::of(src, op) {
            AnyOp::Store(op) => self.store(op, args[0], args[1], args.get(2).copied()),
            AnyOp::CopyBytes(op) => {
                let size = self.int(op.size(src) as i64, index_type);
                let align = self.alignment(op.0, op.align(src));
                self.b.memcpy(args[0], args[1], size, align);
            }
            AnyOp::Fill(op) => {
                let (zero, size) = (
                    self.zero(Type::I8),
                    self.int(op.size(src) as i64, index_type),
                );
                let align = self.alignment(op.0, op.align(src));
                self.b.memset(args[0], zero, size, align);
            }
            _ => return Err(self.misplaced(op)),
        }
        Ok(())
    }

    fn store(&mut self, op: cir::Store, address: Value, value: Value, mask: Option<Value>) {
        let align = self.alignment(op.0, op.align(self.src));
        let mask = self.lane_mask(address, mask);
        let b = &mut self.b;
        match mask {
            None => llvm::Store::build(b, value, address, Some(align), op.volatile(self.src)).0,
            Some(mask) if b.ty(address).is_vector() => {
                llvm::Scatter::build(b, value, address, mask, align as u32).0
            }
            Some(mask) => llvm::MaskedStore::build(b, value, address, mask, align as u32).0,
        };
    }

    /// On the host a whole work-group runs on one thread.
    fn is_unshared(&self, source_address: Value) -> bool {
        match self.src.ty(source_address).address_space() {
            Some(AddressSpace::Local) => self.is_host(),
            space => space == Some(AddressSpace::Private),
        }
    }

    /// Stores what `update` makes of the value at `address`, and gives that old value.
    fn update(
        &mut self,
        address: Value,
        ty: Type,
        update: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let old = llvm::Load::build(&mut self.b, address, None, false, ty);
        let new = update(self, old);
        llvm::Store::build(&mut self.b, new, address, None, false);
        old
    }

    pub(super) fn atomic(&mut self, op: cir::Atomic, address: Value, value: Value) -> Value {
        let kind = op.kind(self.src);
        if self.is_unshared(op.address(self.src)) {
            return self.update(address, self.b.ty(value), |this, old| {
                this.combine(kind, old, value)
            });
        }
        // This is how an atomic load is spelled, and a spin on it must not take the cache line.
        if self.is_host() && kind == AtomicKind::Or && self.b.constant_int(value) == Some(0) {
            let ty = self.b.ty(value);
            let old = llvm::Load::build(&mut self.b, address, Some(ty.store_size(64)), false, ty);
            let load: llvm::Load = self.b.defined_by(old).expect("it was just built");
            load.set_ordering(&mut self.b, AtomicOrdering::Monotonic);
            return old;
        }
        let kind = match kind {
            AtomicKind::Exchange => llvm::AtomicKind::Xchg,
            AtomicKind::SMin => llvm::AtomicKind::Min,
            AtomicKind::SMax => llvm::AtomicKind::Max,
            AtomicKind::UMin => llvm::AtomicKind::UMin,
            AtomicKind::UMax => llvm::AtomicKind::UMax,
            AtomicKind::Add => llvm::AtomicKind::Add,
            AtomicKind::Sub => llvm::AtomicKind::Sub,
            AtomicKind::And => llvm::AtomicKind::And,
            AtomicKind::Or => llvm::AtomicKind::Or,
            AtomicKind::Xor => llvm::AtomicKind::Xor,
        };
        llvm::AtomicRmw::build(&mut self.b, address, value, kind, AtomicOrdering::Monotonic)
    }

    fn combine(&mut self, kind: AtomicKind, old: Value, value: Value) -> Value {
        let b = &mut self.b;
        match kind {
            AtomicKind::Exchange => value,
            AtomicKind::SMin => choose(b, IntPredicate::Slt, old, value),
            AtomicKind::SMax => choose(b, IntPredicate::Sgt, old, value),
            AtomicKind::UMin => choose(b, IntPredicate::Ult, old, value),
            AtomicKind::UMax => choose(b, IntPredicate::Ugt, old, value),
            AtomicKind::Add => b.binary(BinaryKind::Add, old, value),
            AtomicKind::Sub => b.binary(BinaryKind::Sub, old, value),
            AtomicKind::And => b.binary(BinaryKind::And, old, value),
            AtomicKind::Or => b.binary(BinaryKind::Or, old, value),
            AtomicKind::Xor => b.binary(BinaryKind::Xor, old, value),
        }
    }

    pub(super) fn compare_exchange(
        &mut self,
        op: cir::CompareExchange,
        address: Value,
        expected: Value,
        replacement: Value,
    ) -> Value {
        if !self.is_unshared(op.address(self.src)) {
            return self.b.compare_exchange(address, expected, replacement);
        }
        self.update(address, self.b.ty(expected), |this, old| {
            let matches = llvm::ICmp::build(&mut this.b, old, expected, IntPredicate::Eq);
            llvm::Select::build(&mut this.b, matches, replacement, old)
        })
    }
}
