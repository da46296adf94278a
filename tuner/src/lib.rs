//! Searches for the fastest way to run one kernel, and writes it as a schedule.
//!
//! The `workload` runs as it stands first, and its results are what every candidate must give. A
//! `session` then spends most of the budget on points of the `space` that the `search` proposes,
//! with a `device_runner` for each device, and keeps a `journal`. The `finals` decide.
//!
//! Internal to Kiln: this interface may change in any release.

mod device_runner;
mod finals;
mod forest;
mod journal;
mod knobs;
mod options;
mod report;
mod script;
mod search;
mod session;
mod space;
mod store;
mod summary;
mod workload;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use kiln_exec_state::Schedules;
use kiln_jobs::launch::Launch;
use kiln_jobs::worker::DeviceSlot;
use kiln_jobs::{files, terminal};
use signal_hook::consts::{SIGINT, SIGTERM};

use finals::Finals;
use journal::Journal;
pub use options::Options;
pub use search::Strategy;
use session::Session;
use space::Space;
use store::Destinations;
pub use summary::Summary;
use workload::Workload;

/// Tunes a kernel of `launch`. `show` gets the results before the report, which takes a while, is
/// made.
pub fn tune(
    mut launch: Launch,
    options: &Options,
    show: impl FnOnce(&Summary) -> Result<()>,
) -> Result<()> {
    let end = Instant::now() + options.budget;
    launch.schedule = Some(Schedules::DEFAULT.into());
    check_tunable(&launch)?;
    let rules = launch.tune.rules().context("in `[tune]`")?;
    options.report.map(store::check_writable).transpose()?;
    let (workload, worker) = Workload::new(launch, options)?;
    let space = Space::new(
        rules,
        &workload.launch.options,
        &workload.launches,
        &workload.properties,
    )?;
    let places = Destinations::new(&workload, options.output)?;
    let mut journal = Journal::open(&places.journal, &workload.conditions()?, options.resume)?;
    let resumed = journal.trials.len();
    let devices = devices(&workload.properties.identical_devices, options.device);
    announce(&workload, &space, devices, resumed);

    let interrupted = catch_interrupts()?;
    let for_finals = finals::least_time(&workload, 2).clamp(options.budget / 6, options.budget / 2);
    let session = Session {
        workload: &workload,
        space: &space,
        strategy: options.strategy,
        deadline: end - for_finals,
        interrupted: &interrupted,
    };
    // A worker that knows of several servers would not outlive the loss of any one.
    let worker = devices[0].server.is_none().then_some(worker);
    let devices = session.run(devices, worker, &mut journal)?;
    let interrupted = interrupted.load(Ordering::Relaxed);
    if interrupted {
        terminal::note("interrupted: checking the best so far; interrupt again to stop at once");
    }
    let deadline = if interrupted { Instant::now() } else { end };
    let qualifiers = finals::qualifiers(&workload, &space, &journal.trials, for_finals);
    let Some((device, finals)) = devices.into_iter().find_map(|device| {
        let finals = Finals::hold(&workload, device, qualifiers.clone(), deadline);
        Some((
            device,
            finals.inspect_err(|error| device.report_loss(error)).ok()?,
        ))
    }) else {
        let kept = journal.trials.len();
        bail!("no device is left; the {kept} measurements are kept, and the next run goes on");
    };

    let cut_short = interrupted || journal.trials.is_empty();
    let summary = Summary {
        kernel: &workload.kernel,
        source: workload.launch.source.display().to_string(),
        device: &workload.device,
        route: &workload.properties.route,
        search: options.strategy,
        interrupted,
        winner: finals.winner().map(|winner| &winner.settings),
        speedup: finals.winner().map_or(1.0, |winner| winner.speedup),
        schedules: places.write(&workload, &finals, cut_short)?,
        finals: &finals.0,
        parameters: &space.parameters,
        resumed,
        trials: &journal.trials,
    };
    show(&summary)?;
    for path in &summary.schedules {
        terminal::note(format_args!("wrote {path}"));
    }
    let report = |path| write_report(path, &summary, &workload, device);
    options.report.map_or(Ok(()), report)
}

fn check_tunable(launch: &Launch) -> Result<()> {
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
    Ok(())
}

/// All equal devices, unless the user has named one of them by its index or its server.
fn devices<'a>(identical_devices: &'a [DeviceSlot], wanted: Option<&str>) -> &'a [DeviceSlot] {
    let names_one =
        |wanted: &str| wanted.parse::<usize>().is_ok() || wanted == identical_devices[0].name;
    match wanted.is_some_and(names_one) {
        true => &identical_devices[..1],
        false => identical_devices,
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

fn announce(workload: &Workload, space: &Space, devices: &[DeviceSlot], resumed: usize) {
    let (kernel, device, route) = (
        &workload.kernel,
        &workload.device,
        &workload.properties.route,
    );
    terminal::note(format_args!(
        "tuning `{kernel}` on {} ({}), by the {route} route; the default takes {}",
        device.device,
        device.driver,
        terminal::duration(workload.default_seconds)
    ));
    let names: Vec<&str> = space.parameters.iter().map(|p| p.name.as_str()).collect();
    if !names.is_empty() {
        terminal::note(format_args!("varying {}", names.join(", ")));
    }
    if devices.len() > 1 {
        let names: Vec<&str> = devices.iter().map(|device| device.name.as_str()).collect();
        terminal::note(format_args!(
            "sharing the work among devices {}",
            names.join(", ")
        ));
    }
    if resumed > 0 {
        terminal::note(format_args!("going on from {resumed} earlier measurements"));
    }
}

fn write_report(
    path: &Path,
    summary: &Summary,
    workload: &Workload,
    device: &DeviceSlot,
) -> Result<()> {
    let worker = workload.start_worker(device, Arc::default());
    let roofline = worker.and_then(|mut worker| worker.roofline(40 * workload.time_limit));
    files::write(path, report::page(summary, &roofline).as_bytes())?;
    terminal::note(format_args!("wrote {}", path.display()));
    Ok(())
}
