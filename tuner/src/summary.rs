//! What `kiln tune` found, in the form that `--json` prints, and as text.

use std::fmt::Write;

use kiln_jobs::terminal::duration;
use kiln_jobs::worker::DeviceInfo;
use serde::Serialize;

use crate::finals::Finalist;
use crate::journal::{Outcome, Settings, Trial};
use crate::search::Strategy;
use crate::space::Parameter;

#[derive(Serialize)]
pub struct Summary<'a> {
    pub kernel: &'a str,
    pub source: String,
    #[serde(flatten)]
    pub device: &'a DeviceInfo,
    pub route: &'a str,
    pub search: Strategy,
    pub interrupted: bool,
    /// `None` if no candidate was clearly faster than the default.
    pub winner: Option<&'a Settings>,
    pub speedup: f64,
    /// The files that now hold the schedule.
    pub schedules: Vec<String>,
    /// The default is first.
    pub finals: &'a [Finalist],
    pub parameters: &'a [Parameter],
    /// How many of the trials come from earlier runs.
    pub resumed: usize,
    pub trials: &'a [Trial],
}

pub fn describe(settings: &Settings) -> String {
    let words = settings
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    match settings.is_empty() {
        true => "default".into(),
        false => words.collect::<Vec<_>>().join(" "),
    }
}

impl Summary<'_> {
    /// How the candidates fared, in a sentence.
    pub fn tally(&self) -> String {
        let mut counts = [0; 4];
        for trial in self.trials {
            counts[match trial.outcome {
                Outcome::Measured { .. } => 0,
                Outcome::Dropped { .. } => 1,
                Outcome::Wrong { .. } => 2,
                Outcome::Failed { .. } => 3,
            }] += 1;
        }
        let [measured, dropped, wrong, failed] = counts;
        format!(
            "Candidates: {measured} measured, {dropped} dropped early as slow, \
             {wrong} with wrong results, {failed} failed."
        )
    }

    pub fn verdict(&self) -> String {
        match self.winner {
            Some(winner) => format!(
                "The winner is {:.2} times as fast as the default: {}",
                self.speedup,
                describe(winner)
            ),
            None if self.parameters.is_empty() => {
                "Nothing can be varied: the default stays.".into()
            }
            None if self.trials.is_empty() => {
                "No candidate was measured in the time: the default stays.".into()
            }
            None => "There is no clear winner: the default stays.".into(),
        }
    }

    /// The columns of the finals, with a heading first.
    pub fn table(&self) -> Vec<[String; 5]> {
        let heading = ["run", "spread", "speed-up", "rounds won", "candidate"].map(String::from);
        let rows = self.finals.iter().enumerate().map(|(place, finalist)| {
            let rounds = finalist.rounds_seconds.len();
            let against_default = |text| if place == 0 { String::new() } else { text };
            [
                duration(finalist.median_seconds),
                format!("{:.0}%", 100.0 * finalist.spread),
                against_default(format!("{:.2}x", finalist.speedup)),
                against_default(format!("{} of {rounds}", finalist.rounds_won)),
                describe(&finalist.settings),
            ]
        });
        [heading].into_iter().chain(rows).collect()
    }

    pub fn text(&self) -> String {
        let mut text = self.tally() + "\n";
        // One of each kind is enough to show a mistake in the `[tune]` table.
        let wrong = self
            .trials
            .iter()
            .find(|t| matches!(t.outcome, Outcome::Wrong { .. }));
        let failed = self
            .trials
            .iter()
            .find(|t| matches!(t.outcome, Outcome::Failed { .. }));
        for trial in wrong.into_iter().chain(failed) {
            let reason = trial
                .outcome
                .reason()
                .and_then(|reason| reason.lines().next());
            let reason = reason.unwrap_or_default().trim_end_matches(':');
            let _ = writeln!(text, "  {}: {reason}", describe(&trial.settings));
        }
        text.push('\n');
        for [run, spread, speedup, won, candidate] in self.table() {
            let _ = writeln!(
                text,
                "{run:>8} {spread:>6} {speedup:>8} {won:>10}  {candidate}"
            );
        }
        text + "\n" + &self.verdict()
    }
}
