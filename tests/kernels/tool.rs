//! Finds the repository's files, and runs `kiln` and the checkers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Outcome;

/// Far above any run's real time: it only turns a hang into a failure.
const SECONDS_ALLOWED: &str = "300";

/// The folder of the bundle that `make gpu-test` made, if the tests run from one.
pub fn bundle() -> Option<PathBuf> {
    std::env::var_os("KILN_TEST_BUNDLE").map(PathBuf::from)
}

pub fn in_repository(path: &str) -> PathBuf {
    (bundle().unwrap_or(env!("CARGO_MANIFEST_DIR").into())).join(path)
}

/// The files of a folder that have an extension, in order, each with its stem.
pub fn files_in(folder: &str, extension: &str) -> Vec<(String, PathBuf)> {
    let mut files: Vec<_> = fs::read_dir(in_repository(folder))
        .expect("the folder is in the repository")
        .map(|entry| entry.expect("the folder can be read").path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .map(|path| {
            (
                path.file_stem().unwrap_or_default().display().to_string(),
                path,
            )
        })
        .collect();
    assert!(!files.is_empty(), "{folder} has no .{extension} files");
    files.sort();
    files
}

pub fn kiln(subcommand: &str, file: &Path) -> Command {
    let built = std::env::var_os("KILN_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_kiln").into());
    let kiln = bundle().map_or(built.into(), |bundle| bundle.join("bin/kiln"));
    let mut command = Command::new("timeout");
    command
        .arg(SECONDS_ALLOWED)
        .arg(kiln)
        .arg(subcommand)
        .arg(file)
        .env("KILN_CACHE", "0")
        // Launches as short as a test's would never leave the baseline tier.
        .env(
            "KILN_TIER",
            std::env::var_os("KILN_TIER").unwrap_or("optimised".into()),
        );
    command
}

/// Runs a command. A failure shows the command and all that it printed.
pub fn run(command: &mut Command) -> Outcome {
    let output = command
        .output()
        .map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let printed = [output.stdout, output.stderr].concat();
    Err(format!(
        "{}\n{}\n{command:?}",
        output.status,
        String::from_utf8_lossy(&printed)
    )
    .into())
}
