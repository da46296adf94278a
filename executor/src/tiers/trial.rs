//! Times two codes against each other on the groups of real launches. Each group runs once.
//!
//! Groups differ in their work, and threads are interrupted. So a thread runs the two in turn on
//! neighbouring groups, in a random order, and each such pair casts a bounded vote.

use std::hash::{BuildHasher, RandomState};

/// A pair says at most that one code is e times as fast.
const STRONGEST_VOTE: f64 = 1.0;
/// A rival must be this much faster.
const LEAST_GAIN: f64 = 0.04;
const CLEAR_LOSS: f64 = -0.4;
/// A win takes so many pairs and seconds. A loss takes fewer, as a slow rival costs time.
const PAIRS_TO_WIN: f64 = 10.0;
const SECONDS_TO_WIN: f64 = 0.004;
const PAIRS_TO_LOSE: f64 = 3.0;
/// If so many show no difference, the code stays.
const MOST_PAIRS: u32 = 400;

#[derive(Clone, Copy)]
pub struct Sample {
    pub is_rival: bool,
    pub groups: u64,
    pub seconds: f64,
}

#[derive(Default)]
pub struct Trial {
    /// For each thread, the first half of a pair. It may be from an earlier launch.
    halves: Vec<Option<Sample>>,
    coin: RandomState,
    pairs: u32,
    /// Sums over the pairs, of their weight, its square, and the weighted vote and its square.
    weight: f64,
    weight_squared: f64,
    vote: f64,
    vote_squared: f64,
    /// The seconds that the rival has cost beyond the present code.
    wasted: f64,
}

impl Trial {
    /// Whether the thread is to run the rival next.
    pub fn is_rivals_turn(&self, thread: usize) -> bool {
        match self.halves.get(thread) {
            Some(Some(first)) => !first.is_rival,
            _ => self.coin.hash_one((thread, self.pairs)) & 1 == 1,
        }
    }

    /// Tells whether the rival has won, once that is clear. A slow one may waste `stake` seconds.
    pub fn record(&mut self, thread: usize, sample: Sample, stake: f64) -> Option<bool> {
        if self.halves.len() <= thread {
            self.halves.resize(thread + 1, None);
        }
        let other = self.halves[thread].take();
        let Some(other) = other.filter(|other| other.is_rival != sample.is_rival) else {
            self.halves[thread] = Some(sample);
            return None;
        };
        let pace = |sample: Sample| sample.seconds.max(1e-9) / sample.groups as f64;
        let vote = (pace(other) / pace(sample)).ln() * if sample.is_rival { 1.0 } else { -1.0 };
        let rival = if sample.is_rival { sample } else { other };
        self.wasted += rival.seconds * (1.0 - vote.exp());
        let vote = vote.clamp(-STRONGEST_VOTE, STRONGEST_VOTE);
        // Heavy groups count for more, but not those that were only interrupted.
        let weight = sample.seconds.min(other.seconds).max(1e-9);
        self.pairs += 1;
        self.weight += weight;
        self.weight_squared += weight * weight;
        self.vote += weight * vote;
        self.vote_squared += weight * vote * vote;
        let is_ruinous = self.wasted > stake && self.vote / self.weight < CLEAR_LOSS;
        self.verdict().or(is_ruinous.then_some(false))
    }

    fn verdict(&self) -> Option<bool> {
        let (gain, pairs) = (
            self.vote / self.weight,
            self.weight.powi(2) / self.weight_squared,
        );
        let variance = (self.vote_squared / self.weight - gain * gain).max(0.0);
        // Three standard errors, as the question is asked again after each pair.
        let doubt = 3.0 * (variance / pairs).sqrt();
        let is_last = self.pairs >= MOST_PAIRS;
        if pairs >= PAIRS_TO_WIN && gain - doubt > LEAST_GAIN / 2.0 && gain > LEAST_GAIN {
            return (self.weight >= SECONDS_TO_WIN || is_last).then_some(true);
        }
        let has_lost = pairs >= PAIRS_TO_WIN && gain + doubt < LEAST_GAIN
            || pairs >= PAIRS_TO_LOSE && gain + doubt < CLEAR_LOSS;
        (has_lost || is_last).then_some(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict, and the stints that it took. `seconds` is given the number of the stint.
    fn judge(seconds: impl Fn(u32, bool) -> f64) -> (bool, u32) {
        let mut trial = Trial::default();
        let mut stints = (0..).filter_map(|stint| {
            let is_rival = trial.is_rivals_turn(0);
            let (groups, seconds) = (8, seconds(stint, is_rival));
            let sample = Sample {
                is_rival,
                groups,
                seconds,
            };
            Some((trial.record(0, sample, 0.015)?, stint + 1))
        });
        stints.next().unwrap()
    }

    #[test]
    fn only_a_clear_gain_wins() {
        let verdict = |ratio| judge(|_, is_rival| if is_rival { 1e-3 * ratio } else { 1e-3 }).0;
        assert_eq!(
            [0.5, 0.9, 0.99, 1.5].map(verdict),
            [true, true, false, false]
        );
    }

    #[test]
    fn a_much_slower_rival_is_dropped_at_once() {
        let (has_won, stints) = judge(|_, is_rival| if is_rival { 1e-2 } else { 1e-3 });
        assert!(!has_won && stints <= 4);
    }

    #[test]
    fn an_interruption_does_not_decide() {
        let seconds = |stint, is_rival| match is_rival {
            true if stint / 2 == 4 => 1.0,
            true => 0.7e-3,
            false => 1e-3,
        };
        assert!(judge(seconds).0);
    }

    #[test]
    fn heavy_groups_outweigh_idle_ones() {
        let seconds = |stint: u32, is_rival| match (stint / 2 % 4, is_rival) {
            (0, true) => 1e-3,
            (0, false) => 2e-3,
            (_, true) => 4e-5,
            (_, false) => 2e-5,
        };
        assert!(judge(seconds).0);
    }
}
