//! Ends the loops over work-items where a guard such as `if (x < n)` says that the rest do nothing.
//! The guard stays, so the end need not be exact.

use kiln_dialects::cir::{self, AnyOp, BinaryKind, Build, Predicate, Scope};
use kiln_ir::{Builder, Effect, Module, Type, Value};
use kiln_optimizer::constructs::{end_of, is_bare, yields};
use kiln_optimizer::loops::Guard;

use crate::counting::{Across, Counting};
use crate::items::Items;
use crate::structure::compute_ahead;

/// How many ops a test is followed through.
const MAX_OPS: u32 = 24;

/// The number of work-items along `dimension` that may do anything in `segment`, built before it.
pub fn useful_extent(b: &mut Builder, segment: Scope, items: &Items, dimension: usize) -> Value {
    let whole = items.extent(b, dimension);
    let mut tests = Vec::new();
    for (condition, truth) in guards(b, segment) {
        split(b, condition, truth, &mut tests, &mut { MAX_OPS });
    }
    tests.into_iter().fold(whole, |extent, test| {
        let Some(limit) = test.limit(b, segment, dimension, whole) else {
            return extent;
        };
        let is_less = b.compare(Predicate::Ult, limit, extent);
        b.select(is_less, limit, extent)
    })
}

/// Conditions, each with the truth that a work-item needs if it is to have any effect.
fn guards(m: &Module, segment: Scope) -> Vec<(Value, bool)> {
    let (mut found, mut block) = (Vec::new(), segment.block(m));
    let ends_segment = |exit| cir::exit_of(m, exit).is_some_and(|(target, _)| target == segment.0);
    'blocks: loop {
        for op in m.ops(block) {
            let AnyOp::If(branch) = AnyOp::of(m, op) else {
                match m.regions(op).is_empty() && m.effect(op) <= Effect::Reads {
                    true => continue,
                    false => return found,
                }
            };
            let is_exit =
                |guard: &Guard| is_bare(m, guard.leaving) && ends_segment(end_of(m, guard.leaving));
            if let Some(guard) = Guard::of(m, op).filter(is_exit) {
                found.push((branch.condition(m), guard.stays_if));
                continue;
            }
            let end = end_of(m, block);
            let is_last = m.next_op(op) == Some(end) && (ends_segment(end) || yields(m, block));
            let arms = [branch.else_block(m), branch.then_block(m)];
            let is_idle =
                |&arm: &_| is_bare(m, arm) && (yields(m, arm) || ends_segment(end_of(m, arm)));
            let Some(idle) = arms.iter().position(is_idle).filter(|_| is_last) else {
                return found;
            };
            found.push((branch.condition(m), idle == 0));
            block = arms[1 - idle];
            continue 'blocks;
        }
        return found;
    }
}

/// That `low` is less than `high`, or with `or_equal` not greater.
#[derive(Clone, Copy)]
struct Test {
    low: Value,
    high: Value,
    signed: bool,
    or_equal: bool,
}

/// Adds the orderings that follow if `condition` has this `truth`.
fn split(m: &Module, condition: Value, truth: bool, tests: &mut Vec<Test>, budget: &mut u32) {
    use Predicate::*;
    let Some(op) = m.defining_op(condition).filter(|_| *budget > 0) else {
        return;
    };
    *budget -= 1;
    let is = |value, truth: bool| {
        m.constant_int(value)
            .is_some_and(|known| (known != 0) == truth)
    };
    let parts = match (AnyOp::of(m, op), m.operands(op)) {
        (AnyOp::Binary(binary), &[a, b]) => match (binary.kind(m), truth) {
            (BinaryKind::And, true) | (BinaryKind::Or, false) => vec![(a, truth), (b, truth)],
            (BinaryKind::Xor, _) if is(b, true) => vec![(a, !truth)],
            _ => return,
        },
        (AnyOp::Select(_), &[a, b, c]) if is(c, !truth) => vec![(a, true), (b, truth)],
        (AnyOp::Select(_), &[a, b, c]) if is(b, !truth) => vec![(a, false), (c, truth)],
        (AnyOp::Compare(compare), &[a, b]) if m.ty(a).is_integer() => {
            let predicate = compare.predicate(m);
            let (low, high, predicate) = match if truth {
                Some(predicate)
            } else {
                predicate.inverse()
            } {
                Some(predicate @ (Slt | Sle | Ult | Ule)) => (a, b, predicate),
                Some(predicate @ (Sgt | Sge | Ugt | Uge)) => (b, a, predicate.swapped()),
                _ => return,
            };
            return tests.push(Test {
                low,
                high,
                signed: matches!(predicate, Slt | Sle),
                or_equal: matches!(predicate, Sle | Ule),
            });
        }
        _ => return,
    };
    for (part, truth) in parts {
        split(m, part, truth, tests, budget);
    }
}

impl Test {
    /// A local id from which on it fails, up to `extent`. `None` unless `low` counts up with the id.
    fn limit(
        self,
        b: &mut Builder,
        segment: Scope,
        dimension: usize,
        extent: Value,
    ) -> Option<Value> {
        let counting = Counting {
            segment,
            dimension,
            across: Across::Group,
        };
        let counts = |value| counting.counts_up(b, value);
        (counts(self.low)? && !counts(self.high)? && b.ty(self.low).element_bits(64) >= 32)
            .then_some(())?;
        let (zero, last_id) = (
            b.int(0, Type::INDEX),
            b.binary_int(BinaryKind::Sub, extent, 1),
        );
        let [[first, bound], [last, _]] = [zero, last_id]
            .map(|id| [self.low, self.high].map(|value| compute_ahead(b, segment, [id; 3], value)));
        let [less, greater] = match self.signed {
            true => [Predicate::Slt, Predicate::Sgt],
            false => [Predicate::Ult, Predicate::Ugt],
        };
        let distance = |b: &mut Builder, to| {
            let distance = b.binary(BinaryKind::Sub, to, first);
            b.resize(distance, Type::INDEX, false)
        };
        let (room, span) = (distance(b, bound), distance(b, last));
        let has_room = b.compare(less, first, bound);
        let room = b.select(has_room, room, zero);
        let is_within = b.compare(Predicate::Ult, room, extent);
        let room = b.binary_int(BinaryKind::Add, room, self.or_equal.into());
        let limit = b.select(is_within, room, extent);
        let (skips, falls) = (
            b.compare(Predicate::Ne, span, last_id),
            b.compare(greater, first, last),
        );
        let wraps = b.binary(BinaryKind::Or, skips, falls);
        Some(b.select(wraps, extent, limit))
    }
}
