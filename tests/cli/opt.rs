//! `kiln opt`, against `mlir-opt` where that has the pass.

use std::fs::{self, File};
use std::process::Command;

use crate::shell::Shell;

fn shell() -> Shell {
    let shell = Shell::new();
    shell.write("functions.mlir", include_str!("opt/functions.mlir"));
    shell.write("branches.mlir", include_str!("opt/branches.mlir"));
    shell.write("loops.mlir", include_str!("opt/loops.mlir"));
    shell.write("llvm.mlir", include_str!("opt/llvm.mlir"));
    shell.write("embedded.mlir", include_str!("opt/embedded.mlir"));
    shell
}

fn mlir_opt(shell: &Shell, file: &str, flags: &str) -> String {
    let mut command = Command::new("mlir-opt-22");
    let command = command.arg(shell.path(file)).args(flags.split_whitespace());
    let output = command.output().expect("mlir-opt-22 is installed");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_in_order(text: &str, marks: &[&str]) {
    marks
        .iter()
        .fold(text, |rest, mark| match rest.split_once(mark) {
            Some((_, after)) => after,
            None => panic!("`{mark}` is out of place in\n{text}"),
        });
}

#[test]
fn passes_leave_what_mlirs_do() {
    let shell = shell();
    for (file, passes, flags) in [
        ("functions.mlir", ",", ""),
        ("functions.mlir", "cse", "--cse"),
        ("functions.mlir", "canonicalize", "--canonicalize"),
        ("functions.mlir", "canonicalize,cse", "--canonicalize --cse"),
        (
            "functions.mlir",
            "canonicalize,cse,convert-index-to-llvm",
            "--canonicalize --cse --convert-index-to-llvm",
        ),
        (
            "functions.mlir",
            "canonicalize,convert-index-to-llvm{index-bitwidth=32}",
            "--canonicalize --convert-index-to-llvm=index-bitwidth=32",
        ),
        (
            "functions.mlir",
            "convert-index-to-llvm",
            "--convert-index-to-llvm",
        ),
        ("branches.mlir", "cse", "--cse"),
        ("llvm.mlir", "canonicalize,cse", "--canonicalize --cse"),
        (
            "embedded.mlir",
            "transform-interpreter",
            "--transform-interpreter",
        ),
        (
            "embedded.mlir",
            "transform-interpreter{entry-point=other}",
            "--transform-interpreter=entry-point=other",
        ),
    ] {
        shell.succeeds(&format!("opt {file} --passes {passes} -o out.mlir"));
        assert_eq!(
            mlir_opt(&shell, "out.mlir", ""),
            mlir_opt(&shell, file, flags),
            "{passes}"
        );
    }
}

#[test]
fn generic_syntax_is_read() {
    let shell = shell();
    for file in [
        "functions.mlir",
        "branches.mlir",
        "llvm.mlir",
        "embedded.mlir",
    ] {
        shell.write(
            "generic.mlir",
            &mlir_opt(&shell, file, "--mlir-print-op-generic"),
        );
        shell.succeeds("opt generic.mlir -o out.mlir");
        assert_eq!(mlir_opt(&shell, "out.mlir", ""), mlir_opt(&shell, file, ""));
    }
}

#[test]
fn a_script_may_stand_in_its_payload() {
    let shell = shell();
    assert_eq!(
        shell
            .succeeds("opt embedded.mlir --schedule embedded.mlir")
            .stdout,
        shell
            .succeeds("opt embedded.mlir --passes transform-interpreter")
            .stdout
    );
    for (file, entry, message) in [
        ("embedded.mlir", "failing", "embedded.mlir:31:5"),
        (
            "functions.mlir",
            "f",
            "has no 'transform.named_sequence @f'",
        ),
    ] {
        let outcome = shell.kiln(&format!(
            "opt {file} --passes transform-interpreter{{entry-point={entry}}}"
        ));
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
        assert_eq!(outcome.status, Some(1));
    }
}

#[test]
fn an_integer_constant_takes_the_type_of_its_result() {
    let shell = shell();
    shell.write("a.mlir", "%0 = llvm.mlir.constant(7 : index) : i32");
    assert_in_order(&shell.succeeds("opt a.mlir").stdout, &["(7 : i32) : i32"]);
}

#[test]
fn passes_obey_a_loops_annotation() {
    let shell = shell();
    let source = "kernel void k(global int *p, int n) {
        #pragma unroll 2
        for (int i = 0; i < 2; i++) p[i] = n * n;
    }";
    shell.write("k.cl", source);
    shell.succeeds("compile k.cl --emit cir -o k.mlir");
    shell.succeeds("opt k.mlir --passes simplify -o k.mlir");
    let changes = |stage: &str, annotation: &str, pass: &str| {
        let text = shell
            .succeeds(&format!("compile k.mlir -cl-opt-disable --emit {stage}"))
            .stdout;
        shell.write(
            "a.mlir",
            &text.replace("unroll = <count = 2 : i32>", annotation),
        );
        shell.succeeds("opt a.mlir").stdout
            != shell
                .succeeds(&format!("opt a.mlir --passes {pass}"))
                .stdout
    };
    for stage in ["cir", "mlir"] {
        assert!(
            changes(stage, "licm = <disable = false>", "licm"),
            "{stage}"
        );
        assert!(
            !changes(stage, "licm = <disable = true>", "licm"),
            "{stage}"
        );
    }
    assert!(changes("cir", "mustProgress = true", "unroll"));
    assert!(!changes("cir", "disableNonforced = true", "unroll"));
    assert!(changes(
        "cir",
        "disableNonforced = true, unroll = <full = true>",
        "unroll"
    ));
}

