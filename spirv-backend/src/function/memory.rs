//! Loads, stores, copies and atomic ops.

use kiln_dialects::llvm::{
    AtomicKind, AtomicOrdering, AtomicRmw, CmpXchg, Fence, Load, Memcpy, Memset, ParamAttrs, Store,
};
use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::Function;
use crate::Outcome;
use crate::binary::{MemoryOperands, Ty, Val};

fn order(ordering: AtomicOrdering) -> MemorySemantics {
    match ordering {
        AtomicOrdering::NotAtomic | AtomicOrdering::Unordered | AtomicOrdering::Monotonic => {
            MemorySemantics::RELAXED
        }
        AtomicOrdering::Acquire => MemorySemantics::ACQUIRE,
        AtomicOrdering::Release => MemorySemantics::RELEASE,
        AtomicOrdering::AcqRel => MemorySemantics::ACQUIRE_RELEASE,
        AtomicOrdering::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT,
    }
}

impl Function<'_, '_> {
    fn access(&self, ty: Ty, align: Option<u64>, is_volatile: bool) -> MemoryOperands {
        let align = align.unwrap_or(self.code.writer.align_of(ty));
        MemoryOperands { align, is_volatile }
    }

    pub(super) fn load(&mut self, op: Load) -> Outcome<Val> {
        let module = self.module;
        let (address, result) = (self.val(op.address(module))?, op.result(module));
        self.stored(module.ty(result))?;
        let pointee = self.pointee_wanted(result);
        let ty = self.type_with_pointee(result, pointee)?;
        if op.ordering(module) == AtomicOrdering::NotAtomic {
            let access = self.access(ty, op.alignment(module), op.volatile(module));
            return Ok(self.code.load(ty, address, access));
        }
        let address = self.code.point_to(address, ty);
        self.code
            .atomic(Op::AtomicLoad, address, &[], order(op.ordering(module)))
    }

    pub(super) fn store(&mut self, op: Store) -> Outcome<()> {
        let module = self.module;
        self.stored(module.ty(op.value(module)))?;
        let (value, address) = (self.val(op.value(module))?, self.val(op.address(module))?);
        if op.ordering(module) == AtomicOrdering::NotAtomic {
            let access = self.access(value.ty, op.alignment(module), op.volatile(module));
            self.code.store(value, address, access);
        } else {
            let address = self.code.point_to(address, value.ty);
            let operands = self
                .code
                .atomic_operands(address, order(op.ordering(module)))?;
            self.code
                .body
                .push(Op::AtomicStore, &[&operands, &[value.id]]);
        }
        Ok(())
    }

    fn operand_align(&self, op: kiln_ir::Op, index: usize) -> u64 {
        ParamAttrs::of(self.module, op, index).align.unwrap_or(1)
    }

    pub(super) fn memcpy(&mut self, op: Memcpy) -> Outcome<()> {
        let module = self.module;
        // SPIR-V forbids a constant size of zero.
        if module.constant_int(op.size(module)) == Some(0) {
            return Ok(());
        }
        let access = MemoryOperands {
            align: self.operand_align(op.0, 0).min(self.operand_align(op.0, 1)),
            is_volatile: op.volatile(module),
        };
        let (to, from) = (
            self.val(op.destination(module))?,
            self.val(op.source(module))?,
        );
        let size = self.integer(op.size(module), false)?;
        self.code.copy(to, from, size, access);
        Ok(())
    }

    pub(super) fn memset(&mut self, op: Memset) -> Outcome<()> {
        let module = self.module;
        let access = MemoryOperands {
            align: self.operand_align(op.0, 0),
            is_volatile: op.volatile(module),
        };
        let address = self.val(op.destination(module))?;
        let (byte, size) = (
            self.argument(op.value(module))?,
            self.argument(op.size(module))?,
        );
        self.code.fill(address, byte, size, access);
        Ok(())
    }

    pub(super) fn atomic_update(&mut self, op: AtomicRmw) -> Outcome<Val> {
        let module = self.module;
        let opcode = match op.kind(module) {
            AtomicKind::Xchg => Op::AtomicExchange,
            AtomicKind::Add => Op::AtomicIAdd,
            AtomicKind::Sub => Op::AtomicISub,
            AtomicKind::And => Op::AtomicAnd,
            AtomicKind::Or => Op::AtomicOr,
            AtomicKind::Xor => Op::AtomicXor,
            AtomicKind::Max => Op::AtomicSMax,
            AtomicKind::Min => Op::AtomicSMin,
            AtomicKind::UMax => Op::AtomicUMax,
            AtomicKind::UMin => Op::AtomicUMin,
            other => return Err(format!("`llvm.atomicrmw {}`", other.keyword())),
        };
        let (address, value) = (self.val(op.address(module))?, self.val(op.value(module))?);
        let address = self.code.point_to(address, value.ty);
        self.code
            .atomic(opcode, address, &[value], order(op.ordering(module)))
    }

    pub(super) fn compare_exchange(&mut self, op: CmpXchg) -> Outcome<Val> {
        let module = self.module;
        let values = [
            self.val(op.expected(module))?,
            self.val(op.replacement(module))?,
        ];
        let address = self.val(op.address(module))?;
        let address = self.code.point_to(address, values[0].ty);
        let ordering = match (op.success_ordering(module), op.failure_ordering(module)) {
            (AtomicOrdering::Release, AtomicOrdering::Acquire) => AtomicOrdering::AcqRel,
            (success, failure) => success.max(failure),
        };
        let old = self
            .code
            .atomic(Op::AtomicCompareExchange, address, &values, order(ordering))?;
        let wrote = self.code.compare(Op::IEqual, old, values[0]);
        let ty = self.result_type(op.0)?;
        let empty = self.code.writer.undefined(ty);
        let half = self
            .code
            .value(Op::CompositeInsert, ty, &[old.id, empty.id, 0]);
        Ok(self
            .code
            .value(Op::CompositeInsert, ty, &[wrote.id, half.id, 1]))
    }

    pub(super) fn fence(&mut self, op: Fence) -> Outcome<()> {
        let scope = match op.syncscope(self.module).map(|name| self.module.str(name)) {
            Some("workgroup" | "subgroup" | "singlethread") => Scope::Workgroup,
            _ => Scope::Device,
        };
        let scope = self.code.writer.word(scope as u32);
        let semantics = self.code.semantics(order(op.ordering(self.module)));
        self.code.effect(Op::MemoryBarrier, &[scope, semantics]);
        Ok(())
    }
}
