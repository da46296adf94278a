//! How far a number may be from the expected one.

use std::fmt;

use anyhow::{Result, ensure};

use super::scalar::Number;

const DEFAULT_ERROR: f64 = 1e-4;

#[derive(Clone, Copy, Default)]
pub struct Tolerance {
    /// Relative to the expected number, or to the scale of the data if that is larger.
    error: Option<f64>,
    /// The share of numbers that may be further off.
    pub(super) outliers: f64,
    /// A difference that any number may have, even an integer.
    within: f64,
}

/// What replaces parts of a [`Tolerance`].
#[derive(Clone, Copy, Default)]
pub struct ToleranceOverride {
    pub tolerance: Option<f64>,
    pub outliers: Option<f64>,
    pub within: Option<f64>,
}

/// A tuning journal's subject is a hash of this text, so it must not change.
impl fmt::Debug for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tolerance")
            .field("error", &self.error())
            .field("outliers", &self.outliers)
            .field("within", &self.within)
            .finish()
    }
}

impl Tolerance {
    pub fn with(self, given: ToleranceOverride) -> Result<Tolerance> {
        let changed = self.changed_by(given);
        for (name, value) in [("tolerance", changed.error()), ("within", changed.within)] {
            ensure!(value >= 0.0, "`{name}` must be 0 or more, not {value}");
        }
        ensure!(
            (0.0..=1.0).contains(&changed.outliers),
            "`outliers` must be from 0 to 1, not {}",
            changed.outliers
        );
        Ok(changed)
    }

    fn error(self) -> f64 {
        self.error.unwrap_or(DEFAULT_ERROR)
    }

    pub(super) fn changed_by(self, given: ToleranceOverride) -> Tolerance {
        Tolerance {
            error: given.tolerance.or(self.error),
            outliers: given.outliers.unwrap_or(self.outliers),
            within: given.within.unwrap_or(self.within),
        }
    }

    /// `scale` is one of [`scales`].
    pub(super) fn allows(self, actual: Number, expected: Number, scale: Option<f64>) -> bool {
        if let (Number::Integer(actual), Number::Integer(expected)) = (actual, expected) {
            return actual.abs_diff(expected) as f64 <= self.within;
        }
        let (actual, expected) = (actual.to_f64(), expected.to_f64());
        if !(actual.is_finite() && expected.is_finite()) {
            return actual == expected || (actual.is_nan() && expected.is_nan());
        }
        let allowed = match scale {
            Some(scale) => self.error() * expected.abs().max(scale),
            // Where all is zero, a tolerance that the user gives can only be meant as absolute.
            None => self.error.unwrap_or(0.0),
        };
        (actual - expected).abs() <= allowed.max(self.within)
    }
}

/// The magnitude of each of the `members` of an element, among its expected numbers: the lower
/// quartile of those that are finite and not zero. A few huge ones do not raise that, and a few
/// that have cancelled do not lower it.
pub(super) fn scales(
    members: impl Iterator<Item = impl Iterator<Item = f64> + Clone>,
) -> Vec<Option<f64>> {
    let scales = members.map(|numbers| {
        let numbers = numbers.filter(|number| number.is_finite() && *number != 0.0);
        // Positive numbers are in the order of their bits.
        lower_quartile(numbers.map(|number| number.abs().to_bits())).map(f64::from_bits)
    });
    let scales: Vec<_> = scales.collect();
    // For a member that is always zero, such as the imaginary part of a real signal.
    let least = scales.iter().flatten().copied().reduce(f64::min);
    scales.into_iter().map(|scale| scale.or(least)).collect()
}

