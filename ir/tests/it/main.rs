//! The IR by itself, with a dialect of the tests' own.

mod editing;
mod toy;

use kiln_ir::{Module, Report, rewrite_greedily, verify};
use kiln_testing::file_test::{self, Case, Diagnostic, Outcome};

fn parse(text: &str) -> Result<Module, Report> {
    kiln_ir::parse("test.mlir", text, &[&toy::DIALECT])
}

/// `print` or `fold`. Whatever is printed must read back as the same.
fn execute(case: &Case, run: &str) -> Outcome {
    let mut module = match parse(&case.text) {
        Ok(module) => module,
        Err(report) => return errors(&report).into(),
    };
    if run == "fold" {
        let root = module.root();
        rewrite_greedily(&mut module, root, &[]);
        verify(&module).unwrap();
    }
    let text = module.to_string();
    assert_eq!(parse(&text).unwrap().to_string(), text);
    text.into()
}

fn errors(report: &Report) -> Vec<Diagnostic> {
    let convert = |error: &kiln_ir::Diagnostic| {
        let file = report.sources.file(error.span);
        let line = file.map(|file| file.line_and_column(error.span.start).0);
        Diagnostic::new("error", line, &error.message)
    };
    report.diagnostics.iter().map(convert).collect()
}

#[test]
fn cases_give_what_their_marks_say() {
    file_test::run("tests/cases", execute);
}
