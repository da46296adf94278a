//! The stages fit together: each one's text reads back, and can be compiled from there.

mod reference;
mod steps;
mod vectors;

use std::path::Path;

use kiln_abi::target::{AddressBits, VectorIsa};
use kiln_compiler::{EmitKind, Options, Program};

const STAGES: [EmitKind; 3] = [EmitKind::Cir, EmitKind::Index, EmitKind::Mlir];

fn options(line: &str) -> Options {
    Options::parse(
        &line
            .split_whitespace()
            .map(String::from)
            .collect::<Vec<_>>(),
    )
    .unwrap()
}

fn compile(name: &str, text: &str, line: &str, bits: AddressBits) -> Program {
    Program::compile(name, text, &options(line), bits).unwrap_or_else(|report| panic!("{report}"))
}

fn text(program: &Program, kind: EmitKind) -> String {
    String::from_utf8(
        program
            .emit(kind)
            .unwrap_or_else(|report| panic!("{report}")),
    )
    .unwrap()
}

/// The name and text of each source in kernels/.
fn kernels() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../kernels");
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let sources = paths.filter(|path| path.extension().is_some_and(|ending| ending == "cl"));
    let read = |path: std::path::PathBuf| {
        (
            path.display().to_string(),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    let kernels: Vec<_> = sources.map(read).collect();
    assert!(kernels.len() >= 20);
    kernels
}

fn check_every_stage(line: &str, bits: AddressBits) {
    for (name, source) in kernels() {
        let program = compile(&name, &source, line, bits);
        let spirv = program
            .emit(EmitKind::Spirv)
            .unwrap_or_else(|report| panic!("{report}"));
        for stage in STAGES {
            let printed = text(&program, stage);
            let reread = compile("a.mlir", &printed, line, bits);
            assert_eq!(text(&reread, stage), printed, "{name}");
            assert_eq!(reread.kernels(), program.kernels(), "{name}");
            assert!(
                reread.emit(EmitKind::Spirv).unwrap() == spirv,
                "{name} from {stage:?}"
            );
        }
    }
}

#[test]
fn every_stage_reads_back_and_gives_the_same_spirv() {
    check_every_stage("", AddressBits::Bits64);
}

#[test]
fn that_holds_with_narrow_addresses() {
    check_every_stage("-cl-kernel-arg-info", AddressBits::Bits32);
}

#[test]
fn that_holds_without_optimisation() {
    check_every_stage("-cl-opt-disable", AddressBits::Bits64);
}

const COPY: &str = "kernel void copy(global int *to, global int *from) {
    size_t i = get_global_id(0) + 1;
    to[i] = from[i];
}";

#[test]
fn options_reach_their_stages() {
    let emit = |line, kind| text(&compile("a.cl", COPY, line, AddressBits::Bits64), kind);
    assert!(emit("", EmitKind::Index).contains("index.add"));
    assert!(!emit("", EmitKind::Index).contains("cir.alloca"));
    assert!(emit("-cl-opt-disable", EmitKind::Index).contains("cir.alloca"));
    assert!(!emit("", EmitKind::Mlir).contains("kiln.kernel_arg_info"));
    assert!(emit("-cl-kernel-arg-info", EmitKind::Mlir).contains("kiln.kernel_arg_info"));
    assert!(emit("-Dcopy=renamed", EmitKind::Cir).contains("@renamed"));
}

#[test]
fn ir_rises_to_cir_but_goes_to_no_other_width() {
    let program = compile("a.cl", COPY, "", AddressBits::Bits32);
    for stage in STAGES {
        let refusal = Program::compile(
            "a.mlir",
            &text(&program, stage),
            &options(""),
            AddressBits::Bits64,
        );
        assert!(
            refusal
                .err()
                .unwrap()
                .to_string()
                .contains("made for 32-bit addresses")
        );
    }
    let lowered = compile(
        "a.mlir",
        &text(&program, EmitKind::Mlir),
        "",
        AddressBits::Bits32,
    );
    assert!(text(&lowered, EmitKind::Cir).contains("cir.func @copy"));
    let refusal = lowered.emit(EmitKind::Index).unwrap_err().to_string();
    assert!(refusal.contains("already at the `mlir` stage"), "{refusal}");
    assert!(lowered.host_kernel("copy", VectorIsa::Sse2).is_err());
}

#[test]
fn a_kernel_is_isolated_with_just_what_it_reaches() {
    let source = "constant int used[] = {1, 2}, unused[] = {3, 4};
        constant int *constant pointer[] = {used, used + 1};
        int helper(int i) { return *pointer[i]; }
        kernel void wanted(global int *p) { *p = helper(*p); }
        kernel void other(global int *p) { *p = unused[*p]; }";
    let module = kiln_compiler::stages::frontend("a.cl", source, &options(""), AddressBits::Bits64)
        .unwrap()
        .module;
    let (isolated, _) = kiln_compiler::stages::isolate(&module, "wanted").unwrap();
    let mut names: Vec<&str> = isolated
        .symbol_table()
        .into_keys()
        .map(|name| isolated.str(name))
        .collect();
    names.sort_unstable();
    assert_eq!(names, ["helper", "pointer", "used", "wanted"]);
    assert!(kiln_compiler::stages::isolate(&module, "helper").is_err());
}
