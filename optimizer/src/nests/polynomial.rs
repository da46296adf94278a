//! Polynomials with integer coefficients, in which strides and trip counts need not be constants.

use std::collections::BTreeMap;

use kiln_ir::{Op, Value};
use smallvec::SmallVec;

/// Arithmetic gives `None` beyond these, as it does on overflow.
const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unknown {
    /// An integer that is the same all through the nest, read as signed or not.
    Fixed(Value, bool),
    /// How many rounds a loop has made.
    Round(Op),
}

/// Its factors, in order.
type Product = SmallVec<[Unknown; 2]>;

/// No coefficient is zero.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Polynomial(BTreeMap<Product, i128>);

impl From<i128> for Polynomial {
    fn from(number: i128) -> Polynomial {
        Polynomial(
            (number != 0)
                .then_some((Product::new(), number))
                .into_iter()
                .collect(),
        )
    }
}

impl From<Unknown> for Polynomial {
    fn from(unknown: Unknown) -> Polynomial {
        Polynomial([(Product::from_slice(&[unknown]), 1)].into())
    }
}

impl Polynomial {
    pub fn as_constant(&self) -> Option<i128> {
        let is_constant = self.0.keys().all(|product| product.is_empty());
        is_constant.then(|| self.0.values().sum())
    }

    /// `self + other * factor`
    pub fn plus(&self, other: &Polynomial, factor: i128) -> Option<Polynomial> {
        let mut sum = self.clone();
        for (product, coefficient) in &other.0 {
            sum.add_term(product.clone(), coefficient.checked_mul(factor)?)?;
        }
        Some(sum)
    }

    pub fn scaled(&self, factor: i128) -> Option<Polynomial> {
        Polynomial::default().plus(self, factor)
    }

    pub fn shifted(&self, number: i128) -> Option<Polynomial> {
        self.plus(&number.into(), 1)
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut result = Polynomial::default();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                let mut product: Product = left.iter().chain(right).copied().collect();
                product.sort_unstable();
                result.add_term(product, a.checked_mul(*b)?)?;
            }
        }
        Some(result)
    }

    fn add_term(&mut self, product: Product, coefficient: i128) -> Option<()> {
        (product.len() <= MAX_DEGREE && self.0.len() < MAX_TERMS).then_some(())?;
        let sum = coefficient.checked_add(self.0.remove(&product).unwrap_or(0))?;
        if sum != 0 {
            self.0.insert(product, sum);
        }
        Some(())
    }

    /// The part without rounds, and the stride of each round. `None` if rounds are multiplied.
    pub fn split_by_round(&self) -> Option<(Polynomial, BTreeMap<Unknown, Polynomial>)> {
        let (mut rest, mut strides) = (Polynomial::default(), BTreeMap::new());
        for (product, &coefficient) in &self.0 {
            let (rounds, fixed): (Product, Product) = product
                .iter()
                .copied()
                .partition(|factor| matches!(factor, Unknown::Round(_)));
            let part = match rounds[..] {
                [] => &mut rest,
                [round] => strides.entry(round).or_default(),
                _ => return None,
            };
            part.add_term(fixed, coefficient)?;
        }
        Some((rest, strides))
    }

    /// The unknown and the least that it can be, if `self` is that unknown plus a constant and
    /// is not negative.
    pub fn as_lower_bound(&self) -> Option<(Unknown, i128)> {
        let constant = self.0.get(&Product::new()).copied().unwrap_or(0);
        let mut terms = self.0.iter().filter(|term| !term.0.is_empty());
        match (terms.next()?, terms.next()) {
            ((product, 1), None) if product.len() == 1 => {
                Some((product[0], constant.checked_neg()?))
            }
            _ => None,
        }
    }

    /// Whether it is surely not negative. Each unknown is written as its least value plus
    /// something that is not negative; then it is enough that no coefficient is.
    pub fn is_never_negative(&self, least: &BTreeMap<Unknown, i128>) -> bool {
        let above_least =
            self.0
                .iter()
                .try_fold(Polynomial::default(), |sum, (product, &coefficient)| {
                    let term = product
                        .iter()
                        .try_fold(Polynomial::from(1), |term, &factor| {
                            term.times(&Polynomial::from(factor).shifted(*least.get(&factor)?)?)
                        })?;
                    sum.plus(&term, coefficient)
                });
        above_least.is_some_and(|sum| sum.0.values().all(|&coefficient| coefficient > 0))
    }
}

/// The greatest common divisor, of which zero is a multiple.
pub(super) fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
