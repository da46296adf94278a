//! Runs each kernel's launch file at its full size, where Kiln must agree with the driver's compiler,
//! and all its variants with each other.

use std::path::Path;

use libtest_mimic::Trial;

use crate::device::{Device, Driver, Route};
use crate::{Outcome, tool};

/// Intel's compiler takes a quarter of the time that pocl's does.
const DEVICE: Device = Device::new(Driver::Intel, Route::Native);

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, file) in tool::files_in("kernels", "toml") {
        let mut bench = DEVICE.kiln("bench", &file);
        trials.push(Trial::test(format!("launch-file::{name}"), move || {
            tool::run(bench.args(["--budget", "0.01"]))
        }));
        // A debug build would take many minutes, so `scripts/test-release.sh` asks for these.
        let variants = Trial::test(format!("variants::{name}"), move || compare_variants(&file));
        trials.push(variants.with_ignored_flag(true));
    }
    trials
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
