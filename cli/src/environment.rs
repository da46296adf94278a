//! Reads the environment's variables, so that the crates below get them as values.

use std::env;
use std::io::{self, IsTerminal};

use kiln_exec_state::Schedules;
use kiln_jobs::worker::Environment;
use kiln_runtime::{Checks, remote};

pub fn wants_colour() -> bool {
    let variable = |name| env::var_os(name).unwrap_or_default();
    io::stderr().is_terminal() && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
}

pub fn for_workers() -> Environment {
    Environment {
        checks: Checks::from_environment(),
        store: Schedules::store_folder(),
        servers: remote::named_servers(),
    }
}
