//! File tests: `scripts/` has a file for each op, with cases between `// -----` lines.
//!
//! A case is put into `frame.mlir`. What stands before `// MAIN` goes beside the entry point, and
//! the rest inside it. Its marks are:
//!
//! - `expected-error {{…}}`, `expected-silenceable {{…}}` and `expected-note {{…}}`: the failure.
//! - `CHECK:` and `CHECK-NOT:`: text in the payload afterwards, or in what was printed.
//! - `PAYLOAD: loops`: it runs on cir, which MLIR cannot read.
//! - `KILN-ONLY: why`: else `mlir-opt` must fail in the same way, or leave the same payload.

mod case;

use std::fs;
use std::path::{Path, PathBuf};

use case::Case;
use kiln_transform::{DIALECT, Schedule};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts")
}

fn cases_of(path: &Path) -> Vec<Case> {
    let text = fs::read_to_string(path).unwrap();
    let name = |index| format!("{} #{index}", path.file_name().unwrap().display());
    let cases = text.split("// -----\n").enumerate();
    cases
        .map(|(index, text)| Case::new(name(index), text))
        .collect()
}

/// Reports every case that fails `check`, not only the first.
fn check_all(check: fn(&Case) -> Result<(), String>) {
    let files = fs::read_dir(folder()).unwrap();
    let cases = files.flat_map(|file| cases_of(&file.unwrap().path()));
    let faults: Vec<String> = cases
        .filter_map(|case| Some(format!("{}: {}", case.name, check(&case).err()?)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn scripts_do_what_their_marks_say() {
    check_all(Case::check_marks);
}

#[test]
fn mlir_opt_agrees() {
    check_all(Case::check_against_mlir);
}

#[test]
fn every_op_has_a_success_and_a_failure() {
    let names = DIALECT
        .ops
        .iter()
        .map(|def| &def().name["transform.".len()..]);
    // The ops that name patterns are tested with the op that holds them.
    for name in names.filter(|name| !name.contains("patterns.")) {
        let cases = cases_of(&folder().join(format!("{name}.mlir")));
        assert!(
            cases.iter().any(Case::fails) && !cases.iter().all(Case::fails),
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
    check_all(Case::check_damaged);
}
