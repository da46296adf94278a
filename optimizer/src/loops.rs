//! What can be said about how often a loop runs.

use kiln_dialects::cir::{
    AnyOp, Binary, BinaryKind, Compare, Continue, Flags, If, Loop, Predicate,
};
use kiln_ir::{Attr, Block, Module, Op, Value, with_stack};
use rustc_hash::FxHashMap;

use crate::constructs::{end_of, is_bare, is_outside, yields};

/// An `if` that either does nothing or does not come back.
#[derive(Clone, Copy)]
pub struct Guard {
    pub op: If,
    pub leaving: Block,
    pub stays_if: bool,
}

impl Guard {
    pub fn of(m: &Module, op: Op) -> Option<Guard> {
        let op = m.cast::<If>(op).filter(|op| op.results(m).is_empty())?;
        let (first, second) = (op.then_block(m), op.else_block(m));
        let stays_if = yields(m, first);
        let (staying, leaving) = if stays_if {
            (first, second)
        } else {
            (second, first)
        };
        (is_bare(m, staying) && yields(m, staying) && !yields(m, leaving)).then_some(Guard {
            op,
            leaving,
            stays_if,
        })
    }
}

/// The loop's only `continue`, if that is its last op.
pub fn latch(m: &Module, lp: Loop) -> Option<Continue> {
    match lp.continues(m)[..] {
        [only] if only.0 == end_of(m, lp.block(m)) => Some(only),
        _ => None,
    }
}

/// The guards that are directly in the loop's body.
fn guards(m: &Module, lp: Loop) -> impl Iterator<Item = Guard> {
    m.ops(lp.block(m)).filter_map(|op| Guard::of(m, op))
}

/// The values of one round of a loop that follow from constants alone.
pub struct Round {
    lp: Loop,
    known: FxHashMap<Value, Option<Attr>>,
}

impl Round {
    pub fn first(m: &Module, lp: Loop) -> Round {
        let inits = lp.inits(m).iter().map(|&init| m.constant(init));
        Round {
            lp,
            known: lp.carried(m).iter().copied().zip(inits).collect(),
        }
    }

    /// `None` if nothing is known of it.
    fn next(mut self, m: &Module, latch: Continue) -> Option<Round> {
        let nexts = self.lp.carried(m).iter().zip(latch.values(m));
        let known: FxHashMap<_, _> = nexts
            .map(|(&carried, &next)| (carried, self.value(m, next)))
            .collect();
        known
            .values()
            .any(Option::is_some)
            .then_some(Round { known, ..self })
    }

    /// Whether the round gets past `guard`, if that is known.
    pub fn passes(&mut self, m: &Module, guard: Guard) -> Option<bool> {
        let truth = self.value(m, guard.op.condition(m))?.as_int()? != 0;
        Some(truth == guard.stays_if)
    }

    fn value(&mut self, m: &Module, value: Value) -> Option<Attr> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let is_computed_here = m.defining_block(value) == Some(self.lp.block(m));
        let known = match m.constant(value) {
            None if is_computed_here && !m.ty(value).is_vector() => {
                with_stack(|| self.compute(m, value))
            }
            constant => constant,
        };
        self.known.insert(value, known);
        known
    }

    fn compute(&mut self, m: &Module, value: Value) -> Option<Attr> {
        let op = m.defining_op(value)?;
        let mut operand = |position: usize| self.value(m, m.operands(op)[position]);
        match AnyOp::of(m, op) {
            AnyOp::Binary(op) => op.kind(m).evaluate(m, operand(0)?, operand(1)?),
            AnyOp::Compare(op) => op
                .predicate(m)
                .evaluate(operand(0)?, operand(1)?)
                .map(Attr::bool),
            AnyOp::Cast(op) => op.kind(m).evaluate(m, operand(0)?, m.ty(value)),
            AnyOp::Select(_) => {
                let truth = operand(0)?.as_int()? != 0;
                operand(if truth { 1 } else { 2 })
            }
            _ => None,
        }
    }
}

/// How many whole rounds the loop makes, if at most `limit`, and the guard that stops the next.
/// Other exits may end it sooner.
pub fn trip_count(m: &Module, lp: Loop, limit: usize) -> Option<(usize, Guard)> {
    let latch = latch(m, lp)?;
    let mut round = Round::first(m, lp);
    let guards: Vec<Guard> = guards(m, lp).collect();
    for count in 0..=limit {
        if let Some(&guard) = guards
            .iter()
            .find(|&&guard| round.passes(m, guard) == Some(false))
        {
            return Some((count, guard));
        }
        round = round.next(m, latch)?;
    }
    None
}

/// Whether the loop steps a counter towards a fixed bound that it cannot miss.
pub fn surely_ends(m: &Module, lp: Loop) -> bool {
    latch(m, lp).is_some_and(|latch| {
        guards(m, lp).any(|guard| counts_to_bound(m, lp, latch, guard) == Some(true))
    })
}

fn counts_to_bound(m: &Module, lp: Loop, latch: Continue, guard: Guard) -> Option<bool> {
    use Predicate::*;
    let test = m.defined_by::<Compare>(guard.op.condition(m))?;
    let stays_while = if guard.stays_if {
        test.predicate(m)
    } else {
        test.predicate(m).inverse()?
    };
    let position = lp
        .carried(m)
        .iter()
        .position(|&carried| carried == test.lhs(m))?;
    let step = m.defined_by::<Binary>(latch.values(m)[position])?;
    let is_step = step.kind(m) == BinaryKind::Add && step.lhs(m) == test.lhs(m);
    let never_wraps = step.flags(m).contains(Flags::NSW);
    let arrives = match (stays_while, m.constant_int(step.rhs(m))?) {
        (Slt | Ult | Ne, 1) | (Sgt | Ugt | Ne, -1) => true,
        (Slt | Sle, 1..) | (Sgt | Sge, ..0) => never_wraps,
        _ => false,
    };
    let is_fixed = m.constant(test.rhs(m)).is_some() || is_outside(m, test.rhs(m), lp.0);
    Some(is_step && arrives && is_fixed)
}
