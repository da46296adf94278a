//! The checker in a program's own tests: the plugin for pytest, filters and suppressions.

use std::collections::BTreeMap;

use crate::drivers;
use crate::shell::{Shell, in_repository};

const SUITE: &str = include_str!("test_kernels.py");

/// The status, and all that it printed.
fn pytest(shell: &Shell, flags: &str) -> (Option<i32>, String) {
    shell.write("test_kernels.py", SUITE);
    let mut command = shell.command(drivers::installed_tool("pyopencl/bin/python"));
    command.args(["-B", "-m", "pytest", "-p", "pytest_kiln", "--kiln-check"]);
    command.env("PYTHONPATH", in_repository("python"));
    command.env("KILN_CACHE", "1");
    command.env("XDG_CACHE_HOME", shell.path("cache"));
    let output = command.args(flags.split_whitespace()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat());
    (output.status.code(), text.unwrap())
}

fn on_own_driver() -> Shell {
    let mut shell = Shell::new();
    shell.drivers = drivers::kiln().into();
    shell
}

#[test]
fn pytest_fails_the_tests_whose_launches_are_at_fault() {
    let shell = on_own_driver();
    let (status, text) = pytest(&shell, "--show-capture=no");
    assert_eq!(status, Some(1), "{text}");
    let sections = text.split("_ test_").skip(1);
    let mut failures: BTreeMap<&str, &str> =
        sections.filter_map(|it| it.split_once(" _")).collect();
    let tests = Vec::from_iter(SUITE.split("\ndef test_").skip(1));
    let passed = format!(" {} passed", tests.len() - failures.len());
    assert!(text.contains(&passed), "{text}");
    for test in tests {
        let (name, expected) = (test.split('(').next().unwrap(), test.split("\"\"\"").nth(1));
        let failure = failures.remove(name);
        assert_eq!(failure.is_some(), expected.is_some(), "{name}\n{text}");
        for part in expected.iter().flat_map(|it| it.split('…')) {
            assert!(failure.unwrap().contains(part.trim()), "{name}\n{text}");
        }
    }
    // The program was a string, and yet the place is in a file.
    let place = text
        .lines()
        .find_map(|line| line.split_once(":2: out-of-bounds"));
    assert!(shell.read(place.unwrap().0).contains("kernel void fill("));
}

#[test]
fn filters_and_suppressions_leave_faults_out() {
    let shell = on_own_driver();
    shell.write(
        "known.txt",
        "\u{feff}# It is meant.\r\nout-of-bounds fi* to[first\r\n",
    );
    let two = "-k past_the_end --kiln-suppressions known.txt";
    assert_eq!(pytest(&shell, two).0, Some(0));
    let (_, text) = pytest(&shell, "--kiln-kernels look,pa*");
    assert!(text.contains(" 4 failed"), "{text}");
}

#[test]
fn a_suite_that_kiln_does_not_see_fails() {
    let (status, text) = pytest(&Shell::new(), "-k is_sound");
    assert!(text.contains("kiln: no launch was checked"), "{text}");
    assert_eq!(status, Some(1));
}

#[test]
fn the_layer_follows_buffers_and_queues_too() {
    let shell = Shell::new();
    shell.write("test_kernels.py", SUITE);
    let pytest = drivers::installed_tool("pyopencl/bin/pytest");
    let mut command = shell.command(env!("CARGO_BIN_EXE_kiln"));
    command.args(["exec", "--check", "--check-json", "faults.jsonl", "--"]);
    command.arg(pytest).args(["-k", "buffer or launches"]);
    assert_eq!(command.output().unwrap().status.code(), Some(1));
    let kind = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["kind"].to_string();
    let faults = shell.read("faults.jsonl");
    let kinds = Vec::from_iter(faults.lines().map(kind))
        .concat()
        .replace("\"\"", " ");
    let expected =
        "uninitialised uninitialised forbidden forbidden forbidden launch-race launch-race";
    assert_eq!(kinds.trim_matches('"'), expected);
}

#[test]
fn a_faulty_suppression_is_named_by_its_line() {
    let shell = Shell::new();
    shell.write("known.txt", "race *\noverrun saxpy\n");
    let outcome = shell.kiln(
        "run saxpy.cl --global 1 --arg x=zeros:1 --arg y=zeros:1 --arg a=1 --check --suppressions known.txt",
    );
    let message = "error: known.txt:2: `overrun` is no kind of fault";
    assert!(outcome.stderr.starts_with(message), "{}", outcome.stderr);
}
