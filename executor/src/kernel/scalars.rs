//! Decides which integer arguments are compiled into a kernel as constants.
//!
//! The first launch must be compiled anyway, so it fixes all that are worth it. One that then
//! changes is let go. Any other set of values gets a variant only once its launches have run for
//! longer than building that would take.

use kiln_abi::host::LaunchHints;

use crate::Arg;

/// A stride or trip count beyond this makes no better code, and would only miss the cache.
const MAX_CONTROL_VALUE: u64 = 64;

/// A first launch of fewer work-items is more likely a test of many values than a long job.
const MIN_ITEMS: usize = 256;

/// A few times what a variant takes to build.
const REPAYING_SECONDS: f64 = 0.25;

/// The sets of values that are watched, and those that get variants.
const MAX_WATCHED: usize = 32;
const MAX_GRANTED: usize = 12;

/// See [`LaunchFacts::scalars`](kiln_abi::host::LaunchFacts::scalars).
pub type Scalars = Vec<(usize, i64)>;

pub fn worth_fixing(hints: &LaunchHints, args: &[Arg]) -> Scalars {
    let value = |&position: &usize| Some((position, args.get(position)?.integer()?));
    let small = (hints.control_args.iter().filter_map(value))
        .filter(|(_, value)| value.unsigned_abs() <= MAX_CONTROL_VALUE);
    hints
        .divisors
        .iter()
        .filter_map(value)
        .chain(small)
        .collect()
}

/// What one kernel's launches have shown of its scalars.
#[derive(Default)]
pub struct Stability {
    /// The values that every launch has had.
    stable: Option<Scalars>,
    has_changed: bool,
    granted: Vec<Scalars>,
    /// The seconds that launches have run with fewer values fixed than they offered.
    spent: Vec<(Scalars, f64)>,
}

impl Stability {
    /// The part of `offered` to fix, for a launch of so many work-items.
    pub fn choose(&mut self, offered: &Scalars, items: usize) -> Scalars {
        if self.granted.contains(offered) {
            return offered.clone();
        }
        if self.stable.is_none() && items >= MIN_ITEMS {
            self.granted.push(offered.clone());
            self.stable = Some(offered.clone());
        }
        let stable = self.stable.get_or_insert_default();
        if !stable.iter().all(|scalar| offered.contains(scalar)) {
            // Letting go one at a time could cost a variant for each.
            let keeps_any = !std::mem::replace(&mut self.has_changed, true);
            stable.retain(|scalar| keeps_any && offered.contains(scalar));
        }
        stable.clone()
    }

    /// Notes a launch that could not have all of `offered` fixed.
    pub fn charge(&mut self, offered: Scalars, mut seconds: f64) {
        if let Some(known) = self.spent.iter().position(|(known, _)| *known == offered) {
            seconds += self.spent.remove(known).1;
        }
        if seconds >= REPAYING_SECONDS && self.granted.len() < MAX_GRANTED {
            self.granted.push(offered);
        } else {
            self.spent.insert(0, (offered, seconds));
            self.spent.truncate(MAX_WATCHED);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn divisors_and_small_control_values_are_offered() {
        let hints = LaunchHints {
            divisors: vec![0],
            control_args: vec![1, 2],
            ..LaunchHints::default()
        };
        let args = [
            Arg::Value(&1000u64.to_ne_bytes()),
            Arg::Value(&1000i32.to_ne_bytes()),
            Arg::Value(&(-3i16).to_ne_bytes()),
        ];
        assert_eq!(worth_fixing(&hints, &args), [(0, 1000), (2, -3)]);
    }

    #[test]
    fn a_scalar_that_changes_is_let_go_and_the_second_takes_all() {
        let mut stability = Stability::default();
        let mut launch = |a, b, c| {
            stability
                .choose(&vec![(0, a), (1, b), (2, c)], MIN_ITEMS)
                .len()
        };
        assert_eq!(
            [launch(1, 1, 1), launch(2, 1, 1), launch(3, 1, 1)],
            [3, 2, 2]
        );
        assert_eq!([launch(3, 2, 1), launch(1, 1, 1)], [0, 3]);
    }

    #[test]
    fn values_that_run_long_get_a_bounded_number_of_variants() {
        let mut stability = Stability::default();
        assert_eq!(stability.choose(&vec![(0, 0)], 1), []);
        let mut is_fixed_after = |value, launches| {
            (0..launches).for_each(|_| stability.charge(vec![(0, value)], REPAYING_SECONDS / 4.0));
            !stability.choose(&vec![(0, value)], 1).is_empty()
        };
        assert!(!is_fixed_after(0, 3));
        assert!(is_fixed_after(0, 1));
        assert_eq!(
            (1..100).filter(|&value| is_fixed_after(value, 4)).count(),
            MAX_GRANTED - 1
        );
    }
}
