//! When a counter that steps by a constant meets its bound without wrapping around.

use kiln_dialects::cir::{Continue, Flags, Loop, Predicate, element_bits, zero_extend};
use kiln_ir::{Module, Value};

use super::{ExitTest, Induction};
use crate::constructs::is_outside;
use crate::loops::{Guard, guards, latch};

/// The number that a constant stands for.
pub(crate) fn constant_as(m: &Module, value: Value, signed: bool) -> Option<i128> {
    let number = m.constant_int(value)?;
    Some(match signed {
        true => number.into(),
        false => zero_extend(number, element_bits(m, m.ty(value))).into(),
    })
}

/// An integer that steps by a constant, and the test that it takes at its own width.
pub(super) struct Counter {
    pub induction: Induction,
    pub step: i64,
    pub test: ExitTest,
}

/// How a counter that never wraps goes to its bound.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub signed: bool,
    pub is_inclusive: bool,
    pub has_room: bool,
}

impl Counter {
    pub fn of(
        m: &Module,
        lp: Loop,
        latch: Continue,
        guard: Guard,
    ) -> Result<Counter, &'static str> {
        let is_plain = |test: &ExitTest| {
            test.widening.is_none() && (8..=64).contains(&element_bits(m, m.ty(test.bound)))
        };
        let test = (ExitTest::of(m, lp, guard).filter(is_plain))
            .ok_or("its test does not compare a counter with a bound; `simplify` may help")?;
        let (induction, step) = Induction::of(m, lp, latch, test.position)
            .and_then(|induction| Some((induction, induction.constant_step(m)?)))
            .ok_or("its counter does not step by a constant")?;
        Ok(Counter {
            induction,
            step,
            test,
        })
    }

    /// If the bound is fixed, the counter does not wrap where it steps towards it, and either the
    /// step past the bound fits its type, or it is signed and the addition has the flag `nsw`.
    pub fn progress(&self, m: &Module) -> Result<Progress, &'static str> {
        use Predicate::*;
        let (bound, has_nsw) = (self.test.bound, self.induction.flags.contains(Flags::NSW));
        let is_zero = |value| m.constant_int(value) == Some(0);
        let (signed, is_inclusive) = match (self.test.stays_while, self.step) {
            (Slt, 1..) | (Sgt, ..0) => (true, false),
            (Sle, 1..) | (Sge, ..0) => (true, true),
            (Ult, 1..) | (Ugt, ..0) => (false, false),
            (Ule, 1..) | (Uge, ..0) => (false, true),
            (Ne, 1 | -1) if has_nsw => (true, false),
            (Ne, 1) if is_zero(self.induction.start) => (false, false),
            (Ne, -1) if is_zero(bound) => (false, false),
            _ => return Err("its counter may miss its bound"),
        };
        let step = i128::from(self.step);
        let overshoot = if is_inclusive {
            step
        } else {
            step - step.signum()
        };
        let count = 1i128 << element_bits(m, m.ty(bound));
        let least = if signed { -count / 2 } else { 0 };
        let has_room = overshoot == 0
            || constant_as(m, bound, signed)
                .is_some_and(|bound| (least..least + count).contains(&(bound + overshoot)));
        match has_room || signed && has_nsw {
            true => Ok(Progress {
                signed,
                is_inclusive,
                has_room,
            }),
            false => Err("its counter may wrap around"),
        }
    }

    /// Steps of one reach every number, even if they wrap on the way.
    fn meets_bound(&self, m: &Module) -> bool {
        matches!((self.test.stays_while, self.step), (Predicate::Ne, 1 | -1))
            || self.progress(m).is_ok()
    }
}

/// Whether the loop steps a counter towards a fixed bound that it cannot miss.
pub fn surely_ends(m: &Module, lp: Loop) -> bool {
    let is_fixed = |bound| m.constant(bound).is_some() || is_outside(m, bound, lp.0);
    latch(m, lp).is_some_and(|latch| {
        let mut counters = guards(m, lp).filter_map(|guard| Counter::of(m, lp, latch, guard).ok());
        counters.any(|counter| counter.meets_bound(m) && is_fixed(counter.test.bound))
    })
}
