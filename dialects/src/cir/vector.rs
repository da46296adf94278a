//! Putting vectors together and taking them apart.

use kiln_ir::def::{DenseI32, Many};
use kiln_ir::{Module, Name, OpState, Type};

use super::{AnyVector, DIALECT, Integer, OpIndex, Scalar, first_operand_type, require_types};
use crate::checks::{lane_type, shuffled_type, verify_picks};

kiln_ir::ops! {
    /// A vector with one value in every lane.
    Splat = "cir.splat" {
        operands: { input: Scalar },
        result: AnyVector,
        traits: [Pure],
        format: "$input attr-dict `:` type($result)",
        verify: verify_splat,
    }

    /// A vector made of one scalar for each lane.
    Vector = "cir.vector" {
        operands: { lanes: Many<Scalar> },
        result: AnyVector,
        traits: [Pure],
        format: "$lanes attr-dict `:` type($result)",
        verify: verify_vector,
    }

    /// One lane of a vector. A lane that it does not have gives poison.
    Extract = "cir.extract" {
        operands: { vector: AnyVector, lane: Integer },
        result: Scalar = lane_type,
        traits: [Pure],
        format: "$vector `[` $lane `]` attr-dict `:` type($vector)",
        fold: super::fold::extract,
    }

    /// A vector with one lane replaced.
    Insert = "cir.insert" {
        operands: { vector: AnyVector, lane: Integer, value: Scalar },
        result: AnyVector = first_operand_type,
        traits: [Pure],
        format: "$vector `[` $lane `]` `,` $value attr-dict `:` type($vector)",
        verify: verify_insert,
    }

    /// Lanes picked from two vectors laid end to end. The number -1 picks poison.
    Shuffle = "cir.shuffle" {
        operands: { first: AnyVector, second: AnyVector },
        attributes: { picks: DenseI32 },
        result: AnyVector = shuffle_type,
        traits: [Pure, SameOperandTypes],
        format: "$first `,` $second `,` $picks attr-dict `:` type($first)",
        verify: verify_shuffle,
        fold: super::fold::shuffle,
    }
}

fn verify_splat(op: Splat, m: &Module) -> Result<(), String> {
    require_types(
        m,
        &[op.input(m)],
        &[m.ty(op.result(m)).element()],
        "its lanes",
    )
}

fn verify_vector(op: Vector, m: &Module) -> Result<(), String> {
    let ty = m.ty(op.result(m));
    require_types(
        m,
        op.lanes(m),
        &vec![ty.element(); ty.lanes() as usize],
        "its lanes",
    )
}

fn verify_insert(op: Insert, m: &Module) -> Result<(), String> {
    require_types(
        m,
        &[op.value(m)],
        &[m.ty(op.vector(m)).element()],
        "the new lane",
    )
}

fn shuffle_type(module: &Module, state: &OpState) -> Type {
    shuffled_type(module, state, Name("picks"))
}

fn verify_shuffle(op: Shuffle, m: &Module) -> Result<(), String> {
    verify_picks(m.ty(op.first(m)), op.picks(m))
}
