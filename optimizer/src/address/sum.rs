//! An address or an integer as a linear sum.

use kiln_ir::{Module, Value};
use smallvec::{SmallVec, smallvec};

use super::arithmetic::{Arithmetic, Operation};

/// Each term times its factor, plus `offset`. The base of an address is a term with the factor 1.
///
/// A `Sum<i64>` is the whole address, and a `Sum<i32>` is right only modulo 2^32.
#[derive(Clone, PartialEq, Eq)]
pub struct Sum<N> {
    /// Sorted, so that the order of additions does not matter.
    pub terms: SmallVec<[(Value, N); 3]>,
    pub offset: N,
}

/// Which ops a sum looks through.
#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Exact,
    Modulo32,
}

impl Rules {
    /// How many values one question may visit, which keeps passes linear.
    fn limit(self) -> usize {
        match self {
            Rules::Exact => 96,
            Rules::Modulo32 => 48,
        }
    }

    /// `is_extended` says that the value stands under a sign extension.
    fn look_through(self, m: &Module, arithmetic: Arithmetic, is_extended: bool) -> bool {
        use Operation::*;
        match (self, arithmetic.operation) {
            (_, Offset { .. }) | (Rules::Exact, SignExtend(_)) => true,
            (Rules::Exact, Add(_, rhs)) => {
                m.constant_int(rhs).is_some() && (!is_extended || arithmetic.is_exact(true))
            }
            (Rules::Exact, _) => false,
            (Rules::Modulo32, SignExtend(input) | ZeroExtend(input) | Truncate(input)) => {
                m.ty(input).element_bits(64) >= 32
            }
            (Rules::Modulo32, ShiftLeft(_, count)) => count < 31,
            (Rules::Modulo32, Add(..) | Subtract(..) | Multiply(..)) => true,
        }
    }
}

impl Sum<i64> {
    /// Needs no fact about the launch. A term that is narrower than an address is sign-extended.
    ///
    /// Alias analysis asks this of every access, so it only takes constants out of the indices.
    pub fn exact(m: &Module, address: Value) -> Sum<i64> {
        Sum::expand(m, address, Rules::Exact, |number| number)
    }
}

impl Sum<i32> {
    /// Looks through all linear arithmetic of 32 bits or more, whether it wraps or not. That gives
    /// the true distance of two addresses only if they are known to be less than 2^31 bytes apart.
    pub fn modulo_32(m: &Module, value: Value) -> Sum<i32> {
        Sum::expand(m, value, Rules::Modulo32, |number| number as i32)
    }
}

impl<N: Copy + Ord + Into<i64>> Sum<N> {
    fn expand(m: &Module, root: Value, rules: Rules, narrow: fn(i64) -> N) -> Sum<N> {
        let mut terms: SmallVec<[(Value, N); 3]> = SmallVec::new();
        let mut pending: SmallVec<[(Value, i64, bool); 8]> = smallvec![(root, 1, false)];
        let (mut offset, mut visited) = (0i64, 0);
        while let Some((value, factor, is_extended)) = pending.pop() {
            visited += 1;
            if let Some(number) = m.constant_int(value) {
                offset = offset.wrapping_add(factor.wrapping_mul(number));
                continue;
            }
            let operation = Arithmetic::of(m, value)
                .filter(|&found| {
                    visited <= rules.limit() && rules.look_through(m, found, is_extended)
                })
                .map(|found| found.operation);
            let Some((first, second)) = operation.and_then(|found| summands(m, found)) else {
                terms.push((value, narrow(factor)));
                continue;
            };
            let is_extended = is_extended || matches!(operation, Some(Operation::SignExtend(_)));
            let scaled = |(part, by): Summand| (part, factor.wrapping_mul(by), is_extended);
            pending.push(scaled(first));
            if let Some(second) = second {
                pending.push(scaled(second));
            }
        }
        terms.sort_unstable();
        Sum {
            terms,
            offset: narrow(offset),
        }
    }

    /// The value to which this only adds its `offset`, if there is one.
    pub fn only_term(&self) -> Option<Value> {
        match self.terms[..] {
            [(term, factor)] if factor.into() == 1 => Some(term),
            _ => None,
        }
    }

    /// Whether `size` bytes here and `other_size` bytes at `other` surely share none. Addresses may
    /// have only 32 bits, so distances are taken in those.
    pub fn is_apart_from(&self, size: u64, other: &Sum<N>, other_size: u64) -> bool {
        let distance = other.offset.into().wrapping_sub(self.offset.into()) as u32;
        self.terms == other.terms
            && u64::from(distance) >= size
            && u64::from(distance.wrapping_neg()) >= other_size
    }
}

/// A value and its factor.
type Summand = (Value, i64);

/// `None` if the operation is not linear.
fn summands(m: &Module, operation: Operation) -> Option<(Summand, Option<Summand>)> {
    use Operation::*;
    Some(match operation {
        Offset { base, index, scale } => ((base, 1), Some((index, scale as i64))),
        Add(lhs, rhs) => ((lhs, 1), Some((rhs, 1))),
        Subtract(lhs, rhs) => ((lhs, 1), Some((rhs, -1))),
        Multiply(lhs, rhs) => ((lhs, m.constant_int(rhs)?), None),
        ShiftLeft(input, count) => ((input, 1 << count), None),
        SignExtend(input) | ZeroExtend(input) | Truncate(input) => ((input, 1), None),
    })
}
