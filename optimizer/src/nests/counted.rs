//! Loops that step a counter by a constant up to a bound, and leave in no other way.

use kiln_dialects::cir::{
    AnyOp, Binary, BinaryKind, Break, Compare, Continue, Flags, Loop, Predicate, element_bits,
    labelled_op, zero_extend,
};
use kiln_ir::{Effect, Module, Op, Value};

use crate::constructs::{end_of, is_bare, is_construct, is_outside};
use crate::loops::{Guard, latch};

/// The number that a constant stands for.
pub(super) fn constant_as(m: &Module, value: Value, signed: bool) -> Option<i128> {
    let number = m.constant_int(value)?;
    Some(match signed {
        true => number.into(),
        false => zero_extend(number, element_bits(m, m.ty(value))).into(),
    })
}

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
        let (predicate, position, bound) = counter_test(m, lp, guard)
            .ok_or("its test does not compare a counter with a bound; `simplify` may help")?;
        let (counter, start) = (lp.carried(m)[position], lp.inits(m)[position]);
        let (step, flags) = step_of(m, counter, latch.values(m)[position])
            .ok_or("its counter does not step by a constant")?;
        let (signed, is_inclusive) = {
            use Predicate::*;
            let is_zero = |value| m.constant_int(value) == Some(0);
            match (predicate, step) {
                (Slt, 1..) | (Sgt, ..0) => (true, false),
                (Sle, 1..) | (Sge, ..0) => (true, true),
                (Ult, 1..) | (Ugt, ..0) => (false, false),
                (Ule, 1..) | (Uge, ..0) => (false, true),
                (Ne, 1 | -1) if flags.contains(Flags::NSW) => (true, false),
                (Ne, 1) if is_zero(start) => (false, false),
                (Ne, -1) if is_zero(bound) => (false, false),
                _ => return Err("its counter may miss its bound"),
            }
        };
        let counted = Counted {
            lp,
            guard: guard.op.0,
            exit,
            latch,
            counter,
            start,
            step,
            bound,
            is_inclusive,
            signed,
        };
        match counted.has_room(m) || signed && flags.contains(Flags::NSW) {
            true => Ok(counted),
            false => Err("its counter may wrap around"),
        }
    }

    /// Whether the step past the bound fits the counter's type, with no promise from a flag.
    pub fn has_room(&self, m: &Module) -> bool {
        let overshoot = i128::from(self.step) - i128::from(self.step.signum()) * self.strictness();
        let count = 1i128 << self.bits(m);
        let least = if self.signed { -count / 2 } else { 0 };
        overshoot == 0
            || constant_as(m, self.bound, self.signed)
                .is_some_and(|bound| (least..least + count).contains(&(bound + overshoot)))
    }

    fn strictness(&self) -> i128 {
        (!self.is_inclusive).into()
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

/// The loop goes on while the predicate holds of the carried value at the position and the bound.
fn counter_test(m: &Module, lp: Loop, guard: Guard) -> Option<(Predicate, usize, Value)> {
    let test = m.defined_by::<Compare>(guard.op.condition(m))?;
    let (lhs, rhs) = (test.lhs(m), test.rhs(m));
    (m.ty(lhs).is_integer() && (8..=64).contains(&element_bits(m, m.ty(lhs)))).then_some(())?;
    let predicate = match guard.stays_if {
        true => test.predicate(m),
        false => test.predicate(m).inverse()?,
    };
    let position = |value| lp.carried(m).iter().position(|&carried| carried == value);
    match position(lhs) {
        Some(position) => Some((predicate, position, rhs)),
        None => Some((predicate.swapped(), position(rhs)?, lhs)),
    }
}

fn step_of(m: &Module, counter: Value, next: Value) -> Option<(i64, Flags)> {
    let op = m.defined_by::<Binary>(next)?;
    let step = m.constant_int(op.rhs(m))?;
    (op.kind(m) == BinaryKind::Add && op.lhs(m) == counter).then_some((step, op.flags(m)))
}
