//! `kiln tune`. No test depends on how fast the machine is: a search either tries every candidate,
//! or is interrupted once its journal shows enough.

mod arguments;
mod record;
mod remote;
mod report;
mod schedules;

use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::shell::{Outcome, Shell};

/// Every even number of `ROUNDS` gives the same result, but the compiler cannot know that.
const SPIN: &str = "\
#ifndef ROUNDS
#define ROUNDS 20000
#endif
kernel void spin(global uint *data, uint one) {
    uint x = data[get_global_id(0)];
    for (int i = 0; i < ROUNDS; i++) x = (x ^ one) * one;
    data[get_global_id(0)] = x + 1;
}
";

/// Each `MODE` above 1 goes wrong in its own way.
const FAULTY: &str = "\
kernel void faulty(global volatile uint *data, uint one) {
    uint x = data[get_global_id(0)];
    for (int i = 0; i < (MODE == 0 ? 2000 : 0); i++) x = (x ^ one) * one;
    if (MODE == 3) data[(ulong)one << 44] = 1;
    while (MODE == 4 && data[0] < 99999) {}
#if MODE == 5
#error no such mode
#endif
    data[get_global_id(0)] = x + get_local_id(0) + (MODE == 2);
}
";

/// A run that goes on until it is told to stop.
struct Tuner<'a> {
    shell: &'a Shell,
    process: Child,
}

impl Tuner<'_> {
    fn start<'a>(shell: &'a Shell, line: &str) -> Tuner<'a> {
        let mut kiln = shell.command(env!("CARGO_BIN_EXE_kiln"));
        kiln.arg("tune").args(line.split(' '));
        kiln.args(["--budget", "1000", "--json"]);
        kiln.stdout(fs::File::create(shell.path("stdout")).unwrap());
        kiln.stderr(fs::File::create(shell.path("stderr")).unwrap());
        let process = kiln.stdin(Stdio::null()).spawn().unwrap();
        Tuner { shell, process }
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.shell.path(file)).unwrap_or_default()
    }

    /// Gives the trials that the journals in `folder` then hold.
    #[track_caller]
    fn wait_until(&mut self, folder: &str, is_enough: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let start = Instant::now();
        loop {
            let has_ended = self.process.try_wait().unwrap().is_some();
            let files = self.shell.path(folder).read_dir().into_iter().flatten();
            let mut files = files.map(|entry| entry.unwrap().path());
            let journal = files.find(|path| path.extension().is_some_and(|end| end == "jsonl"));
            let text = journal.map(|path| fs::read_to_string(path).unwrap());
            let lines = text.iter().flat_map(|text| text.lines().skip(1));
            let trials: Vec<Value> = lines.filter_map(|l| serde_json::from_str(l).ok()).collect();
            if is_enough(&trials) {
                return trials;
            }
            let is_stuck = start.elapsed() > Duration::from_secs(300);
            assert!(
                !has_ended && !is_stuck,
                "{}\n{trials:?}",
                self.read("stderr")
            );
            sleep(Duration::from_millis(20));
        }
    }

    fn interrupt(self) -> Outcome {
        kill_process(Pid::from_child(&self.process), Signal::INT).unwrap();
        self.end()
    }

    fn end(mut self) -> Outcome {
        Outcome {
            status: self.process.wait().unwrap().code(),
            stdout: self.read("stdout"),
            stderr: self.read("stderr"),
        }
    }
}

impl Drop for Tuner<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn has_short_rounds(trials: &[Value]) -> bool {
    let is_short = |trial: &&Value| trial["settings"]["ROUNDS"] == "2";
    trials.iter().filter(is_short).count() >= 3
}

/// The outcomes of the trials with this setting.
fn outcomes(findings: &Value, name: &str, value: &str) -> Vec<String> {
    let trials = findings["trials"].as_array().unwrap().iter();
    let trials = trials.filter(|trial| trial["settings"][name] == value);
    (trials.map(|trial| format!("{} {}", trial["outcome"], trial["reason"]))).collect()
}

