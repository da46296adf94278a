//! What the work-items of a sub-group do together. Only those that reach an op together, the
//! *active* ones, take part in it.

use kiln_ir::def::Maybe;
use kiln_ir::{Module, Op, OpState, Type};

use super::{AnyOp, Bit, DIALECT, Number, OpIndex, Word};
use crate::builtin::{Builtin, Extent, Operation};
use crate::checks::{first_operand_type, require};

kiln_ir::ops! {
    /// The `value` of the work-item whose id in the sub-group is `lane`, modulo the size of a whole
    /// sub-group. It is zero if that one is not active.
    SubGroupShuffle = "cir.sub_group_shuffle" {
        operands: { value: Number, lane: Word },
        result: Number = first_operand_type,
        format: "$value `[` $lane `]` attr-dict `:` type($value)",
    }

    /// A bit for each active work-item whose `vote` is true.
    SubGroupBallot = "cir.sub_group_ballot" {
        operands: { vote: Bit },
        result: Number = ballot_type,
        format: "$vote attr-dict",
    }

    /// A reduction or a scan. `cluster` is the size of a cluster, for that extent only.
    SubGroupCombine = "cir.sub_group_combine" {
        operands: { value: Number, cluster: Maybe<Word> },
        attributes: { extent: Extent, operation: Operation, unsigned: bool },
        result: Number = first_operand_type,
        format: "$extent $operation $unsigned $value ( `,` $cluster^ )? attr-dict `:` type($value)",
        verify: verify_combine,
    }

    /// Waits for the sub-group. `flags` are the `CLK_*_MEM_FENCE` bits.
    SubGroupBarrier = "cir.sub_group_barrier" {
        operands: { flags: Word },
        format: "$flags attr-dict",
    }
}

fn ballot_type(_: &Module, _: &OpState) -> Type {
    Type::I64
}

fn verify_combine(op: SubGroupCombine, m: &Module) -> Result<(), String> {
    let is_bitwise = matches!(
        op.operation(m),
        Operation::And | Operation::Or | Operation::Xor
    );
    require(
        !is_bitwise || m.ty(op.value(m)).is_integer(),
        "needs an integer for that operation",
    )?;
    require(
        op.cluster(m).is_some() == (op.extent(m) == Extent::Clustered),
        "needs the size of a cluster if it is clustered, and only then",
    )
}

pub fn is_sub_group_op(m: &Module, op: Op) -> bool {
    matches!(
        AnyOp::of(m, op),
        AnyOp::SubGroupShuffle(_)
            | AnyOp::SubGroupBallot(_)
            | AnyOp::SubGroupCombine(_)
            | AnyOp::SubGroupBarrier(_)
    )
}

/// Whether it matters which work-items reach `op` together.
pub fn is_convergent(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Barrier(_) => true,
        AnyOp::CallBuiltin(call) => call.builtin(m).is_some_and(Builtin::is_convergent),
        _ => is_sub_group_op(m, op),
    }
}
