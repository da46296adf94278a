//! Dissolves scopes whose label is not needed, and loops that do not repeat.

use kiln_dialects::cir::{AnyOp, Loop, Scope, Unreachable, labelled_op, result_exits};
use kiln_ir::{Builder, InsertPoint, Module, Op};
use rustc_hash::FxHashSet;

use super::exits::{Step, is_jump, jump_straight};
use crate::constructs::{
    Values, block_of, dissolve_scope, end_of, erase_after, exit_values, move_ops,
    remove_unused_values,
};

pub(super) fn straighten_scope(m: &mut Module, scope: Scope) -> Step {
    let (body, exits) = (scope.block(m), result_exits(m, scope.0));
    let block = block_of(m, scope.0);
    let end = end_of(m, block);
    match exits[..] {
        [exit] if exit == end_of(m, body) => {
            let next = m.next_op(scope.0);
            dissolve_scope(m, scope);
            return Step::ResumeAt(next.and_then(|next| m.prev_op(next)));
        }
        [] => {}
        [exit] if is_jump(m, end) && !leaves_a_loop(m, exit, scope.0) => {
            for position in 0..scope.results(m).len() {
                m.replace_all_uses(scope.results(m)[position], exit_values(m, exit)[position]);
            }
            move_ops(m, m.next_op(scope.0), None, InsertPoint::Before(exit));
            m.erase(exit);
        }
        _ if m.next_op(scope.0) == Some(end) && ends_scope_or_function(m, end) => {
            for exit in exits {
                jump_straight(m, exit, scope.0, end);
            }
        }
        _ => return shrink(m, scope, &exits),
    }
    erase_after(m, scope.0);
    move_ops(m, m.first_op(body), None, InsertPoint::End(block));
    m.erase(scope.0);
    Step::ResumeAt(m.last_op(block))
}

/// Code that follows a loop is not moved into it, where work-items would reach it one by one.
fn leaves_a_loop(m: &Module, exit: Op, scope: Op) -> bool {
    m.ancestors(exit)
        .take_while(|&op| op != scope)
        .any(|op| m.is::<Loop>(op))
}

/// The exits of a loop are not multiplied.
fn ends_scope_or_function(m: &Module, end: Op) -> bool {
    match AnyOp::of(m, end) {
        AnyOp::Break(exit) => m.is::<Scope>(labelled_op(m, exit.label(m))),
        other => matches!(other, AnyOp::Return(_)),
    }
}

/// Moves out the ops before the first one that can leave the scope.
fn shrink(m: &mut Module, scope: Scope, exits: &[Op]) -> Step {
    let mut leaving = FxHashSet::default();
    for &exit in exits {
        let mut op = exit;
        while op != scope.0 && leaving.insert(op) {
            op = m.parent_op(op).expect("an exit is inside its scope");
        }
    }
    let body = scope.block(m);
    let (first, stop) = (
        m.first_op(body),
        m.ops(body).find(|op| leaving.contains(op)),
    );
    if first == stop {
        return Step::Unchanged;
    }
    move_ops(m, first, stop, InsertPoint::Before(scope.0));
    Step::ResumeAt(m.prev_op(scope.0))
}

pub(super) fn straighten_loop(m: &mut Module, lp: Loop) -> Step {
    if lp.continues(m).is_empty() {
        return Step::ResumeAt(Some(replace_by_scope(m, lp).0));
    }
    let is_marked = m
        .next_op(lp.0)
        .is_some_and(|next| m.is::<Unreachable>(next));
    if is_marked || !result_exits(m, lp.0).is_empty() {
        return Step::Unchanged;
    }
    erase_after(m, lp.0);
    remove_unused_values(m, lp.0);
    let (point, location) = (m.after(lp.0), m.span(lp.0));
    Unreachable::build(&mut Builder::new(m, point, location));
    Step::ResumeAt(m.prev_op(lp.0))
}

fn replace_by_scope(m: &mut Module, lp: Loop) -> Scope {
    let types = m.types_of(lp.results(m));
    let scope = Scope::create(&mut Builder::before(m, lp.0), &types);
    for position in 0..lp.inits(m).len() {
        m.replace_all_uses(lp.carried(m)[position], lp.inits(m)[position]);
    }
    m.replace_all_uses(lp.label(m), scope.label(m));
    move_ops(
        m,
        m.first_op(lp.block(m)),
        None,
        InsertPoint::End(scope.block(m)),
    );
    m.replace_op(lp.0, &Values::from(scope.results(m)));
    scope
}
