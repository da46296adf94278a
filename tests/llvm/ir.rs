//! LLVM IR as text and as bitcode.

use std::process::{Command, Stdio};

use kiln_abi::target::{AddressBits, Target};
use kiln_dialects::llvm;
use kiln_ir::{Attr, Verified};
use kiln_llvm_client::{Output, translate};

use crate::{make, parse, pipe};

const EVERY_OP: &str = include_str!("../../dialects/tests/it/every-llvm-op.mlir");

/// The lines of a module that say something, with each reference to metadata or to a group of
/// attributes replaced by what it stands for. Declarations are sorted.
fn normal_form(ir: impl AsRef<[u8]>) -> Vec<String> {
    // It warns that it has no SPIR target, which printing does not need.
    let text = pipe(Command::new("opt-22").arg("-S").stderr(Stdio::null()), ir);
    let meaning = |word: &str| {
        let definition = text.lines().find_map(|line| {
            line.trim_start_matches("attributes ")
                .strip_prefix(word)?
                .strip_prefix(" = ")
        })?;
        Some(
            definition
                .split([' ', '{', '}'])
                .filter(|part| !is_reference(part.trim_end_matches(',')))
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    let expand = |line: &str| {
        let words = line
            .split("; preds")
            .next()
            .unwrap()
            .split_inclusive(' ')
            .map(str::trim);
        let words = words.map(|word| {
            Some(word.trim_end_matches(','))
                .filter(|word| is_reference(word))
                .and_then(meaning)
                .unwrap_or(word.into())
        });
        words.collect::<Vec<_>>().join(" ").trim().to_owned()
    };
    let is_noise = |line: &str| {
        line.is_empty()
            || [";", "!", "source_filename", "attributes"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let (mut declarations, mut lines): (Vec<_>, Vec<_>) = text
        .lines()
        .filter(|line| !is_noise(line))
        .map(expand)
        .partition(|line| line.starts_with("declare"));
    declarations.sort();
    lines.extend(declarations);
    lines
}

fn is_reference(word: &str) -> bool {
    word.strip_prefix(['!', '#'])
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

/// mlir-translate lists the choices of a phi in another order.
fn with_sorted_phis(lines: Vec<String>) -> Vec<String> {
    let sort = |line: String| {
        let mut parts: Vec<&str> = line
            .split('[')
            .map(|part| part.trim_end_matches([',', ' ']))
            .collect();
        parts[1..].sort();
        if line.contains(" phi ") {
            parts.join("[")
        } else {
            line
        }
    };
    lines.into_iter().map(sort).collect()
}

fn assert_agrees_with_mlir(sample: &str) {
    let theirs = pipe(
        Command::new("mlir-translate-22").arg("--mlir-to-llvmir"),
        sample,
    );
    let theirs = with_sorted_phis(normal_form(theirs));
    for output in [Output::Text, Output::Bitcode] {
        let ours = with_sorted_phis(normal_form(make(sample, output)));
        let differences: Vec<_> = ours.iter().zip(&theirs).filter(|(a, b)| a != b).collect();
        assert!(
            differences.is_empty() && ours.len() == theirs.len(),
            "{differences:#?}"
        );
    }
}

#[test]
fn every_op_becomes_what_mlir_translate_makes_of_it() {
    assert_agrees_with_mlir(EVERY_OP);
}

#[test]
fn awkward_constants_and_names_agree_with_mlir_translate() {
    assert_agrees_with_mlir(include_str!("awkward.mlir"));
}

const KERNEL_SOURCE: &str = "typedef float real;
    kernel __attribute__((reqd_work_group_size(8, 2, 1)))
    void k(global const real *restrict data, local int *scratch, uint n) {}";

const KERNEL: &str = r#"llvm.func spir_kernelcc @k(%0: !llvm.ptr<1>, %1: !llvm.ptr<3>, %2: i32) attributes {
    reqd_work_group_size = array<i32: 8, 2, 1>,
    kiln.kernel_args = {
        name = ["data", "scratch", "n"], addr_space = array<i32: 1, 3, 0>,
        access_qual = ["none", "none", "none"], type = ["real*", "int*", "uint"],
        base_type = ["float*", "int*", "uint"], type_qual = ["restrict const", "", ""],
        size = array<i64: 4, 4, 4>, align = array<i64: 4, 4, 4>}} { llvm.return }"#;

#[test]
fn kernel_metadata_and_layout_are_clangs() {
    let described = |ir: &[u8]| {
        let lines = normal_form(ir);
        let find = |start| {
            lines
                .iter()
                .find_map(|line| Some(line[line.find(start)?..].to_owned()))
                .unwrap()
        };
        let text = String::from_utf8_lossy(ir);
        let versions = [
            "!opencl.ocl.version",
            "!opencl.spir.version",
            "!{i32 1, i32 2}",
        ]
        .map(|part| text.contains(part));
        (
            find("target datalayout"),
            find("!kernel_arg_addr_space"),
            versions,
        )
    };
    for (bits, triple, names) in [
        (AddressBits::Bits32, "spir", false),
        (AddressBits::Bits64, "spir64", true),
    ] {
        let mut module = parse(KERNEL).into_module();
        llvm::set_target(&mut module, Target::Spir(bits));
        module.set_attr(
            module.root(),
            llvm::KERNEL_ARG_INFO,
            names.then_some(Attr::Unit),
        );
        let mut clang = Command::new("clang-22");
        clang
            .args("-x cl -cl-std=CL1.2 -S -emit-llvm -o - - -target".split(' '))
            .arg(triple)
            .args(names.then_some("-cl-kernel-arg-info"));
        let theirs = pipe(&mut clang, KERNEL_SOURCE);
        assert_eq!(
            described(&translate(&Verified::new(module).unwrap(), Output::Text).unwrap()),
            described(theirs.as_bytes())
        );
    }
}

#[test]
fn what_llvm_refuses_is_an_error_that_names_the_cause() {
    let cases = [
        (
            r#"llvm.call_intrinsic "llvm.nonsense"() : () -> ()"#,
            "llvm.nonsense",
        ),
        (
            r#"%1 = llvm.call_intrinsic "llvm.sqrt"(%0) : (i32) -> i32"#,
            "LLVM refuses the module",
        ),
        (
            "%1 = cir.constant 1 : i32",
            "cannot translate 'cir.constant'",
        ),
    ];
    for (line, cause) in cases {
        let module = parse(&format!("llvm.func @f(%0: i32) {{ {line}\nllvm.return }}"));
        let message = translate(&module, Output::Text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
