//! LLVM IR from clang as a source.

use std::ffi::OsStr;
use std::fs;

use crate::drivers;
use crate::shell::{Shell, in_repository};

const CLANG: &str = "clang-22 -target spir64 -emit-llvm -cl-kernel-arg-info";

#[test]
fn every_kernel_becomes_valid_spirv_from_clangs_ir() {
    let shell = Shell::new();
    let mut names = Vec::new();
    for entry in fs::read_dir(in_repository("kernels")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension() == Some(OsStr::new("cl")) {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            fs::copy(&path, shell.path(&format!("{name}.cl"))).unwrap();
            names.push(name);
        }
    }
    assert!(names.len() > 20);
    let sources: Vec<_> = names.iter().map(|name| format!("{name}.cl")).collect();
    for (flags, extension) in [("-O0 -c", "bc"), ("-O2 -S", "ll")] {
        shell.tool(&format!("{CLANG} {flags} {}", sources.join(" ")));
        for name in &names {
            assert_eq!(
                shell
                    .succeeds(&format!("compile {name}.{extension}"))
                    .stderr,
                ""
            );
            shell.tool(&format!("spirv-val --target-env opencl1.2 {name}.spv"));
        }
    }
}

#[test]
fn imported_code_gives_what_the_drivers_compiler_gives() {
    let mut shell = Shell::new();
    shell.drivers = drivers::intel().into();
    shell.write("awkward.cl", include_str!("awkward.cl"));
    let inputs = (0..256).map(|index: i32| index.wrapping_mul(0x3779_b9b1) >> (index % 29));
    shell.write_npy("in.npy", inputs.collect());
    let launch = "--global 256 --local 16 --arg out=zeros:2048 --arg in=in.npy --arg n=12";
    shell.succeeds(&format!(
        "run awkward.cl --route driver {launch} --out out=expected.npy"
    ));
    for (flags, file) in [("-O0 -S -g", "a.ll"), ("-O2 -c", "a.bc")] {
        shell.tool(&format!("{CLANG} {flags} awkward.cl -o {file}"));
        let ran = shell.succeeds(&format!(
            "run {file} {launch} --expect out=expected.npy --json"
        ));
        assert_eq!(ran.json()["route"], "native");
        shell.succeeds(&format!(
            "run {file} {launch} --expect out=expected.npy --route spirv"
        ));
    }
}

#[test]
fn a_count_of_structs_and_a_float3_result_survive_the_import() {
    let mut shell = Shell::new();
    shell.drivers = drivers::intel().into();
    shell.write(
        "k.cl",
        "typedef struct { float x, y, z, w; } Point;
        float3 spread(float t) { return t + (float3)(1, 2, 3); }
        kernel void k(global const Point *in, global float4 *out) {
            out[get_global_id(0)] = (float4)(spread(in[get_global_id(0)].w), 0);
        }",
    );
    let launch = "--global 64 --arg in=float:random:64 --arg out=zeros:64";
    shell.succeeds(&format!(
        "run k.cl --route driver {launch} --out out=out.npy --out in=in.npy"
    ));
    shell.tool(&format!("{CLANG} -O0 -c k.cl"));
    shell.succeeds(&format!(
        "run k.bc {launch} --expect out=out.npy --expect in=in.npy"
    ));
}

#[test]
fn a_count_of_structs_whose_type_is_lost_gets_a_warning() {
    let mut shell = Shell::new();
    shell.drivers = drivers::intel().into();
    shell.write(
        "k.cl",
        "typedef struct { int a, b; } Pair; kernel void k(global Pair *p) { p->b = 1; }",
    );
    shell.tool(&format!("{CLANG} -O2 -c k.cl"));
    let ran = shell.succeeds("run k.bc --route spirv --global 1 --arg p=int:zeros:2");
    assert!(
        ran.stderr.contains("so `zeros:2` counts `int`s"),
        "{}",
        ran.stderr
    );
}

#[test]
fn what_cannot_be_imported_is_refused_by_name() {
    let shell = Shell::new();
    let body = |line: &str| {
        format!("target triple = \"spir64\"\ndefine void @f(ptr %p) {{\n{line}\nret void }}")
    };
    let cases = [
        (
            "target triple = \"x86_64-linux-gnu\"".into(),
            "this has `x86_64-linux-gnu`",
        ),
        (body("call void %p()"), "`call void %p()`, in `f`"),
        (
            body("%x = va_arg ptr %p, i32"),
            "this instruction: `%x = va_arg ptr %p, i32`",
        ),
        (body("%x = load i128, ptr %p"), "the type `i128`"),
        (body("%x = load i24, ptr %p"), "the type `i24`"),
        (body("nonsense"), "a.ll:3:1"),
    ];
    for (text, message) in cases {
        shell.write("a.ll", &text);
        let outcome = shell.kiln("compile a.ll");
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
        assert_eq!(outcome.status, Some(1));
    }
    fs::write(shell.path("a.bc"), b"BC\xC0\xDE broken..").unwrap();
    let outcome = shell.kiln("compile a.bc");
    assert!(outcome.stderr.contains("a.bc"), "{}", outcome.stderr);
    assert_eq!(outcome.status, Some(1));
}
