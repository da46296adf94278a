//! Has independent tools judge all that Kiln emits for the kernels and the cases.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::{Outcome, tool};

/// Each kind of output, with the command that must accept it.
const CHECKERS: [(&str, &[&str]); 3] = [
    ("spirv", &["spirv-val", "--target-env", "opencl1.2"]),
    ("llvm", &["opt-22", "-passes=verify", "-disable-output"]),
    ("mlir", &["mlir-translate-22", "--mlir-to-llvmir"]),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, source) in [
        tool::files_in("kernels", "cl"),
        tool::files_in("tests/cases", "cl"),
    ]
    .concat()
    {
        for (kind, checker) in CHECKERS {
            for bits in ["32", "64"] {
                let source = source.clone();
                let name = format!("checker::{name}::{kind}-{bits}");
                trials.push(Trial::test(name, move || {
                    check(&source, kind, bits, checker)
                }));
            }
        }
    }
    trials
}

fn check(source: &Path, kind: &str, bits: &str, checker: &[&str]) -> Outcome {
    let folder = TempDir::new()?;
    let output = folder.path().join(kind);
    let mut compile = tool::kiln("compile", source);
    tool::run(
        compile
            .args(["--emit", kind, "--address-bits", bits, "-o"])
            .arg(&output),
    )?;
    // Unlike spirv-val, the other two are content with an empty module.
    if kind != "spirv" && !fs::read_to_string(&output)?.contains("spir_kernel") {
        return Err("the output has no kernel".into());
    }
    tool::run(Command::new(checker[0]).args(&checker[1..]).arg(&output))
}