#[test]
fn candidates_that_go_wrong_are_survived_and_never_win() {
    let shell = Shell::new();
    shell.write("faulty.cl", FAULTY);
    shell.write(
        "faulty.toml",
        "source = 'faulty.cl'\noptions = ['-DMODE=0']\nglobal = [4096]\nlocal = [64]\n\
         [args]\ndata = 'range:4096'\none = 1\n\
         [tune]\nconstraints = ['MODE < 6']\ndefines.MODE = [0, 1, 2, 3, 4, 5, 6]",
    );
    let mut tuner = Tuner::start(&shell, "faulty.toml --route driver -o s.mlir");
    tuner.wait_until("", |trials| trials.len() == 5);
    let findings = tuner.interrupt().json();
    assert_eq!(findings["winner"], json!({"MODE": "1"}), "{findings}");
    for (mode, part) in [
        ("2", "\"wrong\" \"`data` differs from the default's"),
        ("3", "\"failed\" \"the kernel crashed"),
        ("4", "\"failed\" \"the kernel did not finish"),
        ("5", "no such mode"),
    ] {
        let outcomes = outcomes(&findings, "MODE", mode);
        assert!(
            matches!(&outcomes[..], [only] if only.contains(part)),
            "{outcomes:?}"
        );
    }
    let ran = shell.succeeds("run faulty.toml --route driver --schedule s.mlir");
    assert!(ran.stderr.contains("is tuned by `s.mlir`, -DMODE=1"));
}

#[test]
fn a_local_size_that_changes_the_answer_is_never_picked() {
    let shell = Shell::new();
    let kernel =
        "kernel void k(global float *out) { out[get_global_id(0)] = 1e-9f * get_local_id(0); }";
    shell.write("k.cl", kernel);
    let mut tuner = Tuner::start(&shell, "k.cl --global 4 --arg out=zeros:4");
    let is_wrong = |trial: &&Value| trial["outcome"] == "wrong";
    tuner.wait_until("", |trials| trials.iter().filter(is_wrong).count() >= 2);
    let findings = tuner.interrupt().json();
    let smaller = ["1", "2"].map(|size| outcomes(&findings, "local.x", size));
    assert!(
        smaller
            .concat()
            .iter()
            .all(|outcome| outcome.starts_with("\"wrong\""))
    );
    let chosen = &findings["winner"]["local.x"];
    assert!(chosen.is_null() || chosen == "4", "{findings}");
}

#[test]
fn what_cannot_be_tuned_is_refused_before_the_search() {
    let shell = Shell::new();
    let launch = "source = 'saxpy.cl'\nglobal = [8]\n[args]\nx = 'zeros:8'\ny = 'range:8'\na = 1\n";
    for (more, flags, part) in [
        ("[tune]\ndefine.A = [1]", "", "line 8: unknown key `define`"),
        (
            "[tune]\ndefines.A = []",
            "",
            "the macro `A`: it needs at least one value",
        ),
        (
            "[tune]\nconstraints = ['A > 1']",
            "",
            "`A` is not a macro of",
        ),
        (
            "[tune]\nlocal = [2, 2]",
            "",
            "as many sizes as the launch: 1",
        ),
        ("[expect]\ny = 5", "", "the launch is wrong as it stands"),
        ("", "-o no/s.mlir", "cannot write `no/s.mlir`"),
        ("", "-o no/", "`no/`: its folder does not exist"),
        ("", "--report no/r.html", "cannot write `no/r.html`"),
        ("", "-cl-opt-disable", "cannot be tuned under"),
    ] {
        shell.write("s.toml", &format!("{launch}{more}"));
        let outcome = shell.kiln(&format!("tune s.toml {flags}"));
        assert!(outcome.stderr.contains(part), "{}", outcome.stderr);
        assert_eq!(outcome.status, Some(1));
    }
}
