//! Real gdb, on a program that has its kernel in a string.

use crate::shell::{Shell, output};

const KERNEL: &str = "\
typedef struct { int whole; float4 parts; } pair;
float scaled(float x, int by) {
    float product = x * by;
    return product;
}
kernel void k(global float *a, int n) {
    int i = get_global_id(0), row[2] = {i, n};
    pair both = {i + 1, (float4)(1, 2, 3, 4)};
    float x = a[i] + both.parts.y;
    a[i] = scaled(x, n) + row[n & 1] + both.whole;
}";

fn gdb(shell: &Shell, options: &str, commands: &[&str]) -> String {
    shell.write("k.cl", KERNEL);
    let mut words = vec!["gdb", "-nx", "-batch", "-ex", "set breakpoint pending on"];
    words.extend(commands.iter().flat_map(|command| ["-ex", command]));
    words.push("--args");
    let mut command = shell.client_under(&words, ["k.cl", options, "7"]);
    output(
        command
            .env_remove("KILN_TIER")
            .env("TMPDIR", shell.path(""))
            .env("DEBUGINFOD_URLS", ""),
    )
}

#[track_caller]
fn assert_in_order(told: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(told, |rest, part| match rest.split_once(part) {
            Some((_, after)) => after,
            None => panic!("no `{part}` in its place:\n{told}"),
        });
}

#[test]
fn optimised_code_has_lines_breakpoints_and_a_stack() {
    let shell = Shell::with_client().on_own_driver();
    let told = gdb(&shell, "-g", &["break scaled", "run", "backtrace 3"]);
    let parts = [
        "3\t    float product = x * by;",
        "#0  ",
        "scaled (",
        ".cl:3",
        "#1  ",
        "k (",
        ".cl:10",
        "#2  ",
    ];
    assert_in_order(&told, &parts);
}

#[test]
fn unoptimised_code_has_variables_and_ids() {
    let shell = Shell::with_client().on_own_driver();
    let commands = [
        "tbreak k",
        "run",
        "set scheduler-locking off",
        "break 3 if __global_id[0] == 37",
        "continue",
        "print x",
        "print by",
        "next",
        "print product",
        "up",
        "print i",
        "print row",
        "print both",
        "print a[0] >= 0",
        "print __local_id",
        "print __group_id",
    ];
    let told = gdb(&shell, "-g -cl-opt-disable", &commands);
    let parts = [
        "$1 = 2\n",
        "$2 = 7\n",
        "$3 = 14\n",
        "$4 = 37\n",
        "$5 = {37, 7}\n",
        "$6 = {whole = 38, parts = {1, 2, 3, 4}}\n",
        "$7 = 1\n",
        "$8 = {5, 0, 0}\n",
        "$9 = {2, 0, 0}\n",
    ];
    assert_in_order(&told, &parts);
}

#[test]
fn spirv_and_ptx_carry_lines() {
    let shell = Shell::new();
    shell.succeeds("compile saxpy.cl -g -o saxpy.spv");
    shell.tool("spirv-val saxpy.spv");
    assert_in_order(
        &shell.tool("spirv-dis saxpy.spv"),
        &["OpString \"saxpy.cl\"", "OpLine", " 3 "],
    );
    shell.succeeds("compile saxpy.cl -g --emit ptx -o saxpy.ptx");
    let ptx = shell.read("saxpy.ptx");
    assert!(
        ptx.contains(".loc\t1 3 ") && ptx.contains("saxpy.cl\""),
        "{ptx}"
    );
    let mut ptxas = shell.command(crate::drivers::installed_tool("ptxas/bin/ptxas"));
    output(ptxas.args(["-arch=sm_80", "-lineinfo", "saxpy.ptx"]));
}
