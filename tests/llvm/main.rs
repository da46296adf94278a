//! The real `kiln-llvm`, judged by mlir-translate, by clang and by running its code.

mod helper;
mod ir;
mod loops;
mod objects;

use std::io::Write;
use std::process::{Command, Stdio};

use kiln_ir::Verified;
use kiln_llvm_client::{Output, translate};

const HELPER: &str = env!("CARGO_BIN_EXE_kiln-llvm");

fn parse(text: &str) -> Verified {
    kiln_dialects::parse("test.mlir", text)
        .and_then(Verified::new)
        .unwrap_or_else(|report| panic!("{report}"))
}

fn make(text: &str, output: Output) -> Vec<u8> {
    translate(&parse(text), output).unwrap_or_else(|report| panic!("{report}"))
}

/// What a program that must succeed prints, given `input`.
fn pipe(command: &mut Command, input: impl AsRef<[u8]>) -> String {
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = started.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_ref())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{command:?} ended with {}",
        output.status
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}
