//! Runs each kernel's launch file at its full size, where Kiln must agree with the driver's compiler.

use libtest_mimic::Trial;

use crate::device::{Device, Driver, Route};
use crate::tool;

/// Intel's compiler takes a quarter of the time that pocl's does.
const DEVICE: Device = Device::new(Driver::Intel, Route::Native);

pub fn trials() -> Vec<Trial> {
    let trials = tool::files_in("kernels", "cl")
        .into_iter()
        .map(|(name, source)| {
            Trial::test(format!("launch-file::{name}"), move || {
                let mut bench = DEVICE.kiln("bench", &source.with_extension("toml"));
                tool::run(bench.args(["--budget", "0.01"]))
            })
        });
    trials.collect()
}
