//! Whether two loops may run their rounds in another order, as far as memory can tell.
//!
//! Two rounds change places only if one is later in the outer loop and earlier in the inner. So
//! for each two accesses, one of them a write, the gap between their addresses over all such
//! rounds must stay clear of zero. That is shown by its least or greatest value, or by what
//! divides it. The nearest rounds are tried one by one, since stencils have gaps of both signs.

use std::collections::BTreeMap;

use kiln_dialects::cir::{AnyOp, Call, Func, store_size};
use kiln_ir::{AddressSpace, Effect, Module, Op, Trait, Value};

use super::addresses::{Address, Addresses, Rounds};
use super::polynomial::{Polynomial, Unknown, gcd};
use super::shape::Nest;
use crate::alias::{Object, Place};
use crate::clobbers::{Clobbers, Writes};
use crate::constructs::is_construct;

/// Each write is checked against every access, so there is a limit to how many pairs are.
const MAX_PAIRS: usize = 1 << 16;

/// Distances below this are tried one by one, and the rest together.
const FAR: i128 = 4;

struct NestAccess {
    /// The whole object.
    place: Place,
    /// With the number of bytes.
    extent: Option<(Address, i128)>,
    writes: bool,
    /// Whether it stands before the inner loop, and would now run in each round of that.
    is_repeated: bool,
}

pub(super) fn check(m: &Module, nest: &Nest) -> Result<(), String> {
    let mut addresses = Addresses::of(m, nest).ok_or("the loops' bounds are too intricate")?;
    let accesses = accesses(m, nest, &mut addresses)?;
    let writes = accesses.iter().filter(|access| access.writes);
    if writes.clone().count() * accesses.len() > MAX_PAIRS {
        return Err(undecided("the nest has too many accesses"));
    }
    let space = Space {
        loops: [0, 1].map(|depth| Unknown::Round(nest.loops[depth].lp.0)),
        rounds: &addresses.rounds,
    };
    for write in writes {
        for other in accesses
            .iter()
            .filter(|other| other.place.may_overlap(&write.place))
        {
            space.check_pair(write, other)?;
        }
    }
    Ok(())
}

fn undecided(why: &str) -> String {
    format!("a dependence that the new order would reverse cannot be ruled out: {why}")
}

fn accesses(m: &Module, nest: &Nest, addresses: &mut Addresses) -> Result<Vec<NestAccess>, String> {
    let (outer, inner) = (nest.outermost().lp.0, nest.innermost().lp.0);
    let func = m.ancestors(outer).find_map(|op| m.cast::<Func>(op));
    let mut clobbers = Clobbers::of(m, func.ok_or("the loop is not in a 'cir.func'")?);
    let mut found = Vec::new();
    for op in m.nested_ops(outer) {
        if is_construct(m, op) || m.has_trait(op, Trait::Terminator) || m.effect(op) < Effect::Reads
        {
            continue;
        }
        if m.is::<Call>(op) || matches!(clobbers.writes(m, op), Writes::Anything) {
            return Err(format!(
                "the nest holds {}, whose order must stay",
                describe(m, op)
            ));
        }
        for (pointer, size, writes) in touched_by(m, op) {
            let place = clobbers.aliases.place(m, pointer, None);
            let is_new_each_round = matches!(place.object,
                Object::Alloca(alloca) if m.ancestors(alloca).any(|op| op == inner));
            if !is_new_each_round && place.space != AddressSpace::Constant {
                found.push(NestAccess {
                    place,
                    extent: addresses.address(pointer).zip(size.map(i128::from)),
                    writes,
                    is_repeated: m.parent_op(op) == Some(outer),
                });
            }
        }
    }
    Ok(found)
}

fn describe(m: &Module, op: Op) -> String {
    match AnyOp::of(m, op) {
        AnyOp::Barrier(_) => "a barrier".into(),
        AnyOp::Fence(_) => "a fence".into(),
        AnyOp::Atomic(_) | AnyOp::CompareExchange(_) => "an atomic access".into(),
        AnyOp::Load(_) | AnyOp::Store(_) => "a volatile access".into(),
        AnyOp::Call(call) => format!("a call of `{}`", m.str(call.callee(m))),
        AnyOp::CallBuiltin(call) => format!("a call of `{}`", m.str(call.name(m))),
        _ => format!("a '{}'", m.def(op).name),
    }
}

