//! `kiln exec`: runs a program with Kiln's layer under its OpenCL calls.

mod child;
mod layer;
mod record;
mod report;
mod unchecked;

use std::ffi::OsString;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, thread};

use anyhow::{Context, Result};
use clap::Args;
use kiln_exec_state::{Schedules, Settings, Tally};
use kiln_jobs::terminal::{self, Rendered};
use kiln_runtime::Routing;

use super::check::{Checker, NO_FAULTS, verdict};
use crate::flags::RouteChoice;
use record::Records;

const NOT_LOADED: &str = "the command never loaded Kiln's layer, so Kiln ran none of its kernels: \
    it made no OpenCL call, found no driver, cleared its environment, or has an OpenCL loader \
    that takes no layers";

/// Run a program that uses OpenCL, with Kiln compiling its kernels
#[derive(Args)]
#[command(after_help = "Example:\n  kiln exec --strict -- python3 simulate.py")]
pub struct ExecFlags {
    /// How kernels get to the device
    #[arg(long, default_value = "auto")]
    route: RouteChoice,
    /// Fail a build rather than fall back to the driver's compiler, and fail if the layer never
    /// loads
    #[arg(long)]
    strict: bool,
    /// Find bad accesses, races, divergent barriers and reads of uninitialised local memory
    #[arg(long)]
    check: bool,
    /// A transform script, a folder of tuned ones, or `default` [default: what `kiln tune` stored]
    #[arg(long, value_name = "FILE")]
    schedule: Option<PathBuf>,
    /// Save each kernel's first launch at each size as a launch file in this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Leave out the report of kernels at the end
    #[arg(long)]
    quiet: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn exec(flags: &ExecFlags) -> Result<ExitCode> {
    let checker = flags.check.then(|| Checker::new(flags.route)).transpose()?;
    // Kernels that go past the layer would go unchecked.
    let strict = flags.strict || flags.check;
    let folder = tempfile::Builder::new()
        .prefix("kiln-exec-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()
        .context("cannot make a temporary folder")?;
    let tally = folder.path().join("tally");
    fs::write(&tally, "").with_context(|| format!("cannot write {}", tally.display()))?;
    let records = flags.record.as_deref().map(Records::new).transpose()?;
    let settings = Settings {
        routing: Routing {
            route: flags.route.route(),
            strict: flags.strict,
        },
        // The counts tell whether every launch was checked.
        quiet: flags.quiet && !flags.check,
        schedule: flags.schedule.as_deref().map(schedule).transpose()?,
        record: records
            .as_ref()
            .map(|records| records.raw.path().to_owned()),
        tally: Some(tally.clone()),
        llvm_relay: start_relay(folder.path()),
    };
    let mut command = command(flags, &settings)?;
    command.envs(checker.as_ref().map(Checker::variable));
    let status = child::run(command)?;
    let faults = checker.map(|checker| checker.faults()).transpose()?;

    let totals = Tally::read(&tally).context("cannot read the tally of launches")?;
    drop(folder);
    match &totals {
        None if strict => terminal::note(format_args!("error: {NOT_LOADED}")),
        _ if flags.quiet => {}
        None => terminal::note(format_args!("warning: {NOT_LOADED}")),
        Some(totals) => terminal::note(report::table(&totals.rows)),
    }
    records
        .map(|records| records.finish(flags.quiet))
        .transpose()?;
    let mut has_failed = strict && totals.is_none();
    if let Some((faults, totals)) = faults.zip(totals) {
        let gaps = unchecked::message(&totals);
        has_failed = gaps.inspect(|message| terminal::note(message)).is_some();
        verdict(&faults)?;
        if !has_failed && !flags.quiet {
            terminal::note(NO_FAULTS);
        }
    }
    Ok(match status.success() && has_failed {
        true => ExitCode::FAILURE,
        false => child::pass_on(status),
    })
}

/// Checks it now, and makes it a path that holds in whatever folder the program moves to.
fn schedule(path: &Path) -> Result<PathBuf> {
    Schedules::open(Some(path), None).map_err(Rendered::from)?;
    Ok(match path == Path::new(Schedules::DEFAULT) {
        true => path.to_owned(),
        false => std::path::absolute(path)?,
    })
}

fn command(flags: &ExecFlags, settings: &Settings) -> Result<Command> {
    let mut command = Command::new(&flags.command[0]);
    command
        .args(&flags.command[1..])
        .env(layer::VARIABLE, layer::with_others()?)
        .env(Settings::VARIABLE, serde_json::to_string(settings)?);
    if let Some(helper) = kiln_llvm_client::find_helper() {
        command.env("KILN_LLVM", std::path::absolute(helper)?);
    }
    Ok(command)
}

/// Without a relay, as when the path is too long for a socket, the layer starts its own helpers.
fn start_relay(folder: &Path) -> Option<PathBuf> {
    let socket = folder.join("llvm");
    let listener = UnixListener::bind(&socket).ok()?;
    let serve = move || kiln_llvm_client::serve_relay(&listener);
    thread::Builder::new().spawn(serve).ok().map(|_| socket)
}
