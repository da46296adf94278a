//! `kiln tune`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueEnum};
use kiln_exec_state::Schedules;
use kiln_jobs::launch::{self, is_launch_file};
use kiln_jobs::worker::Environment;
use kiln_tuner::{Options, Strategy};

use crate::flags::{DeviceFlags, LaunchFlags, after_help, exit_with_usage_error, seconds};
use crate::output;

/// Search for a kernel's fastest schedule, local size and macros
#[derive(Args)]
#[command(after_help = after_help("kiln tune matmul.toml --budget 30 -o matmul.mlir"))]
pub struct TuneFlags {
    /// A source (.cl) or a launch file (.toml)
    file: PathBuf,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    device: DeviceFlags,
    /// The time to spend in all
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    budget: Duration,
    /// Also write the winning schedule to this file, or into this folder
    #[arg(short, value_name = "SCHEDULE")]
    output: Option<PathBuf>,
    /// Write a page with plots of the search
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Forget the measurements of earlier runs
    #[arg(long)]
    fresh: bool,
    /// How candidates are chosen
    #[arg(long, default_value = "guided")]
    search: SearchChoice,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum SearchChoice {
    /// Try what a model of the measurements so far expects most of
    Guided,
    /// Try candidates at random
    Random,
}

pub fn tune(
    mut flags: TuneFlags,
    build_options: &[String],
    environment: &Environment,
) -> Result<()> {
    let kernel = kernel_among_steps(&mut flags)?;
    let launch = flags.launch.read(&flags.file, build_options)?;
    if (flags.launch.schedule).is_some_and(|named| named != Path::new(Schedules::DEFAULT)) {
        exit_with_usage_error("tuning starts from the default schedule; -o names the winner");
    }
    let options = Options {
        environment,
        kernel: kernel.as_deref(),
        device: flags.device.device.as_deref(),
        routing: flags.device.routing(),
        timeout: flags.device.timeout,
        budget: flags.budget,
        strategy: match flags.search {
            SearchChoice::Guided => Strategy::Guided,
            SearchChoice::Random => Strategy::Random,
        },
        resume: !flags.fresh,
        output: flags.output.as_deref(),
        report: flags.report.as_deref(),
    };
    kiln_tuner::tune(launch, &options, |summary| match flags.json {
        true => output::print_json(summary),
        false => output::print(summary.text()),
    })
}

/// In a job of several steps, `--kernel` picks the one to tune and leaves the steps alone.
fn kernel_among_steps(flags: &mut TuneFlags) -> Result<Option<String>> {
    let is_job =
        is_launch_file(&flags.file) && !launch::file::read(&flags.file)?.root.steps.is_empty();
    Ok(flags.launch.kernel.take_if(|_| is_job))
}
