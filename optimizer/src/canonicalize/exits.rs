//! Turns early exits into plain ifs, and moves code out of constructs that do not need to hold it.
//!
//! An `if` of which one arm does not yield ends up as a *guard*: its other arm is empty, and it has
//! no results. Where a guard leaves as the end of its block does, the two exits become one:
//!
//! ```text
//! if c { a; break l(x) } else { yield }          r = if c { a; yield x } else { b; yield y }
//! b; break l(y)                                  break l(r)
//! ```
//!
//! Blocks are gone through backwards, so that in a row of guards each op moves only once.

use kiln_dialects::cir::{AnyOp, Continue, If, Loop, Unreachable, Yield, exit_of};
use kiln_ir::{Block, Builder, InsertPoint, Module, Op, ValueMap, with_stack};

use super::scopes;
use crate::constructs::{
    Values, block_of, blocks_of, end_of, erase_after, exit_values, is_bare, move_body, move_ops,
    remove_unused_values, set_exit_values, yields,
};

/// What a rewrite did with a construct.
pub(super) enum Step {
    Unchanged,
    /// Go on backwards from this op, if there is one.
    ResumeAt(Option<Op>),
}

pub(super) fn straighten(m: &mut Module, block: Block) -> bool {
    let mut changed = false;
    let mut next = m.first_op(block);
    while let Some(op) = next {
        for inner in blocks_of(m, op) {
            changed |= with_stack(|| straighten(m, inner));
        }
        next = m.next_op(op);
    }
    straighten_level(m, block) | changed
}

/// Rewrites the constructs that are directly in `block`.
fn straighten_level(m: &mut Module, block: Block) -> bool {
    let mut changed = false;
    let mut cursor = m.last_op(block);
    while let Some(op) = cursor {
        let step = match AnyOp::of(m, op) {
            AnyOp::If(op) => straighten_if(m, op),
            AnyOp::Scope(op) => scopes::straighten_scope(m, op),
            AnyOp::Loop(op) => scopes::straighten_loop(m, op),
            _ => Step::Unchanged,
        };
        changed |= !matches!(step, Step::Unchanged);
        cursor = match step {
            Step::Unchanged => m.prev_op(op),
            Step::ResumeAt(op) => op,
        };
    }
    changed
}

/// Whether two terminators are both returns, or both break or continue the same construct.
fn go_to_same_place(m: &Module, first: Op, second: Op) -> bool {
    let target = |exit| exit_of(m, exit).map(|(target, _)| target);
    is_jump(m, first)
        && std::ptr::eq(m.def(first), m.def(second))
        && target(first) == target(second)
}

pub(super) fn is_jump(m: &Module, op: Op) -> bool {
    matches!(
        AnyOp::of(m, op),
        AnyOp::Break(_) | AnyOp::Continue(_) | AnyOp::Return(_)
    )
}

/// The arm that yields and the one that does not, if there is one of each.
fn guard_arms(m: &Module, op: If) -> Option<(Block, Block)> {
    let (first, second) = (op.then_block(m), op.else_block(m));
    match (yields(m, first), yields(m, second)) {
        (true, false) => Some((first, second)),
        (false, true) => Some((second, first)),
        _ => None,
    }
}

fn straighten_if(m: &mut Module, op: If) -> Step {
    let block = block_of(m, op.0);
    let end = end_of(m, block);
    let Some((staying, leaving)) = guard_arms(m, op) else {
        if yields(m, op.then_block(m)) {
            if !ends_in_guard_like(m, op.0, end) {
                return Step::Unchanged;
            }
            end_arms_with(m, op, end);
        }
        return join_arms(m, op);
    };
    let (exit, after) = (end_of(m, leaving), m.after(op.0));
    if !is_bare(m, staying) || !op.results(m).is_empty() {
        let resume = m.next_op(op.0);
        move_body(m, staying, after);
        for position in 0..op.results(m).len() {
            m.replace_all_uses(
                op.results(m)[position],
                m.operands(end_of(m, staying))[position],
            );
        }
        remove_unused_values(m, op.0);
        return Step::ResumeAt(resume.and_then(|resume| m.prev_op(resume)));
    }
    if is_bare(m, leaving) && m.is::<Unreachable>(exit) {
        let previous = m.prev_op(op.0);
        m.erase(op.0);
        return Step::ResumeAt(previous);
    }
    if let Some((test, arm)) = arm_sure_to_leave(m, op, leaving) {
        jump_straight(m, end_of(m, arm), test.0, exit);
        return Step::ResumeAt(Some(op.0));
    }
    if go_to_same_place(m, exit, end) || repeats(m, exit, block) {
        m.erase(end_of(m, staying));
        move_ops(m, m.next_op(op.0), None, InsertPoint::End(staying));
        return join_arms(m, op);
    }
    Step::Unchanged
}

