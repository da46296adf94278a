//! Calls of built-ins, each written as the table directs.

use kiln_dialects::builtin::{self, Builtin, Emit};
use kiln_dialects::cir::{
    Atomic, AtomicKind, Barrier, BinaryKind, Build, CallBuiltin, CompareExchange, Fence, FenceKind,
    Offset, Query, WorkItem,
};
use kiln_ir::{Type as IrType, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::Options;
use crate::tree::{ExprId, OverloadId};
use crate::types::Type;

fn query(builtin: Builtin, options: &Options) -> Query {
    match builtin {
        Builtin::GetGlobalId => Query::GlobalId,
        Builtin::GetLocalId => Query::LocalId,
        Builtin::GetGroupId => Query::GroupId,
        Builtin::GetGlobalSize => Query::GlobalSize,
        Builtin::GetEnqueuedLocalSize if options.has_non_uniform_groups() => {
            Query::EnqueuedLocalSize
        }
        Builtin::GetLocalSize | Builtin::GetEnqueuedLocalSize => Query::LocalSize,
        Builtin::GetNumGroups => Query::NumGroups,
        Builtin::GetGlobalOffset => Query::GlobalOffset,
        Builtin::GetWorkDim => Query::WorkDim,
        Builtin::GetSubGroupId => Query::SubGroupId,
        Builtin::GetSubGroupLocalId => Query::SubGroupLocalId,
        Builtin::GetMaxSubGroupSize => Query::MaxSubGroupSize,
        _ => unreachable!("cir has a query for each work-item function"),
    }
}

fn fence_kind(builtin: Builtin) -> FenceKind {
    match builtin {
        Builtin::ReadMemFence => FenceKind::Read,
        Builtin::WriteMemFence => FenceKind::Write,
        _ => FenceKind::ReadWrite,
    }
}

impl Emitter<'_> {
    /// Gives the result, unless that is void.
    pub(super) fn builtin(
        &mut self,
        id: OverloadId,
        arguments: &[ExprId],
        result: Type,
    ) -> Option<Value> {
        let overload = &self.tree.overloads[id];
        let values: SmallVec<[Value; 4]> = arguments
            .iter()
            .map(|&argument| self.value(argument))
            .collect();
        let result = (!result.is_void()).then(|| self.ir_type(result));
        match overload.emit() {
            Emit::Builtin => {
                let name = self.b.symbol(&overload.op_name());
                let call = CallBuiltin::build(
                    &mut self.b,
                    &values,
                    name,
                    overload.is_unsigned(),
                    result.as_slice(),
                );
                return call.results(&self.b).first().copied();
            }
            Emit::WorkItem => {
                let dimension = values
                    .first()
                    .copied()
                    .unwrap_or_else(|| self.b.zero(IrType::I32));
                let answer = WorkItem::build(
                    &mut self.b,
                    dimension,
                    query(overload.builtin(), self.options),
                );
                return Some(self.b.resize(answer, result?, false));
            }
            Emit::Atomic(kind) => {
                return Some(self.atomic(kind, overload.is_unsigned(), &values, result?));
            }
            Emit::VectorLoad => {
                let (address, align) = self.vector_address(values[1], values[0], result?);
                return Some(self.b.load(address, result?, align));
            }
            Emit::VectorStore => {
                let (address, align) =
                    self.vector_address(values[2], values[1], self.b.ty(values[0]));
                self.b.store(address, values[0], align);
            }
            Emit::Barrier => _ = Barrier::build(&mut self.b, values[0]),
            Emit::Fence => _ = Fence::build(&mut self.b, values[0], fence_kind(overload.builtin())),
            Emit::Cast | Emit::Reinterpret => unreachable!("sema makes these conversions"),
        }
        None
    }

    /// The address of vector number `index` among packed ones, and its alignment.
    fn vector_address(&mut self, base: Value, index: Value, vector: IrType) -> (Value, u64) {
        let element_size = kiln_dialects::cir::store_size(&self.b, vector.element());
        let index = self.b.resize(index, IrType::INDEX, false);
        let first = self
            .b
            .binary_int(BinaryKind::Mul, index, vector.lanes().into());
        (
            Offset::build(&mut self.b, base, first, element_size),
            element_size,
        )
    }

    fn atomic(
        &mut self,
        kind: builtin::AtomicKind,
        unsigned: bool,
        values: &[Value],
        ty: IrType,
    ) -> Value {
        use builtin::AtomicKind::*;
        let kind = match kind {
            CompareExchange => {
                return self::CompareExchange::build(&mut self.b, values[0], values[1], values[2]);
            }
            Add | Increment => AtomicKind::Add,
            Sub | Decrement => AtomicKind::Sub,
            Exchange => AtomicKind::Exchange,
            Min if unsigned => AtomicKind::UMin,
            Max if unsigned => AtomicKind::UMax,
            Min => AtomicKind::SMin,
            Max => AtomicKind::SMax,
            And => AtomicKind::And,
            Or => AtomicKind::Or,
            Xor => AtomicKind::Xor,
        };
        let operand = values.get(1).copied().unwrap_or_else(|| self.b.int(1, ty));
        Atomic::build(&mut self.b, values[0], operand, kind)
    }
}
