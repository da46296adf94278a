//! Loops that take a few bytes from each of many pages, and would do so again for one vector of
//! work-items after another. A barrier makes the whole group take each round in lockstep instead.
//!
//! A loop that walks down columns just gets the barrier. Work-items leave one that strides by the
//! size of the launch at different times, so the rounds that all take part in go first, in a copy.

use std::cell::LazyCell;

use kiln_dialects::cir::{
    AnyOp, Barrier, BinaryKind, Build, Continue, Func, Loop, Predicate, Query, Scope, Store,
};
use kiln_ir::{AddressSpace, Attr, Builder, Effect, Module, Name, Op, Type, Value};
use rustc_hash::FxHashSet;

use crate::coarsen::comes_from_ids;
use crate::items::Items;
use crate::order::polls;
use crate::shape::{LaneSet, Shapes};
use crate::streams;
use crate::structure::{break_with_if, compute_ahead, copy_round, has_way_out};
use kiln_optimizer::constructs::is_outside;
use kiln_optimizer::induction::{ExitTest, Induction, increments, trip_count};
use kiln_optimizer::loops::{Guard, latch};

const LOCKSTEP: Name = Name("kiln.lockstep");

/// A longer body hides its misses behind other work.
const MAX_OPS: usize = 150;

/// Columns that are known to be shorter are few enough streams for the processor to follow.
const MIN_ROUNDS: usize = 16;

/// How far a step is followed back.
const MAX_DEPTH: u32 = 5;

pub fn find(m: &Module, kernel: Func) -> Vec<Loop> {
    let ops = m.nested_ops(kernel.0).into_iter();
    let mut loops: Vec<Loop> = ops.filter_map(|op| m.cast(op)).collect();
    let shapes = LazyCell::new(|| Shapes::of_kernel(m, kernel, 0));
    loops.retain(|&lp| {
        let (Some(latch), ops) = (latch(m, lp), m.nested_ops(lp.0)) else {
            return false;
        };
        let walks_columns = || {
            // Fetching ahead serves a loop that only reads.
            let mut stores = ops.iter().filter(|&&op| m.is::<Store>(op));
            stores.any(|&op| streams::walks_column(m, lp, op, &shapes))
                && !m.ancestors(lp.0).any(|outer| m.is::<Loop>(outer))
                && !shapes.is_divergent(lp.0)
                && trip_count(m, lp, MIN_ROUNDS).is_none()
        };
        is_light(m, &ops) && (strides_by_launch(m, lp, latch) || walks_columns())
    });
    // A work-item that stopped at a barrier could hold a lock that the next one waits for.
    if !loops.is_empty() && polls(m, kernel, &[AddressSpace::Global, AddressSpace::Local]) {
        loops.clear();
    }
    loops
}

/// Only a kernel still shows which values are the launch's sizes.
pub fn mark(m: &mut Module, kernel: Func) {
    for lp in find(m, kernel) {
        m.set_attr(lp.0, LOCKSTEP, Attr::Unit);
    }
}

/// Has the marked loops of `body` run in lockstep. Its groups must be one row each.
pub fn apply(m: &mut Module, body: Scope, items: &Items) {
    let is_marked = |&op: &Op| m.attr(op, LOCKSTEP).is_some();
    let marked: Vec<Op> = m.nested_ops(body.0).into_iter().filter(is_marked).collect();
    if marked.is_empty() || items.size[1..] != [1, 1] {
        return;
    }
    let shapes = Shapes::of(m, body.0, LaneSet::Line(0), &FxHashSet::default());
    let (copied, uniform): (Vec<Op>, Vec<Op>) =
        marked.into_iter().partition(|&op| shapes.is_divergent(op));
    for latch in uniform
        .into_iter()
        .filter_map(|op| latch(m, Loop(op)))
        .collect::<Vec<_>>()
    {
        add_barrier(&mut Builder::before(m, latch.0));
    }
    let loops = copied
        .into_iter()
        .filter_map(|op| LockstepLoop::of(m, body, Loop(op), &shapes));
    for counted in loops.collect::<Vec<_>>() {
        counted.run_ahead(&mut Builder::before(m, counted.lp.0), body, items.size[0]);
    }
}

fn add_barrier(b: &mut Builder) {
    let flags = b.int(0, Type::I32);
    Barrier::build(b, flags);
}

/// `for (counter = …; counter < bound; counter += step)`, which the whole group enters.
struct LockstepLoop {
    lp: Loop,
    latch: Continue,
    test: ExitTest,
    /// The counter's stride along the whole group.
    stride: i64,
    step: Value,
}

