//! Moves out of a loop what is the same in every round.
//!
//! A loop that holds a barrier is left alone: whatever left it would have to be kept, for each
//! work-item, across that barrier. So is one that has, or holds a loop with, `licm = <disable = true>`.

mod body;
mod registers;

use kiln_dialects::cir::{Alloca, AnyOp, Barrier, Func, Global, Load, Loop};
use kiln_dialects::llvm::forbids_licm;
use kiln_ir::{Effect, InsertPoint, Module, Op};

use crate::alias::{Aliases, Object, Place};
use crate::clobbers::{Clobbers, Writes};
use crate::constructs::speculation_cost;
use crate::promote;
use body::Body;

/// Hoists invariant ops and loads, and keeps invariant places in registers.
pub fn licm(m: &mut Module, func: Func) -> bool {
    licm_within(m, func, func.0)
}

/// The same for just the loops in `target`, which may be one itself.
pub(crate) fn licm_within(m: &mut Module, func: Func, target: Op) -> bool {
    let ops = std::iter::once(target).chain(m.nested_ops(target));
    let loops: Vec<Loop> = ops.filter_map(|op| m.cast(op)).collect();
    if loops.is_empty() {
        return false;
    }
    let mut clobbers = Clobbers::of(m, func);
    let (mut hoisted, mut kept) = (false, false);
    for &lp in loops.iter().rev() {
        let ops = m.nested_ops(lp.0);
        let pins = |&op: &Op| m.is::<Barrier>(op) || (m.is::<Loop>(op) && forbids_licm(m, op));
        if pins(&lp.0) || ops.iter().any(pins) {
            continue;
        }
        let (mut body, writes) = (Body::of(m, lp, &ops), clobbers.writes(m, lp.0));
        for &op in &ops {
            hoisted |= hoist(m, op, &mut body, &clobbers.aliases, &writes);
        }
        // Promoting the variables rewrites the whole function.
        if target == func.0 && !matches!(writes, Writes::Anything) {
            kept |= registers::keep_in_variables(m, &mut body, &clobbers.aliases);
        }
    }
    if kept {
        promote(m, func);
    }
    hoisted | kept
}

fn hoist(m: &mut Module, op: Op, body: &mut Body, aliases: &Aliases, writes: &Writes) -> bool {
    if !m
        .operands(op)
        .iter()
        .all(|&operand| body.is_invariant(m, operand))
    {
        return false;
    }
    let may_move = match (m.effect(op), m.cast::<Load>(op)) {
        // Slow ops are often put in an `if` so that they seldom run.
        (Effect::Pure, _) => {
            m.parent_op(op) == Some(body.lp.0) || speculation_cost(m, op).is_some()
        }
        (Effect::NoMemoryEffect, _) => body.make_sure_of(m, op),
        (Effect::Reads, Some(load)) => {
            let place = aliases.place_of(m, load.address(m), load.result(m));
            !writes.may_change(&place)
                && (is_always_readable(m, &place) || body.make_sure_of(m, op))
        }
        _ => false,
    };
    if may_move {
        m.move_op(op, InsertPoint::Before(body.lp.0));
    }
    may_move
}

fn is_always_readable(m: &Module, place: &Place) -> bool {
    let size = match place.object {
        Object::Alloca(op) => Alloca(op).size(m),
        Object::Global(name) => Global(m.named(name).expect("the module is verified")).size(m),
        Object::Parameter { .. } | Object::Unknown => return false,
    };
    place.extent.as_ref().is_some_and(|extent| {
        let base = extent
            .start
            .only_term()
            .and_then(|base| m.defining_op(base));
        let base = base.map(|op| AnyOp::of(m, op));
        let end = u64::try_from(extent.start.offset)
            .ok()
            .and_then(|start| start.checked_add(extent.size));
        matches!(base, Some(AnyOp::Alloca(_) | AnyOp::AddressOf(_)))
            && end.is_some_and(|end| end <= size)
    })
}
