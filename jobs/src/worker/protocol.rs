//! What the command and a worker say to each other, over a socket that is the worker's standard
//! input. Both are the same program, so nothing here needs to stay as it is.
//!
//! The command sends [`Open`], [`Build`], [`Start`] and [`Launch`], and then any number of
//! [`Request`]s. Each has one answer, a `Result` with a [`Failure`]. [`kiln_process::message`]
//! frames them all.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use kiln_runtime::Routing;
use serde::{Deserialize, Serialize};

use crate::job::{Plan, ProgramInfo};

/// Answered by [`DeviceInfo`].
#[derive(Serialize, Deserialize)]
pub struct Open {
    pub device: Option<String>,
    /// The tuner will want to know the devices that are like it.
    pub is_for_tuning: bool,
    pub logbook: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub device: String,
    pub driver: String,
}

impl DeviceInfo {
    /// Whether it is Kiln's own device, which has no other compiler.
    pub fn is_kilns(&self) -> bool {
        self.driver.split(' ').next() == Some(kiln_runtime::OWN_PLATFORM)
    }
}

/// Answered by [`Built`].
#[derive(Serialize, Deserialize)]
pub struct Build {
    pub name: String,
    /// Of the file `name`: a source, or SPIR-V.
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
    pub spirv_version: Option<String>,
    pub options: Vec<String>,
    /// What `--schedule` names.
    pub schedule: Option<PathBuf>,
    /// The folder of tuned schedules. A worker's own cache may be off.
    pub store: Option<PathBuf>,
    pub routing: Routing,
    pub colour: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Built {
    pub program: ProgramInfo,
    pub warnings: Option<String>,
}

/// The buffers' bytes follow it, unframed. Answered by notes for the user, once the buffers and the
/// kernels are made.
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub sizes: Vec<usize>,
    /// The job will run again, so the worker keeps a copy of its inputs.
    pub repeats: bool,
    pub plan: Plan,
}

#[derive(Serialize, Deserialize)]
pub enum Launch {
    /// Answered by [`FirstLaunch`].
    Run,
    /// Answered by the remarks on each call and their sources. Another `Launch` may follow.
    Explain,
}

#[derive(Serialize, Deserialize)]
pub struct FirstLaunch {
    /// That of the first kernel that fell back, or else of the first kernel.
    pub route: String,
    pub fallback: Option<String>,
    /// The tuned schedules in use, with `, ` between them.
    pub schedule: Option<String>,
    /// From the source to the first result, without the making of buffers.
    pub compile_seconds: f64,
    /// The launches alone, by the driver's clock.
    pub run_seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Answered by these bytes of the buffer at this place in the job, or by all of an image.
    Read(usize, Range<usize>),
    /// Answered by the seconds that each run of the job took, of as many as fit in this time.
    /// If the flag is set, they are those of its kernels by the driver's clock.
    Measure(Duration, bool),
    /// Starts to tune a kernel, with scripts to try on it. Answered by a `Properties`.
    Inspect(String, Vec<String>),
    /// Puts a variant in a slot. Answered by a `Result` of `Prepared` or a message.
    Prepare(usize, Variant),
    /// As `Measure`, for the variant in a slot.
    Time(usize, Duration),
    /// Answered by a `Roofline`.
    Roofline,
}

/// How a candidate differs from the launch as it stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub script: Option<String>,
    /// Each is `NAME=VALUE`.
    pub defines: Vec<String>,
    pub global: Option<Vec<usize>>,
    pub local: Option<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
pub enum Failure {
    Diagnostics(String),
    Message(String),
    /// The device's server, at this address. This may come at any time.
    ServerGone(String),
}
