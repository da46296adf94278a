//! What the command and a worker say to each other, over a socket that is the worker's standard
//! input. Both are the same program, so nothing here needs to stay as it is.
//!
//! The command sends [`Open`], [`Build`], [`Start`] and [`Launch`], and then any number of
//! [`Request`]s. Each has one answer, a `Result` with a [`Failure`].

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use kiln_runtime::Routing;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::trials::Variant;
use crate::job::{Plan, ProgramInfo};

/// Answered by [`DeviceInfo`].
#[derive(Serialize, Deserialize)]
pub struct Open {
    pub device: Option<String>,
    /// The tuner will want to know the devices that are like it.
    pub is_for_tuning: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub device: String,
    pub driver: String,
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

/// Answered by notes for the user, once the buffers and the kernels are made.
#[derive(Serialize, Deserialize)]
pub struct Start<'a> {
    #[serde(borrow)]
    pub buffers: Vec<&'a serde_bytes::Bytes>,
    pub plan: Plan,
}

#[derive(Serialize, Deserialize)]
pub enum Launch {
    /// Answered by [`FirstLaunch`].
    Run,
    /// Answered by the remarks on each call and their sources, which ends the conversation.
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
    /// Answered by the bytes of the buffer at this place in the job.
    Read(usize),
    /// Answered by the seconds that each run of the job took, of as many as fit in this time.
    Measure(Duration),
    /// Starts to tune a kernel, with scripts to try on it. Answered by a `Properties`.
    Inspect(String, Vec<String>),
    /// Puts a variant in a slot. Answered by a `Result` of `Prepared` or a message.
    Prepare(usize, Variant),
    /// As `Measure`, for the variant in a slot.
    Time(usize, Duration),
    /// Answered by a `Roofline`.
    Roofline,
}

#[derive(Serialize, Deserialize)]
pub enum Failure {
    Diagnostics(String),
    Message(String),
    /// The device's server, at this address. This may come at any time.
    ServerGone(String),
}

pub struct Channel(pub UnixStream);

impl Channel {
    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
        (&self.0).write_all(&bytes.len().to_ne_bytes())?;
        (&self.0).write_all(&bytes)
    }

    pub fn receive_bytes(&self) -> io::Result<Vec<u8>> {
        let mut length = [0; size_of::<usize>()];
        (&self.0).read_exact(&mut length)?;
        let mut bytes = vec![0; usize::from_ne_bytes(length)];
        (&self.0).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        postcard::from_bytes(&self.receive_bytes()?).map_err(io::Error::other)
    }
}