#[test]
fn invariant_ops_leave_loops_of_both_kinds() {
    let printed = shell().succeeds("opt loops.mlir --passes licm").stdout;
    let branches = [
        "llvm.mul",
        "llvm.br",
        "llvm.xor",
        "llvm.br",
        "llvm.sdiv",
        "llvm.add",
    ];
    assert_in_order(&printed, &branches);
    assert_in_order(&printed, &["index.shl", "cir.loop", "index.sub"]);
}

#[test]
fn dead_ops_and_blocks_go_but_calls_stay() {
    let shell = shell();
    let printed = shell.succeeds("opt functions.mlir --passes dce").stdout;
    assert_eq!(printed.matches("func.call").count(), 2);
    assert!(!printed.contains("index.divu"), "{printed}");
    let printed = shell.succeeds("opt loops.mlir --passes dce").stdout;
    assert!(
        printed.contains("llvm.sdiv") && !printed.contains("llvm.store"),
        "{printed}"
    );
}

#[test]
fn a_stage_is_read_from_standard_input_and_still_compiles() {
    let shell = shell();
    for (stage, passes) in [
        ("cir", "inline,promote,unroll,scalarize"),
        ("index", "simplify"),
        ("mlir", "convert-index-to-llvm"),
    ] {
        shell.succeeds(&format!("compile saxpy.cl --emit {stage} -o stage.mlir"));
        let output = Command::new(env!("CARGO_BIN_EXE_kiln"))
            .args([
                "opt",
                "-",
                "--passes",
                passes,
                "--passes",
                "canonicalize,licm,cse,dce",
            ])
            .stdin(File::open(shell.path("stage.mlir")).unwrap())
            .output()
            .unwrap();
        fs::write(shell.path("out.mlir"), output.stdout).unwrap();
        let printed = shell.succeeds("compile out.mlir --emit spirv-asm").stdout;
        assert!(
            printed.contains("OpStore") && !printed.contains("OpVariable Function"),
            "{printed}"
        );
    }
}

#[test]
fn the_pipeline_applies_the_index_dialects_rewrites() {
    let shell = shell();
    let source = "kernel void k(global int *p) { *p = get_global_id(0) - get_global_id(1) > 0; }";
    shell.write("a.cl", source);
    let printed = shell.succeeds("compile a.cl --emit index").stdout;
    assert!(
        printed.contains("index.cmp ne") && !printed.contains("index.sub"),
        "{printed}"
    );
}

