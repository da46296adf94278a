//! The calls that the layer serves, on each driver and route.

use std::fs;
use std::path::PathBuf;

use super::{CLIENT, here, rows, text};
use crate::drivers;
use crate::shell::Shell;

pub const EVERYWHERE: &str = "program_info building binaries linking link_errors kernel_info \
    arguments ranges events offers buffers lifetimes shared_memory";

/// All but Debian's pocl take SPIR-V.
fn newer_drivers() -> impl Iterator<Item = PathBuf> {
    let all = drivers::all().into_iter();
    all.filter(|driver| *driver != drivers::system_pocl())
}

#[test]
fn the_specification_holds_on_native() {
    for driver in drivers::all() {
        let rows = rows(&Shell::on(&driver).client("--strict", EVERYWHERE));
        assert_eq!(rows, ["add native 7", "k native 10", "sum native 13"]);
    }
}

#[test]
fn the_specification_holds_on_spirv() {
    for driver in newer_drivers() {
        let rows = rows(&Shell::on(&driver).client("--strict --route spirv", EVERYWHERE));
        assert_eq!(rows, ["add spirv 7", "k spirv 10", "sum spirv 13"]);
    }
}

#[test]
fn launches_that_share_a_command_keep_their_places() {
    for driver in drivers::all() {
        let rows = rows(&Shell::on(&driver).client("--strict", "order"));
        assert_eq!(rows, ["step_on native 1800"]);
    }
}

/// Runs the scenarios on each driver, where they must launch just these kernels.
#[track_caller]
fn on_every_driver(scenarios: &str, kernels: &[&str]) {
    for driver in drivers::all() {
        let rows = rows(&Shell::on(&driver).client("--strict", scenarios));
        let names = rows.iter().map(|row| row.split_once(" native ").unwrap().0);
        assert_eq!(Vec::from_iter(names), kernels, "on {driver:?}");
    }
}

#[test]
fn nothing_waits_for_a_kernel_on_another_queue() {
    on_every_driver(
        "two_queues out_of_order_launches_overlap every_thread_of_the_driver_is_busy",
        &["add", "k", "mirror", "spin"],
    );
}

#[test]
fn callbacks_may_create_build_and_launch() {
    on_every_driver(
        "objects_made_in_event_callbacks launch_from_a_destructor",
        &["add", "late"],
    );
}

#[test]
fn objects_end_with_their_last_launch() {
    on_every_driver(
        "buffers_end_with_their_last_launch a_context_ends_with_its_last_launch reference_counts",
        &["add"],
    );
}

#[test]
fn sub_devices_and_buffers_over_shared_memory_work() {
    on_every_driver("sub_devices buffer_over_shared_memory", &["add"]);
}

#[test]
fn queries_and_errors_agree_with_what_is_offered() {
    for driver in drivers::all() {
        Shell::on(&driver).client(
            "--strict",
            "hidden_features_are_refused versions optional_features_agree memory_of_a_kernel \
             wrong_kinds_of_handle",
        );
    }
}

#[test]
fn without_strict_native_takes_more_than_the_device_reports() {
    let stderr = Shell::new().client("", "non_uniform_launch");
    assert_eq!(rows(&stderr), ["add native 1"]);
}

/// No pocl offers non-uniform work-groups.
#[test]
fn a_non_uniform_launch_is_timed_whole() {
    Shell::on(&drivers::intel()).client("--strict", "a_non_uniform_launch_is_timed_whole");
}

#[test]
fn the_driver_route_is_the_baseline() {
    let stderr = Shell::new().client("--route driver", "buffers");
    assert_eq!(rows(&stderr), ["sum driver 10"]);
    assert!(!stderr.contains("fell back"), "{stderr}");
}

#[test]
fn host_and_kernel_agree_on_sub_groups() {
    for driver in drivers::all() {
        Shell::on(&driver).client("--strict", "sub_groups");
    }
}

#[test]
fn kernels_take_the_drivers_unified_memory() {
    for route in ["native", "spirv", "driver"] {
        let flags = format!("--route {route}");
        let stderr = Shell::on(&drivers::intel()).client(&flags, "unified_memory");
        assert_eq!(rows(&stderr), [format!("follow {route} 1")]);
    }
}

/// Intel's runtime does not fail the commands that wait for a failed event.
#[test]
fn a_launch_that_never_runs_lets_go_of_its_buffers() {
    for driver in drivers::all().iter().filter(|&d| *d != drivers::intel()) {
        Shell::on(driver).client(
            "--strict",
            "buffers_end_with_a_launch_that_fails failed_dependency",
        );
    }
}

#[test]
fn two_devices_share_a_buffer() {
    for driver in drivers::all().iter().filter(|&d| *d != drivers::intel()) {
        let mut shell = Shell::on(driver);
        shell.variables.push(("POCL_DEVICES", "pthread basic"));
        assert_eq!(
            rows(&shell.client("--strict", "two_devices")),
            ["add native 6"]
        );
    }
}