/// Each pointer that `op` goes through, for how many bytes, and whether it writes them.
fn touched_by(m: &Module, op: Op) -> Vec<(Value, Option<u64>, bool)> {
    let size_of = |value| Some(store_size(m, m.ty(value)));
    match AnyOp::of(m, op) {
        AnyOp::Load(op) => vec![(op.address(m), size_of(op.result(m)), false)],
        AnyOp::Store(op) => vec![(op.address(m), size_of(op.value(m)), true)],
        AnyOp::Fill(op) => vec![(op.destination(m), Some(op.size(m)), true)],
        AnyOp::CopyBytes(op) => vec![
            (op.destination(m), Some(op.size(m)), true),
            (op.source(m), Some(op.size(m)), false),
        ],
        _ => {
            let pointers = m
                .operands(op)
                .iter()
                .filter(|&&value| m.ty(value).is_pointer());
            pointers
                .map(|&pointer| (pointer, None, m.effect(op) == Effect::Writes))
                .collect()
        }
    }
}

/// The rounds of the nest, and of the loops inside it.
struct Space<'a> {
    loops: [Unknown; 2],
    rounds: &'a BTreeMap<Unknown, Rounds>,
}

impl Space<'_> {
    fn check_pair(&self, write: &NestAccess, other: &NestAccess) -> Result<(), String> {
        if other.is_repeated {
            return Err(undecided(
                "the inner loop may write what is read just before it",
            ));
        }
        if write.place.object != other.place.object {
            return Err(undecided(
                "two pointers may overlap; `restrict` would say that they do not",
            ));
        }
        let (Some(first), Some(second)) = (&write.extent, &other.extent) else {
            return Err(undecided("an address is not affine in the counters"));
        };
        if first.0.base != second.0.base {
            return Err(undecided("two pointers may overlap"));
        }
        let [outer, inner] = self.loops.map(|round| self.rounds[&round].most);
        let mut doubt = Ok(());
        for later in 1..outer.min(FAR + 1) {
            for earlier in 1..inner.min(FAR + 1) {
                for (a, b) in [(first, second), (second, first)] {
                    let gap = self.gap(a, b, [later, earlier]);
                    match gap {
                        Some(gap) if gap.is_clear() == Some(true) => {}
                        Some(gap) if gap.terms.is_empty() && gap.offset.as_constant().is_some() => {
                            return Err(format!(
                                "the new order would reverse a dependence at distance ({later}, -{earlier})"
                            ));
                        }
                        Some(gap) if gap.modulus != 0 => {
                            doubt = Err(undecided(
                                "two rounds may touch the same bytes, or an unsigned index may wrap around",
                            ));
                        }
                        _ => doubt = Err(undecided("two rounds may touch the same bytes")),
                    }
                }
            }
        }
        doubt
    }

    /// From `b` to `a`, where `a` is the first distance later in the outer loop and the second
    /// earlier in the inner one.
    fn gap(&self, a: &(Address, i128), b: &(Address, i128), distances: [i128; 2]) -> Option<Gap> {
        let mut gap = Gap {
            offset: a.0.offset.plus(&b.0.offset, -1)?,
            terms: Vec::new(),
            modulus: gcd(a.0.modulus, b.0.modulus),
            sizes: [a.1, b.1],
            least: BTreeMap::new(),
        };
        for (round, rounds) in self.rounds {
            let stride =
                |address: &Address| address.strides.get(round).cloned().unwrap_or_default();
            let (of_a, of_b) = (stride(&a.0), stride(&b.0));
            if let Some(depth) = self.loops.iter().position(|own| own == round) {
                let (distance, per_distance) = (distances[depth], of_a.scaled([1, -1][depth])?);
                gap.assume_rounds(rounds, distance + 1)?;
                gap.offset = gap.offset.plus(&per_distance, distance)?;
                gap.add_term(of_a.plus(&of_b, -1)?, rounds, 0)?;
                if distance == FAR {
                    gap.add_term(per_distance, rounds, FAR)?;
                }
            } else if of_a != 0.into() || of_b != 0.into() {
                gap.assume_rounds(rounds, 1)?;
                gap.add_term(of_a, rounds, 0)?;
                gap.add_term(of_b.scaled(-1)?, rounds, 0)?;
            }
        }
        Some(gap)
    }
}

