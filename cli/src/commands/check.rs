//! `--check`

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use kiln_checker::{Faults, Log, Policy};
use kiln_exec_report::CheckChoices;
use kiln_jobs::files;
use tempfile::TempPath;

use crate::flags::{RouteChoice, exit_with_usage_error};

#[derive(Args)]
pub struct CheckFlags {
    /// Find bad accesses, races, divergent barriers and uses of uninitialised values
    #[arg(long)]
    pub check: bool,
    /// Check only the kernels that match one of these, in which * stands for anything
    #[arg(long, value_name = "NAME,…", requires = "check")]
    check_kernels: Option<String>,
    /// Leave out the faults that this file lists
    #[arg(long, value_name = "FILE", requires = "check")]
    suppressions: Option<PathBuf>,
    /// Write each launch's faults to this file as they are found, one JSON object a line
    #[arg(long, value_name = "FILE", requires = "check")]
    check_json: Option<PathBuf>,
}

impl CheckFlags {
    /// `others` stand for the flags that are left out.
    pub fn choices(&self, others: CheckChoices) -> Result<CheckChoices> {
        self.check_json
            .iter()
            .try_for_each(|path| files::write(path, b""))?;
        Ok(CheckChoices {
            kernels: self.check_kernels.clone().or(others.kernels),
            suppressions: self.suppressions.clone().or(others.suppressions),
            json: self.check_json.clone().or(others.json),
        })
    }
}

pub fn require_native(route: RouteChoice, flag: &str) {
    if !matches!(route, RouteChoice::Auto | RouteChoice::Native) {
        exit_with_usage_error(format!("`{flag}` works only on the `native` route"));
    }
}

/// Where the processes that run kernels leave the faults that they find.
pub struct Checker(pub TempPath, pub Policy);

impl Checker {
    pub fn new(flags: &CheckFlags, route: RouteChoice) -> Result<Checker> {
        require_native(route, "--check");
        let log = tempfile::NamedTempFile::new().context("cannot make the checker's log")?;
        let policy = flags.choices(CheckChoices::default())?.policy()?;
        Log::create(log.path(), &policy).context("cannot write the checker's log")?;
        Ok(Checker(log.into_temp_path(), policy))
    }

    /// What makes a child process check its launches.
    pub fn variable(&self) -> (&'static str, &OsStr) {
        (Log::VARIABLE, self.0.as_os_str())
    }

    pub fn faults(&self) -> Result<Faults> {
        Log::read(&self.0).context("cannot read the checker's log")
    }
}
