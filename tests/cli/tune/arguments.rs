//! A tuned macro is used only for launches like the one that it was checked on.

use super::{Tuner, outcomes};
use crate::shell::Shell;

/// `MARK` stands for a macro that is right for some inputs only, and shows where it is used.
const SOURCE: &str = "\
#ifndef MARK
#define MARK 0
#endif
kernel void plain(global int *out, global const int *in, int n, float2 v) {
    out[get_global_id(0) % 8] = MARK + 0 * in[n];
}
kernel void steered(global int *out, global const int *in, int n, float2 v) {
    out[get_global_id(0)] = *in < 0 ? -1 : MARK;
}
";

const JOB: &str = "source = 'k.cl'\nkernel = 'plain'\nglobal = [8]\n\
    args = { out = 'zeros:8', in = 'zeros:8', n = 4, v = [1, 2] }\n";

const PROGRAM: &str = "\
import numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue, out = cl.CommandQueue(context), np.zeros(8, 'i4')
a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out + 5) for _ in 'ab')
plain = cl.Program(context, open('k.cl').read()).build().plain
for other, n in (b, 4), (b, 3), (a, 4), (b, 4):
    plain(queue, (8,), None, a, other, np.int32(n), np.float32([1, 2]))
    cl.enqueue_copy(queue, out, a)
    print(out[0], end='')
";

/// With a schedule for `job` in `tuned`, as if `-DMARK=1` had won.
fn tuned_for(job: &str) -> Shell {
    let shell = Shell::new();
    shell.write("k.cl", SOURCE);
    shell.write("job.toml", job);
    shell.succeeds("tune job.toml --budget 0.001 -o s.mlir");
    let text = shell.read("s.mlir");
    let text = text.replace("defines = []", "defines = [\"MARK=1\"]");
    let text = text.replace("\"],\n  launches", "\", \"0\"],\n  launches");
    shell.write("tuned/s.mlir", &text);
    shell
}

#[track_caller]
fn assert_run(shell: &Shell, flags: &str, mark: u8, note: &str) {
    let line = format!("run job.toml --schedule tuned {flags} --expect out={mark}");
    let said = shell.succeeds(&line).stderr;
    assert!(said.contains(note), "{line}\n{said}");
}

#[test]
fn a_macro_holds_for_other_data_but_not_for_other_arguments() {
    let shell = tuned_for(JOB);
    assert_run(&shell, "--arg in=range:8", 1, "-DMARK=1");
    assert_run(&shell, "--arg n=3", 0, "only for another `n`");
    assert_run(&shell, "--arg v=[1,3]", 0, "only for another `v`");
    assert_run(&shell, "--arg in=zeros:5", 0, "only for another `in`");
    assert_run(&shell, "--offset 8", 0, "only for another global offset");
    shell.write("program.py", PROGRAM);
    let ran = shell.succeeds("exec --strict --schedule tuned -- /usr/bin/python3 program.py");
    assert_eq!(ran.stdout, "1001");
}

#[test]
fn a_macro_holds_only_for_its_own_data_if_that_steers_the_kernel() {
    let shell = tuned_for(&JOB.replace("plain", "steered"));
    assert_run(&shell, "", 1, "-DMARK=1");
    assert_run(&shell, "--arg in=range:8", 0, "which steers the kernel");
}

#[test]
fn a_macro_that_was_checked_after_several_launches_holds_only_for_them_all() {
    let shell = tuned_for(&format!("{JOB}repeat = 2"));
    assert_run(&shell, "", 1, "-DMARK=1");
    shell.write("job.toml", JOB);
    assert_run(&shell, "", 0, "only for another job as a whole");
}

#[test]
fn a_schedule_that_names_no_arguments_gives_only_its_passes() {
    let shell = tuned_for(JOB);
    let text = shell.read("tuned/s.mlir");
    let (before, rest) = text.split_once(",\n  checked").unwrap();
    let (_, after) = rest.split_once('\n').unwrap();
    shell.write("tuned/s.mlir", &format!("{before}\n{after}"));
    assert_run(&shell, "", 0, "only its passes are used");
    assert_run(&shell, "", 0, "`plain` is tuned by `tuned/s.mlir`\n");
}

#[test]
fn a_candidate_with_wrong_results_is_caught_however_small_they_are() {
    let shell = Shell::new();
    shell.write(
        "sum.cl",
        "kernel void sum(global float *out, global const float *in) {
            for (int j = 0; j < 4096 / STEP; j++) out[get_global_id(0)] += in[j];
        }",
    );
    shell.write(
        "sum.toml",
        "source = 'sum.cl'\noptions = ['-DSTEP=1']\nglobal = [1]\n\
         args = { out = 'zeros:1', in = 'fill:4096:1e-8' }\ntune.defines.STEP = [1, 4]",
    );
    let mut tuner = Tuner::start(&shell, "sum.toml --strict -o s.mlir");
    tuner.wait_until("", |trials| {
        trials.iter().any(|trial| trial["settings"]["STEP"] == "4")
    });
    let outcomes = outcomes(&tuner.interrupt().json(), "STEP", "4");
    assert!(
        outcomes
            .iter()
            .all(|outcome| outcome.starts_with("\"wrong\"")),
        "{outcomes:?}"
    );
    assert!(shell.read("s.mlir").contains("defines = []"));
}
