//! File tests: `scripts/` has a file for each op. A `RUN` line names a file in `payloads/`.
//!
//! A case is put into `frame.mlir`. What stands before `// MAIN` goes beside the entry point, and
//! the rest inside it. The output is what the script printed, and then the payload.
//!
//! - `expected-silenceable` marks an error that `failures(suppress)` silences.
//! - `mlir-opt` must fail in the same way, or leave the same payload, unless that is cir or the case
//!   says `// KILN-ONLY: why`.

mod script;

use kiln_testing::file_test::{self, Case};
use kiln_transform::{DIALECT, Schedule};

#[test]
fn scripts_do_what_their_marks_say_and_mlir_opt_agrees() {
    file_test::run("tests/scripts", script::execute);
}

#[test]
fn every_op_has_a_success_and_a_failure() {
    let names = DIALECT
        .ops
        .iter()
        .map(|def| &def().name["transform.".len()..]);
    // The ops that name patterns are tested with the op that holds them.
    for name in names.filter(|name| !name.contains("patterns.")) {
        let cases = file_test::cases(format!("tests/scripts/{name}.mlir"));
        let fails = |case: &Case| case.text.contains("// expected-");
        assert!(
            cases.iter().any(fails) && !cases.iter().all(fails),
            "{name}"
        );
    }
}

#[test]
fn a_script_needs_an_entry_point() {
    let error = |text| {
        Schedule::parse("s.mlir", text, kiln_compiler::PASSES)
            .err()
            .unwrap()
            .to_string()
    };
    assert_eq!(
        error(""),
        "error: s.mlir has no 'transform.named_sequence @__transform_main'"
    );
    let declared = "transform.named_sequence @__transform_main(!transform.any_op)";
    assert!(error(declared).contains("needs a body and one op handle"));
}

#[test]
fn a_script_with_a_word_missing_never_panics() {
    for case in file_test::cases("tests/scripts") {
        script::damage(&case);
    }
}
