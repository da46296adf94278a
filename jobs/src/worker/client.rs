//! The command's side of a worker.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::net::Shutdown;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use kiln_exec_state::Schedules;
use kiln_monitor::{Logbook, Profile};
use kiln_process::message;
use kiln_runtime::{Route, Routing, remote};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::environment::Environment;
use super::explain::{Explained, Sources};
use super::protocol::{
    self, Build, Built, DeviceInfo, Failure, FirstLaunch, Open, Request, Start, Variant,
};
use super::roofline::Roofline;
use super::trials::{Prepared, Properties};
use crate::data::{Expectation, Tolerance};
use crate::files;
use crate::job::{Job, ProgramInfo};
use crate::launch::Launch;
use crate::terminal::{self, Rendered};

/// The argument that makes the running program a worker, by calling [`serve`](super::serve).
pub const WORKER_COMMAND: &str = "internal-worker";

/// Turns off the caches of pocl, NVIDIA, Intel's GPUs, AMD and Mesa. Intel's CPU runtime has none.
const NO_CACHES: [(&str, &str); 5] = [
    ("POCL_KERNEL_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("NEO_CACHE_PERSISTENT", "0"),
    ("AMD_COMGR_CACHE", "0"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
];

/// How long pocl-remote's servers may take to answer at first.
const CONNECTING: Duration = Duration::from_secs(60);

/// A result is compared in pieces of about this size.
const PIECE_BYTES: usize = 4 << 20;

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
    /// With samples of the code that the remarks are about. What the kernel prints is dropped.
    Explain,
    /// With no caches, and with the drivers of this `.icd` file or folder if one is given.
    Bench { drivers: Option<&'a Path> },
    /// With no caches, and with only this one of pocl-remote's servers if one is given.
    Tune { server: Option<&'a str> },
}

/// Why a worker gave no answer, if the kernel is not to blame.
#[derive(Debug)]
pub enum Stopped {
    Halted,
    ServerGone(String),
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stopped::Halted => f.write_str("the work was stopped"),
            Stopped::ServerGone(server) => write!(
                f,
                "the server at {server} has gone away: `pocld` has ended or cannot be reached"
            ),
        }
    }
}

impl std::error::Error for Stopped {}

pub struct Worker {
    process: Child,
    channel: UnixStream,
    /// The worker's standard error, where drivers write what their build logs say anyway.
    log: File,
    timeout: Option<Duration>,
    store: Option<PathBuf>,
    /// What drivers say of each candidate would bury the progress.
    shows_log: bool,
    repeats: bool,
    logbook: Option<Logbook>,
    halt: Option<Arc<AtomicBool>>,
}

impl Worker {
    /// Starts a worker on a device. `timeout` limits each build and each run of a job.
    pub fn open(
        environment: &Environment,
        purpose: Purpose,
        device: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<(Worker, DeviceInfo)> {
        let mut worker =
            Worker::spawn(environment, purpose, timeout).context("cannot start a child process")?;
        let device = device.map(str::to_owned);
        let is_for_tuning = matches!(purpose, Purpose::Tune { .. });
        let open = Open {
            device,
            is_for_tuning,
            logbook: (worker.logbook.as_ref()).and_then(|logbook| Some(logbook.path()?.into())),
        };
        let info = match environment.servers.is_empty() {
            true => worker.ask(&open, "the OpenCL driver", None)?,
            false => worker.ask(&open, "pocl-remote", Some(CONNECTING))?,
        };
        worker.logbook.iter_mut().for_each(Logbook::unlink);
        Ok((worker, info))
    }

    fn spawn(
        environment: &Environment,
        purpose: Purpose,
        timeout: Option<Duration>,
    ) -> io::Result<Worker> {
        let (ours, theirs) = UnixStream::pair()?;
        let log = tempfile::tempfile()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(WORKER_COMMAND);
        command
            .stdin(OwnedFd::from(theirs))
            .stderr(log.try_clone()?);
        // Of Kiln's cache, only the verdicts of self-tests stay, as those are not timed.
        let own_cache = kiln_compiler::cache_directory().map(|_| ("KILN_CACHE", "verdicts"));
        let no_caches = NO_CACHES.into_iter().chain(own_cache);
        match purpose {
            Purpose::Run { json: false, check } => command.envs(check),
            Purpose::Run { json: true, check } => command.stdout(io::stderr()).envs(check),
            Purpose::Explain => command.stdout(Stdio::null()).env("KILN_TIER", "optimised"),
            Purpose::Bench { drivers } => command
                .stdout(Stdio::null())
                .envs(no_caches)
                .envs(drivers.map(|path| ("OCL_ICD_VENDORS", path))),
            // In a group of its own, so that Ctrl-C is left to the command.
            Purpose::Tune { server } => command
                .stdout(Stdio::null())
                .envs(no_caches)
                .envs(server.into_iter().flat_map(remote::only_server))
                .process_group(0),
        };
        Ok(Worker {
            process: command.spawn()?,
            channel: ours,
            log,
            timeout,
            store: environment.store.clone(),
            shows_log: !matches!(purpose, Purpose::Tune { .. }),
            repeats: !matches!(purpose, Purpose::Run { .. }),
            logbook: match purpose {
                Purpose::Run { .. } => Some(Logbook::new(false)?),
                Purpose::Explain => Some(Logbook::new(true)?),
                Purpose::Bench { .. } | Purpose::Tune { .. } => None,
            },
            halt: None,
        })
    }

    /// Once `halt` is set, a wait for the worker ends it.
    pub fn halt_on(&mut self, halt: Arc<AtomicBool>) {
        self.halt = Some(halt);
    }

    /// Builds the launch's source, and shows the warnings of Kiln's compiler if that is in use.
    pub fn build(&mut self, launch: &Launch, routing: Routing) -> Result<ProgramInfo> {
        let built = self.build_with(launch, launch.schedule.clone(), routing)?;
        if let Some(warnings) = built
            .warnings
            .filter(|_| routing.route != Some(Route::Driver))
        {
            terminal::note(warnings);
        }
        Ok(built.program)
    }

    /// Builds a source whose warnings have been shown, under the default schedule.
    pub fn build_untuned(&mut self, launch: &Launch, routing: Routing) -> Result<()> {
        self.build_with(launch, Some(Schedules::DEFAULT.into()), routing)
            .map(drop)
    }

    fn build_with(
        &mut self,
        launch: &Launch,
        schedule: Option<PathBuf>,
        routing: Routing,
    ) -> Result<Built> {
        let build = Build {
            name: launch.source.display().to_string(),
            contents: files::read(&launch.source)?,
            spirv_version: launch.spirv_version.map(|version| version.to_string()),
            options: launch.options.clone(),
            schedule,
            store: self.store.clone(),
            routing,
            colour: terminal::colour(),
        };
        self.ask(&build, COMPILER, self.timeout)
    }

    /// Makes the job's buffers and kernels.
    pub fn bind(&mut self, job: &Job) -> Result<()> {
        let mut contents = job.buffers.iter().map(|memory| &memory.array.bytes[..]);
        let start = Start {
            sizes: contents.clone().map(<[u8]>::len).collect(),
            repeats: self.repeats,
            plan: job.plan.clone(),
        };
        // A worker that has ended may have said why.
        let _ = message::send(&self.channel, &start)
            .and_then(|()| contents.try_for_each(|bytes| (&self.channel).write_all(bytes)));
        for note in self.answer::<Vec<String>>(COMPILER, self.timeout)? {
            terminal::note(format_args!("note: {note}"));
        }
        Ok(())
    }

    /// The remarks on each of the job's calls. Nothing runs.
    pub fn explain(&mut self, job: &Job) -> Result<(Vec<Explained>, Sources)> {
        self.bind(job)?;
        self.ask(&protocol::Launch::Explain, COMPILER, self.timeout)
    }

    pub fn start(&mut self, job: &Job) -> Result<FirstLaunch> {
        self.bind(job)?;
        self.run()
    }

    /// Runs the job that was bound, and reports a fallback if there was one.
    pub fn run(&mut self) -> Result<FirstLaunch> {
        let first: FirstLaunch = self.ask(&protocol::Launch::Run, KERNEL, self.timeout)?;
        if let Some(fallback) = &first.fallback {
            terminal::note(format_args!("warning: {fallback}"));
        }
        Ok(first)
    }

    /// The bytes of the buffer at this place in the job.
    pub fn read(&mut self, place: usize) -> Result<Vec<u8>> {
        self.read_piece(place, 0..usize::MAX)
    }

    fn read_piece(&mut self, place: usize, piece: Range<usize>) -> Result<Vec<u8>> {
        let bytes: serde_bytes::ByteBuf = self.ask(&Request::Read(place, piece), KERNEL, None)?;
        Ok(bytes.into_vec())
    }

    /// What is wrong with the buffer at this place in `job`, if anything.
    pub fn mismatch(
        &mut self,
        job: &Job,
        (place, expectation): &(usize, Expectation),
        tolerance: Tolerance,
    ) -> Result<Option<String>> {
        let (mut comparison, mut start) = (expectation.compare(tolerance), 0);
        let step = PIECE_BYTES.next_multiple_of(expectation.element_size());
        while start < job.buffers[*place].array.bytes.len() {
            let piece = self.read_piece(*place, start..start + step)?;
            comparison.add(&piece);
            start += piece.len();
        }
        Ok(comparison.finish())
    }

    /// Runs the job again and again for about `time`, and gives the seconds that each run took.
    pub fn measure(&mut self, time: Duration, by_driver: bool) -> Result<Vec<f64>> {
        // One launch warms up, and the last may start just before the time is over.
        let limit = self.timeout.map(|timeout| time + 2 * timeout);
        self.ask(&Request::Measure(time, by_driver), KERNEL, limit)
    }

    /// Runs the job that was explained for about `time`. A run that takes longer than `limit` is
    /// stopped, and leaves the samples so far.
    pub fn sample(&mut self, time: Duration, limit: Duration) -> Result<()> {
        self.timeout = self.timeout.or(Some(limit));
        let left = time.checked_sub(Duration::from_secs_f64(self.run()?.run_seconds));
        left.map_or(Ok(()), |left| self.measure(left, false).map(drop))
    }

    pub fn profile(&self) -> Result<Profile> {
        Ok(Profile::read(
            self.logbook
                .as_ref()
                .context("the worker takes no samples")?,
        )?)
    }

    /// Starts to tune `kernel`, right after the job's first run.
    pub fn inspect(&mut self, kernel: &str, probes: Vec<String>) -> Result<Properties> {
        self.ask(&Request::Inspect(kernel.to_owned(), probes), COMPILER, None)
    }

    /// The inner error is that of a variant which does not build or launch.
    pub fn prepare(
        &mut self,
        slot: usize,
        variant: &Variant,
        limit: Duration,
    ) -> Result<Result<Prepared, String>> {
        self.timeout = Some(limit);
        self.ask(
            &Request::Prepare(slot, variant.clone()),
            KERNEL,
            Some(limit),
        )
    }

    /// As [`Worker::measure`], for the variant in `slot`.
    pub fn time(&mut self, slot: usize, time: Duration, limit: Duration) -> Result<Vec<f64>> {
        self.ask(&Request::Time(slot, time), KERNEL, Some(time + limit))
    }

    pub fn roofline(&mut self, limit: Duration) -> Result<Roofline> {
        self.timeout = Some(limit);
        self.ask(&Request::Roofline, KERNEL, Some(limit))
    }

    /// Sends a message and waits for the answer. If the worker dies, `suspect` gets the blame.
    fn ask<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        suspect: &str,
        limit: Option<Duration>,
    ) -> Result<T> {
        // A worker that has ended may have said why.
        let _ = message::send(&self.channel, request);
        self.answer(suspect, limit)
    }

    fn answer<T: DeserializeOwned>(&mut self, suspect: &str, limit: Option<Duration>) -> Result<T> {
        let answer = self
            .wait(limit)
            .and_then(|()| message::receive(&self.channel));
        let log = self.take_log()?;
        if self.shows_log && !matches!(answer, Ok(Err(_))) && !log.is_empty() {
            terminal::note(log.trim_end());
        }
        match answer {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(Failure::Diagnostics(text))) => Err(Rendered(text).into()),
            Ok(Err(Failure::Message(text))) => Err(anyhow!(text)),
            Ok(Err(Failure::ServerGone(server))) => Err(Stopped::ServerGone(server).into()),
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                self.process.kill()?;
                Err(Stopped::Halted.into())
            }
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                self.process.kill()?;
                ensure!(
                    [KERNEL, COMPILER].contains(&suspect),
                    "{suspect} did not answer within {:?}",
                    limit.unwrap_or_default()
                );
                let seconds = self.timeout.unwrap_or_default().as_millis() as f64 / 1000.0;
                bail!("{suspect} did not finish within the `--timeout` of {seconds} seconds")
            }
            Err(_) => Err(self.death(suspect)),
        }
    }

    /// Until there is something to read.
    fn wait(&self, limit: Option<Duration>) -> io::Result<()> {
        const NAP: Duration = Duration::from_millis(50);
        let start = Instant::now();
        loop {
            let left = limit.map_or(NAP, |limit| limit.saturating_sub(start.elapsed()));
            let nap = left.min(NAP).try_into().map_err(io::Error::other)?;
            let ready = poll(&mut [PollFd::new(&self.channel, PollFlags::IN)], Some(&nap));
            if !matches!(ready, Ok(0) | Err(Errno::INTR)) {
                return Ok(ready.map(drop)?);
            } else if (self.halt.as_ref()).is_some_and(|halt| halt.load(Ordering::Relaxed)) {
                return Err(ErrorKind::Interrupted.into());
            } else if left.is_zero() {
                return Err(ErrorKind::TimedOut.into());
            }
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
        let _ = self.channel.shutdown(Shutdown::Both);
        match self.process.wait() {
            Ok(_) if let Some(crash) = self.logbook.as_ref().and_then(Logbook::crash) => {
                anyhow!(crash)
            }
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
        let _ = self.channel.shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}
