//! What a user can ask for, by a flag of `kiln exec` or by a variable.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use kiln_exec_state::{Schedules, Settings};
use kiln_jobs::terminal::Rendered;
use kiln_runtime::{Route, Routing};

#[derive(Clone, Default)]
pub struct Choices {
    pub routing: Routing,
    pub check: bool,
    pub report: bool,
    pub as_gpu: bool,
    pub schedule: Option<PathBuf>,
    pub record: Option<PathBuf>,
}

impl Choices {
    pub fn from_environment() -> Result<Choices> {
        Ok(Choices {
            routing: Routing {
                route: route("KILN_ROUTE")?,
                strict: switch("KILN_STRICT")?,
            },
            check: switch("KILN_CHECK")?,
            report: switch("KILN_REPORT")?,
            as_gpu: switch("KILN_AS_GPU")?,
            schedule: variable("KILN_SCHEDULE").map(PathBuf::from),
            // The program may move to another folder before it ends.
            record: variable("KILN_RECORD").map(path::absolute).transpose()?,
        })
    }

    /// Whether there is anything to do when the program ends.
    pub fn needs_supervisor(&self) -> bool {
        self.check || self.report || self.record.is_some()
    }

    /// Without the files that a [`Supervisor`](crate::Supervisor) adds.
    pub fn settings(&self) -> Result<Settings> {
        let is_native = matches!(self.routing.route, None | Some(Route::Native));
        ensure!(
            is_native || !self.check,
            "the checker works only on the `native` route"
        );
        Ok(Settings {
            routing: self.routing,
            // The counts tell whether every launch was checked.
            quiet: !self.report && !self.check,
            as_gpu: self.as_gpu,
            schedule: self.schedule.as_deref().map(schedule).transpose()?,
            ..Settings::default()
        })
    }
}

/// Checks it now, and makes it a path that holds in whatever folder the program moves to.
fn schedule(path: &Path) -> Result<PathBuf> {
    Schedules::open(Some(path), None).map_err(Rendered::from)?;
    Ok(match path == Path::new(Schedules::DEFAULT) {
        true => path.to_owned(),
        false => path::absolute(path)?,
    })
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn word(name: &str) -> Option<String> {
    Some(variable(name)?.to_string_lossy().trim().to_lowercase())
}

fn switch(name: &str) -> Result<bool> {
    match word(name).as_deref() {
        None | Some("0" | "false" | "no" | "off") => Ok(false),
        Some("1" | "true" | "yes" | "on") => Ok(true),
        Some(other) => bail!("{name} is `{other}`, but must be 1 or 0"),
    }
}

fn route(name: &str) -> Result<Option<Route>> {
    let Some(word) = word(name).filter(|word| word != "auto") else {
        return Ok(None);
    };
    let found = Route::ALL.into_iter().find(|route| route.name() == word);
    let names = Route::ALL.map(Route::name).join(", ");
    ensure!(
        found.is_some(),
        "{name} is `{word}`, but must be one of auto, {names}"
    );
    Ok(found)
}
