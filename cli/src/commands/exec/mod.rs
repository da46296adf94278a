//! `kiln exec`: runs a program with Kiln's layer under its OpenCL calls, or on Kiln's own driver.

mod child;
mod libraries;

use std::ffi::OsString;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::thread;

use anyhow::Result;
use clap::Args;
use kiln_checker::Log;
use kiln_exec_report::{Choices, Supervisor};
use kiln_exec_state::Settings;
use kiln_jobs::worker::Environment;
use kiln_runtime::Routing;

use super::check::{CheckFlags, require_native};
use crate::flags::RouteChoice;

const NO_DRIVER: &str = "the command never loaded Kiln's driver, so Kiln ran none of its kernels: \
    it made no OpenCL call, cleared its environment, or has no OpenCL loader";

/// Run a program that uses OpenCL, with Kiln compiling its kernels
#[derive(Args)]
#[command(after_help = "Example:\n  kiln exec --strict -- python3 simulate.py")]
pub struct ExecFlags {
    /// Give the program Kiln's own driver and no other, in place of the layer
    #[arg(long)]
    own_driver: bool,
    /// As --own-driver, and have its device say that it is a GPU
    #[arg(long)]
    as_gpu: bool,
    /// How kernels get to the device [default: auto]
    #[arg(long)]
    route: Option<RouteChoice>,
    /// Fail a build rather than fall back to the driver's compiler, and fail if Kiln never loads
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    checks: CheckFlags,
    /// Time each line, and write a page and a timeline to this folder [default: kiln-profile]
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true, default_missing_value = "kiln-profile")]
    profile: Option<PathBuf>,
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

impl ExecFlags {
    /// A variable stands for each flag that is left out.
    fn choices(&self) -> Result<Choices> {
        let set = Choices::from_environment()?;
        Ok(Choices {
            routing: Routing {
                route: self.route.map_or(set.routing.route, RouteChoice::route),
                strict: self.strict || set.routing.strict,
            },
            check: self.checks.check || set.check,
            checks: self.checks.choices(set.checks)?,
            has_no_verdict: false,
            profile: self.profile.clone().or(set.profile),
            report: !self.quiet,
            as_gpu: self.as_gpu || set.as_gpu,
            schedule: self.schedule.clone().or(set.schedule),
            record: self.record.clone().or(set.record),
        })
    }
}

pub fn exec(flags: &ExecFlags, environment: &Environment) -> Result<ExitCode> {
    let native_only = [
        (flags.checks.check, "--check"),
        (flags.own_driver, "--own-driver"),
        (flags.as_gpu, "--as-gpu"),
    ];
    for (_, flag) in native_only.into_iter().filter(|&(is_given, _)| is_given) {
        require_native(flags.route.unwrap_or(RouteChoice::Auto), flag);
    }
    let mut supervisor = Supervisor::start(flags.choices()?, Some(environment.clone()))?;
    supervisor.settings.llvm_relay = start_relay(supervisor.folder());
    let mut command = command(flags, &supervisor.settings)?;
    if flags.own_driver || flags.as_gpu {
        libraries::use_own_driver(&mut command)?;
        supervisor.not_loaded = NO_DRIVER;
    } else {
        libraries::add_layer(&mut command)?;
    }
    let status = child::run(command)?;
    Ok(match !supervisor.finish()? && status.success() {
        true => ExitCode::FAILURE,
        false => child::pass_on(status),
    })
}

fn command(flags: &ExecFlags, settings: &Settings) -> Result<Command> {
    let mut command = Command::new(&flags.command[0]);
    command
        .args(&flags.command[1..])
        .env(Settings::VARIABLE, serde_json::to_string(settings)?)
        // This one reaches programs that use Kiln's library.
        .envs(settings.faults.iter().map(|log| (Log::VARIABLE, log)));
    if let Some(helper) = kiln_llvm_client::find_helper() {
        command.env("KILN_LLVM", std::path::absolute(helper)?);
    }
    Ok(command)
}

/// Without a relay, as when the path is too long for a socket, the program starts its own helpers.
fn start_relay(folder: &Path) -> Option<PathBuf> {
    let socket = folder.join("llvm");
    let listener = UnixListener::bind(&socket).ok()?;
    let serve = move || kiln_llvm_client::serve_relay(&listener);
    thread::Builder::new().spawn(serve).ok().map(|_| socket)
}
