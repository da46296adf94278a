//! Where a speculation is worth making, and allowed: at the ops that control accesses and branches,
//! for as long as the segment has changed no memory, since a failed speculation starts its
//! work-items afresh.

use kiln_dialects::cir::{self, Alloca, AnyOp, Load, Loop, Predicate, WorkItem};
use kiln_ir::{Block, Effect, InsertPoint, Module, Op, Trait, Value, with_stack};
use rustc_hash::FxHashSet;

use super::widened_int;
use crate::structure::{base_op, body_of, ends_loop, has_way_out};
use kiln_optimizer::constructs::{is_construct, is_outside, only_computes};

/// The ops of `segment` for which a speculation is allowed, and would spare a mask or a gather.
pub fn candidates(m: &Module, segment: Op, fits_30_bits: bool) -> FxHashSet<Op> {
    let mut early = FxHashSet::default();
    collect_early(m, segment, body_of(m, segment), &mut early);
    let mut found = ops(m, segment, fits_30_bits);
    found.retain(|&op| early.contains(&op) && is_likely_in_every_round(m, op, segment));
    found
}

/// Moves ahead of `segment` the bounds and addresses that all its work-items load or compute alike before
/// they branch or write. A bound that comes from memory then serves as one that is an argument.
pub fn hoist_shared(m: &mut Module, segment: Op, fits_30_bits: bool) {
    let sites = ops(m, segment, fits_30_bits);
    for op in m.op_list(body_of(m, segment)) {
        if is_construct(m, op) || m.effect(op) >= Effect::Writes && !m.is::<Alloca>(op) {
            return;
        }
        let is_plain = only_computes(m, op) && !m.is::<WorkItem>(op)
            || m.cast::<Load>(op).is_some_and(|load| !load.volatile(m));
        let is_shared = (m.operands(op).iter()).all(|&value| is_outside(m, value, segment));
        if is_plain && is_shared && sites.contains(&op) {
            m.move_op(op, InsertPoint::Before(segment));
        }
    }
}

/// Moves the arithmetic that controls accesses and branches ahead of the first write, as far as its
/// operands allow, so that it may be speculated on too.
pub fn hoist_above_writes(m: &mut Module, segment: Op, fits_30_bits: bool) {
    let sites = ops(m, segment, fits_30_bits);
    let mut block = Some(body_of(m, segment));
    while let Some(current) = block {
        let body = m.op_list(current);
        let Some(start) = body.iter().position(|&op| holds_write(m, op, segment)) else {
            return;
        };
        let (first_write, mut late) = (body[start], FxHashSet::default());
        // Beyond a way out, an op's promise not to overflow may rest on the test.
        for op in body.into_iter().skip(start) {
            if has_way_out(m, op) {
                break;
            }
            let is_ready = m.operands(op).iter().all(|operand| !late.contains(operand));
            if is_ready && only_computes(m, op) && sites.contains(&op) {
                m.move_op(op, InsertPoint::Before(first_write));
            } else {
                late.extend(m.results(op).iter().copied());
            }
        }
        let mut arms = m.inner_blocks(first_write);
        block = arms.find(|&arm| m.ops(arm).any(|op| holds_write(m, op, segment)));
        block = block.filter(|_| !m.is::<Loop>(first_write));
    }
}

/// The ops that the addresses and conditions of `segment` come from.
pub fn ops(m: &Module, segment: Op, fits_30_bits: bool) -> FxHashSet<Op> {
    let mut pending: Vec<Value> = m
        .nested_ops(segment)
        .into_iter()
        .filter_map(|op| controlling_operand(m, op))
        .collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let Some(op) = m
            .defining_op(value)
            .filter(|&op| !m.ty(value).is_float() && seen.insert(op))
        else {
            continue;
        };
        match AnyOp::of(m, op) {
            // The shapes see through this extension with no check.
            AnyOp::Offset(offset) if fits_30_bits => {
                pending.extend([
                    offset.base(m),
                    widened_int(m, offset.index(m)).unwrap_or(offset.index(m)),
                ]);
            }
            AnyOp::If(_) | AnyOp::Scope(_) => {
                for exit in cir::result_exits(m, op) {
                    pending.extend(cir::exit_of(m, exit).into_iter().flat_map(|exit| exit.1));
                }
            }
            _ if m.effect(op) <= Effect::NoMemoryEffect => pending.extend(m.operands(op)),
            _ => {}
        }
    }
    seen
}

/// The address of an access, or the condition of a branch that does not end a loop. Lanes that
/// leave a loop one by one would fail a speculation in every vector, and late.
fn controlling_operand(m: &Module, op: Op) -> Option<Value> {
    match AnyOp::of(m, op) {
        AnyOp::Load(_) | AnyOp::Store(_) => Some(m.operands(op)[0]),
        AnyOp::If(branch) if !ends_loop(m, op) => Some(branch.condition(m)),
        _ => None,
    }
}

/// In a loop, a test against a fixed bound fails only near the edges of the launch. A test
/// against the counter, or a remainder, fails in some round for nearly every vector.
fn is_likely_in_every_round(m: &Module, op: Op, segment: Op) -> bool {
    let loops = m
        .ancestors(op)
        .take_while(|&outer| outer != segment)
        .filter(|&outer| m.is::<Loop>(outer));
    let Some(outermost) = loops.last() else {
        return true;
    };
    let is_fixed = |&value: &Value| m.constant(value).is_some() || is_outside(m, value, outermost);
    match (AnyOp::of(m, op), m.operands(op)) {
        (AnyOp::Cast(_) | AnyOp::Select(_), _) => true,
        (AnyOp::Compare(compare), _)
            if matches!(compare.predicate(m), Predicate::Eq | Predicate::Ne) =>
        {
            false
        }
        (AnyOp::Compare(_) | AnyOp::CallBuiltin(_), [_, bound]) => is_fixed(bound),
        _ => false,
    }
}

/// Finds the ops that no write can precede, and says whether one in `block` may precede what follows.
fn collect_early(m: &Module, segment: Op, block: Block, found: &mut FxHashSet<Op>) -> bool {
    m.ops(block).any(|op| {
        if m.regions(op).is_empty() {
            found.insert(op);
            return writes(m, op, segment);
        }
        if m.is::<Loop>(op) && holds_write(m, op, segment) {
            return true;
        }
        // Both arms of a divergent `if` run, one after the other.
        m.inner_blocks(op)
            .any(|inner| with_stack(|| collect_early(m, segment, inner, found)))
    })
}

fn holds_write(m: &Module, op: Op, segment: Op) -> bool {
    writes(m, op, segment)
        || m.nested_ops(op)
            .into_iter()
            .any(|inner| writes(m, inner, segment))
}

/// The segment's own variables do not count, since starting afresh makes them anew.
fn writes(m: &Module, op: Op, segment: Op) -> bool {
    if m.effect(op) < Effect::Writes
        || !m.regions(op).is_empty()
        || m.has_trait(op, Trait::Terminator)
    {
        return false;
    }
    let is_own_variable = |base| m.is::<Alloca>(base) && m.ancestors(base).any(|op| op == segment);
    let is_store = matches!(
        AnyOp::of(m, op),
        AnyOp::Store(_) | AnyOp::Fill(_) | AnyOp::CopyBytes(_)
    );
    !(is_store && base_op(m, m.operands(op)[0]).is_some_and(is_own_variable))
}