#[test]
fn wrong_passes_and_options_are_explained() {
    let shell = shell();
    for (passes, status, message) in [
        (
            "cse,fold",
            2,
            "there is no pass `fold`; the passes are canonicalize, cse, dce, licm,",
        ),
        ("cse{a=1,dce", 2, "must end with `}`"),
        ("cse{a}", 2, "the option `a` needs `=` and a value"),
        (
            "cse{a=1}",
            1,
            "cannot run `cse`: it takes no options, but was given `a`",
        ),
        (
            "convert-index-to-llvm{bits=1}",
            1,
            "it has no option `bits`, only index-bitwidth",
        ),
        (
            "convert-index-to-llvm{index-bitwidth=8}",
            1,
            "`index-bitwidth` must be 32 or 64",
        ),
    ] {
        let outcome = shell.kiln(&format!("opt functions.mlir --passes {passes}"));
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
        assert_eq!(
            (outcome.status, outcome.stdout.as_str()),
            (Some(status), "")
        );
    }
}

#[test]
fn broken_text_gets_a_located_error() {
    let shell = shell();
    for (op, place, message) in [
        ("%b = index.plus %a, %a", "2:6", "unknown op 'index.plus'"),
        ("%b = index.add %a, %c", "2:20", "'%c' is not defined"),
        ("%b = index.add %a %a", "2:19", "expected ','"),
        (
            "%b = \"index.cmp\"(%a, %a) : (index, index) -> i1",
            "2:6",
            "requires attribute 'pred'",
        ),
        (
            "transform.print",
            "2:1",
            "must be in a 'transform.named_sequence'",
        ),
        (
            "%b = index.sizeof {a = 0x-5 : f32}",
            "2:24",
            "no constant of type f32",
        ),
        (
            "%b = index.sizeof {a = array<() -> ()>}",
            "2:30",
            "holds integers",
        ),
        (
            "%b = index.sizeof {a = 0xFFFFFFFFFFFFFFFF : i65}",
            "2:24",
            "no constant of type i65",
        ),
        (
            "call @g() : () -> ()",
            "2:1",
            "refers to '@g', which is not defined",
        ),
        (
            "call @f() : () -> ()",
            "2:1",
            "has () for the arguments, where (index) is needed",
        ),
        (
            "return %a : index\n^next:",
            "2:1",
            "has (index) for the results, where () is needed",
        ),
    ] {
        shell.write(
            "bad.mlir",
            &format!("func.func @f(%a: index) {{\n{op}\nreturn\n}}\n"),
        );
        let outcome = shell.kiln("opt bad.mlir -o out.mlir");
        assert_in_order(&outcome.stderr, &[message, &format!("bad.mlir:{place}")]);
        assert_eq!(outcome.status, Some(1));
    }
    assert!(!shell.path("out.mlir").exists());
}

#[test]
fn argument_metadata_is_for_kernels_and_has_lists_of_one_length() {
    let shell = shell();
    let text = shell.succeeds("compile saxpy.cl --emit mlir").stdout;
    for (from, to, message) in [
        (
            "spir_kernelcc",
            "",
            "is no kernel, so it may not have 'kiln.kernel_args'",
        ),
        (
            "\"float*\", \"float\"]",
            "\"float\"]",
            "to be a list of 3 strings",
        ),
    ] {
        shell.write("bad.mlir", &text.replace(from, to));
        assert_in_order(&shell.kiln("opt bad.mlir").stderr, &[message, "bad.mlir:"]);
    }
}

#[test]
fn func_ops_and_inner_modules_are_not_compiled() {
    let shell = shell();
    let refusal = shell.kiln("compile llvm.mlir").stderr;
    assert_in_order(
        &refusal,
        &["cannot compile a module inside another", "llvm.mlir:2:1"],
    );
    for file in ["functions.mlir", "loops.mlir"] {
        let outcome = shell.kiln(&format!("compile {file}"));
        assert!(outcome.stderr.contains("func.func"), "{}", outcome.stderr);
        assert_eq!(outcome.status, Some(1));
    }
}
