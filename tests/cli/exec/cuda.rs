//! Kiln's CUDA device, with the emulator as `libcuda`. That ends the process at a call that NVIDIA's
//! manual does not allow.

use crate::drivers;
use crate::shell::{Shell, in_repository, output};

/// Kiln's driver is the only one.
fn on_cuda() -> Shell {
    let mut shell = Shell::on(&drivers::kiln());
    shell.add_cuda_card();
    shell
}

#[track_caller]
fn passes(scenarios: &str) {
    let shell = on_cuda();
    let scenarios = format!("a_card_refuses_what_it_does_not_offer {scenarios}");
    assert_eq!(shell.passed(&shell.bare_client(&scenarios)), "");
}

#[test]
fn the_specification_holds() {
    passes(
        "program_info building binaries linking \
         link_errors kernel_info arguments ranges offers buffers lifetimes sub_groups versions \
         optional_features_agree memory_of_a_kernel command_buffers wrong_handles \
         wrong_kinds_of_handle wrong_sizes_and_flags",
    );
}

#[test]
fn any_thread_may_make_any_call() {
    passes(
        "any_thread_may_use_a_card objects_made_in_event_callbacks launch_from_a_destructor \
         buffers_end_with_their_last_launch a_context_ends_with_its_last_launch \
         failed_dependency a_failure_reaches_only_what_names_it",
    );
}

#[test]
fn bytes_go_where_they_do_on_pocl() {
    passes("large_transfers images_of_different_kinds");
    let run = |shell: Shell| {
        let program = in_repository("tests/cli/gpu/transfers.py");
        output(shell.command("/usr/bin/python3").arg(program))
    };
    assert_eq!(run(on_cuda()), run(Shell::new()));
}

#[test]
fn a_fault_fails_its_command_and_names_its_cause() {
    let shell = on_cuda();
    let stderr = shell.passed(&shell.bare_client("a_fault_on_a_card_fails_its_command"));
    assert!(stderr.contains("a kernel has left its memory"), "{stderr}");
}

#[test]
fn with_no_card_or_an_old_driver_there_is_only_the_cpu() {
    for variable in [
        ("KILN_EMULATOR_CARDS", "0"),
        ("KILN_EMULATOR_CUDA_VERSION", "11020"),
        ("KILN_CUDA", "0"),
    ] {
        let mut shell = on_cuda();
        shell.variables.push(variable);
        assert_eq!(shell.passed(&shell.bare_client("only_a_cpu")), "");
    }
}

#[test]
fn the_command_takes_a_card_that_has_no_opencl() {
    let run = "run saxpy.cl --strict --global 4 --arg y=zeros:4 --arg x=range:4 --arg a=2";
    let mut shell = on_cuda();
    let on_card = shell.succeeds(run);
    assert!(on_card.stderr.contains("Kiln CUDA"), "{}", on_card.stderr);
    shell.variables.pop();
    let on_cpu = shell.succeeds(run);
    assert!(!on_cpu.stderr.contains("CUDA"), "{}", on_cpu.stderr);
    assert_eq!(on_card.stdout, on_cpu.stdout);
    let named = shell.succeeds(&format!("{run} --device cuda"));
    assert!(named.stderr.contains("Kiln CUDA"), "{}", named.stderr);
}

#[test]
fn the_report_has_the_times_of_a_queue_that_does_not_profile() {
    let script = "import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue, out = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 4)
kernel = cl.Program(context, 'kernel void k(global int *out) { *out = 1; }').build().k
for _ in range(9): kernel(queue, (1,), None, out).wait()";
    let shell = on_cuda();
    let mut python = shell.command("/usr/bin/python3");
    python.env("KILN_REPORT", "1").args(["-c", script]);
    let stderr = shell.passed(&python.output().unwrap());
    assert_eq!(super::rows(&stderr), ["k ptx 9"]);
}
