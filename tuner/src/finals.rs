//! The best few candidates and the default, measured again in turn by a new worker.
//!
//! The search's leaders owe some of their lead to luck, so none of its figures count here. A winner
//! must beat the default in more rounds than chance explains, and by enough to matter.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use kiln_jobs::statistics::{median, spread};
use kiln_jobs::terminal;
use kiln_jobs::worker::{DEFAULT_SLOT, DeviceSlot, Prepared, Variant};
use serde::Serialize;

use crate::device_runner::DeviceRunner;
use crate::journal::{Settings, Trial};
use crate::space::Space;
use crate::workload::Workload;

const MOST_FINALISTS: usize = 4;
/// With fewer, even winning every round could be chance.
const FEWEST_ROUNDS: usize = 8;
const MOST_ROUNDS: usize = 100;
/// How likely it may be that one of the finalists wins by chance.
const RISK: f64 = 0.02;
/// The same code differs by nearly this much from one process to the next.
const LEAST_SPEEDUP: f64 = 1.03;

#[derive(Serialize)]
pub struct Finalist {
    pub settings: Settings,
    pub median_seconds: f64,
    pub spread: f64,
    /// The median over the rounds of the default's time over this one's.
    pub speedup: f64,
    pub rounds_won: usize,
    /// The median of each round.
    pub rounds_seconds: Vec<f64>,
    #[serde(skip)]
    pub variant: Variant,
    /// `None` for the default.
    #[serde(skip)]
    pub prepared: Option<Prepared>,
}

/// The default is first, and the others follow from the fastest down.
pub struct Finals(pub Vec<Finalist>);

/// The time that finals with this many finalists need at least.
pub fn least_time(workload: &Workload, finalists: usize) -> Duration {
    let turns = (FEWEST_ROUNDS * (1 + finalists)) as u32;
    workload.start_time + finalists as u32 * workload.build_time + turns * workload.turn_time
}

/// The settings and variants of those that looked faster than the default, as many as there is time
/// for, but at least one.
pub fn qualifiers(
    workload: &Workload,
    space: &Space,
    trials: &[Trial],
    time: Duration,
) -> Vec<(Settings, Variant)> {
    let leaders = trials.iter().filter_map(|trial| {
        let speedup = trial.outcome.speedup().filter(|&speedup| speedup > 1.0)?;
        Some((speedup, space.point(&trial.settings)?))
    });
    let mut leaders: Vec<_> = leaders.collect();
    leaders.sort_by(|a, b| b.0.total_cmp(&a.0));
    let count = (2..=MOST_FINALISTS).rfind(|&count| least_time(workload, count) <= time);
    let leaders = leaders.iter().take(count.unwrap_or(1));
    (leaders.map(|(_, point)| (space.settings(point), space.variant(point)))).collect()
}

impl Finals {
    /// It stops at `deadline` once it has had the fewest rounds. An error is the device's.
    pub fn hold(
        workload: &Workload,
        device: &DeviceSlot,
        mut qualifiers: Vec<(Settings, Variant)>,
        deadline: Instant,
    ) -> Result<Finals> {
        let _bar = terminal::progress(1, "measuring the best again");
        // A finalist that fails now takes the worker with it, so the others start again.
        loop {
            let mut runner = DeviceRunner::new(workload, device, None, Arc::default());
            match Finals::attempt(&mut runner, &qualifiers, deadline)? {
                Ok(finals) => return Ok(finals),
                Err(DEFAULT_SLOT) if qualifiers.is_empty() => anyhow::bail!("the default failed"),
                Err(slot) => drop(qualifiers.remove(slot.saturating_sub(1))),
            }
        }
    }