/// It is narrowed down a digit at a time, until the candidates are few enough to be copied.
fn lower_quartile(numbers: impl Iterator<Item = u64> + Clone) -> Option<u64> {
    const DIGIT_BITS: u32 = 16;
    let mut count = numbers.clone().count();
    let (mut rank, mut prefix, mut open_bits) = (count / 4, 0, u64::BITS);
    let candidates = |prefix, open_bits| {
        (numbers.clone()).filter(move |number| number.unbounded_shr(open_bits) == prefix)
    };
    while count > 1 << DIGIT_BITS {
        let Some(lower_bits) = open_bits.checked_sub(DIGIT_BITS) else {
            return Some(prefix);
        };
        let mut counts = vec![0; 1 << DIGIT_BITS];
        candidates(prefix, open_bits)
            .for_each(|it| counts[usize::from((it >> lower_bits) as u16)] += 1);
        let mut digit = 0;
        while rank >= counts[digit] {
            (rank, digit) = (rank - counts[digit], digit + 1);
        }
        (count, prefix, open_bits) = (
            counts[digit],
            prefix << DIGIT_BITS | digit as u64,
            lower_bits,
        );
    }
    (count > 0).then(|| {
        *Vec::from_iter(candidates(prefix, open_bits))
            .select_nth_unstable(rank)
            .1
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(actual: &[f64], expected: &[f64], members: usize) -> bool {
        let scales =
            scales((0..members).map(|at| expected.iter().copied().skip(at).step_by(members)));
        let mut pairs = actual.iter().zip(expected).zip(scales.iter().cycle());
        pairs.all(|((&actual, &expected), &scale)| {
            Tolerance::default().allows(Number::Float(actual), Number::Float(expected), scale)
        })
    }

    #[test]
    fn the_quartile_of_many_numbers_is_exact() {
        for spread in [0, 1, 1 << 20, 0x9e37_79b9_7f4a_7c15u64] {
            let numbers = (0..300_000u64).rev().map(|n| n.wrapping_mul(spread) | 5);
            let mut sorted = Vec::from_iter(numbers.clone());
            sorted.sort_unstable();
            assert_eq!(lower_quartile(numbers), Some(sorted[75_000]));
        }
    }

    #[test]
    fn special_values_match_only_themselves() {
        let allows = |a, b| agree(&[a], &[b], 1);
        let (nan, inf) = (f64::NAN, f64::INFINITY);
        assert!(allows(nan, nan) && allows(inf, inf) && allows(0.0, -0.0));
        assert!(!allows(nan, 1.0) && !allows(1.0, nan) && !allows(1.0, inf) && !allows(-inf, inf));
    }

    #[test]
    fn the_verdict_does_not_depend_on_the_unit() {
        for unit in [1e-30, 1e-8, 1.0, 1e8] {
            let allows = |actual: [f64; 5]| {
                let expected = [1.0, -2.0, 3.0, 1e-9, 0.0];
                agree(&actual.map(|n| n * unit), &expected.map(|n| n * unit), 1)
            };
            assert!(allows([1.00005, -2.0, 3.0, -1e-6, 1e-6]));
            assert!(!allows([1.0, 2.0, 3.0, 1e-9, 0.0]));
            assert!(!allows([1.001, -2.0, 3.0, 1e-9, 0.0]));
            assert!(!allows([1.0, -2.0, 3.0, 1e-9, 0.001]));
        }
    }

    #[test]
    fn large_numbers_do_not_excuse_small_ones() {
        for large in [1e30, f64::INFINITY] {
            assert!(!agree(&[large, -1e-6], &[large, 1e-6], 1));
            let row = |last| [[large; 7].as_slice(), &[last]].concat().repeat(8);
            assert!(!agree(&row(-1e-6), &row(1e-6), 8));
        }
    }

    #[test]
    fn zeros_take_their_scale_from_other_members_or_have_none() {
        assert!(agree(&[1.0, 1e-7], &[1.0, 0.0], 2));
        assert!(!agree(&[1e-7, 0.0], &[0.0, 0.0], 2));
    }

    #[test]
    fn journals_keep_their_subject() {
        let text = "Tolerance { error: 0.0001, outliers: 0.0, within: 0.0 }";
        assert_eq!(format!("{:?}", Tolerance::default()), text);
    }
}
