//! Tests whose input and expectations are one file, as in MLIR.
//!
//! ```text
//! // RUN: simplify
//! // CHECK: cir.binary shl %, %
//! // CHECK-NOT: cir.binary mul
//! int twice(int x) { return x * 2; }
//! // -----
//! int broken(void) { return y; } // expected-error {{`y` is not declared}}
//! ```
//!
//! A line `// -----` starts a new case. Each `RUN` line is given to the caller's function, and all
//! the case's marks must hold for each outcome. A case with no `RUN` line takes those of the case
//! before it.
//!
//! | Mark | What must hold |
//! |---|---|
//! | `// CHECK: text` | The output has the text, after what the last `CHECK` matched |
//! | `// CHECK-NOT: text` | It does not have the text between the matches of the `CHECK`s around this line |
//! | `// COUNT 2: text` | The whole output has the text just so many times, which may be 0 |
//! | `// OUTPUT: line` | These lines together are the whole output. `KILN_TEST_REFRESH=1` rewrites them, so one empty `// OUTPUT:` is enough to start |
//! | `expected-error {{text}}` | An error about this line has the text. Likewise `expected-warning` and `expected-note` |
//! | `expected-error@+1 {{text}}` | The same for a later line, with `@-1` an earlier one, and with `@unknown` no line |
//!
//! In the text of the first three, a `%` with no name after it stands for any SSA value. A diagnostic
//! that no mark expects fails the test, and so does a case that checks nothing.

mod checks;
mod diagnostics;
mod snapshot;

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub use diagnostics::Diagnostic;

const SEPARATOR: &str = "// -----\n";

/// One part of a file.
pub struct Case {
    pub path: PathBuf,
    /// The line of the file at which it starts, from 1.
    pub line: usize,
    /// Its text, after empty lines that keep the file's line numbers.
    pub text: String,
    /// What follows `RUN:` on each such line.
    pub runs: Vec<String>,
}

/// What came of one `RUN` line.
#[derive(Default)]
pub struct Outcome {
    pub output: String,
    pub diagnostics: Vec<Diagnostic>,
    /// The caller has checked something itself, so the case needs no mark.
    pub is_checked: bool,
}

impl From<String> for Outcome {
    fn from(output: String) -> Self {
        Outcome {
            output,
            ..Outcome::default()
        }
    }
}

impl From<Vec<Diagnostic>> for Outcome {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Outcome {
            diagnostics,
            ..Outcome::default()
        }
    }
}

impl Case {
    /// The file's path, as a name for messages.
    pub fn name(&self) -> &str {
        self.path.to_str().expect("paths of tests are UTF-8")
    }

    /// Each `// NAME: text` as its line's number, the name and the text.
    fn marks(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        let lines = self.text.lines().zip(1..);
        lines.filter_map(|(line, number)| {
            let (name, text) = line.split_once("// ")?.1.split_once(':')?;
            Some((number, name, text.strip_prefix(' ').unwrap_or(text)))
        })
    }

    /// What is wrong with `outcome`, by this case's marks.
    fn faults(&self, snapshot: Option<&str>, outcome: &Outcome) -> Vec<String> {
        let checks = checks::of(self);
        let expected = diagnostics::expected_by(self);
        if checks.is_empty() && expected.is_empty() && snapshot.is_none() && !outcome.is_checked {
            return vec!["the case checks nothing".into()];
        }
        let mut faults = diagnostics::compare(expected, &outcome.diagnostics);
        let unmet = checks::first_unmet(&checks, &outcome.output)
            .or_else(|| snapshot::difference(snapshot?, &outcome.output));
        faults.extend(unmet.map(|fault| format!("{fault}. The output is:\n{}", outcome.output)));
        faults
    }
}

/// The files at `path`, in order: itself, or those that lie directly in that folder.
pub fn files(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = path.as_ref();
    if path.is_file() {
        return vec![path.into()];
    }
    let entries = fs::read_dir(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    let mut files: Vec<_> = (entries.map(|entry| entry.unwrap().path()))
        .filter(|path| path.is_file())
        .collect();
    assert!(!files.is_empty(), "{path:?} has no files");
    files.sort();
    files
}

/// The cases of a file, or of the files in a folder.
pub fn cases(path: impl AsRef<Path>) -> Vec<Case> {
    let cases_of = |path: &PathBuf| split(path, &fs::read_to_string(path).unwrap());
    files(path).iter().flat_map(cases_of).collect()
}

fn split(path: &Path, text: &str) -> Vec<Case> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut cases: Vec<Case> = Vec::new();
    let mut lines_before = 0;
    for part in lines.split(|line| *line == SEPARATOR) {
        let mut case = Case {
            path: path.into(),
            line: lines_before + 1,
            text: "\n".repeat(lines_before) + &part.concat(),
            runs: Vec::new(),
        };
        let runs = case.marks().filter(|&(_, name, _)| name == "RUN");
        case.runs = runs.map(|(_, _, run)| run.trim().into()).collect();
        if case.runs.is_empty() {
            let previous = cases.last();
            let previous = previous.unwrap_or_else(|| panic!("{path:?} starts with no RUN line"));
            case.runs = previous.runs.clone();
        }
        cases.push(case);
        lines_before += part.len() + 1;
    }
    cases
}

/// Runs a file, or the files in a folder, and panics with all that failed.
///
/// `execute` does what one `RUN` line of a case says. It may panic to fail just that case.
#[track_caller]
pub fn run(path: impl AsRef<Path>, execute: impl Fn(&Case, &str) -> Outcome) {
    let mut faults = Vec::new();
    for path in files(path) {
        let text = fs::read_to_string(&path).unwrap();
        let (found, refreshed) = run_text(&path, &text, crate::is_refreshing(), &execute);
        faults.extend(found);
        if refreshed != text {
            fs::write(&path, refreshed).unwrap();
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// The faults of one file, and the text that it should have afterwards.
fn run_text(
    path: &Path,
    text: &str,
    refresh: bool,
    execute: &dyn Fn(&Case, &str) -> Outcome,
) -> (Vec<String>, String) {
    let (mut faults, mut parts) = (Vec::new(), Vec::new());
    for case in split(path, text) {
        let mut snapshot = snapshot::of(&case);
        let mut part = case.text.clone();
        for (index, run) in case.runs.iter().enumerate() {
            let found = match catch_unwind(AssertUnwindSafe(|| execute(&case, run))) {
                Ok(outcome) => {
                    if refresh && index == 0 && snapshot.is_some() {
                        part = snapshot::rewritten(&case, &outcome.output);
                        snapshot = Some(outcome.output.clone());
                    }
                    case.faults(snapshot.as_deref(), &outcome)
                }
                Err(_) => vec!["it panicked".into()],
            };
            let place = format!("{}:{}: RUN: {run}", case.name(), case.line);
            faults.extend(found.iter().map(|fault| format!("{place}\n{fault}")));
        }
        parts.push(part.split_off(case.line - 1));
    }
    (faults, parts.join(SEPARATOR))
}

#[cfg(test)]
mod tests;
