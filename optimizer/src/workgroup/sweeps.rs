//! Loops that stride by the size of the launch, as in `for (i = id; i < n; i += get_global_size(0))`.
//!
//! Run to its end by one vector of work-items after another, such a loop takes a few bytes from
//! each of many pages, again and again. With a barrier in it, the whole group sweeps each round.

use kiln_dialects::cir::{AnyOp, Barrier, BinaryKind, Build, Continue, Func, Loop, Query};
use kiln_ir::{AddressSpace, Builder, Effect, Module, Op, Type, Value};

use super::sum::Sum;
use crate::loops::latch;

/// A longer body hides its misses behind other work.
const MAX_OPS: usize = 150;

/// How far a step is followed back.
const MAX_DEPTH: u32 = 5;

/// The ends of the rounds of such loops.
pub fn find(m: &Module, kernel: Func) -> Vec<Continue> {
    let loops = m
        .nested_ops(kernel.0)
        .into_iter()
        .filter_map(|op| m.cast::<Loop>(op));
    loops
        .filter_map(|lp| latch(m, lp).filter(|&latch| sweeps(m, lp, latch)))
        .collect()
}

pub fn make_groups_sweep(m: &mut Module, kernel: Func) {
    for latch in find(m, kernel) {
        let b = &mut Builder::before(m, latch.0);
        let flags = b.int(0, Type::I32);
        Barrier::build(b, flags);
    }
}

fn sweeps(m: &Module, lp: Loop, latch: Continue) -> bool {
    let strides = |(&carried, &next): (&Value, &Value)| {
        let terms = Sum::of(m, next).terms;
        terms.contains(&(carried, 1))
            && terms
                .iter()
                .any(|&(term, _)| grows_with_launch(m, term, MAX_DEPTH))
    };
    if !lp.carried(m).iter().zip(latch.values(m)).any(strides) {
        return false;
    }
    let ops = m.nested_ops(lp.0);
    let is_global = |&op: &Op| {
        matches!(AnyOp::of(m, op), AnyOp::Load(_) | AnyOp::Store(_))
            && m.ty(m.operands(op)[0]).address_space() == Some(AddressSpace::Global)
    };
    // A barrier of the source's own does as well, and a nest has work enough.
    let is_plain = |&op: &Op| !matches!(AnyOp::of(m, op), AnyOp::Barrier(_) | AnyOp::Loop(_));
    ops.len() <= MAX_OPS && ops.iter().any(is_global) && ops.iter().all(is_plain)
}

fn grows_with_launch(m: &Module, value: Value, depth: u32) -> bool {
    let Some(op) = m.defining_op(value).filter(|_| depth > 0) else {
        return false;
    };
    match AnyOp::of(m, op) {
        AnyOp::WorkItem(item) => {
            matches!(item.query(m), Query::GlobalSize | Query::NumGroups)
                && m.constant_int(item.dimension(m)) == Some(0)
        }
        AnyOp::Binary(op) if !matches!(op.kind(m), BinaryKind::Mul | BinaryKind::Shl) => false,
        _ => {
            let mut operands = m.operands(op).iter();
            m.effect(op) == Effect::Pure
                && operands.any(|&operand| grows_with_launch(m, operand, depth - 1))
        }
    }
}
