//! `kiln tune`: searches for the fastest way to run one kernel, and writes it as a schedule.
//!
//! The `subject` runs as it stands first, and its results are what every candidate must give. A
//! `session` then spends most of the budget on points of the `space` that the `search` proposes,
//! with a `lane` for each device, and keeps a `journal`. The `finals` decide.

mod finals;
mod findings;
mod forest;
mod journal;
mod knobs;
mod lane;
mod report;
mod search;
mod session;
mod space;
mod store;
mod subject;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use kiln_runtime::Schedules;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::cli::{self, DeviceFlags, LaunchFlags};
use crate::launch::{self, Launch, is_launch_file};
use crate::worker::Seat;
use crate::{files, terminal};
use finals::Finals;
use findings::Findings;
use journal::Journal;
use search::Strategy;
use session::Session;
use space::Space;
use store::Destinations;
use subject::Subject;

/// Search for a kernel's fastest schedule, local size and macros
#[derive(clap::Args)]
#[command(after_help = cli::after_help("kiln tune matmul.toml --budget 30 -o matmul.mlir"))]
pub struct TuneFlags {
    /// A source (.cl) or a launch file (.toml)
    file: PathBuf,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    device: DeviceFlags,
    /// The time to spend in all
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = cli::seconds)]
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
    search: Strategy,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn tune(mut flags: TuneFlags, build_options: &[String]) -> Result<()> {
    let end = Instant::now() + flags.budget;
    let kernel = kernel_among_steps(&mut flags)?;
    let launch = untuned_launch(&flags, build_options)?;
    let rules = launch.tune.rules().context("in `[tune]`")?;
    flags
        .report
        .as_deref()
        .map(store::check_writable)
        .transpose()?;
    let (subject, worker) = Subject::new(launch, kernel.as_deref(), &flags)?;
    let space = Space::new(
        rules,
        &subject.launch.options,
        &subject.launches,
        &subject.survey,
    )?;
    let places = Destinations::new(&subject, flags.output.as_deref())?;
    let mut journal = Journal::open(&places.journal, &subject.conditions()?, !flags.fresh)?;
    let resumed = journal.trials.len();
    let seats = seats(&subject.survey.equals, flags.device.device.as_deref());
    announce(&subject, &space, seats, resumed);

    let interrupted = catch_interrupts()?;
    let for_finals = finals::least_time(&subject, 2).clamp(flags.budget / 6, flags.budget / 2);
    let session = Session {
        subject: &subject,
        space: &space,
        strategy: flags.search,
        deadline: end - for_finals,
        interrupted: &interrupted,
    };
    // A worker that knows of several servers would not outlive the loss of any one.
    let worker = seats[0].server.is_none().then_some(worker);
    let seats = session.run(seats, worker, &mut journal)?;
    let interrupted = interrupted.load(Ordering::Relaxed);
    if interrupted {
        terminal::note("interrupted: checking the best so far; interrupt again to stop at once");
    }
    let deadline = if interrupted { Instant::now() } else { end };
    let qualifiers = finals::qualifiers(&subject, &space, &journal.trials, for_finals);
    let Some((seat, finals)) = seats.into_iter().find_map(|seat| {
        let finals = Finals::hold(&subject, seat, qualifiers.clone(), deadline);
        Some((
            seat,
            finals.inspect_err(|error| seat.report_loss(error)).ok()?,
        ))
    }) else {
        let kept = journal.trials.len();
        bail!("no device is left; the {kept} measurements are kept, and the next run goes on");
    };

    let cut_short = interrupted || journal.trials.is_empty();
    let findings = Findings {
        kernel: &subject.kernel,
        source: subject.launch.source.display().to_string(),
        device: &subject.device,
        route: &subject.survey.route,
        search: flags.search,
        interrupted,
        winner: finals.winner().map(|winner| &winner.settings),
        speedup: finals.winner().map_or(1.0, |winner| winner.speedup),
        schedules: places.write(&subject, &finals, cut_short)?,
        finals: &finals.0,
        parameters: &space.parameters,
        resumed,
        trials: &journal.trials,
    };
    match flags.json {
        true => terminal::print_json(&findings)?,
        false => terminal::print(findings.text())?,
    }
    for path in &findings.schedules {
        terminal::note(format_args!("wrote {path}"));
    }
    let report = |path| write_report(path, &findings, &subject, seat);
    flags.report.as_deref().map_or(Ok(()), report)
}

/// In a job of several steps, `--kernel` picks the one to tune and leaves the steps alone.
fn kernel_among_steps(flags: &mut TuneFlags) -> Result<Option<String>> {
    let is_job =
        is_launch_file(&flags.file) && !launch::file::read(&flags.file)?.root.steps.is_empty();
    Ok(flags.launch.kernel.take_if(|_| is_job))
}

fn untuned_launch(flags: &TuneFlags, build_options: &[String]) -> Result<Launch> {
    let mut launch = Launch::new(&flags.file, &flags.launch, build_options)?;
    launch.schedule = Some(Schedules::DEFAULT.into());
    if flags.launch.schedule.is_some() && flags.launch.schedule != launch.schedule {
        cli::exit_with_usage_error("tuning starts from the default schedule; -o names the winner");
    }
    let ending = launch.source.extension().and_then(|ending| ending.to_str());
    ensure!(
        !matches!(ending, Some("spv" | "ll" | "bc" | "mlir")),
        "only OpenCL C can be tuned, and `{}` is already compiled",
        launch.source.display()
    );
    ensure!(
        !launch
            .options
            .iter()
            .any(|option| option == "-cl-opt-disable"),
        "a kernel cannot be tuned under `-cl-opt-disable`"
    );
    Ok(launch)
}

/// All equal devices, unless the user has named one of them by its index or its server.
fn seats<'a>(equals: &'a [Seat], wanted: Option<&str>) -> &'a [Seat] {
    let names_one = |wanted: &str| wanted.parse::<usize>().is_ok() || wanted == equals[0].name;
    match wanted.is_some_and(names_one) {
        true => &equals[..1],
        false => equals,
    }
}

/// The first Ctrl-C ends the search, and the second the process.
fn catch_interrupts() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupted))?;
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    Ok(interrupted)
}

fn announce(subject: &Subject, space: &Space, seats: &[Seat], resumed: usize) {
    let (kernel, device, route) = (&subject.kernel, &subject.device, &subject.survey.route);
    terminal::note(format_args!(
        "tuning `{kernel}` on {} ({}), by the {route} route; the default takes {}",
        device.device,
        device.driver,
        terminal::duration(subject.default_seconds)
    ));
    let names: Vec<&str> = space.parameters.iter().map(|p| p.name.as_str()).collect();
    if !names.is_empty() {
        terminal::note(format_args!("varying {}", names.join(", ")));
    }
    if seats.len() > 1 {
        let names: Vec<&str> = seats.iter().map(|seat| seat.name.as_str()).collect();
        terminal::note(format_args!(
            "sharing the work among devices {}",
            names.join(", ")
        ));
    }
    if resumed > 0 {
        terminal::note(format_args!("going on from {resumed} earlier measurements"));
    }
}

fn write_report(path: &Path, findings: &Findings, subject: &Subject, seat: &Seat) -> Result<()> {
    let worker = subject.start_worker(seat, Arc::default());
    let roofline = worker.and_then(|mut worker| worker.roofline(40 * subject.patience));
    files::write(path, report::page(findings, &roofline).as_bytes())?;
    terminal::note(format_args!("wrote {}", path.display()));
    Ok(())
}
