//! Follows values from one round of a loop to the next.

use kiln_dialects::cir::{Call, If, Loop, is_sub_group_op};
use kiln_ir::{Effect, Module, Op, Value};
use kiln_optimizer::address::Sum;
use kiln_optimizer::constructs::{destinations, is_outside, only_computes};
use kiln_optimizer::loops::latch;
use rustc_hash::FxHashSet;

use crate::structure::has_way_out;

/// How many values the search for a chain of loads may follow, which keeps it linear.
const CHASED_VALUES: usize = 64;

/// Whether no branch that could end the loop depends on what the loop reads.
fn is_controlled_by_arithmetic(m: &Module, repeat: Loop) -> bool {
    let branches = m
        .nested_ops(repeat.0)
        .into_iter()
        .filter_map(|op| m.cast::<If>(op));
    let leaving = branches.filter(|branch| has_way_out(m, branch.0));
    let conditions = leaving.map(|branch| branch.condition(m));
    sources(m, conditions.collect(), repeat).next().is_none()
}

/// The ops of `lp`, other than arithmetic, that values come from, in this round or an earlier one.
/// The loop itself stands for whatever cannot be followed.
fn sources(m: &Module, mut pending: Vec<Value>, lp: Loop) -> impl Iterator<Item = Op> {
    let (latch, mut seen) = (latch(m, lp), FxHashSet::default());
    std::iter::from_fn(move || {
        while let Some(value) = pending.pop() {
            if is_outside(m, value, lp.0) || !seen.insert(value) {
                continue;
            }
            let position = lp.carried(m).iter().position(|&known| known == value);
            match (position.zip(latch), m.defining_op(value)) {
                (Some((position, latch)), _) => pending.push(latch.values(m)[position]),
                (_, Some(op)) if only_computes(m, op) => pending.extend(m.operands(op)),
                (_, op) => return Some(op.unwrap_or(lp.0)),
            }
        }
        None
    })
}

/// Whether `address` moves by a constant in each round of `lp`, which is an innermost loop.
pub fn walks_row(m: &Module, address: Value, lp: Loop) -> bool {
    let is_plain =
        |&(term, _): &(Value, i32)| is_outside(m, term, lp.0) || lp.carried(m).contains(&term);
    Sum::modulo_32(m, address).terms.iter().all(is_plain)
        && !m.nested_ops(lp.0).into_iter().any(|op| m.is::<Loop>(op))
}

/// Whether what `access` loads decides, by way of other loads and branches too, where it loads later.
pub fn chases(m: &Module, access: Op, lp: Loop) -> bool {
    let (mut pending, mut seen) = (m.results(access).to_vec(), FxHashSet::default());
    while let Some(value) = pending.pop().filter(|_| seen.len() < CHASED_VALUES) {
        if value == m.operands(access)[0] {
            return true;
        }
        if !m.results(lp.0).contains(&value) && seen.insert(value) {
            let users = m
                .users(value)
                .filter(|&user| m.ancestors(user).any(|op| op == lp.0));
            pending.extend(users.flat_map(|user| destinations(m, user, value)));
        }
    }
    false
}

/// Whether `lp` may go on until another work-item has done something.
pub fn may_wait(m: &Module, lp: Loop) -> bool {
    let polls = |op| {
        m.effect(op) == Effect::Writes
            && m.regions(op).is_empty()
            && !m.is::<Call>(op)
            && !is_sub_group_op(m, op)
            && m.results(op).iter().any(|&v| m.is_used(v))
    };
    m.nested_ops(lp.0).into_iter().any(polls) && !is_controlled_by_arithmetic(m, lp)
}
