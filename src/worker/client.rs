//! The command's side of a worker.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{
    self, Build, Built, Channel, DeviceInfo, Failure, FirstLaunch, Open, Request, Start,
};
use crate::cli::{RouteChoice, WORKER_COMMAND};
use crate::files;
use crate::job::{Job, ProgramInfo};
use crate::launch::Launch;
use crate::terminal::{self, Rendered};

/// Turns off Kiln's cache of compiled code, and those of pocl, NVIDIA, Intel's GPUs, AMD and Mesa.
/// Intel's CPU runtime has none.
const NO_CACHES: [(&str, &str); 6] = [
    ("KILN_CACHE", "0"),
    ("POCL_KERNEL_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("NEO_CACHE_PERSISTENT", "0"),
    ("AMD_COMGR_CACHE", "0"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
];

/// Who is blamed for a crash.
const COMPILER: &str = "the compiler";
const KERNEL: &str = "the kernel";

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// What the kernel prints goes to standard output, unless that is kept for JSON. The
    /// variable, if any, turns the checker on.
    Run {
        json: bool,
        check: Option<(&'a str, &'a OsStr)>,
    },
    /// With no caches, and with the drivers of this `.icd` file or folder if one is given.
    Bench { drivers: Option<&'a Path> },
}

pub struct Worker {
    process: Child,
    channel: Channel,
    /// The worker's standard error, where drivers write what their build logs say anyway.
    log: File,
    timeout: Option<Duration>,
}

impl Worker {
    /// Starts a worker on a device. `timeout` limits each run of a job.
    pub fn open(
        purpose: Purpose,
        device: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<(Worker, DeviceInfo)> {
        let mut worker = Worker::spawn(purpose, timeout).context("cannot start a child process")?;
        let device = device.map(str::to_owned);
        let info = worker.ask(&Open { device }, "the OpenCL driver", None)?;
        Ok((worker, info))
    }

    fn spawn(purpose: Purpose, timeout: Option<Duration>) -> io::Result<Worker> {
        let (ours, theirs) = UnixStream::pair()?;
        let log = tempfile::tempfile()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(WORKER_COMMAND);
        command
            .stdin(OwnedFd::from(theirs))
            .stderr(log.try_clone()?);
        match purpose {
            Purpose::Run { json: false, check } => command.envs(check),
            Purpose::Run { json: true, check } => command.stdout(io::stderr()).envs(check),
            Purpose::Bench { drivers } => command
                .stdout(Stdio::null())
                .envs(NO_CACHES)
                .envs(drivers.map(|path| ("OCL_ICD_VENDORS", path))),
        };
        Ok(Worker {
            process: command.spawn()?,
            channel: Channel(ours),
            log,
            timeout,
        })
    }

    /// Builds the launch's source, and shows the warnings of Kiln's compiler if that is in use.
    pub fn build(
        &mut self,
        launch: &Launch,
        route: RouteChoice,
        strict: bool,
    ) -> Result<ProgramInfo> {
        let schedule = launch
            .schedule
            .as_deref()
            .filter(|_| route != RouteChoice::Driver);
        let read =
            |path: &Path| files::read_text(path).map(|text| (path.display().to_string(), text));
        let build = Build {
            name: launch.source.display().to_string(),
            contents: files::read(&launch.source)?,
            spirv_version: launch.spirv_version.map(|version| version.to_string()),
            options: launch.options.clone(),
            schedule: schedule.map(read).transpose()?,
            route,
            // The driver's compiler would ignore the schedule.
            strict: strict || schedule.is_some(),
            colour: terminal::colour(),
        };
        let built: Built = self.ask(&build, COMPILER, None)?;
        if let Some(warnings) = built.warnings.filter(|_| route != RouteChoice::Driver) {
            terminal::note(warnings);
        }
        Ok(built.program)
    }

    /// Makes the buffers, runs the job once, and reports a fallback if there was one.
    pub fn start(&mut self, job: &Job) -> Result<FirstLaunch> {
        let contents = job.buffers.iter().map(|memory| &memory.array.bytes[..]);
        let start = Start {
            buffers: contents.map(serde_bytes::Bytes::new).collect(),
            plan: job.plan.clone(),
        };
        self.ask::<()>(&start, COMPILER, None)?;
        let first: FirstLaunch = self.ask(&protocol::Launch, KERNEL, self.timeout)?;
        if let Some(fallback) = &first.fallback {
            terminal::note(format_args!("warning: {fallback}"));
        }
        Ok(first)
    }

    /// The bytes of the buffer at this place in the job.
    pub fn read(&mut self, place: usize) -> Result<Vec<u8>> {
        let bytes: serde_bytes::ByteBuf = self.ask(&Request::Read(place), KERNEL, None)?;
        Ok(bytes.into_vec())
    }

    /// Runs the job again and again for about `time`, and gives the seconds that each run took.
    pub fn measure(&mut self, time: Duration) -> Result<Vec<f64>> {
        // One launch warms up, and the last may start just before the time is over.
        let limit = self.timeout.map(|timeout| time + 2 * timeout);
        self.ask(&Request::Measure(time), KERNEL, limit)
    }

    /// Sends a message and waits for the answer. If the worker dies, `suspect` gets the blame.
    fn ask<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        suspect: &str,
        limit: Option<Duration>,
    ) -> Result<T> {
        self.channel.0.set_read_timeout(limit)?;
        let answer = (self.channel.send(message)).and_then(|()| self.channel.receive());
        let log = self.take_log()?;
        if !matches!(answer, Ok(Err(_))) && !log.is_empty() {
            terminal::note(log.trim_end());
        }
        match answer {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(Failure::Diagnostics(text))) => Err(Rendered(text).into()),
            Ok(Err(Failure::Message(text))) => Err(anyhow!(text)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                self.process.kill()?;
                let seconds = self.timeout.unwrap_or_default().as_secs_f64();
                bail!("the kernel did not finish within the `--timeout` of {seconds} seconds")
            }
            Err(_) => Err(self.death(suspect)),
        }
    }

    fn take_log(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.log.rewind()?;
        self.log.read_to_end(&mut bytes)?;
        self.log.set_len(0)?;
        self.log.rewind()?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn death(&mut self, suspect: &str) -> anyhow::Error {
        let _ = self.channel.0.shutdown(Shutdown::Both);
        match self.process.wait() {
            Ok(status) if suspect == KERNEL && status.signal().is_some() => anyhow!(
                "the kernel crashed ({status}); `--check` finds where it leaves its buffers"
            ),
            Ok(status) => anyhow!("{suspect} crashed ({status})"),
            Err(error) => error.into(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // The worker ends when its input does. Waiting lets the driver remove its temporary files.
        let _ = self.channel.0.shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}
