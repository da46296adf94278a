//! The table that `kiln bench` prints, a row at a time.

use anyhow::Result;
use kiln_jobs::terminal::duration;

use super::results::{Outcome, Results, Timing};
use crate::output;

const MEAN: &str = "geometric mean";

const LEGEND: &str = "\
spread:  the distance between the quartiles, as a share of the median
compile: from source to first result in a new process, with caches off
ratio:   the run time over Kiln's, so above 1 means that Kiln is faster";

pub struct Table {
    name_width: usize,
    /// The route named in the heading, once that is printed.
    route: Option<String>,
}

/// The columns of one compiler. Kiln's have no ratio.
fn columns([run, spread, compile]: [&str; 3], ratio: Option<&str>) -> String {
    let ratio = ratio.map(|ratio| format!(" {ratio:>7}"));
    format!(
        "{run:>8} {spread:>6} {compile:>8}{}",
        ratio.unwrap_or_default()
    )
}

fn timing_columns(timing: &Timing, ratio: Option<f64>) -> String {
    let (run, compile) = (
        duration(timing.median_seconds),
        duration(timing.compile_seconds),
    );
    let spread = format!("{:.0}%", 100.0 * timing.spread);
    columns([&run, &spread, &compile], ratio.map(times).as_deref())
}

fn times(ratio: f64) -> String {
    format!("{ratio:.2}x")
}

impl Table {
    pub fn new(names: &[String]) -> Table {
        let widths = names.iter().map(|name| name.chars().count());
        Table {
            name_width: widths.fold(MEAN.len(), usize::max),
            route: None,
        }
    }

    fn print_line(&self, name: &str, groups: impl IntoIterator<Item = String>) -> Result<()> {
        let mut line = format!("{name:0$}", self.name_width);
        line.extend(groups.into_iter().map(|group| format!(" | {group}")));
        output::print(line.trim_end())
    }

    fn print_heading(&self, outcome: &Outcome) -> Result<()> {
        let kiln = &outcome.kiln;
        let peers = outcome.peers.iter().map(|peer| &peer.timing.device);
        let titles = peers.map(|device| (device.driver.clone(), device, Some("ratio")));
        let kiln_title = format!("Kiln ({})", kiln.route);
        let (mut top, mut bottom) = (Vec::new(), Vec::new());
        for (title, device, ratio) in [(kiln_title, &kiln.device, None)].into_iter().chain(titles) {
            match ratio {
                Some(_) => output::print(format_args!("{title}: {}", device.device))?,
                None => output::print(format_args!("{title}: in the queue of {}", device.driver))?,
            }
            let heads = columns(["run", "spread", "compile"], ratio);
            top.push(format!("{title:0$}", heads.len()));
            bottom.push(heads);
        }
        output::print("")?;
        self.print_line("", top)?;
        self.print_line("launch", bottom)
    }

    pub fn print_row(&mut self, outcome: &Outcome) -> Result<()> {
        if self.route.is_none() {
            self.print_heading(outcome)?;
        }
        let route = &outcome.kiln.route;
        let mut groups = vec![timing_columns(&outcome.kiln, None)];
        groups.extend((outcome.peers.iter()).map(|p| timing_columns(&p.timing, Some(p.ratio))));
        if self.route.get_or_insert_with(|| route.clone()) != route {
            groups.push(format!("by the {route} route"));
        }
        let change = outcome.baseline.iter();
        groups.extend(change.map(|change| format!("{} the baseline", times(change.ratio))));
        if !outcome.mismatches.is_empty() {
            groups.push("results differ".into());
        }
        self.print_line(&outcome.name, groups)
    }

    pub fn print_end(&self, results: &Results, is_kernel_time: bool) -> Result<()> {
        let has_peers = !results.geometric_means.is_empty();
        if results.launches.len() > 1 && has_peers {
            let means = results.geometric_means.iter().map(|mean| {
                columns(
                    ["", "", &times(mean.compile_ratio)],
                    Some(&times(mean.ratio)),
                )
            });
            self.print_line(MEAN, [columns([""; 3], None)].into_iter().chain(means))?;
        }
        if results.faulty().is_empty() {
            output::print(match has_peers || results.launches.is_empty() {
                true => "\nAll results agree.",
                false => {
                    "\nThis device has no other compiler. `--against` compares with another device."
                }
            })?;
        }
        let time = match is_kernel_time {
            true => "of the kernels, by the device's clock",
            false => "from enqueue to completion",
        };
        match results.launches.is_empty() {
            true => Ok(()),
            false => output::print(format_args!("\nrun:     the median time {time}\n{LEGEND}")),
        }
    }
}
