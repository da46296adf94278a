//! Built-ins, barriers and fences. For SPIR they are calls of the names that clang mangles.

use kiln_abi::target::Target;
use kiln_dialects::builtin::{Builtin, Effects, Name, Overload};
use kiln_dialects::cir::{CallBuiltin, FenceKind, Narrow, Query};
use kiln_dialects::llvm::{self, AtomicOrdering, Build, MemoryAccess};
use kiln_ir::{Type, Value};

use super::functions::Behaviour;
use super::{Lowered, Lowering};

impl Lowering<'_> {
    pub(super) fn builtin(
        &mut self,
        op: CallBuiltin,
        args: &[Value],
        result: Option<Type>,
    ) -> Lowered<Option<Value>> {
        if op.builtin(self.src) == Some(Builtin::Printf) && op.overload(self.src).is_some() {
            return self.printf(args);
        }
        if let Target::Host(isa) = self.target {
            return self.host_builtin(op, args, result, isa).map(Some);
        }
        let overload = op.overload(self.src).ok_or_else(|| {
            let name = self.src.str(op.name(self.src));
            self.error(format!("no overload of `{name}` takes these operands"))
        })?;
        self.call_overload(&overload, args, result)
    }

    pub(super) fn work_item(&mut self, query: Query, dimension: Value, ty: Type) -> Lowered<Value> {
        let builtin = match query {
            Query::GlobalId => Builtin::GetGlobalId,
            Query::LocalId => Builtin::GetLocalId,
            Query::GroupId => Builtin::GetGroupId,
            Query::GlobalSize => Builtin::GetGlobalSize,
            Query::LocalSize => Builtin::GetLocalSize,
            Query::EnqueuedLocalSize => Builtin::GetEnqueuedLocalSize,
            Query::NumGroups => Builtin::GetNumGroups,
            Query::GlobalOffset => Builtin::GetGlobalOffset,
            Query::WorkDim => Builtin::GetWorkDim,
            Query::SubGroupId => Builtin::GetSubGroupId,
            Query::SubGroupLocalId => Builtin::GetSubGroupLocalId,
            Query::MaxSubGroupSize => Builtin::GetMaxSubGroupSize,
        };
        let answer = match query.has_dimension() {
            false => self.call_only_overload(builtin, &[], Some(Type::I32))?,
            true => self.call_only_overload(builtin, &[dimension], Some(ty))?,
        };
        Ok(self
            .b
            .resize(answer.expect("a result was asked for"), ty, false))
    }

    pub(super) fn barrier(&mut self, flags: Value) -> Lowered<Option<Value>> {
        self.call_only_overload(Builtin::Barrier, &[flags], None)
    }

    pub(super) fn fence(&mut self, kind: FenceKind, flags: Value) -> Lowered<Option<Value>> {
        let builtin = match kind {
            FenceKind::ReadWrite => Builtin::MemFence,
            FenceKind::Read => Builtin::ReadMemFence,
            FenceKind::Write => Builtin::WriteMemFence,
            FenceKind::Device | FenceKind::Total => {
                // `Device` stands beside an atomic update. Where that is a fence already, one that
                // only holds the compiler back will do.
                let is_fenced =
                    matches!(self.target, Target::Host(isa) if isa.cpu().has_fencing_atomics);
                let order = match is_fenced && kind == FenceKind::Device {
                    true => AtomicOrdering::AcqRel,
                    false => AtomicOrdering::SeqCst,
                };
                llvm::Fence::build(&mut self.b, order);
                return Ok(None);
            }
        };
        if self.is_host() {
            // These fences order only what one work-group sees, and that runs on one thread.
            let scope = self.b.symbol("singlethread");
            llvm::Fence::build(&mut self.b, AtomicOrdering::SeqCst)
                .set_syncscope(&mut self.b, Some(scope));
            return Ok(None);
        }
        self.call_only_overload(builtin, &[flags], None)
    }

    pub(super) fn narrow(&mut self, op: Narrow, pointer: Value, ty: Type) -> Lowered<Value> {
        let space = self.src.ty(op.result(self.src)).address_space();
        let function = llvm::NARROWING_FUNCTIONS
            .iter()
            .find(|row| Some(row.1) == space);
        let Some((name, _)) = function.filter(|_| !self.is_host()) else {
            return Err(self.misplaced(op.0));
        };
        let result = self.call_external((*name).into(), &[pointer], Some(ty), Behaviour::PURE)?;
        Ok(result.expect("a result was asked for"))
    }

    fn call_only_overload(
        &mut self,
        builtin: Builtin,
        args: &[Value],
        result: Option<Type>,
    ) -> Lowered<Option<Value>> {
        if self.is_host() {
            let name = builtin.name();
            return Err(self.error(format!("`{name}` is outside of any work-group")));
        }
        self.call_overload(&Overload::all(Name::plain(builtin))[0], args, result)
    }

    fn call_overload(
        &mut self,
        overload: &Overload,
        args: &[Value],
        result: Option<Type>,
    ) -> Lowered<Option<Value>> {
        let behaviour = Behaviour {
            memory: match overload.builtin().effects() {
                Effects::None => MemoryAccess::None,
                Effects::Reads => MemoryAccess::Read,
                Effects::Writes | Effects::ReadsAndWrites => MemoryAccess::ReadWrite,
            },
            convergent: overload.builtin().is_convergent(),
        };
        let name = overload.mangle(self.target.address_bits());
        self.call_external(name, args, result, behaviour)
    }
}
