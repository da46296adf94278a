//! The files in which a program leaves its counts, faults and recordings, and what is made of them
//! when it ends.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use kiln_checker::{Faults, Log};
use kiln_exec_state::{Settings, Tally};
use kiln_jobs::terminal::{self, Rendered};
use tempfile::TempDir;

use crate::record::Records;
use crate::{Choices, table, unchecked};

pub const NO_FAULTS: &str = "the checker found no faults";

const NOT_LOADED: &str = "the command never loaded Kiln's layer, so Kiln ran none of its kernels: \
    it made no OpenCL call, found no driver, cleared its environment, or has an OpenCL loader \
    that takes no layers; `kiln exec --own-driver` needs neither a layer nor another driver";

const TALLY: &str = "tally";

pub struct Supervisor {
    /// What the program must be given.
    pub settings: Settings,
    /// What to say if Kiln never loads.
    pub not_loaded: &'static str,
    choices: Choices,
    folder: TempDir,
    records: Option<Records>,
}

impl Supervisor {
    pub fn start(choices: Choices) -> Result<Supervisor> {
        let settings = choices.settings()?;
        let folder = tempfile::Builder::new()
            .prefix("kiln-exec-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .context("cannot make a temporary folder")?;
        let empty_file = |name| {
            let path = folder.path().join(name);
            let written =
                fs::write(&path, "").with_context(|| format!("cannot write {}", path.display()));
            written.map(|()| path)
        };
        let records = choices.record.as_deref().map(Records::new).transpose()?;
        let settings = Settings {
            tally: Some(empty_file(TALLY)?),
            faults: choices.check.then(|| empty_file("faults")).transpose()?,
            record: (records.as_ref()).map(|records| records.raw.path().to_owned()),
            ..settings
        };
        Ok(Supervisor {
            settings,
            not_loaded: NOT_LOADED,
            choices,
            folder,
            records,
        })
    }

    /// Only this user can enter it, and it is removed at the end.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Prints and saves what was asked for, and tells whether all was well. The checker's findings
    /// are the error.
    pub fn finish(self) -> Result<bool> {
        let faults = self.settings.faults.as_deref().map(Log::read).transpose();
        let faults = faults.context("cannot read the checker's log")?;
        let totals =
            Tally::read(&self.folder().join(TALLY)).context("cannot read the tally of launches")?;
        drop(self.folder);
        // Kernels that go past Kiln would go unchecked.
        let strict = self.choices.routing.strict || self.choices.check;
        let quiet = !self.choices.report;
        match &totals {
            None if strict => terminal::note(format_args!("error: {}", self.not_loaded)),
            _ if quiet => {}
            None => terminal::note(format_args!("warning: {}", self.not_loaded)),
            Some(totals) => terminal::note(table::table(&totals.rows)),
        }
        self.records
            .map(|records| records.finish(quiet))
            .transpose()?;
        let mut has_failed = strict && totals.is_none();
        if let Some((faults, totals)) = faults.zip(totals) {
            let gaps = unchecked::message(&totals);
            has_failed = gaps.inspect(|message| terminal::note(message)).is_some();
            verdict(&faults)?;
            if !has_failed && !quiet {
                terminal::note(NO_FAULTS);
            }
        }
        Ok(!has_failed)
    }
}

/// The report, as an error, if there are any faults.
pub fn verdict(faults: &Faults) -> Result<()> {
    match faults.is_empty() {
        true => Ok(()),
        false => Err(Rendered(faults.to_string()).into()),
    }
}
