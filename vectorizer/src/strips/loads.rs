//! Finds the loads of a loop that may run ahead of its earlier rounds.

use kiln_dialects::cir::{AnyOp, is_convergent};
use kiln_ir::{Effect, Module, Op, Trait, Value};
use kiln_optimizer::address::Sum;
use kiln_optimizer::alias::{Aliases, Place};
use kiln_optimizer::constructs::{is_construct, is_outside};
use kiln_optimizer::induction::{Counted, increments};
use rustc_hash::FxHashSet;

use super::LONGEST_STRIP;
use crate::structure::{accessed, prints};

struct Access {
    /// Among the ops of the loop.
    position: usize,
    place: Place,
    /// Its address in a round, the bytes by which that moves in each, and its size.
    walk: Option<(Sum<i32>, i32, i32)>,
}

/// Those that read nothing which the loop writes before them within a strip. `None` if the loop may
/// order its accesses with those of other work-items. The fact `fits_30_bits` must hold.
pub fn independent(m: &Module, counted: Counted, aliases: &Aliases) -> Option<FxHashSet<Op>> {
    let lp = counted.lp;
    let steps = Vec::from_iter(increments(m, lp, counted.latch));
    let pace_of = |&(term, factor): &(Value, i32)| match steps.iter().find(|it| it.0 == term) {
        Some((_, step)) => step
            .terms
            .is_empty()
            .then(|| step.offset.wrapping_mul(factor)),
        None => is_outside(m, term, lp.0).then_some(0),
    };
    let walk = |op| {
        let (address, ty) = accessed(m, op)?;
        let sum = Sum::modulo_32(m, address);
        let pace = (sum.terms.iter())
            .try_fold(0i32, |pace, term| Some(pace.wrapping_add(pace_of(term)?)))?;
        Some((sum, pace, ty.store_size(64) as i32))
    };
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    for (position, op) in m.nested_ops(lp.0).into_iter().enumerate() {
        let access = || Access {
            position,
            place: aliases.place(m, m.operands(op)[0], None),
            walk: walk(op),
        };
        match AnyOp::of(m, op) {
            _ if is_convergent(m, op) => return None,
            AnyOp::Load(load) if !load.volatile(m) => reads.push((op, access())),
            AnyOp::Store(store) if !store.volatile(m) => writes.push(access()),
            AnyOp::Atomic(atomic) if !m.is_used(atomic.result(m)) => writes.push(access()),
            AnyOp::Fill(_) | AnyOp::CopyBytes(_) => writes.push(access()),
            AnyOp::Alloca(_) => {}
            _ if is_construct(m, op) || m.has_trait(op, Trait::Terminator) || prints(m, op) => {}
            _ => (m.effect(op) < Effect::Writes).then_some(())?,
        }
    }
    reads.retain(|(_, read)| !writes.iter().any(|write| write.may_precede(read)));
    Some(reads.into_iter().map(|read| read.0).collect())
}

impl Access {
    /// Whether it may write what `read` then reads, in the same round or a later one of a strip.
    fn may_precede(&self, read: &Access) -> bool {
        let (Some((written, pace, written_size)), Some((wanted, _, wanted_size))) =
            (&self.walk, &read.walk)
        else {
            return self.place.may_overlap(&read.place);
        };
        let meets = |rounds: i32| {
            let start = wanted.offset.wrapping_add(pace.wrapping_mul(rounds));
            (1 - wanted_size..*written_size).contains(&start.wrapping_sub(written.offset))
        };
        let soonest = i32::from(self.position > read.position);
        self.place.may_overlap(&read.place)
            && (written.terms != wanted.terms || (soonest..LONGEST_STRIP as i32).any(meets))
    }
}