#[test]
fn a_kernel_falls_back_alone_and_is_named_once() {
    let stderr = Shell::new().client("", "assembly");
    let line = "kiln: kernel `k` fell back to the `driver` route: inline assembly is not supported";
    assert_eq!(stderr.lines().next(), Some(line));
    assert_eq!(stderr.matches("fell back").count(), 1);
    assert_eq!(rows(&stderr), ["add native 1", "k driver 2"]);
    assert_eq!(
        Shell::new().client("--quiet", "assembly"),
        format!("{line}\n")
    );
}

#[test]
fn strict_makes_a_fallback_a_build_error() {
    let output = Shell::new().try_client("--strict", "assembly");
    let stderr = text(&output.stderr);
    assert!(
        stderr.contains("error: inline assembly is not supported"),
        "{stderr}"
    );
    assert!(stderr.contains("code is -11"), "{stderr}");
}

#[test]
fn linked_sources_fall_back_with_their_headers() {
    for driver in drivers::all() {
        assert_eq!(
            rows(&Shell::on(&driver).client("", "linked_assembly")),
            ["k driver 1"]
        );
    }
}

#[test]
fn a_binary_of_version_1_still_loads() {
    let shell = Shell::new();
    fs::copy(here().join("program-v1.bin"), shell.path("program.bin")).unwrap();
    assert_eq!(
        rows(&shell.client("--strict", "load_binary")),
        ["k native 1"]
    );
}

#[test]
fn the_drivers_own_binary_is_left_to_it() {
    let shell = Shell::new();
    shell.passed(&shell.command(&*CLIENT).arg("save_binary").output().unwrap());
    assert_eq!(
        shell.client("--quiet", "load_binary"),
        "kiln: a program fell back to the driver: it is made of a binary that Kiln did not make\n"
    );
    let stderr = text(&shell.try_client("--strict", "load_binary").stderr);
    assert!(
        stderr.contains("clCreateProgramWithBinary is -42"),
        "{stderr}"
    );
}

#[test]
fn kilns_spirv_is_served_through_the_extension_too() {
    for driver in newer_drivers() {
        let shell = Shell::on(&driver);
        shell.write(
            "program.cl",
            "kernel void k(global int *out) { *out = 42; }",
        );
        shell.succeeds("compile program.cl");
        assert_eq!(rows(&shell.client("--strict", "load_il")), ["k native 2"]);
        assert_eq!(
            rows(&shell.client("--route spirv", "load_il")),
            ["k spirv 2"]
        );
    }
}

const HEADER: &str = "OpCapability Kernel\nOpCapability Addresses\nOpCapability Linkage\nOpMemoryModel Physical64 OpenCL";
const TYPES: &str = "%void = OpTypeVoid\n%int = OpTypeInt 32 0\n%unary = OpTypeFunction %int %int";

#[test]
fn modules_are_specialised_and_linked_on_the_driver() {
    let shell = Shell::new();
    let kernel = format!(
        "{HEADER}\nOpEntryPoint Kernel %k \"k\"\nOpDecorate %given SpecId 7
        OpDecorate %square LinkageAttributes \"square\" Import\n{TYPES}
        %pointer = OpTypePointer CrossWorkgroup %int\n%kernel = OpTypeFunction %void %pointer
        %given = OpSpecConstant %int 1\n%two = OpConstant %int 2\n%sum = OpSpecConstantOp %int IAdd %given %two
        %square = OpFunction %int None %unary\n%x = OpFunctionParameter %int\nOpFunctionEnd
        %k = OpFunction %void None %kernel\n%out = OpFunctionParameter %pointer\n%start = OpLabel
        %result = OpFunctionCall %int %square %sum\nOpStore %out %result\nOpReturn\nOpFunctionEnd"
    );
    let library = format!(
        "{HEADER}\nOpDecorate %square LinkageAttributes \"square\" Export\n{TYPES}
        %square = OpFunction %int None %unary\n%x = OpFunctionParameter %int\n%start = OpLabel
        %result = OpIMul %int %x %x\nOpReturnValue %result\nOpFunctionEnd"
    );
    for (name, text) in [("kernel", kernel), ("library", library)] {
        shell.write("module.spvasm", &text);
        shell.tool(&format!(
            "spirv-as --target-env spv1.2 module.spvasm -o {name}.spv"
        ));
    }
    assert_eq!(
        rows(&shell.client("--own-driver", "linked_spirv")),
        ["k native 2"]
    );
}

#[test]
fn the_process_is_not_disturbed() {
    Shell::new().client("--strict", "undisturbed forking small_stack flush_to_zero");
}

#[test]
fn eight_threads_build_and_launch_in_flat_memory() {
    let rows = rows(&Shell::new().client("--strict", "stress"));
    assert_eq!(rows, ["add native 50000", "k native 50000"]);
}
