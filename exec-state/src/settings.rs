//! What `kiln exec` tells the processes under it.

use std::env;
use std::path::PathBuf;

use kiln_runtime::Routing;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub routing: Routing,
    /// No report is wanted, so launches need not be counted.
    pub quiet: bool,
    /// What `--schedule` names.
    pub schedule: Option<PathBuf>,
    /// The folder for a [`Recorder`](crate::Recorder).
    pub record: Option<PathBuf>,
    /// The file of the [`Tally`](crate::Tally).
    pub tally: Option<PathBuf>,
    /// The socket at which `kiln exec` runs LLVM for the layer.
    pub llvm_relay: Option<PathBuf>,
}

impl Settings {
    /// Holds the settings as JSON.
    pub const VARIABLE: &str = "KILN_INTERNAL_EXEC";

    /// The defaults, if `kiln exec` did not start this process.
    pub fn from_environment() -> Settings {
        let text = env::var(Settings::VARIABLE).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }
}
