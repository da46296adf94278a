//! Loops that step a counter by a constant up to a bound, and leave in no other way.

use kiln_dialects::cir::{AnyOp, Break, Continue, Loop, element_bits, labelled_op};
use kiln_ir::{Effect, Module, Op, Value};

use super::progress::Counter;
use crate::constructs::{end_of, is_bare, is_construct, is_outside};
use crate::loops::{Guard, latch};

/// A loop whose counter never wraps. Whether its bound is fixed is for the caller to check.
#[derive(Clone, Copy)]
pub struct Counted {
    pub lp: Loop,
    pub guard: Op,
    pub exit: Break,
    pub latch: Continue,
    pub counter: Value,
    pub start: Value,
    pub step: i64,
    pub bound: Value,
    /// Whether a round is made with the counter at the bound.
    pub is_inclusive: bool,
    pub signed: bool,
    /// Whether the step past the bound fits the counter's type, with no promise from a flag.
    pub has_room: bool,
}

impl Counted {
    /// The error is the end of a sentence about the loop.
    pub fn of(m: &Module, lp: Loop) -> Result<Counted, String> {
        let counted =
            Counted::read(m, lp).map_err(|why| format!("is not a counted loop: {why}"))?;
        match m
            .nested_ops(lp.0)
            .iter()
            .any(|&op| counted.is_early_exit(m, op))
        {
            true => Err("has an early exit".into()),
            false => Ok(counted),
        }
    }

    fn read(m: &Module, lp: Loop) -> Result<Counted, &'static str> {
        let latch = latch(m, lp).ok_or("it does not repeat from one place, at its end")?;
        let is_test = |&op: &Op| is_construct(m, op) || m.effect(op) == Effect::Writes;
        let (guard, exit) = (m.ops(lp.block(m)).find(is_test))
            .and_then(|op| exit_guard(m, lp, op))
            .ok_or("it does not start with its test")?;
        let counter = Counter::of(m, lp, latch, guard)?;
        let progress = counter.progress(m)?;
        Ok(Counted {
            lp,
            guard: guard.op.0,
            exit,
            latch,
            counter: counter.induction.value,
            start: counter.induction.start,
            step: counter.step,
            bound: counter.test.bound,
            is_inclusive: progress.is_inclusive,
            signed: progress.signed,
            has_room: progress.has_room,
        })
    }

    pub fn bits(&self, m: &Module) -> u32 {
        element_bits(m, m.ty(self.counter))
    }

    /// The positions of the carried values other than the counter.
    pub fn others(&self, m: &Module) -> Vec<usize> {
        let carried = self.lp.carried(m);
        (0..carried.len())
            .filter(|&position| carried[position] != self.counter)
            .collect()
    }

    /// The ops that also run once after the last round.
    pub fn header(&self, m: &Module) -> impl Iterator<Item = Op> {
        let guard = self.guard;
        m.ops(self.lp.block(m)).take_while(move |&op| op != guard)
    }

    fn is_early_exit(&self, m: &Module, op: Op) -> bool {
        let label = match AnyOp::of(m, op) {
            _ if op == self.exit.0 || op == self.latch.0 => return false,
            AnyOp::Return(_) => return true,
            AnyOp::Break(exit) => exit.label(m),
            AnyOp::Continue(exit) => exit.label(m),
            _ => return false,
        };
        labelled_op(m, label) == self.lp.0 || is_outside(m, label, self.lp.0)
    }
}

/// `op` as a guard that does nothing but end `lp`.
fn exit_guard(m: &Module, lp: Loop, op: Op) -> Option<(Guard, Break)> {
    let guard = Guard::of(m, op).filter(|guard| is_bare(m, guard.leaving))?;
    let exit = m.cast::<Break>(end_of(m, guard.leaving))?;
    (exit.label(m) == lp.label(m)).then_some((guard, exit))
}
