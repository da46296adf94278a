//! What a user can ask for, by a flag of `kiln exec` or by a variable.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use kiln_checker::{Policy, Suppression};
use kiln_exec_state::{Schedules, Settings};
use kiln_jobs::files;
use kiln_jobs::terminal::Rendered;
use kiln_runtime::{Route, Routing};

#[derive(Clone, Default)]
pub struct Choices {
    pub routing: Routing,
    pub check: bool,
    pub checks: CheckChoices,
    /// The pytest plugin says which tests have failed, and that is the whole verdict.
    pub has_no_verdict: bool,
    /// The folder to write a profile to.
    pub profile: Option<PathBuf>,
    pub report: bool,
    pub as_gpu: bool,
    pub schedule: Option<PathBuf>,
    pub record: Option<PathBuf>,
}

/// What the checker looks at, and where its findings go.
#[derive(Clone, Default)]
pub struct CheckChoices {
    /// Patterns, with commas between them.
    pub kernels: Option<String>,
    pub suppressions: Option<PathBuf>,
    pub json: Option<PathBuf>,
}

impl CheckChoices {
    pub fn policy(&self) -> Result<Policy> {
        let read = |path: &Path| {
            let parsed = Suppression::parse_all(&files::read_text(path)?);
            parsed.map_err(|(line, fault)| anyhow!("{}:{line}: {fault}", path.display()))
        };
        let patterns = self.kernels.iter().flat_map(|list| list.split(','));
        Ok(Policy {
            kernels: patterns.map(|pattern| pattern.trim().into()).collect(),
            suppressions: self.suppressions.as_deref().map_or(Ok(Vec::new()), read)?,
            json: self.json.as_ref().map(path::absolute).transpose()?,
            announces: false,
        })
    }
}

impl Choices {
    pub fn from_environment() -> Result<Choices> {
        Ok(Choices {
            routing: Routing {
                route: route("KILN_ROUTE")?,
                strict: switch("KILN_STRICT")?,
            },
            check: switch("KILN_CHECK")?,
            checks: CheckChoices {
                kernels: variable("KILN_CHECK_KERNELS").map(|list| list.to_string_lossy().into()),
                suppressions: variable("KILN_SUPPRESSIONS").map(PathBuf::from),
                json: variable("KILN_CHECK_JSON").map(PathBuf::from),
            },
            has_no_verdict: switch("KILN_INTERNAL_NO_VERDICT")?,
            profile: variable("KILN_PROFILE").map(path::absolute).transpose()?,
            report: switch("KILN_REPORT")?,
            as_gpu: switch("KILN_AS_GPU")?,
            schedule: variable("KILN_SCHEDULE").map(PathBuf::from),
            // The program may move to another folder before it ends.
            record: variable("KILN_RECORD").map(path::absolute).transpose()?,
        })
    }

    /// Whether there is anything to do when the program ends.
    pub fn needs_supervisor(&self) -> bool {
        self.check || self.report || self.record.is_some() || self.profile.is_some()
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
            quiet: !self.report && !self.check && self.profile.is_none(),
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
