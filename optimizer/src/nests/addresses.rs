//! Addresses as affine functions of the rounds of a nest.
//!
//! Arithmetic that may wrap is still right up to a multiple of a power of two, which is kept with
//! the result.

use std::collections::BTreeMap;

use kiln_dialects::cir::element_bits;
use kiln_ir::{Module, Value, with_stack};
use rustc_hash::FxHashMap;

use super::polynomial::{Polynomial, Unknown, gcd};
use super::shape::Nest;
use crate::address::{Arithmetic, Operation, base, offsets};
use crate::constructs::only_computes;
use crate::induction::{Counted, constant_as};

/// No loop gets this far: it would take years.
const MAX_ROUNDS: i128 = 1 << 56;

/// A number that is `formula` plus some multiple of `modulus`, which is zero if nothing wraps.
#[derive(Clone)]
struct Congruence {
    formula: Polynomial,
    modulus: u128,
}

impl Congruence {
    fn exact(formula: impl Into<Polynomial>) -> Congruence {
        Congruence {
            formula: formula.into(),
            modulus: 0,
        }
    }

    fn wrapped(self, bits: u32) -> Option<Congruence> {
        let modulus = gcd(self.modulus, 1u128.checked_shl(bits)?);
        Some(Congruence { modulus, ..self })
    }

    /// `self + other * factor`
    fn plus(&self, other: &Congruence, factor: i128) -> Option<Congruence> {
        Some(Congruence {
            formula: self.formula.plus(&other.formula, factor)?,
            modulus: gcd(
                self.modulus,
                other.modulus.checked_mul(factor.unsigned_abs())?,
            ),
        })
    }

    fn times(&self, other: &Congruence) -> Option<Congruence> {
        Some(Congruence {
            formula: self.formula.times(&other.formula)?,
            modulus: gcd(self.modulus, other.modulus),
        })
    }
}

/// `base` plus, in bytes, `offset`, each round times its stride, and some multiple of `modulus`.
pub(super) struct Address {
    pub base: Value,
    pub offset: Polynomial,
    pub strides: BTreeMap<Unknown, Polynomial>,
    pub modulus: u128,
}

/// Two bounds on how many rounds a loop makes, if it makes any.
pub(super) struct Rounds {
    pub formula: Polynomial,
    pub most: i128,
}

pub(super) struct Addresses<'a> {
    m: &'a Module,
    nest: &'a Nest,
    /// The nest's own, and those of deeper loops whose bounds are fixed.
    counters: FxHashMap<Value, Counted>,
    known: FxHashMap<(Value, bool), Option<Congruence>>,
    pub rounds: BTreeMap<Unknown, Rounds>,
}

