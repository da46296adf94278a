//! What `kiln exec` tells the processes under it.

use std::env;
use std::path::PathBuf;

use kiln_checker::Log;
use kiln_runtime::Routing;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub routing: Routing,
    /// No report is wanted, so launches need not be counted.
    pub quiet: bool,
    /// Kiln's own device says that it is a GPU.
    pub as_gpu: bool,
    /// The file of the checker's [`Log`].
    pub faults: Option<PathBuf>,
    /// What `--schedule` names.
    pub schedule: Option<PathBuf>,
    /// The folder for a [`Recorder`](crate::Recorder).
    pub record: Option<PathBuf>,
    /// The same, for one that is sparing.
    pub record_for_profile: Option<PathBuf>,
    /// The file in which crashes and a profile are noted.
    pub logbook: Option<PathBuf>,
    /// The file of the [`Tally`](crate::Tally).
    pub tally: Option<PathBuf>,
    /// The socket at which `kiln exec` runs LLVM for the program.
    pub llvm_relay: Option<PathBuf>,
}

impl Settings {
    /// Holds the settings as JSON.
    pub const VARIABLE: &str = "KILN_INTERNAL_EXEC";

    /// `None` if `kiln exec` did not start this process.
    pub fn from_environment() -> Option<Settings> {
        serde_json::from_str(&env::var(Settings::VARIABLE).ok()?).ok()
    }

    pub fn fault_log(&self) -> Option<Log> {
        self.faults.as_deref().map(Log::at)
    }
}
