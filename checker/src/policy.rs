//! Which kernels are checked, and which faults are told.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{Fault, FaultKind};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    /// Patterns. With none, every kernel is checked.
    pub kernels: Vec<String>,
    pub suppressions: Vec<Suppression>,
    /// Each launch appends its faults to this file.
    pub json: Option<PathBuf>,
    /// Each launch tells of its new faults on standard error.
    pub announces: bool,
}

/// Patterns, all of which a fault must match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suppression {
    kind: String,
    kernel: String,
    /// For its line's text, or for `FILE:LINE`.
    place: String,
}

fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

impl Policy {
    pub fn covers(&self, kernel: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|pattern| matches(pattern, kernel))
    }

    pub(crate) fn suppresses(&self, fault: &Fault) -> bool {
        self.suppressions.iter().any(
            |Suppression {
                 kind,
                 kernel,
                 place,
             }| {
                let is_here = || {
                    fault.source.contains(place)
                        || matches(
                            &format!("*/{place}"),
                            &format!("/{}:{}", fault.file, fault.line),
                        )
                };
                matches(kind, &fault.kind.name()) && matches(kernel, &fault.kernel) && is_here()
            },
        )
    }
}

impl Suppression {
    /// Each line is `KIND KERNEL [PLACE]`. The error has the number of a line that is not.
    pub fn parse_all(text: &str) -> Result<Vec<Suppression>, (usize, String)> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        lines
            .map(|(number, line)| Suppression::parse(line).map_err(|fault| (number, fault)))
            .collect()
    }

    fn parse(line: &str) -> Result<Suppression, String> {
        let (kind, rest) = (line.split_once(char::is_whitespace))
            .ok_or("a suppression is `KIND KERNEL [PLACE]`, and `*` stands for any kernel")?;
        let rest = rest.trim_start();
        let (kernel, place) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let names = FaultKind::ALL.map(FaultKind::name);
        if !names.iter().any(|name| matches(kind, name)) {
            return Err(format!(
                "`{kind}` is no kind of fault; there are {}",
                names.join(", ")
            ));
        }
        let place = Some(place.trim_start()).filter(|place| !place.starts_with('#'));
        Ok(Suppression {
            kind: kind.into(),
            kernel: kernel.into(),
            place: place.unwrap_or_default().into(),
        })
    }
}
