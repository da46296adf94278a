//! What workers take from the environment's variables.

use std::path::PathBuf;

use kiln_runtime::Checks;

/// The command reads these once and hands them on.
#[derive(Clone)]
pub struct Environment {
    /// The folder of tuned schedules, unless the cache is off.
    pub store: Option<PathBuf>,
    /// The server of each of pocl-remote's devices.
    pub servers: Vec<String>,
    pub checks: Checks,
}
