//! Which code a program's launches run, by the report of `kiln exec`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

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

fn python(shell: &Shell, script: &str) -> Command {
    let python = drivers::installed_tool("pyopencl/bin/python");
    let mut command = shell.exec("--strict --own-driver", python);
    command.arg(here().join(script));
    command
}

/// `launch` is the work-items, the rounds of each, and the local sizes.
fn tiers(shell: &Shell, launch: &str) -> String {
    let mut command = python(shell, "tiers.py");
    command.args(launch.split(' '));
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

/// The files of a cache that hold host code.
fn objects_in(path: &Path) -> Vec<PathBuf> {
    if let Ok(entries) = path.read_dir() {
        return Vec::from_iter(
            entries
                .flatten()
                .flat_map(|entry| objects_in(&entry.path())),
        );
    }
    let bytes = fs::read(path).unwrap_or_default();
    let is_object = bytes.windows(4).any(|start| start == b"\x7fELF");
    Vec::from_iter(is_object.then(|| path.into()))
}

#[test]
fn a_hot_kernel_that_lacks_its_code_gets_it_before_any_launch() {
    let shell = shell(&[("KILN_CACHE", "1"), ("KILN_CACHE_DIR", "cache")]);
    let cache = shell.path("cache");
    assert_eq!(tiers(&shell, "64 2000000 64"), "baseline");
    for object in objects_in(&cache) {
        fs::remove_file(object).unwrap();
    }
    let mut command = python(&shell, "tiers.py");
    let (mut idle, start) = (
        command
            .args(["64", "0"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap(),
        Instant::now(),
    );
    while objects_in(&cache).is_empty() {
        assert!(
            start.elapsed() < Duration::from_secs(300),
            "nothing is built"
        );
        sleep(Duration::from_millis(20));
    }
    assert!(idle.wait().unwrap().success());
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
        shell.passed(&python(&shell, "last_element.py").output().unwrap());
    }
}

#[test]
fn lanes_that_lie_close_together_get_their_own_bytes_and_read_no_other_page() {
    let shell = shell(&[("KILN_TIER", "optimised")]);
    shell.passed(&python(&shell, "close_lanes.py").output().unwrap());
}

#[test]
fn the_sources_vectors_keep_their_components_on_any_processor() {
    for isa in ["", "avx2", "sse2"] {
        let shell = shell(&[("KILN_TIER", "optimised"), ("KILN_MAX_ISA", isa)]);
        shell.passed(&python(&shell, "whole_vectors.py").output().unwrap());
    }
}

#[test]
fn exponentials_and_logarithms_have_the_same_bits_in_scalar_code_and_in_vectors() {
    let shell = shell(&[("KILN_COMPARE_VARIANTS", "1")]);
    shell.passed(&python(&shell, "exponents.py").output().unwrap());
}

#[test]
fn bitwise_functions_of_three_vectors_keep_their_truth_tables() {
    let shell = shell(&[("KILN_TIER", "optimised")]);
    shell.passed(&python(&shell, "bitwise.py").output().unwrap());
}

#[test]
fn huge_angles_and_conversions_out_of_range_are_right_on_any_processor() {
    for isa in ["", "avx2", "sse2"] {
        for tier in ["baseline", "optimised"] {
            let shell = shell(&[("KILN_TIER", tier), ("KILN_MAX_ISA", isa)]);
            shell.passed(&python(&shell, "rare_numbers.py").output().unwrap());
        }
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
