//! `--check`, as `run` and `exec` share it.

use std::ffi::OsStr;

use anyhow::{Context, Result};
use kiln_checker::{Faults, Log};
use kiln_jobs::terminal::Rendered;
use tempfile::TempPath;

use crate::flags::{RouteChoice, exit_with_usage_error};

pub const NO_FAULTS: &str = "the checker found no faults";

/// Where the processes that run kernels leave the faults that they find.
pub struct Checker(TempPath);

impl Checker {
    pub fn new(route: RouteChoice) -> Result<Checker> {
        if !matches!(route, RouteChoice::Auto | RouteChoice::Native) {
            exit_with_usage_error("`--check` works only on the `native` route");
        }
        let log = tempfile::NamedTempFile::new().context("cannot make the checker's log")?;
        Ok(Checker(log.into_temp_path()))
    }

    /// What makes a child process check its launches.
    pub fn variable(&self) -> (&'static str, &OsStr) {
        (Log::VARIABLE, self.0.as_os_str())
    }

    pub fn faults(&self) -> Result<Faults> {
        Log::read(&self.0).context("cannot read the checker's log")
    }
}

/// The report, as an error, if there are any faults.
pub fn verdict(faults: &Faults) -> Result<()> {
    match faults.is_empty() {
        true => Ok(()),
        false => Err(Rendered(faults.to_string()).into()),
    }
}
