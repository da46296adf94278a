//! The files in which a program leaves its counts, faults and recordings, and what is made of them
//! when it ends.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use kiln_checker::{Faults, Log, Policy};
use kiln_exec_state::{Settings, Tally};
use kiln_jobs::terminal::{self, Rendered};
use kiln_jobs::worker::Environment;
use kiln_monitor::{Logbook, Profile};
use tempfile::TempDir;

use crate::record::Records;
use crate::{Choices, profile, table, unchecked};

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
    /// Only the command can start the workers that complete a profile.
    workers: Option<(Environment, Records)>,
    logbook: Option<Logbook>,
    policy: Policy,
    choices: Choices,
    folder: TempDir,
    records: Option<Records>,
}

impl Supervisor {
    pub fn start(choices: Choices, workers: Option<Environment>) -> Result<Supervisor> {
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
        let policy = match choices.check {
            true => Policy {
                announces: true,
                ..choices.checks.policy()?
            },
            false => Policy::default(),
        };
        let faults = choices.check.then(|| folder.path().join("faults"));
        (faults
            .iter()
            .try_for_each(|path| Log::create(path, &policy)))
        .context("cannot make the checker's log")?;
        choices
            .profile
            .as_deref()
            .map(profile::prepare)
            .transpose()?;
        // With no command around it, a process that crashes has nobody to tell.
        let is_read = workers.is_some() || choices.profile.is_some();
        let logbook = is_read
            .then(|| Logbook::new(choices.profile.is_some()))
            .transpose();
        let logbook = logbook.context("cannot make a temporary file")?;
        let workers = workers.filter(|_| choices.profile.is_some());
        let workers = workers
            .map(|environment| Records::new(folder.path()).map(|records| (environment, records)));
        let workers = workers.transpose()?;
        let settings = Settings {
            logbook: logbook.as_ref().and_then(Logbook::path).map(Path::to_owned),
            record_for_profile: workers
                .as_ref()
                .map(|(_, records)| records.raw.path().to_owned()),
            tally: Some(empty_file(TALLY)?),
            faults,
            record: (records.as_ref()).map(|records| records.raw.path().to_owned()),
            ..settings
        };
        Ok(Supervisor {
            settings,
            not_loaded: NOT_LOADED,
            workers,
            logbook,
            policy,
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
        if let Some(crash) = self.logbook.as_ref().and_then(Logbook::crash) {
            terminal::note(format_args!("error: {crash}"));
        }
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
        if let (Some(folder), Some(logbook), Some(totals)) =
            (&self.choices.profile, &self.logbook, &totals)
        {
            let workers = self
                .workers
                .as_ref()
                .map(|(environment, records)| (environment, records));
            profile::save(folder, &Profile::read(logbook)?, &totals.rows, workers)?;
        }
        let mut has_failed = strict && totals.is_none();
        if let Some((faults, mut totals)) =
            faults.zip(totals).filter(|_| !self.choices.has_no_verdict)
        {
            totals.rows.retain(|row| self.policy.covers(&row.kernel));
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
