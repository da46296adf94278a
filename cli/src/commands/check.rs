//! `kiln run --check`

use std::ffi::OsStr;

use anyhow::{Context, Result};
use kiln_checker::{Faults, Log};
use tempfile::TempPath;

use crate::flags::{RouteChoice, exit_with_usage_error};

pub fn require_native(route: RouteChoice, flag: &str) {
    if !matches!(route, RouteChoice::Auto | RouteChoice::Native) {
        exit_with_usage_error(format!("`{flag}` works only on the `native` route"));
    }
}

/// Where the processes that run kernels leave the faults that they find.
pub struct Checker(TempPath);

impl Checker {
    pub fn new(route: RouteChoice) -> Result<Checker> {
        require_native(route, "--check");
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
