//! Faults as the user gets them: one report for each source line.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A longer source line is cut short.
const MAX_LINE_LENGTH: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    OutOfBounds,
    Misaligned,
    Race,
    DivergentBarrier,
    Uninitialised,
    Image,
    AsyncCopy,
    Forbidden,
    LaunchRace,
}

impl FaultKind {
    pub(crate) const ALL: [FaultKind; 9] = {
        use FaultKind::*;
        [
            OutOfBounds,
            Misaligned,
            Race,
            DivergentBarrier,
            Uninitialised,
            Image,
            AsyncCopy,
            Forbidden,
            LaunchRace,
        ]
    };

    /// As JSON has it.
    pub(crate) fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    pub(crate) const fn title(self) -> &'static str {
        match self {
            FaultKind::OutOfBounds => "out-of-bounds access",
            FaultKind::Misaligned => "misaligned access",
            FaultKind::Race => "data race",
            FaultKind::DivergentBarrier => "divergent barrier",
            FaultKind::Uninitialised => "uninitialised value",
            FaultKind::Image => "misuse of an image",
            FaultKind::AsyncCopy => "faulty asynchronous copy",
            FaultKind::Forbidden => "forbidden access",
            FaultKind::LaunchRace => "race between launches",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: String,
    pub number: usize,
    pub text: String,
}

/// Gives the line of a site's position.
pub type Locate = Arc<dyn Fn(u32) -> SourceLine + Send + Sync>;

impl SourceLine {
    pub fn new(file: &str, number: usize, text: &str) -> SourceLine {
        SourceLine {
            file: file.to_owned(),
            number,
            text: text.trim().chars().take(MAX_LINE_LENGTH).collect(),
        }
    }
}

/// All faults of one kind, on one line and one object. The details are the first one's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub kernel: String,
    pub file: String,
    pub line: usize,
    pub source: String,
    pub count: u64,
    /// The global id.
    pub work_item: Vec<u64>,
    /// The argument or variable.
    pub object: Option<String>,
    pub index: Option<i64>,
    pub length: Option<u64>,
    pub message: String,
}

type Key = (String, usize, String, FaultKind, Option<String>);

/// The faults of any number of launches, in the order of the source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Fault>", into = "Vec<Fault>")]
pub struct Faults(BTreeMap<Key, Fault>);

impl Faults {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn merge(&mut self, later: Faults) {
        self.extend(later.0.into_values());
    }
}

impl Extend<Fault> for Faults {
    fn extend<I: IntoIterator<Item = Fault>>(&mut self, faults: I) {
        for fault in faults {
            // Programs that an application builds from strings may share a name.
            let (file, source) = (fault.file.clone(), fault.source.clone());
            let key = (file, fault.line, source, fault.kind, fault.object.clone());
            let known = self.0.entry(key);
            (known.and_modify(|known| known.count += fault.count)).or_insert(fault);
        }
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Faults {
        let mut all = Faults::default();
        all.extend(faults);
        all
    }
}

impl From<Vec<Fault>> for Faults {
    fn from(faults: Vec<Fault>) -> Faults {
        faults.into_iter().collect()
    }
}

impl From<Faults> for Vec<Fault> {
    fn from(faults: Faults) -> Vec<Fault> {
        faults.0.into_values().collect()
    }
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults: Vec<&Fault> = self.0.values().collect();
        let mut lines = 0;
        for line in
            faults.chunk_by(|a, b| (&a.file, a.line, &a.source) == (&b.file, b.line, &b.source))
        {
            write_line(f, line)?;
            lines += 1;
        }
        let total = faults.iter().map(|fault| fault.count).sum();
        let (total, lines) = (counted(total, "fault"), counted(lines, "line"));
        write!(f, "error: the checker found {total}, on {lines}")
    }
}

fn write_line(f: &mut fmt::Formatter<'_>, faults: &[&Fault]) -> fmt::Result {
    let mut titles: Vec<_> = faults.iter().map(|fault| fault.kind.title()).collect();
    titles.dedup();
    let (first, titles) = (faults[0], titles.join(" and "));
    let margin = " ".repeat(first.line.to_string().len());
    writeln!(f, "error: {titles} in kernel `{}`", first.kernel)?;
    writeln!(f, "{margin}--> {}:{}", first.file, first.line)?;
    writeln!(f, "{} | {}", first.line, first.source)?;
    for fault in faults {
        let times = counted(fault.count, "time");
        writeln!(f, "{margin} = {} ({times})", fault.message)?;
    }
    writeln!(f)
}
