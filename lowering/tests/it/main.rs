//! Lowered code is judged by `mlir-translate`, and run after clang has compiled it.

mod control;
mod host;
mod index;
mod spir;

use std::path::{Path, PathBuf};
use std::process::Command;

use kiln_abi::target::{Target, VectorIsa};
use kiln_ir::{Module, Report};

const HOST: Target = Target::Host(VectorIsa::Sse2);

fn try_lower(cir: &str, target: Target) -> Result<Module, Report> {
    let mut module = kiln_dialects::parse("a.mlir", cir)?;
    kiln_lowering::to_index(&mut module);
    kiln_ir::verify(&module)?;
    let lowered = kiln_lowering::to_llvm(&module, target)?;
    kiln_ir::verify(&lowered).map(|()| lowered)
}

fn lower(cir: &str, target: Target) -> Module {
    try_lower(cir, target).unwrap_or_else(|report| panic!("{report}"))
}

fn output_of(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(
        output.status.success(),
        "{command:?}: {}\n{out}{errors}",
        output.status
    );
    out
}

fn scratch_file(name: &str, text: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("lowering-{name}"));
    std::fs::write(&path, text).unwrap();
    path
}

/// The LLVM IR that MLIR makes of `module`, which it verifies.
fn llvm_ir(name: &str, module: &Module) -> String {
    let path = scratch_file(&format!("{name}.mlir"), &module.to_string());
    output_of(
        Command::new("mlir-translate-22")
            .arg("--mlir-to-llvmir")
            .arg(path),
    )
}

/// What a C program prints that is linked with `ir`.
fn run(name: &str, ir: &str, c: &str) -> String {
    let c = format!("#include <stdint.h>\n#include <stdio.h>\n{c}");
    let sources =
        [("ll", ir), ("c", &c)].map(|(kind, text)| scratch_file(&format!("{name}.{kind}"), text));
    let program = sources[0].with_extension("out");
    output_of(
        Command::new("clang-22")
            .args(sources)
            .args(["-w", "-lm", "-o"])
            .arg(&program),
    );
    output_of(&mut Command::new(program))
}
