//! Constant trip counts. The rounds are run on constants, so a counter may also halve or wrap.

use kiln_dialects::cir::{AnyOp, Continue, Loop};
use kiln_ir::{Attr, Module, Value, with_stack};
use rustc_hash::FxHashMap;

use crate::loops::{Guard, guards, latch};

/// The values of one round of a loop that follow from constants alone.
pub(crate) struct Round {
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