impl<'a> Addresses<'a> {
    pub fn of(m: &'a Module, nest: &'a Nest) -> Option<Addresses<'a>> {
        let is_regular = |counted: &Counted| {
            !nest.changing.contains(counted.start)
                && !nest.changing.contains(counted.bound)
                && counted.header(m).all(|op| only_computes(m, op))
        };
        let deeper = m.nested_ops(nest.innermost().lp.0).into_iter();
        let deeper = deeper.filter_map(|op| Counted::of(m, m.cast(op)?).ok());
        let mut addresses = Addresses {
            m,
            nest,
            counters: FxHashMap::default(),
            known: FxHashMap::default(),
            rounds: BTreeMap::new(),
        };
        for counted in deeper.filter(is_regular).chain(nest.loops.iter().copied()) {
            let rounds = addresses.rounds_of(&counted)?;
            addresses
                .rounds
                .insert(Unknown::Round(counted.lp.0), rounds);
            addresses.counters.insert(counted.counter, counted);
        }
        Some(addresses)
    }

    fn rounds_of(&mut self, counted: &Counted) -> Option<Rounds> {
        let start = self.number(counted.start, counted.signed)?.formula;
        let bound = self.number(counted.bound, counted.signed)?.formula;
        let length = bound
            .plus(&start, -1)?
            .scaled(counted.step.signum().into())?;
        let length = length.shifted(counted.is_inclusive.into())?;
        let step = i128::from(counted.step).abs();
        let count = |length: i128| (length.clamp(0, 1 << 64) + step - 1) / step;
        Some(match length.as_constant().map(count) {
            Some(most) => Rounds {
                formula: most.into(),
                most,
            },
            None => Rounds {
                formula: length,
                most: count((1 << counted.bits(self.m)) - 1).min(MAX_ROUNDS),
            },
        })
    }

    /// `None` if it is not affine.
    pub fn address(&mut self, pointer: Value) -> Option<Address> {
        let m = self.m;
        (!m.ty(pointer).is_vector()).then_some(())?;
        let (base, mut bytes) = (base(m, pointer), Congruence::exact(0));
        for step in offsets(m, pointer) {
            bytes = bytes.plus(&self.number(step.index(m), true)?, step.scale(m).into())?;
        }
        let (offset, strides) = bytes.formula.split_by_round()?;
        (!self.nest.changing.contains(base)).then_some(Address {
            base,
            offset,
            strides,
            modulus: bytes.modulus,
        })
    }

    /// `value` read as signed or unsigned. One that is fixed always has an exact answer.
    fn number(&mut self, value: Value, signed: bool) -> Option<Congruence> {
        if let Some(known) = self.known.get(&(value, signed)) {
            return known.clone();
        }
        let mut number = with_stack(|| self.expand(value, signed));
        if !self.nest.changing.contains(value) {
            let whole = Congruence::exact(Unknown::Fixed(value, signed));
            number = Some(number.filter(|number| number.modulus == 0).unwrap_or(whole));
        }
        self.known.insert((value, signed), number.clone());
        number
    }

    fn expand(&mut self, value: Value, signed: bool) -> Option<Congruence> {
        let (m, bits) = (self.m, element_bits(self.m, self.m.ty(value)));
        if let Some(number) = constant_as(m, value, signed) {
            return Some(Congruence::exact(number));
        }
        let (number, is_exact) = match self.counters.get(&value).copied() {
            Some(counted) => {
                let round = Congruence::exact(Unknown::Round(counted.lp.0));
                let start = self.number(counted.start, counted.signed)?;
                (
                    start.plus(&round, counted.step.into())?,
                    counted.signed == signed,
                )
            }
            None => {
                let arithmetic = Arithmetic::of(m, value)?;
                (
                    self.computed(arithmetic, signed)?,
                    arithmetic.is_exact(signed),
                )
            }
        };
        if is_exact {
            Some(number)
        } else {
            number.wrapped(bits)
        }
    }

    /// The result before it is cut to its width.
    fn computed(&mut self, arithmetic: Arithmetic, signed: bool) -> Option<Congruence> {
        let mut operands = |lhs, rhs| {
            // Where it wraps anyway, -1 says more than the largest number does.
            let is_small = !arithmetic.is_exact(signed) && self.m.constant_int(rhs).is_some();
            self.number(lhs, signed)
                .zip(self.number(rhs, signed || is_small))
        };
        match arithmetic.operation {
            Operation::Add(lhs, rhs) => operands(lhs, rhs).and_then(|(a, b)| a.plus(&b, 1)),
            Operation::Subtract(lhs, rhs) => operands(lhs, rhs).and_then(|(a, b)| a.plus(&b, -1)),
            Operation::Multiply(lhs, rhs) => operands(lhs, rhs).and_then(|(a, b)| a.times(&b)),
            Operation::ShiftLeft(input, count) => {
                Congruence::exact(0).plus(&self.number(input, signed)?, 1 << count)
            }
            Operation::SignExtend(input) => self.number(input, true),
            Operation::ZeroExtend(input) => self.number(input, false),
            Operation::Truncate(input) => self.number(input, signed),
            Operation::Offset { .. } => None,
        }
    }
}
