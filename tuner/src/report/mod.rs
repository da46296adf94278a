//! The report: one HTML page with no script, and nothing to fetch.

use anyhow::Result;
use kiln_jobs::page::{self, Axis, Plot, WIDE, escape, table};
use kiln_jobs::worker::Roofline;

use crate::journal::{Outcome, Trial};
use crate::space::{DEFAULT, Parameter};
use crate::summary::{Summary, describe};

const NARROW: [f64; 2] = [440.0, 240.0];

pub fn page(summary: &Summary, roofline: &Result<Roofline>) -> String {
    let device = summary.device;
    let kernel = escape(summary.kernel);
    let place = escape(&format!(
        "{}, on {} ({}), by the {} route",
        summary.source, device.device, device.driver, summary.route
    ));
    let (verdict, tally) = (escape(&summary.verdict()), summary.tally());
    let (finals, search) = (table(&summary.table()), search(summary));
    let effects = summary.parameters.iter().map(|p| effect(summary, p));
    let effects: String = effects.collect();
    let roofline = match roofline {
        Ok(roofline) => self::roofline(summary, roofline),
        Err(error) => format!(
            "<p>It could not be measured: {}</p>",
            escape(&format!("{error:#}"))
        ),
    };
    let trials = table(&trial_rows(summary.trials));
    let body = format!(
        r#"<h1>Tuning <code>{kernel}</code></h1>
<p class="note">{place}</p>
<p class="verdict">{verdict}</p>
<h2>Finals</h2>
<p class="note">The best candidates and the default, measured again in turn. The spread is the
distance between the quartiles of the rounds, as a share of their median.</p>
{finals}
<h2>The search over time</h2>
<p class="note">{tally} Point at one to see its settings.</p>
{search}<p class="note"><span class="key measured">measured</span>
<span class="key dropped">dropped early</span> <span class="key bad">wrong or failed</span>
<span class="key best">best so far</span></p>
<h2>Each parameter's effect</h2>
<p class="note">Every candidate by its value of one parameter, with a bar at the best of each value.</p>
<div class="pairs">
{effects}</div>
<h2>Roofline</h2>
{roofline}
<details><summary>Every candidate</summary>
{trials}</details>
"#
    );
    page::document(&format!("Tuning {}", summary.kernel), &body)
}

fn trial_rows(trials: &[Trial]) -> Vec<[String; 4]> {
    let heading = ["after", "device", "speed-up", "candidate"].map(String::from);
    let rows = trials.iter().map(|trial| {
        let speedup = trial
            .outcome
            .speedup()
            .map(|speedup| format!("{speedup:.2}x"));
        let after = format!("{:.1} s", trial.at_seconds);
        [
            after,
            trial.device.clone(),
            speedup.unwrap_or_default(),
            caption(trial),
        ]
    });
    [heading].into_iter().chain(rows).collect()
}

fn caption(trial: &Trial) -> String {
    let reason = trial.outcome.reason().map(|reason| format!("\n{reason}"));
    describe(&trial.settings) + &reason.unwrap_or_default()
}

/// With a line at the default's speed.
fn speedup_plot(summary: &Summary, size: [f64; 2], x: Axis) -> Plot {
    let speedups = summary.trials.iter().filter_map(|t| t.outcome.speedup());
    let y = Axis::logarithmic("speed-up over the default", speedups.chain([1.0]));
    let mut plot = Plot::new(size, x, y);
    plot.line("default", &[(plot.x.low, 1.0), (plot.x.high, 1.0)]);
    plot
}

/// One with no time lies on the axis.
fn draw(plot: &mut Plot, trial: &Trial, x: f64, radius: f64) {
    let (class, speedup) = match trial.outcome {
        Outcome::Measured { speedup } => ("measured", speedup),
        Outcome::Dropped { speedup } => ("dropped", speedup),
        _ => return plot.dot("bad", (x, plot.y.low), radius, &caption(trial)),
    };
    let tip = format!("{speedup:.2}x {}", caption(trial));
    plot.dot(class, (x, speedup), radius, &tip);
}

fn search(summary: &Summary) -> String {
    let end = summary.trials.last().map_or(1.0, |last| last.at_seconds);
    let mut plot = speedup_plot(summary, WIDE, Axis::linear("seconds of search", end * 1.02));
    let (mut best, mut steps) = (1.0, vec![(0.0, 1.0)]);
    for trial in summary.trials {
        draw(&mut plot, trial, trial.at_seconds, 3.5);
        if let Some(speedup) = trial.outcome.speedup().filter(|&speedup| speedup > best) {
            steps.extend([(trial.at_seconds, best), (trial.at_seconds, speedup)]);
            best = speedup;
        }
    }
    steps.push((plot.x.high, best));
    plot.line("best", &steps);
    plot.finish("search")
}

fn effect(summary: &Summary, Parameter { name, values, .. }: &Parameter) -> String {
    let mut plot = speedup_plot(summary, NARROW, Axis::categories(name, values));
    for (value, at) in values.iter().zip(0u32..) {
        let (at, trials) = (f64::from(at), summary.trials.iter());
        let trials =
            trials.filter(|t| t.settings.get(name).map_or(DEFAULT, String::as_str) == value);
        for (trial, index) in trials.clone().zip(1u32..) {
            // Steps of the golden ratio spread any number of dots evenly.
            let aside = (f64::from(index) * 0.618).fract() - 0.5;
            draw(&mut plot, trial, at + 0.5 * aside, 2.5);
        }
        if let Some(best) = trials.filter_map(|t| t.outcome.speedup()).reduce(f64::max) {
            plot.line("best", &[(at - 0.35, best), (at + 0.35, best)]);
        }
    }
    plot.finish("effect")
}

fn roofline(summary: &Summary, roofline: &Roofline) -> String {
    let default = summary.finals[0].median_seconds;
    let runs = [
        ("measured", "default", default),
        ("best", "winner", default / summary.speedup),
    ];
    page::roofline(roofline, &runs[..1 + usize::from(summary.winner.is_some())])
}
