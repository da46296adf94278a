//! `kiln run`

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use kiln_checker::Faults;
use kiln_exec_report::{NO_FAULTS, verdict};
use kiln_jobs::job::Job;
use kiln_jobs::launch::override_entries;
use kiln_jobs::terminal;
use kiln_jobs::worker::{DeviceInfo, Environment, FirstLaunch, Purpose};
use serde::Serialize;

use super::check::{CheckFlags, Checker};
use crate::flags::{DeviceFlags, LaunchFlags, after_help};
use crate::output;

/// Run a kernel or a launch file once, and save or check its buffers
#[derive(Args)]
#[command(after_help = after_help(
    "kiln run saxpy.cl --global 1024 --arg y=zeros:1024 --arg x=random:1024 --arg a=2 \
     --out y=y.npy"
))]
pub struct RunFlags {
    /// A source (.cl, .clcpp, .spv, .ll or .bc), or a launch file (.toml)
    pub file: PathBuf,
    #[command(flatten)]
    pub launch: LaunchFlags,
    /// Save a buffer as FILE.npy, FILE.png or FILE.png:WIDTHxHEIGHT
    #[arg(long, value_name = "NAME=FILE")]
    pub out: Vec<String>,
    #[command(flatten)]
    pub checks: CheckFlags,
    #[command(flatten)]
    pub device: DeviceFlags,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

/// After this long, the user may well wonder whether a kernel will ever end.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
struct Summary {
    /// With `, ` between them if there are several.
    kernel: String,
    #[serde(flatten)]
    device: DeviceInfo,
    #[serde(flatten)]
    launch: FirstLaunch,
    outputs: Vec<String>,
    mismatches: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    faults: Option<Faults>,
}

pub fn run(flags: &RunFlags, build_options: &[String], environment: &Environment) -> Result<()> {
    let mut launch = flags.launch.read(&flags.file, build_options)?;
    override_entries(&mut launch.out, "--out", &flags.out)?;
    let (json, choice) = (flags.json, &flags.device);
    let checker = flags
        .checks
        .check
        .then(|| Checker::new(&flags.checks, choice.route))
        .transpose()?;
    let check = checker.as_ref().map(Checker::variable);
    let purpose = Purpose::Run { json, check };
    let (mut worker, device) = choice.open_worker(environment, purpose)?;
    let program = worker.build(&launch, choice.routing())?;
    let mut job = Job::new(&launch, &program)?;
    let is_covered =
        |Checker(_, policy): &Checker| job.kernels().iter().any(|name| policy.covers(name));
    ensure!(
        checker.as_ref().is_none_or(is_covered),
        "`--check-kernels` matches none of the job's kernels"
    );
    let outputs = job.outputs(&launch)?;
    worker.bind(&job)?;
    job.release_inputs();
    let expectations = job.expectations(&launch)?;

    let mut summary = Summary {
        kernel: job.kernels().join(", "),
        device,
        launch: match choice.timeout {
            Some(_) => worker.run()?,
            None => with_reminder(|| worker.run())?,
        },
        outputs: Vec::new(),
        mismatches: Vec::new(),
        faults: checker.as_ref().map(Checker::faults).transpose()?,
    };
    for (place, output) in outputs {
        output.save(&worker.read(place)?)?;
        summary.outputs.push(output.path().display().to_string());
    }
    for expectation in &expectations {
        let mismatch = worker.mismatch(&job, expectation, launch.tolerance)?;
        summary.mismatches.extend(mismatch);
    }
    if flags.json {
        output::print_json(&summary)?;
    } else if summary.mismatches.is_empty() {
        summary.tell();
    }
    summary.faults.as_ref().map_or(Ok(()), verdict)?;
    ensure!(summary.mismatches.is_empty(), summary.mismatches.join("\n"));
    Ok(())
}

/// Does the work, and points to `--timeout` if it takes long.
fn with_reminder<T>(work: impl FnOnce() -> T) -> T {
    let (_working, done) = mpsc::channel::<()>();
    thread::spawn(move || {
        if done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            terminal::note(format_args!(
                "note: still running after {PATIENCE:?}; `--timeout SECONDS` stops a kernel that \
                 never ends"
            ));
        }
    });
    work()
}

impl Summary {
    /// On standard error, as standard output is the kernel's.
    fn tell(&self) {
        terminal::note(format_args!(
            "ran `{}` in {} on {} ({}), by the {} route",
            self.kernel.replace(", ", "`, `"),
            terminal::duration(self.launch.run_seconds),
            self.device.device,
            self.device.driver,
            self.launch.route
        ));
        for path in &self.outputs {
            terminal::note(format_args!("wrote {path}"));
        }
        if self.faults.as_ref().is_some_and(Faults::is_empty) {
            terminal::note(NO_FAULTS);
        }
    }
}
