//! `expected-error` and its like.

use std::fmt;

use super::Case;

/// A message that a `RUN` line gave, or that a mark expects.
pub struct Diagnostic {
    /// The word after `expected-`, such as `error`.
    pub kind: String,
    /// Its line in the file, if it is about one.
    pub line: Option<usize>,
    pub message: String,
}

impl Diagnostic {
    pub fn new(kind: &str, line: Option<usize>, message: &str) -> Self {
        Diagnostic {
            kind: kind.into(),
            line,
            message: message.into(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{} at line {line}: {}", self.kind, self.message),
            None => write!(f, "{} at no line: {}", self.kind, self.message),
        }
    }
}

pub fn expected_by(case: &Case) -> Vec<Diagnostic> {
    let mut expected = Vec::new();
    for (text, line) in case.text.lines().zip(1..) {
        expected.extend(text.split("expected-").skip(1).map(|mark| {
            parse(mark, line)
                .unwrap_or_else(|| panic!("{}:{line}: cannot read `expected-{mark}`", case.name()))
        }));
    }
    expected
}

fn parse(mark: &str, line: usize) -> Option<Diagnostic> {
    let (head, rest) = mark.split_once(" {{")?;
    let (kind, line) = match head.split_once('@') {
        None => (head, Some(line)),
        Some((kind, "unknown")) => (kind, None),
        Some((kind, shift)) => (kind, Some(line.checked_add_signed(shift.parse().ok()?)?)),
    };
    Some(Diagnostic::new(kind.trim(), line, rest.split_once("}}")?.0))
}

/// Each mark must meet a diagnostic of its own, and each diagnostic a mark.
pub fn compare(mut expected: Vec<Diagnostic>, actual: &[Diagnostic]) -> Vec<String> {
    let mut faults = Vec::new();
    for actual in actual {
        let is_met = |mark: &Diagnostic| {
            (&mark.kind, mark.line) == (&actual.kind, actual.line)
                && actual.message.contains(&mark.message)
        };
        match expected.iter().position(is_met) {
            Some(position) => _ = expected.remove(position),
            None => faults.push(format!("unexpected {actual}")),
        }
    }
    faults.extend(expected.iter().map(|mark| format!("missing {mark}")));
    faults
}
