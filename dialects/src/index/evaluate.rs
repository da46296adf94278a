//! What the ops compute at one width, and whether the two widths agree.

use std::ops::RangeInclusive;

use super::{Arithmetic, Predicate};

pub(super) const WIDTHS: [u32; 2] = [32, 64];

/// The number that the low `bits` of `value` stand for.
pub(super) fn number(value: i64, bits: u32, signed: bool) -> i128 {
    let unused = 64 - bits;
    if signed {
        (value << unused >> unused).into()
    } else {
        ((value as u64) << unused >> unused).into()
    }
}

/// Every number that `bits` can stand for.
pub(super) fn full_range(bits: u32, signed: bool) -> RangeInclusive<i128> {
    let least = if signed { -(1 << (bits - 1)) } else { 0 };
    least..=least + (1 << bits) - 1
}

/// The answer, if there is one and it is the same at both widths.
pub(super) fn at_both_widths<T: PartialEq>(answer: impl Fn(u32) -> Option<T>) -> Option<T> {
    let [narrow, wide] = WIDTHS.map(answer);
    wide.filter(|wide| narrow.as_ref() == Some(wide))
}

impl Arithmetic {
    pub(super) fn is_signed(self) -> bool {
        use Arithmetic::*;
        matches!(
            self,
            DivS | CeilDivS | FloorDivS | RemS | MaxS | MinS | ShrS
        )
    }

    /// The constant that is the result at both widths.
    pub(super) fn evaluate(self, lhs: i64, rhs: i64) -> Option<i64> {
        let [narrow, wide] = WIDTHS.map(|bits| self.evaluate_at(lhs, rhs, bits));
        (narrow? as i32 == wide? as i32).then_some(wide? as i64)
    }

    /// `None` where the op is undefined or gives poison. Only the low `bits` of a result count.
    fn evaluate_at(self, lhs: i64, rhs: i64, bits: u32) -> Option<i128> {
        use Arithmetic::*;
        let signed = self.is_signed();
        let (lhs, rhs) = (number(lhs, bits, signed), number(rhs, bits, signed));
        let quotient = || {
            lhs.checked_div(rhs)
                .filter(|q| full_range(bits, signed).contains(q))
        };
        let is_inexact = || lhs % rhs != 0;
        let is_negative = (lhs < 0) != (rhs < 0);
        let count = || (0..bits.into()).contains(&rhs).then_some(rhs);
        Some(match self {
            Add => lhs + rhs,
            Sub => lhs - rhs,
            Mul => lhs.wrapping_mul(rhs),
            DivS | DivU => quotient()?,
            CeilDivS | CeilDivU => quotient()? + i128::from(is_inexact() && !is_negative),
            FloorDivS => quotient()? - i128::from(is_inexact() && is_negative),
            RemS | RemU => lhs - quotient()? * rhs,
            MaxS | MaxU => lhs.max(rhs),
            MinS | MinU => lhs.min(rhs),
            Shl => lhs << count()?,
            ShrS | ShrU => lhs >> count()?,
            And => lhs & rhs,
            Or => lhs | rhs,
            Xor => lhs ^ rhs,
        })
    }
}

impl Predicate {
    /// The predicate that gives the same answer with the operands exchanged.
    pub(super) fn swapped(self) -> Predicate {
        use Predicate::*;
        match self {
            Eq | Ne => self,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
        }
    }

    /// The readings of the bits, signed or not, in which this predicate can be decided.
    pub(super) fn signs(self) -> &'static [bool] {
        use Predicate::*;
        match self {
            Eq | Ne => &[true, false],
            Slt | Sle | Sgt | Sge => &[true],
            Ult | Ule | Ugt | Uge => &[false],
        }
    }

    /// The answer that every number in `lhs` gives.
    pub(super) fn decide(self, lhs: RangeInclusive<i128>, rhs: i128) -> Option<bool> {
        use Predicate::*;
        let holds = |lhs: i128| match self {
            Eq => lhs == rhs,
            Ne => lhs != rhs,
            Slt | Ult => lhs < rhs,
            Sle | Ule => lhs <= rhs,
            Sgt | Ugt => lhs > rhs,
            Sge | Uge => lhs >= rhs,
        };
        // The answer can change only at `rhs`.
        let (least, greatest) = lhs.into_inner();
        let answer = holds(rhs.clamp(least, greatest));
        (holds(least) == answer && holds(greatest) == answer).then_some(answer)
    }
}
