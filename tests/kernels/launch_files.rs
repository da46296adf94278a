//! Runs each kernel's launch file at its full size, where Kiln must agree with the driver's compiler,
//! and all its variants with each other.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::device::{Device, Driver, Route};
use crate::{Outcome, tool};

/// Intel's compiler takes a quarter of the time that pocl's does.
const DEVICE: Device = Device::new(Driver::Intel, Route::Native);

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, file) in tool::files_in("kernels", "toml") {
        let launch = file.clone();
        trials.push(Trial::test(format!("launch-file::{name}"), move || {
            let mut bench = DEVICE.kiln("bench", &launch);
            // So it passes through the tiers and the trials.
            tool::run(bench.env_remove("KILN_TIER").args(["--budget", "0.01"]))
        }));
        // These take minutes on the emulator, so `make conformance` asks for them.
        for device in Device::all() {
            let (name, file) = (
                format!("full-size::{name}::{}", device.name()),
                file.clone(),
            );
            trials.push(
                Trial::test(name, move || compare_with_intel(&file, device))
                    .with_ignored_flag(true),
            );
        }
        // A debug build would take many minutes, so `scripts/test-release.sh` asks for these.
        let variants = Trial::test(format!("variants::{name}"), move || compare_variants(&file));
        trials.push(variants.with_ignored_flag(true));
    }
    trials
}

/// For a device whose driver has no compiler to compare with, or none to trust.
fn compare_with_intel(file: &Path, device: Device) -> Outcome {
    let (launch, folder) = (
        fs::read_to_string(file)?.parse::<toml::Table>()?,
        TempDir::new()?,
    );
    let mut theirs = Device::new(Driver::Intel, Route::Driver).kiln("run", file);
    let mut ours = device.kiln("run", file);
    for (name, value) in launch["args"].as_table().ok_or("it has no arguments")? {
        if value
            .as_str()
            .is_some_and(|value| !value.starts_with("local:"))
        {
            let saved = format!("{name}={}/{name}.npy", folder.path().display());
            theirs.args(["--out", &saved]);
            ours.args(["--expect", &saved]);
        }
    }
    tool::run(&mut theirs)?;
    tool::run(&mut ours)
}

fn compare_variants(file: &Path) -> Outcome {
    let mut run = Device::DEFAULT.kiln("run", file);
    let output = run.env("KILN_COMPARE_VARIANTS", "1").output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.success() && said.contains(" agree\n") {
        true => Ok(()),
        false => Err(format!("{}\n{said}", output.status).into()),
    }
}
