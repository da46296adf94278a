//! `kiln exec`, the layer and the driver, under a C program that checks OpenCL's promises one by
//! one.

mod api;
mod command;
mod cuda;
mod own_driver;
mod programs;
mod tiers;
mod variables;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use crate::shell::Shell;

fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/exec")
}

/// Its arguments name the scenarios to run.
static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let client = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exec-client");
    let files = fs::read_dir(here().join("client")).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let status = Command::new("cc")
        .args(["-Wall", "-Werror", "-pthread", "-o"])
        .arg(&client)
        .args(files.filter(|path| path.extension().unwrap() == "c"))
        .arg("-l:libOpenCL.so.1")
        .status();
    assert!(status.unwrap().success());
    client
});

impl Shell {
    fn on(driver: &Path) -> Shell {
        let mut shell = Shell::new();
        shell.drivers = driver.into();
        shell
    }

    /// `kiln exec FLAGS -- PROGRAM`
    fn exec(&self, flags: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_kiln"));
        command.arg("exec").args(flags.split_whitespace());
        command.arg("--").arg(program);
        command
    }

    fn try_client(&self, flags: &str, scenarios: &str) -> Output {
        let mut command = self.exec(flags, &*CLIENT);
        command.args(scenarios.split_whitespace()).output().unwrap()
    }

    /// The scenarios must pass. Gives the standard error.
    #[track_caller]
    fn client(&self, flags: &str, scenarios: &str) -> String {
        self.passed(&self.try_client(flags, scenarios))
    }

    /// The client, with no `kiln exec` before it.
    fn bare_client(&self, scenarios: &str) -> Output {
        let mut command = self.command(&*CLIENT);
        command.args(scenarios.split_whitespace()).output().unwrap()
    }

    #[track_caller]
    fn passed(&self, output: &Output) -> String {
        let (status, drivers) = (output.status, &self.drivers);
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        assert!(
            status.success(),
            "on {drivers:?}: {status}\n{stdout}{stderr}"
        );
        stderr
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The kernel, route and launches of each row of the report, sorted. Each must have taken time,
/// unless its launches are so few that the process may have ended before a driver told of any.
fn rows(stderr: &str) -> Vec<String> {
    let lines = stderr.lines().skip_while(|line| !line.contains("launches"));
    let rows = lines.skip(1).map(|line| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let launches: u64 = words[3].parse().unwrap();
        assert!(words[4] != "-" || launches < 5, "{line}");
        words[1..4].join(" ")
    });
    let mut rows: Vec<String> = rows.collect();
    rows.sort();
    rows
}
