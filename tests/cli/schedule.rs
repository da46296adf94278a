//! `--schedule`

use crate::shell::Shell;

/// Loops with `continue`, `break` and counts that no factor divides, around a barrier too.
const LOOPS: &str = "\
kernel void loops(global int *out) {
    local int shared[8];
    int id = get_global_id(0), lane = get_local_id(0), sum = 0;
    for (int i = 0; i < id; i++) {
        if (i % 3 == 1) continue;
        for (int j = 0; j < 5; j++) sum += i ^ j;
        if (sum > 300) break;
    }
    for (int round = 0; round < 3; round++) {
        shared[lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += shared[7 - lane] % 5;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[id] = sum;
}
";

const LAUNCH: &str = "loops.cl --global 24 --local 8 --arg out=zeros:24";

fn shell_with_example(from: &str, to: &str) -> Shell {
    let page = include_str!("../../docs/schedules.md");
    let example = page.split("```").nth(1).unwrap();
    let shell = Shell::new();
    shell.write("s.mlir", &example["mlir\n".len()..].replace(from, to));
    shell.write("loops.cl", LOOPS);
    shell
}

#[test]
fn the_documented_schedule_keeps_the_results() {
    let shell = shell_with_example("", "");
    shell.succeeds(&format!("run {LAUNCH} --route driver --out out=driver.npy"));
    shell.succeeds(&format!(
        "run {LAUNCH} --route native --schedule s.mlir --expect out=driver.npy"
    ));
    shell.succeeds("compile loops.cl --schedule s.mlir");
}

#[test]
fn a_schedule_replaces_the_default() {
    let shell = shell_with_example("", "");
    shell.write(
        "default.mlir",
        include_str!("../../compiler/src/default-schedule.mlir"),
    );
    let emit = |flags| {
        shell
            .succeeds(&format!("compile loops.cl --emit index {flags}"))
            .stdout
    };
    let (plain, unrolled) = (emit(""), emit("--schedule s.mlir"));
    assert_eq!(emit("--schedule default.mlir"), plain);
    let barriers = |text: &str| text.matches("cir.barrier").count();
    assert_eq!((barriers(&plain), barriers(&unrolled)), (2, 8));
}

#[test]
fn opt_applies_a_schedule() {
    let shell = shell_with_example("", "");
    shell.succeeds("compile loops.cl --emit cir -o loops.mlir");
    let printed = shell.succeeds("opt loops.mlir --schedule s.mlir").stdout;
    assert_eq!(printed.matches("cir.barrier").count(), 8);
}

#[test]
fn an_illegal_choice_is_shown_in_both_files_and_nothing_falls_back() {
    let shell = shell_with_example("with options = {factor = 4} ", "");
    for command in [
        "compile loops.cl".into(),
        format!("run {LAUNCH}"),
        format!("bench {LAUNCH}"),
    ] {
        let outcome = shell.kiln(&format!("{command} --schedule s.mlir"));
        assert_eq!(outcome.status, Some(1), "{command}");
        for part in [
            "cannot apply `unroll`: the number of rounds",
            "s.mlir:11:17",
            "loops.cl:4:5",
        ] {
            assert!(outcome.stderr.contains(part), "{}", outcome.stderr);
        }
    }
}
