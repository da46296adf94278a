//! What only `clBuildProgram` and its kin can show: option strings, linking and binaries.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use crate::{drivers, pick, seeds};

/// What a function of builds.py prints: under `kiln exec` with these flags, or else with no Kiln.
fn scenario(driver: &Path, flags: Option<&str>, name: &str, arguments: &[String]) -> String {
    let python = "/usr/bin/python3";
    let mut command = match flags {
        Some(flags) => {
            let mut kiln = Command::new(env!("CARGO_BIN_EXE_kiln"));
            kiln.arg("exec")
                .args(flags.split(' '))
                .arg("--")
                .arg(python);
            kiln
        }
        None => Command::new(python),
    };
    if driver == drivers::intel() {
        // Python would first load the system's, which is too old for Intel's runtime.
        command.env(
            "LD_PRELOAD",
            drivers::installed_tool("intel/lib/libstdc++.so.6"),
        );
    }
    let output = command
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/language/builds.py"
        ))
        .arg(name)
        .args(arguments)
        .env("OCL_ICD_VENDORS", driver)
        .envs([("KILN_CACHE", "0"), ("PYOPENCL_NO_CACHE", "1")])
        .env("POCL_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{name} {flags:?} {arguments:?}\n{errors}"
    );
    String::from_utf8(output.stdout).unwrap()
}

fn strictly(name: &str) -> String {
    scenario(&drivers::system_pocl(), Some("--strict"), name, &[])
}

/// Defines `A` to `F`, with quotes and escapes wherever a driver allows them.
fn option_line(random: &mut Rng) -> String {
    const PIECES: [&str; 14] = [
        "x",
        "1+2",
        "f(a,b)",
        "=",
        r#""float""#,
        r#""a b""#,
        r#""""#,
        r#"\"s\""#,
        r#""\"a b\n\"""#,
        r"a\ b",
        "'c'",
        r"'\n'",
        r#""' '""#,
        r#"\"\\\\\""#,
    ];
    let define = |name| {
        let value: String = (0..random.usize(..3))
            .map(|_| pick(random, &PIECES))
            .collect();
        let form = pick(
            random,
            &["-D%=", "-D %=", r#"-D "%"="#, r#""-D%=""#, "-D  %="],
        );
        form.replace('%', name) + &value + pick(random, &[" ", "  ", "\t"])
    };
    ["A", "B", "C", "D", "E", "F"].map(define).concat()
}

#[test]
fn option_strings_are_split_as_intels_runtime_splits_them() {
    let mut lines = vec![r#"-D A="float" -DB="\"a b\n\"" -cl-std=CL3.1 -Wall"#.to_owned()];
    lines.extend(seeds(8).map(|(_, mut random)| option_line(&mut random)));
    let run = |flags| scenario(&drivers::intel(), flags, "macros", &lines);
    let expected = run(None);
    assert!(expected.starts_with(r#"float|"a b\n"|C|"#), "{expected}");
    assert_eq!(run(Some("--strict")), expected, "{lines:#?}");
}

/// pocl reads these in a way of its own, which no string made from Kiln's words would keep.
#[test]
fn the_drivers_compiler_gets_the_programs_own_options() {
    let lines = [r#"-DA=x"y"z -DB='"b"' -DC="float""#.to_owned()];
    let run = |flags| scenario(&drivers::system_pocl(), flags, "macros", &lines);
    assert_eq!(run(Some("--route driver")), run(None));
    assert_ne!(run(Some("--strict")), run(None));
}

#[test]
fn linking_follows_cs_rules_for_inline_and_weak() {
    assert_eq!(strictly("linking"), "3 40 500 6000 70000 2 11 12\n");
}

#[test]
fn a_binary_keeps_what_has_include_found() {
    assert_eq!(strictly("has_include"), "1 1\n1 1\n");
}

#[test]
fn only_a_literal_must_be_utf8() {
    let printed = strictly("encodings");
    assert!(printed.starts_with("195 195\n239 239\n"), "{printed}");
    assert!(
        printed.contains("not valid UTF-8") && printed.contains(":1:48"),
        "{printed}"
    );
}
