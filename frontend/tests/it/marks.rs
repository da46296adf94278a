//! Tests whose expectations are comments in the source.

use std::path::Path;

use kiln_ir::{Diagnostic, Report, Severity};

/// The sources of a file, each with empty lines before it that keep its line numbers.
fn sources(path: &Path) -> Vec<String> {
    let mut lines_before = 0;
    let pad = |part: &str| {
        let padded = "\n".repeat(lines_before) + part;
        lines_before += part.matches('\n').count();
        padded
    };
    crate::read(path).split("// -----").map(pad).collect()
}

/// `expected-error {{text}}` is about its own line, and `expected-error@+1 {{text}}` the next.
fn expectations(text: &str) -> Vec<(usize, Severity, &str)> {
    let mut expected = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        for mark in line.split("expected-").skip(1) {
            let (head, rest) = mark.split_once(" {{").unwrap();
            let (kind, shift) = head.split_once("@+").unwrap_or((head, "0"));
            let severity = if kind == "error" {
                Severity::Error
            } else {
                Severity::Warning
            };
            expected.push((
                number + shift.parse::<usize>().unwrap(),
                severity,
                rest.split_once("}}").unwrap().0,
            ));
        }
    }
    expected
}

fn line_of(diagnostic: &Diagnostic, report: &Report) -> Option<usize> {
    Some(
        report
            .sources
            .file(diagnostic.span)?
            .line_and_column(diagnostic.span.start)
            .0,
    )
}

/// Every mark must be met, and anything else reported fails the test.
pub fn check_diagnostics(path: &Path) {
    let mut problems = Vec::new();
    for text in sources(path) {
        let result = kiln_frontend::compile(path.to_str().unwrap(), &text, &crate::options(&text));
        let report = result.map_or_else(|errors| errors, |compiled| compiled.warnings);
        let mut expected = expectations(&text);
        for diagnostic in &report.diagnostics {
            let place = (line_of(diagnostic, &report), diagnostic.severity);
            let is_met = |&(line, severity, words): &_| {
                (Some(line), severity) == place && diagnostic.message.contains(words)
            };
            match expected.iter().position(is_met) {
                Some(position) => _ = expected.remove(position),
                None => problems.push(format!(
                    "unexpected {}",
                    diagnostic.render(&report.sources, false)
                )),
            }
        }
        problems.extend(
            expected
                .iter()
                .map(|(line, _, words)| format!("line {line}: nothing said \"{words}\"")),
        );
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// The printed module must have each `CHECK:` in order, and no `NEVER:`. `%` stands for any value.
pub fn check_cir(path: &Path) {
    for text in sources(path) {
        let printed =
            crate::verified(path.to_str().unwrap(), &text, &crate::options(&text)).to_string();
        let pieces = printed
            .split('%')
            .map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()));
        let printed = pieces.collect::<Vec<_>>().join("%");
        let marks = |mark| {
            text.lines()
                .filter_map(move |line| Some(line.split_once(mark)?.1.trim()))
        };
        let mut rest = printed.as_str();
        for wanted in marks("// CHECK:") {
            rest = rest
                .split_once(wanted)
                .unwrap_or_else(|| panic!("no `{wanted}` in\n{rest}"))
                .1;
        }
        assert!(rest.len() < printed.len(), "a source checks nothing");
        for unwanted in marks("// NEVER:") {
            assert!(!printed.contains(unwanted), "`{unwanted}` in\n{printed}");
        }
    }
}
