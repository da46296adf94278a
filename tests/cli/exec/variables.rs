//! The variables that stand for the flags of `kiln exec`, with no `kiln exec`.

use std::process::Output;

use super::{rows, text};
use crate::drivers;
use crate::shell::Shell;

fn with(variables: &[(&'static str, &'static str)]) -> Shell {
    let mut shell = Shell::on(&drivers::kiln());
    shell.variables.extend(variables);
    shell
}

/// Gives the standard error.
#[track_caller]
fn failed(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{}", text(&output.stderr));
    text(&output.stderr)
}

#[test]
fn the_report_comes_once_at_the_end() {
    let shell = with(&[("KILN_REPORT", "1")]);
    assert_eq!(
        rows(&shell.passed(&shell.bare_client("forking buffers"))),
        ["k native 2", "sum native 10"]
    );
    assert_eq!(shell.passed(&shell.bare_client("only_a_cpu")), "");
}

#[test]
fn a_fault_fails_the_process() {
    let shell = with(&[("KILN_CHECK", "true")]);
    assert_eq!(shell.passed(&shell.bare_client("buffers")), "");
    let stderr = failed(&shell.bare_client("out_of_bounds"));
    assert!(
        stderr.contains(".cl:1: error: out-of-bounds") && stderr.contains("out[1] = 5"),
        "{stderr}"
    );
}

#[test]
fn the_device_is_a_gpu_if_asked() {
    let shell = with(&[("KILN_AS_GPU", "1")]);
    shell.passed(&shell.bare_client("only_a_gpu"));
    shell.client("", "only_a_gpu");
    let shell = with(&[("KILN_AS_GPU", "0")]);
    shell.passed(&shell.bare_client("only_a_cpu"));
}

#[test]
fn a_recording_can_be_run() {
    let shell = with(&[("KILN_RECORD", "saved")]);
    shell.passed(&shell.bare_client("non_uniform_launch"));
    shell.succeeds("run saved/add.toml --out a=a.npy");
    assert_eq!(
        shell.read_npy::<i32>("a.npy").1,
        [10, 11, 12, 13, 14, 15, 16, 7]
    );
}

#[test]
fn the_layer_reads_them_too() {
    let mut shell = with(&[("KILN_ROUTE", "driver"), ("KILN_REPORT", "on")]);
    shell.drivers = drivers::system_pocl().into();
    let layer = drivers::kiln().with_file_name("libkiln_layer.so");
    let mut command = shell.command(&*super::CLIENT);
    let output = command.env("OPENCL_LAYERS", layer).arg("buffers").output();
    assert_eq!(rows(&shell.passed(&output.unwrap())), ["sum driver 10"]);

    shell.variables = vec![("KILN_STRICT", "1")];
    assert!(failed(&shell.try_client("", "assembly")).contains("code is -11"));
}

#[test]
fn nothing_is_built_while_one_is_wrong() {
    for (variable, message) in [
        (
            ("KILN_CHECK", "please"),
            "KILN_CHECK is `please`, but must be 1 or 0",
        ),
        (
            ("KILN_ROUTE", "fast"),
            "KILN_ROUTE is `fast`, but must be one of auto, native",
        ),
        (("KILN_ROUTE", "spirv"), "has no `spirv` route"),
        (
            ("KILN_SCHEDULE", "absent.mlir"),
            "cannot read `absent.mlir`",
        ),
    ] {
        let stderr = failed(&with(&[variable]).bare_client("buffers"));
        assert!(
            stderr.contains(message) && stderr.contains("code is -11"),
            "{stderr}"
        );
    }
}
