//! Kiln's own driver, as the only one and with no wrapper.

use std::fs;

use super::api::EVERYWHERE;
use super::{CLIENT, here, rows, text};
use crate::drivers;
use crate::shell::{Shell, output};

/// The driver must have nothing to say.
#[track_caller]
fn passes(scenarios: &str) {
    let shell = Shell::on(&drivers::kiln());
    assert_eq!(shell.passed(&shell.bare_client(scenarios)), "");
}

#[test]
fn the_specification_holds() {
    passes(EVERYWHERE);
    passes(
        "only_a_cpu sub_devices sub_groups hidden_features_are_refused versions \
         optional_features_agree memory_of_a_kernel non_uniform_launch \
         a_non_uniform_launch_is_timed_whole buffer_over_shared_memory order \
         a_native_kernel_gets_its_buffers",
    );
}

#[test]
fn the_extensions_of_the_api_work() {
    passes("unified_memory command_buffers");
}

#[test]
fn bytes_go_where_they_should() {
    passes("large_transfers a_map_gives_the_very_memory images_of_different_kinds");
}

#[test]
fn commands_overlap_and_callbacks_may_make_any_call() {
    passes(
        "two_queues out_of_order_launches_overlap every_thread_of_the_driver_is_busy \
         objects_made_in_event_callbacks launch_from_a_destructor \
         a_callback_never_runs_inside_a_call",
    );
}

#[test]
fn only_what_is_surely_brief_runs_inside_the_call() {
    passes(
        "a_replay_notices_every_change a_kernel_that_may_wait_starts_by_itself_on_another_thread",
    );
}

#[test]
fn objects_end_with_their_last_command() {
    passes(
        "buffers_end_with_their_last_launch a_context_ends_with_its_last_launch reference_counts \
         buffers_end_with_a_launch_that_fails failed_dependency \
         a_failure_reaches_only_what_names_it",
    );
}

#[test]
fn mistakes_and_a_lack_of_memory_get_the_specifications_errors() {
    passes("out_of_memory wrong_handles wrong_kinds_of_handle wrong_sizes_and_flags");
}

#[test]
fn eight_threads_enqueue_a_million_commands_in_flat_memory() {
    passes("mixed_commands");
}

#[test]
fn the_process_is_not_disturbed() {
    passes("no_child_is_left forking small_stack flush_to_zero idle_threads_sleep");
    Shell::new().client("--own-driver", "undisturbed");
}

#[test]
fn the_device_has_the_cores_that_the_process_may_use() {
    let shell = Shell::on(&drivers::kiln());
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.split_once("Cpus_allowed_list:").unwrap().1;
    let first = allowed.trim_start().split(['-', ',', '\n']).next().unwrap();
    let mut command = shell.command("taskset");
    command.args(["-c", first]).arg(&*CLIENT);
    output(command.args(["one_compute_unit", "large_transfers", "events"]));
}

#[test]
fn what_kiln_cannot_build_is_a_build_error() {
    let mut shell = Shell::on(&drivers::kiln());
    let fails = |shell: &Shell, scenario, cause: &str| {
        let stderr = text(&shell.bare_client(scenario).stderr);
        assert!(
            stderr.contains(cause) && stderr.contains("code is -11"),
            "{stderr}"
        );
    };
    fails(
        &shell,
        "assembly",
        "error: inline assembly is not supported",
    );
    shell.variables.push(("KILN_LLVM", "/nonexistent"));
    fails(
        &shell,
        "buffers",
        "error: the LLVM helper `kiln-llvm` is missing",
    );
}

#[test]
fn it_reads_the_binaries_of_the_layer_and_no_other_drivers() {
    let mut shell = Shell::new();
    shell.passed(&shell.bare_client("save_binary"));
    shell.drivers = drivers::kiln().into();
    let stderr = text(&shell.bare_client("load_binary").stderr);
    assert!(
        stderr.ends_with("clCreateProgramWithBinary is -42, not 0\n"),
        "{stderr}"
    );
    fs::copy(here().join("program-v1.bin"), shell.path("program.bin")).unwrap();
    shell.passed(&shell.bare_client("load_binary"));
}

#[test]
fn exec_gives_it_to_a_program_that_would_see_another() {
    let shell = Shell::new();
    let stderr = shell.client("--own-driver --strict", "only_a_cpu buffers");
    assert_eq!(rows(&stderr), ["sum native 10"]);
    assert_eq!(
        rows(&shell.client("--as-gpu", "only_a_gpu")),
        ["k native 1"]
    );
    let outcome = shell.kiln("exec --own-driver --route spirv -- true");
    assert!(
        outcome
            .stderr
            .contains("`--own-driver` works only on the `native` route")
    );
    let outcome = shell.kiln("exec --own-driver --strict -- true");
    assert!(
        outcome
            .stderr
            .starts_with("error: the command never loaded Kiln's driver")
    );
}

/// The layer would answer `versions` with its own, and count each launch too.
#[test]
fn the_layer_leaves_it_alone() {
    let stderr =
        Shell::on(&drivers::kiln()).client("", "a_replay_notices_every_change wrong_handles");
    assert_eq!(rows(&stderr).len(), 1);
    let stderr = Shell::on(&drivers::kiln()).client("", EVERYWHERE);
    assert_eq!(
        rows(&stderr),
        ["add native 7", "k native 10", "sum native 13"]
    );
}

#[test]
fn pyopencl_runs_on_it() {
    let shell = Shell::on(&drivers::kiln());
    for _cold_and_warm in 0..2 {
        let mut command = shell.command(drivers::installed_tool("pyopencl/bin/python"));
        command
            .env("XDG_CACHE_HOME", shell.path("cache"))
            .env("KILN_REPORT", "1");
        command.args(["-Werror::UserWarning".into(), here().join("client.py")]);
        let stderr = shell.passed(&command.output().unwrap());
        assert!(
            rows(&stderr).contains(&"square native 1".into()),
            "{stderr}"
        );
    }
}

/// As Khronos's loader does, this asks each driver for its platforms before it loads the next.
const UNSORTED_LOADER: &str = "import ctypes, sys
for path in sys.argv[1:]:
    find = ctypes.CDLL(path).clGetExtensionFunctionAddress
    find.restype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.c_void_p, ctypes.c_void_p)
    count = ctypes.c_uint()
    find(b'clIcdGetPlatformIDsKHR')(0, None, ctypes.byref(count))
    print(count.value, end='')";

#[test]
fn a_gpu_stays_the_first_device() {
    let mut shell = Shell::new();
    shell.drivers = shell.path("vendors").into();
    let (kiln, gpu) = (drivers::kiln(), drivers::emulator());
    let counts = |order: &[_]| {
        output(
            shell
                .command("python3")
                .args(["-c", UNSORTED_LOADER])
                .args(order),
        )
    };
    shell.write("vendors/a.icd", kiln.to_str().unwrap());
    fs::copy(drivers::system_pocl(), shell.path("vendors/b.icd")).unwrap();
    assert_eq!(counts(&[&kiln]), "1");

    shell.write("vendors/c.icd", gpu.to_str().unwrap());
    assert_eq!(counts(&[&kiln, &gpu]), "01");
    assert_eq!(counts(&[&gpu, &kiln]), "11");
    let mut python = shell.command(drivers::installed_tool("pyopencl/bin/python"));
    python.args([
        "-c",
        "import pyopencl as cl; print([p.name for p in cl.get_platforms()])",
    ]);
    let names = output(&mut python);
    assert!(
        names.starts_with("['NVIDIA CUDA'") && names.contains("Kiln"),
        "{names}"
    );
}
