//! `kiln bench`: Kiln against drivers' own compilers, launch by launch.

mod baseline;
mod comparison;
mod csv;
mod results;
mod table;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use kiln_jobs::launch::is_launch_file;
use kiln_jobs::terminal;
use kiln_jobs::worker::Environment;

use crate::flags::{DeviceFlags, LaunchFlags, after_help, seconds};
use crate::output;
use baseline::Baseline;
use comparison::Comparison;
use results::{Outcome, Results};
use table::Table;

/// Time kernels as compiled by Kiln and by drivers' own compilers
#[derive(Args)]
#[command(after_help = after_help("kiln bench kernels --strict --against intel"))]
pub struct BenchFlags {
    /// A source (.cl), launch files (.toml), or folders of launch files
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: LaunchFlags,
    #[command(flatten)]
    pub device: DeviceFlags,
    /// Also time another device's compiler: an index, a name, or the path of a driver's .icd file
    /// or of its folder
    #[arg(long, value_name = "DEVICE")]
    pub against: Vec<String>,
    /// The time to spend on measuring each launch, shared by all compilers
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    pub budget: Duration,
    /// Time the kernels alone, by the device's clock, without the cost of launching and waiting
    #[arg(long, conflicts_with_all = ["baseline", "save_baseline"])]
    pub kernel_time: bool,
    /// Save Kiln's times as a baseline, if all goes well
    #[arg(long, value_name = "FILE")]
    pub save_baseline: Option<PathBuf>,
    /// Fail if a launch has become slower than in this baseline
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// How much slower than the baseline a launch may be, beyond its noise
    #[arg(long, value_name = "PERCENT", default_value = "10", value_parser = percent)]
    #[arg(requires = "baseline")]
    pub max_slowdown: f64,
    /// Print the results as CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
}

/// As a share of 1.
fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    let share = number.filter(|&n: &f64| n >= 0.0).map(|n| n / 100.0);
    share.ok_or("expected a percentage of 0 or more")
}

pub fn bench(
    flags: &BenchFlags,
    build_options: &[String],
    environment: &Environment,
) -> Result<()> {
    let files = expand_folders(&flags.files)?;
    let names = names_of(&files);
    let baseline = flags.baseline.as_ref();
    let baseline = baseline
        .map(|path| Baseline::read(path, &names))
        .transpose()?;
    let mut table = (!flags.json && !flags.csv).then(|| Table::new(&names));
    let mut results = Results::default();
    let bar = terminal::progress(files.len() as u64, "timing");
    for (file, name) in bar.wrap_iter(files.iter().zip(names)) {
        bar.set_message(name.clone());
        // A missing or wrong device would fail every launch alike, so it ends the command.
        let comparison = Comparison::open(flags, environment)?;
        if let Some(baseline) = &baseline {
            baseline.check_device(comparison.device())?;
        }
        let launch = flags.launch.read(file, build_options);
        match launch.and_then(|launch| comparison.run(&name, &launch, flags)) {
            Ok(mut outcome) => {
                let compare = |baseline: &Baseline| baseline.compare(&outcome, flags.max_slowdown);
                outcome.baseline = baseline.as_ref().and_then(compare);
                if let Some(table) = &mut table {
                    table.print_row(&outcome)?;
                }
                tell_faults(&outcome, baseline.is_some());
                results.add(outcome);
            }
            Err(error) if files.len() == 1 => return Err(error),
            Err(error) => {
                results.add_failure(&name, &error);
                output::report(&error.context(name));
            }
        }
    }
    match table {
        Some(table) => table.print_end(&results, flags.kernel_time)?,
        None if flags.csv => output::print(csv::render(&results))?,
        None => output::print_json(&results)?,
    }
    conclude(&results, flags.save_baseline.as_deref())
}

fn tell_faults(outcome: &Outcome, has_baseline: bool) {
    let name = &outcome.name;
    let slower = outcome.baseline.iter().filter(|change| change.regressed);
    let slower = slower.map(|change| change.describe());
    for fault in outcome.mismatches.iter().cloned().chain(slower) {
        terminal::note(format_args!("error: {name}: {fault}"));
    }
    if has_baseline && outcome.baseline.is_none() {
        terminal::note(format_args!(
            "warning: {name}: the baseline has no such launch"
        ));
    }
}

/// Fails if any launch did, and else saves the baseline.
fn conclude(results: &Results, baseline: Option<&Path>) -> Result<()> {
    let (faulty, slower) = (results.faulty().join(", "), results.regressed().join(", "));
    ensure!(
        faulty.is_empty(),
        "these failed or gave different results: {faulty}"
    );
    ensure!(
        slower.is_empty(),
        "these are slower than the baseline: {slower}"
    );
    baseline.map_or(Ok(()), |path| Baseline::of(&results.launches).save(path))
}

/// Each file's name without its ending, and with its folder if another file has the same.
fn names_of(files: &[PathBuf]) -> Vec<String> {
    let name = |file: &PathBuf| {
        let stem = file.file_stem();
        match files
            .iter()
            .filter(|other| other.file_stem() == stem)
            .count()
        {
            1 => stem.unwrap_or_default().to_string_lossy().into_owned(),
            _ => file.with_extension("").display().to_string(),
        }
    };
    files.iter().map(name).collect()
}

fn expand_folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = path
            .read_dir()
            .and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
        let mut found: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read `{}`", path.display()))?;
        found.retain(|file| is_launch_file(file));
        ensure!(
            !found.is_empty(),
            "`{}` has no launch files",
            path.display()
        );
        found.sort();
        files.append(&mut found);
    }
    Ok(files)
}
