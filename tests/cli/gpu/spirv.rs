//! The version and capabilities of SPIR-V, and running a module from a file.

use std::fs;

use super::SAXPY_FLAGS;
use crate::drivers;
use crate::shell::Shell;

/// Its `int` arithmetic has hints that only SPIR-V 1.4 can hold.
const SOURCE: &str = "\
typedef struct { int add; float scale; } settings;
kernel void other(global int *out) { *out = 0; }
kernel __attribute__((reqd_work_group_size(2, 1, 1)))
void k(global int *out, local int *scratch, settings s) {
    int i = get_local_id(0);
    scratch[i] = get_global_id(0) + s.add;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[1 - i] * s.scale + i * s.add;
}
";
const FLAGS: &str = "--kernel k --global 4 --arg out=zeros:4 --arg scratch=local:8 \
    --arg s=struct:int=10,float=2 --strict";

fn minor_version(shell: &Shell, file: &str) -> u8 {
    fs::read(shell.path(file)).unwrap()[5]
}

fn gpu(versions: &str) -> Shell {
    let shell = Shell::on_spirv_gpu(versions);
    shell.write("k.cl", SOURCE);
    shell
}

#[test]
fn a_module_of_each_version_runs_from_its_file() {
    let mut shell = Shell::new();
    shell.write("k.cl", SOURCE);
    shell.drivers = drivers::intel().into();
    shell.succeeds("compile k.cl");
    assert_eq!(minor_version(&shell, "k.spv"), 0);
    for minor in 0..=4 {
        shell.succeeds(&format!("compile k.cl --spirv-version 1.{minor}"));
        assert_eq!(minor_version(&shell, "k.spv"), minor);
        shell.tool(&format!("spirv-val --target-env spv1.{minor} k.spv"));
        shell.succeeds(&format!("run k.spv {FLAGS} --out out=out.npy"));
        assert_eq!(shell.read_npy::<i32>("out.npy").1, [22, 30, 26, 34]);
    }
}

#[test]
fn the_version_follows_the_device() {
    for (list, minor) in [("SPIR-V_1.0 SPIR-V_1.2", 0), ("SPIR-V_1.6", 4)] {
        let shell = gpu(list);
        shell.succeeds(&format!("run k.cl {FLAGS}"));
        assert_eq!(minor_version(&shell, "given.spv"), minor);
        shell.succeeds(&format!("run k.cl {FLAGS} --spirv-version 1.1"));
        assert_eq!(minor_version(&shell, "given.spv"), 1);
    }
}

#[test]
fn a_device_without_double_gets_none() {
    let mut shell = gpu("SPIR-V_1.0");
    shell.set("EXTENSIONS", "");
    shell.write(
        "k.cl",
        "#ifdef cl_khr_fp64\n#define real double\n#else\n#define real float\n#endif
         kernel void k(global real *x) { *x *= 0.1; }",
    );
    shell.succeeds("run k.cl --global 1 --arg x=zeros:1 --strict");
    assert!(!shell.tool("spirv-dis given.spv").contains("Float64"));
    shell.succeeds("compile k.cl");
    shell.fails(
        "run k.spv --global 1 --arg x=zeros:1",
        "error: `k.spv` needs `cl_khr_fp64`, which the device does not have",
    );
}

#[test]
fn a_module_that_does_not_fit_never_reaches_the_driver() {
    let shell = gpu("SPIR-V_1.2");
    let refuses = |flags: &str, problem: &str| {
        let line = format!("run saxpy.spv {SAXPY_FLAGS} {flags}");
        shell.fails(&line, &format!("error: `saxpy.spv` {problem}"));
    };
    shell.succeeds("compile saxpy.cl --spirv-version 1.3");
    refuses("", "is of SPIR-V 1.3, but the device reads only up to 1.2");
    shell.succeeds("compile saxpy.cl --address-bits 32");
    refuses("", "has 32-bit addresses, but the device has 64-bit ones");
    shell.succeeds("compile saxpy.cl");
    refuses(
        "--route driver",
        "is SPIR-V, but the `driver` route takes only source",
    );

    let whole = fs::read(shell.path("saxpy.spv")).unwrap();
    for length in [4, 20, 90, whole.len() - 4] {
        fs::write(shell.path("saxpy.spv"), &whole[..length]).unwrap();
        refuses("", "is cut short or damaged");
    }
    shell.write("saxpy.spv", "text");
    refuses("", "is not SPIR-V");
    assert!(!shell.path("given.spv").exists());
}

/// Mesa refuses a module that prints any other.
#[test]
fn an_empty_string_is_an_array() {
    let shell = Shell::new();
    shell.write("k.cl", r#"kernel void k(void) { printf("%s", ""); }"#);
    shell.succeeds("compile k.cl");
    shell.tool("spirv-val k.spv");
    let text = shell.tool("spirv-dis k.spv");
    let arrays = text.matches("OpVariable %_ptr_UniformConstant__arr_uchar");
    assert_eq!(arrays.count(), 2, "{text}");
}
