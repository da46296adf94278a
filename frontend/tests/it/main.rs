//! The frontend's tests: the files in the folders beside this one, and a few generated sources.
//!
//! A `RUN` line is one of the commands of `execute`, and then options as clang spells them.

mod clang;
mod generated;

use std::path::Path;

use kiln_abi::target::AddressBits;
use kiln_frontend::{LanguageVersion, MacroOption, Options, Warnings};
use kiln_ir::{Module, Report, Severity};
use kiln_testing::file_test::{self, Case, Diagnostic, Outcome};

fn execute(case: &Case, run: &str) -> Outcome {
    let words: Vec<&str> = run.split_whitespace().collect();
    let (command, words) = words.split_first().unwrap();
    let mut outcome = Outcome::default();
    match *command {
        "compile" => {
            return verified(case.name(), &case.text, &options(words))
                .to_string()
                .into();
        }
        "diagnose" => {
            let result = kiln_frontend::compile(case.name(), &case.text, &options(words));
            let report = result.map_or_else(|errors| errors, |compiled| compiled.warnings);
            outcome.diagnostics = diagnostics(&report);
        }
        "compare-tokens" => clang::compare_tokens(&case.path, words),
        "compare-signatures" => clang::compare_signatures(&case.path, words),
        "compare-assertions" => clang::compare_assertions(&case.path, words),
        _ => panic!("unknown command {command}"),
    }
    outcome.is_checked = true;
    outcome
}

fn diagnostics(report: &Report) -> Vec<Diagnostic> {
    let convert = |found: &kiln_ir::Diagnostic| {
        let is_error = found.severity == Severity::Error;
        let file = report.sources.file(found.span);
        let line = file.map(|file| file.line_and_column(found.span.start).0);
        Diagnostic::new(
            if is_error { "error" } else { "warning" },
            line,
            &found.message,
        )
    };
    report.diagnostics.iter().map(convert).collect()
}

#[test]
fn sources_give_the_expected_cir() {
    file_test::run("tests/cir", execute);
}

#[test]
fn faults_are_diagnosed() {
    file_test::run("tests/diagnostics", execute);
}

#[test]
fn tokens_are_clangs() {
    file_test::run("tests/preprocess", execute);
}

#[test]
fn constants_are_clangs() {
    file_test::run("tests/constants", execute);
}

#[test]
fn signatures_are_clangs() {
    file_test::run("tests/signatures", execute);
}

#[test]
fn signatures_of_the_measured_kernels_are_clangs() {
    let mut kernels = file_test::files("../kernels");
    kernels.retain(|path| path.extension().is_some_and(|end| end == "cl"));
    assert!(!kernels.is_empty());
    std::thread::scope(|scope| {
        for share in kernels.chunks(8) {
            scope.spawn(move || {
                share
                    .iter()
                    .for_each(|path| clang::compare_signatures(path, &[]))
            });
        }
    });
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn options(words: &[&str]) -> Options {
    let mut options = Options::default();
    for word in words {
        match word.split_at(2) {
            ("-D", definition) => options.macros.push(MacroOption::Define(definition.into())),
            ("-U", name) => options.macros.push(MacroOption::Undefine(name.into())),
            ("-I", folder) => options.include_dirs.push(folder.into()),
            ("-m", "32") => options.address_bits = AddressBits::Bits32,
            ("-w", "") => options.warnings = Warnings::Ignore,
            ("-W", "error") => options.warnings = Warnings::AsErrors,
            ("-W", name) => options.warning_choices.apply(name),
            (_, "l-std=CL2.0") => options.version = LanguageVersion::Cl20,
            (_, "l-fast-relaxed-math") => options.fast_relaxed_math = true,
            (_, "l-single-precision-constant") => options.single_precision_constants = true,
            (_, "l-ext=-all") => options.extensions.clear(),
            _ => panic!("unknown option {word}"),
        }
    }
    options
}

/// The module of a source that must have no error.
fn verified(name: &str, text: &str, options: &Options) -> Module {
    let module = kiln_frontend::compile(name, text, options)
        .unwrap_or_else(|report| panic!("{report}"))
        .module;
    kiln_ir::verify(&module).unwrap_or_else(|report| panic!("{report}"));
    module
}
