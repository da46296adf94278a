//! When each launch, transfer and compilation began and ended.
#![allow(unsafe_code)]

use std::fmt::Display;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::logbook::{self, Kind, is_profiling};

/// A longer timeline would be more than a browser opens with ease.
pub const MOST_INTERVALS: u64 = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Launch,
    Transfer,
    Compilation,
}

impl Activity {
    pub const ALL: [Activity; 3] = [Activity::Launch, Activity::Transfer, Activity::Compilation];

    pub const fn name(self) -> &'static str {
        match self {
            Activity::Launch => "launch",
            Activity::Transfer => "transfer",
            Activity::Compilation => "compilation",
        }
    }
}

/// An interval, which ends when this is dropped.
pub struct Timed<N: AsRef<str> = String> {
    activity: Activity,
    name: N,
    start: u64,
}

/// `None` unless a profile is being made.
pub fn timed(activity: Activity, name: impl Display) -> Option<Timed> {
    is_profiling().then(|| Timed::start(activity, name.to_string()))
}

impl<N: AsRef<str>> Timed<N> {
    pub(crate) fn start(activity: Activity, name: N) -> Timed<N> {
        Timed {
            activity,
            name,
            start: now(),
        }
    }
}

impl<N: AsRef<str>> Drop for Timed<N> {
    fn drop(&mut self) {
        add(self.activity, self.name.as_ref(), [self.start, now()]);
    }
}

/// For what a driver has timed by its own clock, and has just ended.
pub fn add_interval(activity: Activity, name: &str, length: Duration) {
    let end = now();
    add(
        activity,
        name,
        [end.saturating_sub(length.as_nanos() as u64), end],
    );
}

fn add(activity: Activity, name: &str, times: [u64; 2]) {
    if let Some(pages) = logbook::opened()
        && pages.header().intervals.fetch_add(1, Ordering::Relaxed) < MOST_INTERVALS
    {
        pages.append(Kind::Interval, times, [activity.name(), name]);
    }
}

/// In nanoseconds, by a clock that all processes share.
fn now() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