    /// The inner error is the slot of an entrant that failed.
    fn attempt(
        runner: &mut DeviceRunner,
        qualifiers: &[(Settings, Variant)],
        deadline: Instant,
    ) -> Result<Result<Finals, usize>> {
        let mut entrants = vec![Finalist::new(Settings::new(), Variant::default(), None)];
        for (settings, variant) in qualifiers.iter().cloned() {
            match runner.prepare(entrants.len(), &variant)? {
                Ok(prepared) => entrants.push(Finalist::new(settings, variant, Some(prepared))),
                Err(_) => return Ok(Err(entrants.len())),
            }
        }
        let count = entrants.len();
        let has_time = || count > 1 && Instant::now() < deadline;
        for round in (0..MOST_ROUNDS).take_while(|&round| round < FEWEST_ROUNDS || has_time()) {
            for slot in (0..count).map(|place| (place + round) % count) {
                match runner.time(slot)? {
                    Ok(samples) => entrants[slot].rounds_seconds.push(median(&samples)),
                    Err(_) => return Ok(Err(slot)),
                }
            }
        }
        Ok(Ok(Finals::judge(entrants)))
    }

    fn judge(mut entrants: Vec<Finalist>) -> Finals {
        let default = entrants[0].rounds_seconds.clone();
        for entrant in &mut entrants {
            let pairs = default.iter().zip(&entrant.rounds_seconds);
            let speedups: Vec<f64> = pairs.map(|(default, own)| default / own).collect();
            entrant.speedup = median(&speedups);
            entrant.rounds_won = speedups.iter().filter(|&&speedup| speedup > 1.0).count();
            entrant.median_seconds = median(&entrant.rounds_seconds);
            entrant.spread = spread(&entrant.rounds_seconds);
        }
        entrants[1..].sort_by(|a, b| b.speedup.total_cmp(&a.speedup));
        Finals(entrants)
    }

    pub fn winner(&self) -> Option<&Finalist> {
        let finalists = &self.0[1..];
        finalists.iter().find(|finalist| {
            let chance = chance_of(finalist.rounds_won, finalist.rounds_seconds.len());
            finalist.speedup >= LEAST_SPEEDUP && chance * finalists.len() as f64 <= RISK
        })
    }
}

impl Finalist {
    fn new(settings: Settings, variant: Variant, prepared: Option<Prepared>) -> Finalist {
        Finalist {
            settings,
            median_seconds: 0.0,
            spread: 0.0,
            speedup: 1.0,
            rounds_won: 0,
            rounds_seconds: Vec::new(),
            variant,
            prepared,
        }
    }
}

/// How likely a fair coin is to win at least so many rounds: the sign test.
fn chance_of(won: usize, rounds: usize) -> f64 {
    let (mut exactly, mut at_least) = (0.5f64.powi(rounds as i32), 0.0);
    for wins in (won..=rounds).rev() {
        at_least += exactly;
        exactly *= wins as f64 / (rounds - wins + 1) as f64;
    }
    at_least
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a machine whose speed drifts by half, with a further fifth of noise in each turn.
    fn finals(speedups: &[f64], seed: u64) -> Finals {
        let mut rng = fastrand::Rng::with_seed(seed);
        let drift: Vec<f64> = (0..40).map(|_| 1.0 + 0.5 * rng.f64()).collect();
        let entrant = |speedup: &f64| Finalist {
            rounds_seconds: (drift.iter().map(|d| d * (1.0 + 0.2 * rng.f64()) / speedup)).collect(),
            ..Finalist::new(Settings::new(), Variant::default(), None)
        };
        Finals::judge(speedups.iter().map(entrant).collect())
    }

    #[test]
    fn noise_seldom_wins_and_a_real_gain_does() {
        let wins = |speedups: [f64; 5]| {
            let has_winner = |&seed: &u64| finals(&speedups, seed).winner().is_some();
            (0..200).filter(has_winner).count()
        };
        assert!(wins([1.0; 5]) <= 6);
        assert_eq!(wins([1.0, 0.9, 1.2, 1.0, 1.0]), 200);
    }

    #[test]
    fn the_sign_test_counts_as_a_coin_falls() {
        assert_eq!(
            [8, 7, 0].map(|won| chance_of(won, 8) * 256.0),
            [1.0, 9.0, 256.0]
        );
    }
}
