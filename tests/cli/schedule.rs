//! `--schedule`

use crate::drivers;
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

#[test]
fn a_drivers_compiler_is_given_no_schedule() {
    let shell = shell_with_example("", "");
    for command in ["run", "bench"] {
        let outcome = shell.kiln(&format!(
            "{command} {LAUNCH} --route driver --schedule s.mlir"
        ));
        assert!(
            outcome.stderr.contains("takes no --schedule"),
            "{}",
            outcome.stderr
        );
        assert_eq!(outcome.status, Some(2));
    }
}

/// Each work-item updates a matrix of its own, whose sides no tile divides.
const NEST: &str = "\
kernel void nest(global int *restrict a, global const int *restrict b, int n, int m) {
    a += get_global_id(0) * n * m;
    for (int i = 1; i < n; i++)
        for (int j = 1; j < m - 1; j++) a[i * m + j] = a[(i - 1) * m + j + STEP] * 3 + b[j];
}
";

#[test]
fn tiled_and_interchanged_nests_keep_their_results_on_a_device() {
    let mut shell = Shell::new();
    shell.drivers = drivers::intel().into();
    shell.write("nest.cl", NEST);
    let launch = "nest.cl --global 20 --arg a=range:1820 --arg b=range:13 --arg n=7 --arg m=13";
    shell.succeeds(&format!(
        "run {launch} -DSTEP=0 --route driver --out a=driver.npy"
    ));
    for (choice, loops) in [
        (r#""interchange""#, 2),
        (r#""tile" with options = {sizes = [4, 5]}"#, 4),
    ] {
        shell.write(
            "s.mlir",
            &include_str!("opt/nest-schedule.mlir").replace("CHOICE", choice),
        );
        shell.succeeds("compile nest.cl -DSTEP=0 --emit cir -o nest.mlir");
        let printed = shell.succeeds("opt nest.mlir --schedule s.mlir").stdout;
        assert_eq!(printed.matches("cir.loop").count(), loops);
        for route in ["native", "spirv"] {
            shell.succeeds(&format!(
                "run {launch} -DSTEP=0 --route {route} --schedule s.mlir --expect a=driver.npy"
            ));
        }
        // Each cell now needs the one above and to its right, which the new order comes to later.
        let refused = shell.kiln("compile nest.cl -DSTEP=1 --schedule s.mlir");
        assert!(refused.stderr.contains("nest.cl:3:5"), "{}", refused.stderr);
        assert_eq!(refused.status, Some(1));
    }
}