/// `stride` times any number from zero to `last`, which is at most `most`.
struct Term {
    stride: Polynomial,
    last: Polynomial,
    most: i128,
}

/// The bytes from one access to another: `offset`, plus the terms, plus a multiple of `modulus`.
struct Gap {
    offset: Polynomial,
    terms: Vec<Term>,
    modulus: u128,
    /// Of the access that it leads to, and of the one that it starts from.
    sizes: [i128; 2],
    /// What follows from the loops making enough rounds for both accesses to happen.
    least: BTreeMap<Unknown, i128>,
}

impl Gap {
    fn assume_rounds(&mut self, rounds: &Rounds, count: i128) -> Option<()> {
        if let Some((unknown, least)) = rounds.formula.shifted(-count)?.as_lower_bound() {
            let known = self.least.entry(unknown).or_insert(least);
            *known = least.max(*known);
        }
        Some(())
    }

    /// Adds `stride` for each of a loop's rounds after the first `skipped`.
    fn add_term(&mut self, stride: Polynomial, rounds: &Rounds, skipped: i128) -> Option<()> {
        if stride != 0.into() {
            self.terms.push(Term {
                stride,
                last: rounds.formula.shifted(-1 - skipped)?,
                most: rounds.most - 1 - skipped,
            });
        }
        Some(())
    }

    /// Whether the two accesses surely share no byte.
    fn is_clear(&self) -> Option<bool> {
        let [to, from] = self.sizes;
        let is_one_sided =
            || self.is_at_least(1, from) == Some(true) || self.is_at_least(-1, to) == Some(true);
        Some(self.steps_over() == Some(true) || is_one_sided() && !self.may_wrap()?)
    }

    /// Whether the gap times `sign` is never less than `bytes`.
    fn is_at_least(&self, sign: i128, bytes: i128) -> Option<bool> {
        let mut spare = self.offset.scaled(sign)?.shifted(-bytes)?;
        for term in &self.terms {
            let stride = term.stride.scaled(sign)?;
            if stride.scaled(-1)?.is_never_negative(&self.least) {
                spare = spare.plus(&stride.times(&term.last)?, 1)?;
            } else if !stride.is_never_negative(&self.least) {
                return Some(false);
            }
        }
        Some(spare.is_never_negative(&self.least))
    }

    /// Whether the gap changes only by multiples of something that takes it past any overlap.
    fn steps_over(&self) -> Option<bool> {
        let mut strides = self.terms.iter().map(|term| term.stride.as_constant());
        let period = strides.try_fold(self.modulus, |period, stride| {
            Some(gcd(period, stride?.unsigned_abs()))
        })?;
        let period = i128::try_from(period).ok()?;
        let phase = self.offset.as_constant()?.checked_rem_euclid(period)?;
        Some(phase >= self.sizes[1] && period - phase >= self.sizes[0])
    }

    fn may_wrap(&self) -> Option<bool> {
        if self.modulus == 0 {
            return Some(false);
        }
        let size = self.sizes[0].max(self.sizes[1]).unsigned_abs();
        let mut reach = self
            .offset
            .as_constant()?
            .unsigned_abs()
            .checked_add(size)?;
        for term in &self.terms {
            let stride = term.stride.as_constant()?.unsigned_abs();
            reach = reach.checked_add(stride.checked_mul(term.most.unsigned_abs())?)?;
        }
        Some(reach > self.modulus)
    }
}
