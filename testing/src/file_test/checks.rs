//! `CHECK`, `CHECK-NOT` and `COUNT`: text that the output must have or lack.

use std::ops::Range;

use super::Case;

enum Kind {
    Present,
    Absent,
    Count(usize),
}

pub struct Check<'a> {
    line: usize,
    kind: Kind,
    pattern: &'a str,
}

pub fn of(case: &Case) -> Vec<Check<'_>> {
    let checks = case.marks().filter_map(|(line, name, text)| {
        let count = name.strip_prefix("COUNT ").and_then(|n| n.parse().ok());
        let kind = match (name, count) {
            ("CHECK", _) => Kind::Present,
            ("CHECK-NOT", _) => Kind::Absent,
            (_, Some(count)) => Kind::Count(count),
            // One of FileCheck's other marks would be passed over in silence.
            _ if name.starts_with("CHECK") || name.starts_with("COUNT") => {
                panic!("{}:{line}: there is no mark `{name}`", case.name())
            }
            _ => return None,
        };
        let pattern = text.trim();
        assert!(!pattern.is_empty(), "{}:{line}: no text", case.name());
        Some(Check {
            line,
            kind,
            pattern,
        })
    });
    checks.collect()
}

pub fn first_unmet(checks: &[Check], output: &str) -> Option<String> {
    let (mut rest, mut forbidden) = (output, Vec::new());
    let first_present = |forbidden: &[&Check], text: &str| {
        let Check { line, pattern, .. } =
            (forbidden.iter()).find(|check| find(check.pattern, text).is_some())?;
        Some(format!("line {line}: there is a `{pattern}`"))
    };
    for check in checks {
        let Check { line, pattern, .. } = *check;
        match check.kind {
            Kind::Absent => forbidden.push(check),
            Kind::Count(expected) => {
                let actual = count(pattern, output);
                if actual != expected {
                    return Some(format!("line {line}: the count of `{pattern}` is {actual}"));
                }
            }
            Kind::Present => {
                let Some(found) = find(pattern, rest) else {
                    return Some(format!("line {line}: no `{pattern}` follows"));
                };
                if let Some(fault) = first_present(&forbidden, &rest[..found.start]) {
                    return Some(fault);
                }
                forbidden.clear();
                rest = &rest[found.end..];
            }
        }
    }
    first_present(&forbidden, rest)
}

fn count(pattern: &str, mut text: &str) -> usize {
    let mut count = 0;
    while let Some(found) = find(pattern, text) {
        (count, text) = (count + 1, &text[found.end..]);
    }
    count
}

fn find(pattern: &str, text: &str) -> Option<Range<usize>> {
    text.char_indices().find_map(|(start, _)| {
        let rest = strip(pattern, &text[start..])?;
        Some(start..text.len() - rest.len())
    })
}

/// What follows `pattern`, if `text` starts with it.
fn strip<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut pieces = pattern.split('%');
    let after_first = text.strip_prefix(pieces.next()?)?;
    pieces.try_fold(after_first, |text, piece| {
        let text = text.strip_prefix('%')?;
        match piece.starts_with(is_in_name) {
            true => text.strip_prefix(piece),
            false => text.trim_start_matches(is_in_name).strip_prefix(piece),
        }
    })
}