/// The `if` that computes the condition of `guard`, as for `a && b`, and an arm of it that may as
/// well leave at once.
fn arm_sure_to_leave(m: &Module, guard: If, leaving: Block) -> Option<(If, Block)> {
    let test = m.cast::<If>(m.prev_op(guard.0)?)?;
    let is_plain = test.results(m) == [guard.condition(m)]
        && is_bare(m, leaving)
        && m.inner_blocks(test.0).all(|arm| yields(m, arm));
    let leaves_if = -i64::from(leaving == guard.then_block(m));
    let decides = |&arm: &Block| m.constant_int(m.operands(end_of(m, arm))[0]) == Some(leaves_if);
    let arm = m.inner_blocks(test.0).filter(|_| is_plain).find(decides)?;
    Some((test, arm))
}

/// Whether `exit` continues the loop whose body is `block`.
fn repeats(m: &Module, exit: Op, block: Block) -> bool {
    let owner = m.block_owner(block).and_then(|owner| m.cast::<Loop>(owner));
    owner
        .zip(m.cast::<Continue>(exit))
        .is_some_and(|(lp, exit)| exit.label(m) == lp.label(m))
}

/// Whether `op` is an `if` just before its block's end, with a guard in an arm that leaves as
/// `exit` does.
fn ends_in_guard_like(m: &Module, op: Op, exit: Op) -> bool {
    let is_last = m.next_op(op) == m.last_op(block_of(m, op));
    let leaves_alike = |inner: If| match guard_arms(m, inner) {
        Some((_, leaving)) => go_to_same_place(m, end_of(m, leaving), exit),
        None => with_stack(|| ends_in_guard_like(m, inner.0, exit)),
    };
    let inner_ops = m.inner_blocks(op).flat_map(|arm| m.ops(arm));
    is_last
        && is_jump(m, exit)
        && inner_ops
            .filter_map(|inner| m.cast(inner))
            .any(leaves_alike)
}

/// Puts a copy of `end`, which follows the construct that `exit` leaves, in the place of `exit`.
pub(super) fn jump_straight(m: &mut Module, exit: Op, construct: Op, end: Op) {
    let results = m.results(construct).iter().copied();
    let mut map: ValueMap = results.zip(exit_values(m, exit).iter().copied()).collect();
    Builder::before(m, exit).clone_op(end, &mut map);
    m.erase(exit);
}

fn end_arms_with(m: &mut Module, op: If, end: Op) {
    for arm in blocks_of(m, op.0) {
        jump_straight(m, end_of(m, arm), op.0, end);
        with_stack(|| straighten_level(m, arm));
    }
}

/// Gives an `if` that no arm yields from a way to the end of its block.
fn join_arms(m: &mut Module, op: If) -> Step {
    erase_after(m, op.0);
    remove_unused_values(m, op.0);
    let (block, arms) = (block_of(m, op.0), blocks_of(m, op.0));
    let ends = [end_of(m, arms[0]), end_of(m, arms[1])];
    let b = &mut Builder::before(m, op.0);
    if !go_to_same_place(b, ends[0], ends[1]) {
        let takes_first = repeats(b, ends[0], block) || b.is::<Unreachable>(ends[1]);
        let arm = arms[usize::from(!takes_first)];
        let first = b.first_op(arm);
        move_ops(b, first, None, InsertPoint::End(block));
        Yield::build(&mut b.at_end(arm), &[]);
        return Step::ResumeAt(b.prev_op(op.0));
    }
    let types = b.types_of(exit_values(b, ends[0]));
    let results: Values = types.into_iter().map(|ty| b.add_result(op.0, ty)).collect();
    for (arm, end) in arms.into_iter().zip(ends) {
        let values = Values::from(exit_values(b, end));
        Yield::build(&mut b.at_end(arm), &values);
    }
    m.erase(ends[0]);
    m.move_op(ends[1], InsertPoint::End(block));
    set_exit_values(m, ends[1], &results);
    Step::ResumeAt(m.prev_op(op.0))
}
