//! What is done to launches besides running them.

use std::env;

use kiln_checker::Log;

/// A context applies these to all its launches. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    /// Launches run under the checker, which logs their faults here. That takes the `native` route.
    pub fault_log: Option<Log>,
    /// Each launch on `native` first runs under every variant, and fails unless all agree.
    pub compare_variants: bool,
}

impl Checks {
    /// What this process was started with. Only the ways into Kiln call this: the command,
    /// the layer and the library.
    pub fn from_environment() -> Checks {
        Checks {
            fault_log: env::var_os(Log::VARIABLE).map(|path| Log::at(path.as_ref())),
            compare_variants: env::var_os("KILN_COMPARE_VARIANTS").is_some_and(|set| set == "1"),
        }
    }
}
