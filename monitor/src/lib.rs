//! Shows host code to the profiler, to reports of crashes, to gdb and to perf.
//!
//! A command makes a [`Logbook`], and the processes under it [`open`] that. They then note crashes
//! there and, for a profile, samples and a timeline. Signals belong to a whole process, so here the
//! state does too.
//!
//! Internal to Kiln: this interface may change in any release.

mod code_map;
mod crash;
mod gdb;
mod logbook;
mod perf;
mod profile;
mod running;
mod sampling;
mod signals;
mod timeline;

pub use code_map::CodeMap;
pub use gdb::{Registration, is_debugged};
pub use logbook::{Logbook, is_profiling, open};
pub use profile::{Interval, LineSamples, Profile, Source};
pub use running::{Geometry, Run};
pub use timeline::{Activity, Timed, add_interval, timed};

/// Whether anything here needs to know which line each instruction is from.
pub fn wants_lines() -> bool {
    logbook::opened().is_some() || perf::is_wanted()
}

/// Has `groups` run them, where a signal can tell what it has interrupted.
#[inline]
pub fn watch(run: &Run, groups: impl FnOnce()) {
    crash::install();
    sampling::start_on_this_thread();
    run.during(groups);
}
