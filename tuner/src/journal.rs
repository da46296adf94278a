//! Every finished measurement, on disk at once: a line of JSON each, after one that says what they
//! are of. A later run goes on from them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kiln_jobs::files;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// The value of each parameter that is not left at its default, by name.
pub type Settings = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Heading {
    version: u32,
    /// A hash of all that the measurements depend on.
    #[serde(default)]
    subject: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub settings: Settings,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The seconds of searching, in all runs, when it was finished.
    pub at_seconds: f64,
    pub device: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    /// The default's time over the candidate's.
    Measured {
        speedup: f64,
    },
    /// Slow enough to be given up after a launch or two.
    Dropped {
        speedup: f64,
    },
    Wrong {
        reason: String,
    },
    /// It did not build or launch, or it crashed or hung.
    Failed {
        reason: String,
    },
}

impl Outcome {
    pub fn speedup(&self) -> Option<f64> {
        match self {
            Outcome::Measured { speedup } | Outcome::Dropped { speedup } => Some(*speedup),
            Outcome::Wrong { .. } | Outcome::Failed { .. } => None,
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Outcome::Measured { .. } | Outcome::Dropped { .. } => None,
            Outcome::Wrong { reason } | Outcome::Failed { reason } => Some(reason),
        }
    }
}

pub struct Journal {
    path: PathBuf,
    file: File,
    pub trials: Vec<Trial>,
}

impl Journal {
    /// With `resume`, it keeps the trials that are there if they are of the same `subject`.
    pub fn open(path: &Path, subject: &str, resume: bool) -> Result<Journal> {
        let old = fs::read(path).ok().filter(|_| resume).unwrap_or_default();
        let trials = parse(&String::from_utf8_lossy(&old), subject)
            .with_context(|| format!("cannot go on from `{}`", path.display()))?;
        // Written anew, so that nothing is added to a line that a kill has cut short.
        let (version, subject) = (VERSION, subject.to_owned());
        let mut text = line(&Heading { version, subject })?;
        for trial in &trials {
            text += &line(trial)?;
        }
        files::write(path, text.as_bytes())?;
        let file = File::options().append(true).open(path);
        Ok(Journal {
            file: file.with_context(|| format!("cannot write `{}`", path.display()))?,
            path: path.to_owned(),
            trials,
        })
    }

    pub fn add(&mut self, trial: Trial) -> Result<()> {
        let written = self.file.write_all(line(&trial)?.as_bytes());
        self.trials.push(trial);
        written.with_context(|| format!("cannot write `{}`", self.path.display()))
    }
}

fn line(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)? + "\n")
}

fn parse(text: &str, subject: &str) -> Result<Vec<Trial>> {
    let mut lines = text.lines();
    let Ok(heading) = serde_json::from_str::<Heading>(lines.next().unwrap_or_default()) else {
        return Ok(Vec::new());
    };
    ensure!(
        heading.version == VERSION,
        "it has version {}, but this Kiln reads only version {VERSION}; `--fresh` starts anew",
        heading.version
    );
    let lines = lines.filter(|_| heading.subject == subject);
    let trials = lines.filter_map(|line| serde_json::from_str(line).ok());
    Ok(trials.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its last line is cut short.
    const SAMPLE: &str = include_str!("../../tests/samples/tuning-1.jsonl");

    #[test]
    fn a_journal_of_version_1_is_carried_on() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        fs::write(&path, SAMPLE).unwrap();
        let mut journal = Journal::open(&path, "5ub", true).unwrap();
        let speedups: Vec<_> = journal.trials.iter().map(|t| t.outcome.speedup()).collect();
        assert_eq!(speedups, [Some(1.25), Some(0.2), None, None]);
        journal.add(journal.trials[0].clone()).unwrap();
        assert_eq!(Journal::open(&path, "5ub", true).unwrap().trials.len(), 5);
        assert_eq!(Journal::open(&path, "other", true).unwrap().trials.len(), 0);
    }
}
