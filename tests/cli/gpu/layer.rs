//! A program under the layer, over a GPU's driver. `layer.py` has its parts.

use crate::drivers;
use crate::shell::{Shell, in_repository};

/// The route, the launches and the time in the report.
#[track_caller]
fn report(shell: &mut Shell, flags: &str, part: &str) -> Vec<String> {
    shell.drivers = drivers::emulator().into();
    let program = in_repository("tests/cli/gpu/layer.py");
    let program = program.display();
    let told = shell.succeeds(&format!(
        "exec --strict {flags} -- /usr/bin/python3 {program} {part}"
    ));
    let line = told
        .stderr
        .lines()
        .find(|line| line.starts_with("kiln: add"));
    Vec::from_iter(line.unwrap().split_whitespace().skip(2).map(str::to_owned))
}

#[test]
fn a_handle_may_be_used_again_before_the_end_of_its_object_is_told() {
    let row = report(Shell::new().set("FAULT", "late-destructors"), "", "handles");
    assert_eq!(row[..2], ["ptx", "40"]);
}

#[test]
fn launches_are_timed_only_for_a_profile() {
    assert_eq!(report(&mut Shell::new(), "", "handles"), ["ptx", "40", "-"]);
    let row = report(&mut Shell::new(), "--profile", "handles");
    assert!(row[2].parse::<f64>().unwrap() > 0.0);
}

#[test]
fn a_kernel_that_the_driver_has_spoilt_is_made_again() {
    let row = report(Shell::new().set("FAULT", "spoilt-arguments"), "", "handles");
    assert_eq!(row[..2], ["ptx", "40"]);
}

#[test]
fn repeated_launches_keep_their_arguments_and_come_to_have_trials() {
    let mut shell = Shell::new();
    let row = report(shell.set("KEEP", ".").set("TICK", "10000"), "", "repeats");
    assert_eq!(row[..2], ["ptx", "1500"]);
    assert!(shell.read("given.ptx").contains(".reqntid"));
}
