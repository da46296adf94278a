//! Induction analysis: how a loop's carried values step, and when that ends the loop.
//!
//! [`Induction`] and [`ExitTest`] only read the loop's form. [`Counted`] and [`surely_ends`] add
//! the proof that the counter meets its bound, and [`trip_count()`] says in how many rounds.

mod counted;
mod progress;
mod trip_count;

use kiln_dialects::cir::{
    AnyOp, BinaryKind, Cast, CastKind, Compare, Continue, Flags, Loop, Predicate,
};
use kiln_ir::{Module, Value};

pub use self::counted::Counted;
pub(crate) use self::progress::constant_as;
pub use self::progress::surely_ends;
pub(crate) use self::trip_count::Round;
pub use self::trip_count::trip_count;
use crate::address::Sum;
use crate::loops::Guard;

/// A carried integer or pointer to which each round adds `step`. It may wrap, and whether the step
/// is the same in all rounds is for the caller to check.
#[derive(Clone, Copy)]
pub struct Induction {
    pub value: Value,
    pub start: Value,
    pub step: Value,
    /// For a pointer, the bytes that a step of one moves it.
    pub scale: Option<u64>,
    flags: Flags,
}

impl Induction {
    /// Of the carried value at `position`. `latch` must be the loop's only `continue`.
    pub fn of(m: &Module, lp: Loop, latch: Continue, position: usize) -> Option<Induction> {
        let value = Some(lp.carried(m)[position]).filter(|&value| !m.ty(value).is_vector())?;
        let op = m.defining_op(latch.values(m)[position])?;
        let (step, scale, flags) = match (AnyOp::of(m, op), m.operands(op)) {
            (AnyOp::Offset(op), &[base, step]) if base == value => {
                (step, Some(op.scale(m)), Flags::NONE)
            }
            (AnyOp::Binary(op), &[a, b])
                if op.kind(m) == BinaryKind::Add && (a == value || b == value) =>
            {
                (if a == value { b } else { a }, None, op.flags(m))
            }
            _ => return None,
        };
        Some(Induction {
            value,
            start: lp.inits(m)[position],
            step,
            scale,
            flags,
        })
    }

    pub(crate) fn promises(&self, no_wrap: Flags) -> bool {
        self.flags.contains(no_wrap)
    }

    /// The step of an integer, if it is a constant.
    pub fn constant_step(&self, m: &Module) -> Option<i64> {
        m.constant_int(self.step).filter(|_| self.scale.is_none())
    }
}

/// The carried values that each round adds something to, with that, modulo 2^32. The sum may take
/// several ops and pass through casts, so this finds more than [`Induction`], and is for estimates.
pub fn increments(
    m: &Module,
    lp: Loop,
    latch: Continue,
) -> impl Iterator<Item = (Value, Sum<i32>)> {
    let pairs = lp.carried(m).iter().zip(latch.values(m));
    pairs.filter_map(|(&carried, &next)| {
        let mut sum = Sum::modulo_32(m, next);
        let own = sum.terms.iter().position(|&term| term == (carried, 1))?;
        sum.terms.remove(own);
        Some((carried, sum))
    })
}

/// A guard that compares a carried value, the counter, with a bound. The bound may change.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub guard: Guard,
    /// The counter's, among the carried values.
    pub position: usize,
    /// What extends the counter for the comparison.
    pub widening: Option<Cast>,
    /// The guard's condition, with the counter on the left.
    pub predicate: Predicate,
    /// What holds of the counter and the bound for as long as the loop goes on.
    pub stays_while: Predicate,
    pub bound: Value,
}

impl ExitTest {
    pub fn of(m: &Module, lp: Loop, guard: Guard) -> Option<ExitTest> {
        let compare = m.defined_by::<Compare>(guard.op.condition(m))?;
        let (lhs, rhs, predicate) = (compare.lhs(m), compare.rhs(m), compare.predicate(m));
        let read = |(tested, predicate, bound): (Value, Predicate, Value)| {
            let widening = (m.defined_by::<Cast>(tested))
                .filter(|cast| matches!(cast.kind(m), CastKind::SExt | CastKind::ZExt));
            let counter = widening.map_or(tested, |cast| cast.input(m));
            Some(ExitTest {
                guard,
                position: lp.carried(m).iter().position(|&value| value == counter)?,
                widening,
                predicate,
                stays_while: match guard.stays_if {
                    true => predicate,
                    false => predicate.inverse()?,
                },
                bound,
            })
        };
        m.ty(lhs).is_integer().then_some(())?;
        let sides = [(lhs, predicate, rhs), (rhs, predicate.swapped(), lhs)];
        (sides.into_iter().filter_map(read)).min_by_key(|test| test.widening.is_some())
    }
}
