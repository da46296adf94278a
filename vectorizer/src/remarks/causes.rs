//! Why code is slow, in the source's terms, and what would mend it.

use kiln_dialects::cir::{AnyOp, BinaryKind, CastKind};
use kiln_ir::{Effect, Module, Op, Value};

use crate::shape::speculation;
use crate::shape::{Shape, Shapes};

pub const SPECULATE_SOONER: &str = "compute this before the first store and without a loop counter, so that Kiln can test it once for a whole vector";

/// The op at which `value` stops being linear in the id. `None` for what a loop carries.
fn first_varying(m: &Module, mut value: Value, shapes: &Shapes) -> Option<Op> {
    loop {
        let op = m.defining_op(value)?;
        let mut operands = m.operands(op).iter();
        match operands.find(|&&operand| shapes.get(operand) == Shape::Varying) {
            Some(&operand)
                if m.effect(op) <= Effect::NoMemoryEffect && m.regions(op).is_empty() =>
            {
                value = operand;
            }
            _ => return Some(op),
        }
    }
}

/// Whether `value` varies only through an op that could have had a speculation.
pub fn is_missed_speculation(m: &Module, value: Value, shapes: &Shapes) -> bool {
    first_varying(m, value, shapes).is_some_and(|op| speculation::of(m, op, shapes).is_some())
}

/// The cause and the advice, for an access that goes lane by lane.
pub fn of_gather(
    m: &Module,
    address: Value,
    shapes: &Shapes,
    dimension: usize,
) -> (String, String) {
    let transpose = format!(
        "lay the data out so that neighbours along dimension {dimension} use neighbouring elements"
    );
    if let Shape::Linear(stride) = shapes.get(address) {
        return (format!("lanes are {stride} bytes apart"), transpose);
    }
    let root = first_varying(m, address, shapes).map(|op| (op, AnyOp::of(m, op)));
    let (cause, advice) = match root {
        None => (
            "the address is carried through a loop, differently in each lane",
            "if it can be, compute it from the id and a counter that all lanes share",
        ),
        Some((op, _)) if !m.regions(op).is_empty() => (
            "the address comes out of a divergent branch or loop",
            "if it can be, compute it from the id alone",
        ),
        Some((_, AnyOp::Load(_) | AnyOp::Atomic(_) | AnyOp::CompareExchange(_))) => (
            "the address depends on data",
            "a layout with a regular index is faster, if the algorithm allows one",
        ),
        Some((_, AnyOp::Binary(binary)))
            if matches!(binary.kind(m), BinaryKind::Mul | BinaryKind::Shl) =>
        {
            (
                "the id is multiplied by a run-time value",
                transpose.as_str(),
            )
        }
        _ if is_missed_speculation(m, address, shapes) => (
            "the index may wrap or be clamped within a vector",
            SPECULATE_SOONER,
        ),
        Some((_, AnyOp::Cast(cast))) if cast.kind(m) != CastKind::IndexToPointer => (
            "the index goes through a float or a narrow integer",
            "keep it in an `int` or a `size_t`",
        ),
        _ => (
            "the index is not the id times a constant, plus what all lanes share",
            transpose.as_str(),
        ),
    };
    (cause.into(), advice.into())
}

/// The cause and the advice, for an op that keeps its whole segment scalar.
pub fn of_scalar_op(m: &Module, op: Op) -> (&'static str, &'static str) {
    match AnyOp::of(m, op) {
        AnyOp::Loop(_) => (
            "this loop may wait for another work-item, or carries a vector that cannot be split",
            "replace a retry loop by one atomic, or by a reduction in local memory",
        ),
        AnyOp::Extract(_) | AnyOp::Insert(_) => (
            "a vector's component is chosen at run time",
            "name the component, or use `select`",
        ),
        _ => (
            "this operation has no form for several work-items",
            "move it to a kernel of its own, or write it with scalars",
        ),
    }
}
