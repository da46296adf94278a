//! What the user is told: lines on standard error now, and the tally for the report at the end.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;

use kiln_exec_state::Tally;
use kiln_executor::Counter;
use kiln_monitor::is_profiling;
use kiln_runtime::{Device, DeviceKind, Route};

use crate::settings::{FROM_EXEC, SETTINGS};

/// There is none if `kiln exec` has ended, or nobody wants one.
static TALLY: LazyLock<Option<Tally>> =
    LazyLock::new(|| Tally::open(SETTINGS.tally.as_ref()?).ok());

/// Proves to `kiln exec` that Kiln has loaded.
pub fn announce() {
    if FROM_EXEC.is_some() {
        LazyLock::force(&TALLY);
    }
}

fn is_wanted() -> bool {
    !SETTINGS.quiet && TALLY.is_some()
}

/// On NVIDIA's driver, a launch that is timed costs several times as much as one that is not. So
/// launches on another driver's GPU are timed only for a profile.
pub fn wants_times(device: &Device) -> bool {
    is_wanted() && (device.kind() != DeviceKind::Gpu || device.is_cuda() || is_profiling())
}

pub fn counter(kernel: &str, route: Route) -> Option<&'static Counter> {
    let tally = TALLY.as_ref().filter(|_| is_wanted())?;
    tally.counter(kernel, route).ok()
}

/// Tells `kiln exec --check` of kernels that the checker does not see.
pub fn bypass(reason: impl Display) {
    if let Some(tally) = TALLY.as_ref() {
        let reason = reason.to_string();
        let _ = tally.add_bypass(reason.lines().next().unwrap_or_default());
    }
}

/// Writes the first line of `message`, in one piece so that threads' lines do not mix.
pub fn note(message: impl Display) {
    let message = message.to_string();
    let line = format!("kiln: {}\n", message.lines().next().unwrap_or_default());
    // There is nowhere to report a failure to.
    let _ = io::stderr().write_all(line.as_bytes());
}
