//! What `kiln exec` makes of its command's status, signals and children.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::{CLIENT, rows, text};
use crate::shell::Shell;

fn script(flags: &str, script: &str) -> Output {
    let shell = Shell::new();
    let mut command = shell.exec(flags, "sh");
    command.args(["-c", script]).arg(&*CLIENT).output().unwrap()
}

#[test]
fn the_status_and_the_streams_are_the_commands() {
    let output = script("--quiet", "echo out; echo err >&2; exit 7");
    assert_eq!(output.status.code(), Some(7));
    assert_eq!(
        [text(&output.stdout), text(&output.stderr)],
        ["out\n", "err\n"]
    );
}

#[test]
fn a_signal_that_ends_the_command_ends_kiln_after_the_report() {
    for signal in [Signal::SEGV, Signal::KILL, Signal::PIPE] {
        let output = script("", &format!("$0 buffers; kill -{} $$", signal.as_raw()));
        assert_eq!(output.status.signal(), Some(signal.as_raw()));
        assert_eq!(rows(&text(&output.stderr)), ["sum native 10"]);
    }
}

/// Starts a script, and sends `kiln` the signal once that has written a line.
fn signalled(shell: &Shell, script: &str, signal: Signal) -> (Child, BufReader<ChildStdout>) {
    let mut command = shell.exec("--quiet", "sh");
    command.env("TMPDIR", shell.path("")).stdout(Stdio::piped());
    let mut kiln = command.args(["-c", script]).spawn().unwrap();
    let mut stdout = BufReader::new(kiln.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    kill_process(Pid::from_child(&kiln), signal).unwrap();
    (kiln, stdout)
}

#[test]
fn a_signal_for_kiln_reaches_the_command() {
    let shell = Shell::new();
    let script = "trap 'exit 5' TERM; echo; while sleep 0.05; do :; done";
    let (mut kiln, _stdout) = signalled(&shell, script, Signal::TERM);
    assert_eq!(kiln.wait().unwrap().code(), Some(5));
}

#[test]
fn the_command_does_not_outlive_a_killed_kiln() {
    let shell = Shell::new();
    let script = "echo; sleep 30 >/dev/null 2>&1; echo alive";
    let (mut kiln, mut stdout) = signalled(&shell, script, Signal::KILL);
    kiln.wait().unwrap();
    assert_eq!(stdout.read_to_string(&mut String::new()).unwrap(), 0);
}

#[test]
fn children_that_end_suddenly_are_counted_together() {
    let output = script(
        "--strict",
        "cd /; $0 sudden_exit & $0 sudden_exit; s=$?; wait; exit $s",
    );
    assert_eq!(output.status.code(), Some(3));
    assert_eq!(rows(&text(&output.stderr)), ["add native 6"]);
}

#[test]
fn strict_needs_proof_that_the_layer_loaded() {
    let bypass = "env -u OPENCL_LAYERS $0 save_binary";
    for (flags, code, start) in [("--strict --quiet", 1, "error"), ("", 0, "warning")] {
        let output = script(flags, bypass);
        let stderr = text(&output.stderr);
        assert_eq!(output.status.code(), Some(code));
        assert!(
            stderr.starts_with(&format!("{start}: the command never loaded")),
            "{stderr}"
        );
    }
    assert_eq!(
        text(&script("--strict", "$0").stderr),
        "kiln: no kernel was launched\n"
    );
}

#[test]
fn the_layer_starts_its_own_helper_when_the_relay_has_gone() {
    let shell = Shell::new();
    let mut command = shell.exec("--strict", "sh");
    command
        .args(["-c", "rm kiln-exec-*/llvm && $0 buffers"])
        .arg(&*CLIENT);
    let output = command.env("TMPDIR", shell.path("")).output().unwrap();
    assert_eq!(rows(&shell.passed(&output)), ["sum native 10"]);
}

#[test]
fn a_missing_command_is_named() {
    Shell::new().fails(
        "exec -- ./absent",
        "error: cannot run `./absent`: No such file or directory (os error 2)",
    );
}
