//! `kiln compile`

use std::fs;
use std::os::unix::fs::symlink;

use crate::shell::Shell;

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203u32.to_le_bytes();

#[test]
fn text_is_printed_and_binaries_are_saved() {
    let shell = Shell::new();
    for (kind, mark) in [
        ("spirv-asm", "OpEntryPoint"),
        ("llvm", "spir_kernel"),
        ("cir", "cir.func"),
        ("index", "index."),
        ("mlir", "llvm.func"),
    ] {
        let printed = shell
            .succeeds(&format!("compile saxpy.cl --emit {kind}"))
            .stdout;
        assert!(printed.contains(mark), "{printed}");
    }
    assert_eq!(shell.succeeds("compile saxpy.cl").stdout, "");
    assert_eq!(fs::read(shell.path("saxpy.spv")).unwrap()[..4], SPIRV_MAGIC);
    shell.succeeds("compile saxpy.cl --emit bitcode");
    assert_eq!(fs::read(shell.path("saxpy.bc")).unwrap()[..2], *b"BC");
}

#[test]
fn build_options_stand_anywhere() {
    let shell = Shell::new();
    shell.write("headers/name.h", "#define KERNEL kernel\n");
    shell.write(
        "a.cl",
        "#include <name.h>\nKERNEL void NAME(global int *p) { *p = N; }\n",
    );
    let line = "compile -D NAME=chosen a.cl -I headers --emit spirv-asm -DN=4 --address-bits 32 -w";
    let printed = shell.succeeds(line).stdout;
    assert!(printed.contains("\"chosen\"") && printed.contains("Physical32"));
}

#[test]
fn the_default_output_never_replaces_the_source() {
    let shell = Shell::new();
    shell.succeeds("compile saxpy.cl --emit bitcode");
    let message = "error: the output would replace `saxpy.bc`: name another file with `-o`";
    shell.fails("compile saxpy.bc --emit bitcode", message);
}

#[test]
fn an_output_is_replaced_whole_or_left_alone() {
    let shell = Shell::new();
    shell.write("bad.cl", "kernel void k() {");
    shell.write("old.spv", "old");
    symlink("old.spv", shell.path("link.spv")).unwrap();
    assert_eq!(shell.kiln("compile bad.cl -o link.spv").status, Some(1));
    assert_eq!(fs::read(shell.path("old.spv")).unwrap(), b"old");
    shell.succeeds("compile saxpy.cl -o link.spv");
    assert_eq!(fs::read(shell.path("old.spv")).unwrap()[..4], SPIRV_MAGIC);
    shell.fails(
        "compile saxpy.cl -o absent/a.spv",
        "error: cannot write `absent/a.spv`: No such file or directory (os error 2)",
    );
}

#[test]
fn host_code_follows_the_processor_and_the_local_size() {
    let shell = Shell::new();
    let source = "kernel void a(global int *p) { p[get_local_id(0)] += 3; }
        __attribute__((reqd_work_group_size(2, 1, 1))) kernel void b(global int *p) { *p = 1; }";
    shell.write("k.cl", source);
    let emit = |flags: &str| {
        let line = format!("compile k.cl --kernel a --emit {flags}");
        shell.succeeds(&line).stdout
    };
    assert!(emit("host --cpu avx2 --local 4").contains("vector<4xi32>"));
    assert!(emit("host --cpu avx2 --local 8,2").contains("vector<8xi32>"));
    assert!(emit("asm --cpu avx512").contains("%zmm"));
    let oldest = emit("asm --cpu sse2");
    assert!(oldest.contains("paddd") && !oldest.contains("%ymm"));
    shell.fails(
        "compile k.cl --emit asm",
        "error: choose a kernel with `--kernel`: a, b",
    );
    shell.fails(
        "compile k.cl --emit host --kernel b --local 4",
        "error: `b` requires the local size 2,1,1",
    );
    for flags in ["--local 4", "--emit host --local 0", "--emit asm --cpu z80"] {
        assert_eq!(shell.kiln(&format!("compile k.cl {flags}")).status, Some(2));
    }
}
