//! When a tuned schedule is used, and what is said when it is not.

use crate::shell::Shell;

const SIZE: &str = "\
#ifndef TEN
#define TEN 10
#endif
kernel void size(global int *out) { out[get_global_id(0)] = get_local_size(0) + TEN; }
";

const LAUNCH: &str = "size.cl --global 8 --local 2 --arg out=zeros:8";

/// The schedule in `tuned` is made to change the results, so that they show what of it is used.
fn shell_with_schedule() -> Shell {
    let shell = Shell::new();
    shell.write("size.cl", SIZE);
    shell.succeeds(&format!("tune {LAUNCH} --budget 0.001 -o s.mlir"));
    let text = shell.read("s.mlir");
    let text = text.replace("sizes = {}", "sizes = {local = [4]}");
    let text = text.replace("defines = []", "defines = [\"TEN=20\"]");
    let text = text.replace("\"],\n  launches", "\", \"0\"],\n  launches");
    shell.write("tuned/s.mlir", &text);
    shell.write(
        "moved.mlir",
        &text.replace("device = \"", "device = \"not "),
    );
    shell
}

#[test]
fn macros_and_sizes_hold_only_for_what_was_tuned() {
    let shell = shell_with_schedule();
    shell.write("commented.cl", &format!("// The same.\n{SIZE}"));
    let fewer = LAUNCH.replace("8", "4");
    for (launch, schedule, result, note) in [
        (
            LAUNCH.into(),
            "tuned",
            24,
            "`size` is tuned by `tuned/s.mlir`, -DTEN=20",
        ),
        (
            LAUNCH.replace("size.cl", "commented.cl"),
            "tuned/s.mlir",
            24,
            "is tuned by",
        ),
        (
            format!("{LAUNCH} -DTEN=30"),
            "tuned",
            32,
            "other macros, so it is not used",
        ),
        (
            format!("{LAUNCH} -DTEN=30"),
            "tuned/s.mlir",
            32,
            "only its passes are used",
        ),
        (
            LAUNCH.into(),
            "moved.mlir",
            12,
            "native route, so only its passes are used",
        ),
        (
            fewer,
            "tuned",
            12,
            "checked only for launches of other sizes",
        ),
    ] {
        let line = format!("run {launch} --schedule {schedule} --expect out={result}");
        let said = shell.succeeds(&line).stderr;
        assert!(said.contains(note), "{line}\n{said}");
    }
    let other = "run saxpy.cl --global 1 --arg x=zeros:1 --arg y=zeros:1 --arg a=1";
    let said = shell.succeeds(&format!("{other} --schedule tuned")).stderr;
    assert!(said.contains("names none that was tuned for"), "{said}");

    // Only Kiln's side of a benchmark is tuned.
    let bench = shell.kiln(&format!(
        "bench {LAUNCH} --schedule tuned --budget 0.01 --json"
    ));
    assert!(
        bench.stderr.contains("out[0] is 24, not 12"),
        "{}",
        bench.stderr
    );
    assert_eq!(
        bench.json()["launches"][0]["kiln"]["schedule"],
        "tuned/s.mlir"
    );
}

#[test]
fn mlir_reads_a_tuned_schedule() {
    let shell = shell_with_schedule();
    let read = shell
        .command("mlir-opt-22")
        .arg("tuned/s.mlir")
        .output()
        .unwrap();
    assert!(read.status.success(), "{read:?}");
    shell.write("printed.mlir", &String::from_utf8(read.stdout).unwrap());
    shell.succeeds(&format!(
        "run {LAUNCH} --schedule printed.mlir --expect out=24"
    ));
}
