use super::*;

/// Prints the `RUN` line with `;` for a line break, and gives an error for each line with `bad`.
fn echo(case: &Case, run: &str) -> Outcome {
    assert_ne!(run, "panic");
    let lines = case.text.lines().zip(1..);
    let errors = (lines.filter(|(line, _)| line.starts_with("bad")))
        .map(|(_, number)| Diagnostic::new("error", Some(number), "it is bad"));
    Outcome {
        output: run.replace(';', "\n"),
        diagnostics: errors.collect(),
        is_checked: false,
    }
}

fn faults(text: &str) -> String {
    let (faults, after) = run_text("t".as_ref(), text, false, &echo);
    assert_eq!(after, text);
    faults.join("\n")
}

#[test]
fn marks_that_hold_pass() {
    for marks in [
        "// CHECK: add\n// CHECK: mul",
        "// CHECK: add %, %b",
        "// CHECK: mul\n// CHECK-NOT: add",
        "// CHECK-NOT: mul\n// CHECK: add",
        "// CHECK: mul\n// COUNT 2: %b\n// COUNT 0: div",
        "// OUTPUT: add %1, %b\n// OUTPUT: mul %b",
        "bad // expected-error {{is bad}}",
        "// expected-error@+1 {{bad}}\nbad\nbad\n// expected-error@-1 {{bad}}",
        "// CHECK: add\n// -----\nbad // expected-error {{bad}}",
    ] {
        assert_eq!(faults(&format!("// RUN: add %1, %b;mul %b\n{marks}")), "");
    }
}

#[test]
fn marks_that_do_not_hold_fail() {
    for (marks, fault) in [
        ("", "checks nothing"),
        ("// CHECK: mul\n// CHECK: add", "line 3: no `add` follows"),
        ("// CHECK: add %2", "no `add %2`"),
        ("// CHECK: add\n// CHECK-NOT: mul", "there is a `mul`"),
        ("// CHECK-NOT: add\n// CHECK: mul", "there is a `add`"),
        ("// COUNT 1: %b", "the count of `%b` is 2"),
        ("// OUTPUT: add %1, %b", "has its end for `mul %b`"),
        ("// CHECK: add\nbad", "unexpected error at line 3"),
        ("// expected-error {{bad}}\nbad", "missing error at line 2"),
        ("bad // expected-warning {{bad}}", "missing warning"),
        ("bad // expected-error {{good}}", "missing error"),
        ("bad // expected-error@unknown {{bad}}", "at no line"),
        ("// RUN: sub\n// CHECK: add", "t:1: RUN: sub"),
        ("// CHECK: add\n// -----\n// RUN: panic", "t:4: RUN: panic"),
    ] {
        let found = faults(&format!("// RUN: add %1, %b;mul %b\n{marks}"));
        assert!(found.contains(fault), "{marks}\n{found}");
    }
}

#[test]
#[should_panic(expected = "t:2: there is no mark `CHECK-NEXT`")]
fn unknown_marks_are_refused() {
    faults("// RUN: a\n// CHECK-NEXT: a");
}

#[test]
fn refreshing_rewrites_only_output_lines() {
    let old = "// RUN: a;;  b\n// OUTPUT:\nx\n// -----\n// RUN: c\n// OUTPUT: d\n// OUTPUT: e\n\
        // -----\n// CHECK: f\n";
    let new = "// RUN: a;;  b\n// OUTPUT: a\n// OUTPUT:\n// OUTPUT:   b\nx\n// -----\n// RUN: c\n\
        // OUTPUT: c\n// -----\n// CHECK: f\n";
    let (found, refreshed) = run_text("t".as_ref(), old, true, &echo);
    assert_eq!((found.len(), refreshed.as_str()), (1, new));
    assert!(faults(new).starts_with("t:10: RUN: c\nline 10: no `f`"));
}
