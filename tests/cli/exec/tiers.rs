//! Which code a program's launches run, by the report of `kiln exec`.

use super::here;
use crate::drivers;
use crate::shell::Shell;

/// Baseline code would take a minute over this, and optimised code about a second.
const LONG: &str = "1048576 40000 64";

fn shell(variables: &[(&'static str, &'static str)]) -> Shell {
    let mut shell = Shell::new();
    shell.variables = vec![("KILN_TIER", ""), ("PYOPENCL_NO_CACHE", "1")];
    shell.variables.extend(variables);
    shell
}

/// `launch` is the work-items, the rounds of each, and the local sizes.
fn tiers(shell: &Shell, launch: &str) -> String {
    let python = drivers::installed_tool("pyopencl/bin/python");
    let mut command = shell.exec("--strict --own-driver", python);
    command.arg(here().join("tiers.py")).args(launch.split(' '));
    let stderr = shell.passed(&command.output().unwrap());
    let row = stderr.lines().find(|line| line.starts_with("kiln: k "));
    row.unwrap().rsplit("  ").next().unwrap().to_owned()
}

#[test]
fn a_short_launch_waits_for_no_optimised_code() {
    assert_eq!(tiers(&shell(&[]), "256 3 64"), "baseline");
}

#[test]
fn a_long_launch_changes_its_code_on_the_way_and_the_next_run_starts_on_the_best() {
    let shell = shell(&[("KILN_CACHE", "1"), ("KILN_CACHE_DIR", "cache")]);
    assert_eq!(tiers(&shell, LONG), "baseline, optimised");
    assert_eq!(tiers(&shell, LONG), "optimised");
}

#[test]
fn a_hot_kernel_is_built_first_in_the_next_run_though_this_one_ended_too_soon() {
    let shell = shell(&[("KILN_CACHE", "1"), ("KILN_CACHE_DIR", "cache")]);
    // One group cannot change its code, and the program ends right after it.
    let launch = "64 2000000 64";
    assert_eq!(tiers(&shell, launch), "baseline");
    assert_eq!(tiers(&shell, launch), "optimised");
}

#[test]
fn a_program_that_comes_back_as_a_binary_is_still_hot() {
    let mut shell = shell(&[("KILN_CACHE", "1"), ("KILN_CACHE_DIR", "cache")]);
    let launch = "64 2000000 64";
    assert_eq!(tiers(&shell, launch), "baseline");
    shell.variables.push(("FROM_BINARY", "1"));
    assert_eq!(tiers(&shell, launch), "optimised");
}

#[test]
fn a_variable_fixes_the_tier() {
    for tier in ["baseline", "optimised"] {
        assert_eq!(tiers(&shell(&[("KILN_TIER", tier)]), "4096 9000 64"), tier);
    }
    shell(&[("KILN_TIER", "fast")]).fails(
        "run saxpy.cl --strict --global 1 --arg y=[1] --arg x=[1] --arg a=1",
        "error: KILN_TIER is `fast`, but must be baseline or optimised",
    );
}

#[test]
fn baseline_code_reads_nothing_past_a_buffer_on_any_processor() {
    for isa in ["", "avx2", "sse2"] {
        // Among the variants is each kind of baseline code.
        let shell = shell(&[("KILN_COMPARE_VARIANTS", "1"), ("KILN_MAX_ISA", isa)]);
        let python = drivers::installed_tool("pyopencl/bin/python");
        let mut command = shell.exec("--strict --own-driver", python);
        command.arg(here().join("last_element.py"));
        shell.passed(&command.output().unwrap());
    }
}

#[test]
fn ever_new_local_sizes_come_to_share_their_code() {
    let shell = shell(&[("KILN_TIER", "optimised"), ("KILN_LLVM_DUMP", "dump")]);
    tiers(&shell, "5040 3 8 9 10 12 14 15 16 18 20 21 24 63 240");
    let dumps = shell.path("dump").read_dir().unwrap().flatten();
    let is_assembly = |name: &str| name.ends_with(".s");
    let made = dumps.filter(|file| is_assembly(&file.file_name().to_string_lossy()));
    assert_eq!(made.count(), 5);
}
