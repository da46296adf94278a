//! Control flow that values decide: constant conditions, results that are always the same, and
//! ifs that are better done as selects.

use kiln_dialects::cir::{Build, If, Loop, Yield, is_poison, result_exits};
use kiln_ir::{Block, InsertPoint, Module, Op, Rewriter, Value};

use super::logic::negated;
use crate::constructs::{
    Values, blocks_of, end_of, exit_values, is_outside, move_body, remove_unused_values,
    speculation_cost, yields,
};

/// The ops, in both arms together, that may be run needlessly to save a branch.
const SELECT_BUDGET: u32 = 8;

pub(super) fn simplify_if(rw: &mut Rewriter, op: If) -> bool {
    if let Some(truth) = rw.constant_int(op.condition(rw)) {
        let arm = if truth != 0 {
            op.then_block(rw)
        } else {
            op.else_block(rw)
        };
        replace_by_arm(rw, op, arm);
        return true;
    }
    if let Some(opposite) = negated(rw, op.condition(rw)) {
        let regions = [op.then_region(rw), op.else_region(rw)];
        let [first, second] = regions.map(|region| rw.take_blocks(region)[0]);
        rw.attach_block(regions[0], second);
        rw.attach_block(regions[1], first);
        rw.set_operand(op.0, 0, opposite);
        return true;
    }
    replace_by_selects(rw, op) || forward_values(rw, op.0)
}

/// An arm's end comes up after its ops, and again when what it yields changes.
pub(super) fn simplify_arm(rw: &mut Rewriter, end: Yield) -> bool {
    rw.parent_op(end.0)
        .is_some_and(|parent| simplify_if(rw, If(parent)))
}

fn replace_by_arm(rw: &mut Rewriter, op: If, arm: Block) {
    move_body(rw, arm, InsertPoint::Before(op.0));
    let end = end_of(rw, arm);
    if yields(rw, arm) {
        let values = Values::from(rw.operands(end));
        return rw.replace_op(op.0, &values);
    }
    while let Some(next) = rw.next_op(op.0) {
        rw.erase(next);
    }
    rw.move_op(end, InsertPoint::Before(op.0));
    rw.erase(op.0);
}

fn replace_by_selects(rw: &mut Rewriter, op: If) -> bool {
    let arms = blocks_of(rw, op.0);
    let spend = |budget: u32, inner| budget.checked_sub(speculation_cost(rw, inner)?);
    let is_cheap = arms
        .iter()
        .flat_map(|&arm| rw.ops(arm))
        .try_fold(SELECT_BUDGET, spend)
        .is_some();
    if !is_cheap
        || op
            .results(rw)
            .iter()
            .any(|&result| rw.ty(result).is_compound())
    {
        return false;
    }
    let condition = op.condition(rw);
    let [if_true, if_false] = [arms[0], arms[1]].map(|arm| {
        move_body(rw, arm, InsertPoint::Before(op.0));
        Values::from(rw.operands(end_of(rw, arm)))
    });
    let b = &mut rw.at(InsertPoint::Before(op.0));
    let pairs = if_true.into_iter().zip(if_false);
    let selects: Values = pairs.map(|(x, y)| b.select(condition, x, y)).collect();
    rw.replace_op(op.0, &selects);
    true
}

/// Replaces the carried values and results of `construct` that are always one outside value.
pub(super) fn forward_values(rw: &mut Rewriter, construct: Op) -> bool {
    let mut changed = false;
    if let Some(lp) = rw.cast::<Loop>(construct) {
        let continues = lp.continues(rw);
        for position in 0..lp.inits(rw).len() {
            let (carried, init) = (lp.carried(rw)[position], lp.inits(rw)[position]);
            let mut nexts = continues.iter().map(|exit| exit.values(rw)[position]);
            if nexts.all(|next| next == carried || next == init || is_poison(rw, next)) {
                rw.replace_all_uses(carried, init);
                changed = true;
            }
        }
    }
    if !rw.results(construct).is_empty() {
        let exits = result_exits(rw, construct);
        for position in 0..rw.results(construct).len() {
            let given = exits.iter().map(|&exit| exit_values(rw, exit)[position]);
            if let Some(value) =
                only_value(rw, given).filter(|&value| is_outside(rw, value, construct))
            {
                let result = rw.results(construct)[position];
                rw.replace_all_uses(result, value);
                changed = true;
            }
        }
    }
    remove_unused_values(rw, construct) | changed
}

/// The value that all of `values` are, or may be taken to be.
fn only_value(m: &Module, mut values: impl Iterator<Item = Value>) -> Option<Value> {
    let first = values.next()?;
    values.try_fold(first, |so_far, value| match is_poison(m, so_far) {
        true => Some(value),
        false => (value == so_far || is_poison(m, value)).then_some(so_far),
    })
}