impl LockstepLoop {
    fn of(m: &Module, body: Scope, lp: Loop, shapes: &Shapes) -> Option<LockstepLoop> {
        use Predicate::*;
        let latch = latch(m, lp)?;
        let mut exits = m.ops(lp.block(m)).filter(|&op| has_way_out(m, op));
        let guard = Guard::of(m, exits.next().filter(|_| exits.next().is_none())?)?;
        let test = ExitTest::of(m, lp, guard)?;
        let induction = Induction::of(m, lp, latch, test.position)?;
        let (counter, step) = (induction.value, induction.step);

        let is_fixed = |value| is_outside(m, value, lp.0) && shapes.is_uniform(value);
        let is_counted = matches!(test.stays_while, Slt | Sle | Ult | Ule)
            && is_fixed(step)
            && is_fixed(test.bound)
            && m.ty(counter).element_bits(64) >= 32
            && comes_from_ids(m, body.0, induction.start);
        let all_enter = !m.ancestors(lp.0).any(|outer| shapes.is_divergent(outer));
        let stride = shapes
            .get(counter)
            .stride()
            .filter(|stride| (1..=1 << 10).contains(stride))?;
        (is_counted && all_enter).then_some(LockstepLoop {
            lp,
            latch,
            test,
            stride,
            step,
        })
    }

    /// The copy also carries the first work-item's counter, from which it tells that of the last.
    fn run_ahead(&self, b: &mut Builder, body: Scope, group_size: u32) {
        let inits = self.lp.inits(b).to_vec();
        let zero = b.int(0, Type::INDEX);
        let start = compute_ahead(b, body, [zero; 3], inits[self.test.position]);
        let inits = [&inits[..], &[start]].concat();
        let types = b.types_of(&inits);
        let ahead = Loop::create(b, &inits, &types);
        self.resume_after(b, ahead, start);
        let (block, label) = (ahead.block(b), ahead.label(b));
        let values = ahead.carried(b).to_vec();
        let first = values[values.len() - 1];
        let b = &mut b.at_end(block);

        let last = b.binary_int(
            BinaryKind::Add,
            first,
            self.stride * i64::from(group_size - 1),
        );
        let signs = b.binary(BinaryKind::Or, first, last);
        let may_wrap = b.compare_int(Predicate::Slt, signs, 0);
        let last_leaves = self.leaves(b, last);
        let some_leave = b.binary(BinaryKind::Or, may_wrap, last_leaves);
        break_with_if(b, some_leave, label, &values);

        let mut ops = b.op_list(self.lp.block(b));
        ops.retain(|&op| op != self.test.guard.op.0 && op != self.latch.0);
        let mut next = copy_round(b, self.latch, &ops, &values);
        add_barrier(b);
        next.push(b.binary(BinaryKind::Add, first, self.step));
        Continue::build(b, label, &next);
    }

    /// The counter goes on from its start plus a uniform distance, which keeps its stride.
    fn resume_after(&self, b: &mut Builder, ahead: Loop, start: Value) {
        let mut results = ahead.results(b).to_vec();
        let end = results.pop().expect("it carries the first counter last");
        let (init, distance) = (
            self.lp.inits(b)[self.test.position],
            b.binary(BinaryKind::Sub, end, start),
        );
        results[self.test.position] = b.binary(BinaryKind::Add, init, distance);
        for (position, result) in results.into_iter().enumerate() {
            b.set_operand(self.lp.0, position, result);
        }
    }

    fn leaves(&self, b: &mut Builder, mut counter: Value) -> Value {
        let (bound, predicate) = (self.test.bound, self.test.predicate);
        if let Some(cast) = self.test.widening {
            let (kind, ty) = (cast.kind(b), b.ty(bound));
            counter = b.convert(kind, counter, ty);
        }
        let holds = b.compare(predicate, counter, bound);
        if self.test.guard.stays_if {
            b.not(holds)
        } else {
            holds
        }
    }
}

fn strides_by_launch(m: &Module, lp: Loop, latch: Continue) -> bool {
    let grows = |&(term, _): &(Value, i32)| grows_with_launch(m, term, MAX_DEPTH);
    increments(m, lp, latch).any(|(_, step)| step.terms.iter().any(grows))
}

/// Whether a loop of these ops does little but wait for global memory.
fn is_light(m: &Module, ops: &[Op]) -> bool {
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
