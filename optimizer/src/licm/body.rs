//! What is inside a loop, and which of it is sure to run.

use kiln_dialects::cir::{Break, Loop, Return, Scope, exit_of};
use kiln_ir::{Block, Builder, Effect, InsertPoint, Module, Op, Value, ValueMap};
use rustc_hash::FxHashSet;

use crate::constructs::{Values, block_of, end_of};
use crate::induction::Round;
use crate::loops::Guard;

pub(super) struct Body {
    pub lp: Loop,
    /// Whether the loop is only ever left for the op after it.
    pub has_one_way_out: bool,
    blocks: FxHashSet<Block>,
    /// The ops that the first round is sure to run.
    sure: FxHashSet<Op>,
    /// The test that the loop starts with, and the ops that are sure to run if it passes.
    entry: Option<(Guard, FxHashSet<Op>)>,
}

impl Body {
    /// `ops` are all those in the loop.
    pub fn of(m: &Module, lp: Loop, ops: &[Op]) -> Body {
        let blocks = ops.iter().map(|&op| block_of(m, op)).collect();
        let mut body = Body {
            lp,
            has_one_way_out: true,
            blocks,
            sure: FxHashSet::default(),
            entry: None,
        };
        let jumping = body.find_jumps(m, ops);
        let mut round = Round::first(m, lp);
        let mut rest = m.ops(lp.block(m));
        let mut may_jump = |op: Op| {
            jumping.contains(&op)
                && Guard::of(m, op).is_none_or(|guard| round.passes(m, guard) != Some(true))
        };
        let header: Vec<Op> = m.ops(lp.block(m)).take_while(|&op| !may_jump(op)).collect();
        let guard = rest.nth(header.len()).and_then(|op| Guard::of(m, op));
        let is_repeatable = header.iter().all(|&op| m.effect(op) < Effect::Writes);
        let guard = guard.filter(|guard| is_repeatable && only_leaves(m, *guard, lp));
        body.entry = guard.map(|guard| (guard, rest.take_while(|&op| !may_jump(op)).collect()));
        body.sure.extend(header);
        body
    }

    /// The ops that end the round, or hold one that does.
    fn find_jumps(&mut self, m: &Module, ops: &[Op]) -> FxHashSet<Op> {
        let mut jumping = FxHashSet::default();
        for &op in ops {
            let target = exit_of(m, op).map(|(target, _)| target);
            let is_outer = |target| !self.blocks.contains(&block_of(m, target));
            if m.is::<Return>(op) || target.is_some_and(is_outer) {
                self.has_one_way_out &= target == Some(self.lp.0);
                let mut holder = op;
                while holder != self.lp.0 && jumping.insert(holder) {
                    holder = m.parent_op(holder).expect("the op is in the loop");
                }
            }
        }
        jumping
    }

    pub fn is_invariant(&self, m: &Module, value: Value) -> bool {
        m.defining_block(value)
            .is_none_or(|block| !self.blocks.contains(&block))
    }

    /// Whether `op` is sure to run once the loop is reached. To make it so, the loop may be put
    /// behind a copy of its entry test.
    pub fn make_sure_of(&mut self, m: &mut Module, op: Op) -> bool {
        if let Some((guard, ops)) = self.entry.take_if(|(_, ops)| ops.contains(&op)) {
            test_before_entering(m, self.lp, guard);
            self.sure.extend(ops);
        }
        self.sure.contains(&op)
    }
}

/// Whether the guard's arm is plain code that ends the loop.
fn only_leaves(m: &Module, guard: Guard, lp: Loop) -> bool {
    let exit = m.cast::<Break>(end_of(m, guard.leaving));
    exit.is_some_and(|exit| exit.label(m) == lp.label(m))
        && m.ops(guard.leaving).all(|op| m.regions(op).is_empty())
}

/// Makes `scope { header; guard; loop }`, in which the first round gets past `guard`.
fn test_before_entering(m: &mut Module, lp: Loop, guard: Guard) {
    let (results, body) = (Values::from(lp.results(m)), lp.block(m));
    let types = m.types_of(&results);
    let b = &mut Builder::before(m, lp.0);
    let scope = Scope::create(b, &types);
    let (block, label) = (scope.block(b), scope.label(b));
    let firsts = std::iter::once(label).chain(lp.inits(b).iter().copied());
    let mut map: ValueMap = b.args(body).iter().copied().zip(firsts).collect();
    let header: Vec<Op> = b.ops(body).take_while(|&op| op != guard.op.0).collect();
    for op in header.into_iter().chain([guard.op.0]) {
        b.at_end(block).clone_op(op, &mut map);
    }
    for (&old, new) in results.iter().zip(Values::from(scope.results(b))) {
        b.replace_all_uses(old, new);
    }
    b.move_op(lp.0, InsertPoint::End(block));
    Break::build(&mut b.at_end(block), label, &results);
}
