//! Atomic instructions. Their scopes are left out, which makes each the widest.

use inkwell::llvm_sys::LLVMAtomicOrdering;
use inkwell::llvm_sys::LLVMOpcode::{LLVMAtomicRMW, LLVMFence};
use kiln_dialects::llvm::{AtomicKind, AtomicOrdering, AtomicRmw, CmpXchg, Fence};
use kiln_ir as ir;

use super::body::Body;
use super::handles::Value;
use super::{Outcome, types};

/// In the order of LLVM's numbers for them.
const KINDS: [AtomicKind; 15] = {
    use AtomicKind::*;
    [
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin,
    ]
};

pub fn ordering(ordering: LLVMAtomicOrdering) -> AtomicOrdering {
    use LLVMAtomicOrdering::*;
    match ordering {
        LLVMAtomicOrderingNotAtomic => AtomicOrdering::NotAtomic,
        LLVMAtomicOrderingUnordered | LLVMAtomicOrderingMonotonic => AtomicOrdering::Monotonic,
        LLVMAtomicOrderingAcquire => AtomicOrdering::Acquire,
        LLVMAtomicOrderingRelease => AtomicOrdering::Release,
        LLVMAtomicOrderingAcquireRelease => AtomicOrdering::AcqRel,
        LLVMAtomicOrderingSequentiallyConsistent => AtomicOrdering::SeqCst,
    }
}

pub fn require_word(ty: ir::Type) -> Outcome<()> {
    use ir::Type as T;
    match [T::I32, T::I64, T::F32, T::F64].contains(&ty) {
        true => Ok(()),
        false => Err("an atomic on anything but a number of 32 or 64 bits".into()),
    }
}

impl<'m> Body<'m, '_> {
    /// `atomicrmw`, `cmpxchg` or `fence`.
    pub fn atomic(&mut self, it: Value<'m>) -> Outcome<Option<ir::Value>> {
        if it.opcode() == Some(LLVMFence) {
            Fence::build(&mut self.b, ordering(it.ordering()));
            return Ok(None);
        }
        self.require_stored(&it.operands())?;
        let (values, b) = (self.operands(&it.operands())?, &mut self.b);
        require_word(b.ty(values[1]))?;
        Ok(Some(if it.opcode() == Some(LLVMAtomicRMW) {
            let kind = *(KINDS.get(it.update_kind() as usize)).ok_or("this atomic operation")?;
            AtomicRmw::build(b, values[0], values[1], kind, ordering(it.ordering()))
        } else {
            let [success, failure] = it.exchange_orderings().map(ordering);
            let ty = types::stored(b, it.ty())?;
            CmpXchg::build(b, values[0], values[1], values[2], success, failure, ty)
        }))
    }
}
