//! Adds up how long a kernel keeps its device busy, on queues that may not have profiling on.
//!
//! It follows one launch at a time from its enqueue to its end. Time that the launch spent behind
//! another that was followed is left out, so the sums of all kernels never pass the time gone by.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kiln_executor::lock;
use kiln_icd::sys::{cl_event, cl_int};

use crate::{Event, Result};

/// Better code would not make a launch shorter than this any cheaper…
const SHORT: Duration = Duration::from_micros(100);
/// …so after one, this many are spared the cost of being followed.
const SPARED: u32 = 64;

/// A trial costs six launches.
const LEAST_LAUNCHES: u32 = 24;

static LATEST_END: Mutex<Option<Instant>> = Mutex::new(None);

#[derive(Default)]
pub struct Stopwatch(Mutex<Reading>);

#[derive(Default)]
struct Reading {
    total: Duration,
    /// Since the sum began, whether followed or not.
    launches: u32,
    /// When the launch that is being followed was enqueued.
    started: Option<Instant>,
    has_launched: bool,
    to_spare: u32,
}

impl Stopwatch {
    /// Whether the sum has reached `time`, and is of enough launches to repay a trial. If so, it
    /// starts again from zero.
    pub fn take(&self, time: Duration) -> bool {
        let mut reading = lock(&self.0);
        let has_reached = reading.total >= time && reading.launches >= LEAST_LAUNCHES;
        if has_reached {
            (reading.total, reading.launches) = (Duration::ZERO, 0);
        }
        has_reached
    }

    pub fn time(self: &Arc<Self>, launch: impl FnOnce() -> Result<Event>) -> Result<Event> {
        extern "C" fn ended(_: cl_event, _: cl_int, stopwatch: *mut c_void) {
            // SAFETY: this is the reference that was given to the driver, which calls only once.
            unsafe { Arc::from_raw(stopwatch.cast::<Stopwatch>()) }.stop();
        }
        let before = Instant::now();
        let event = launch()?;
        if self.start(before) {
            // If the driver refuses or never calls, the kernel only keeps the code that it has.
            let reference = Arc::into_raw(self.clone()).cast_mut().cast();
            // SAFETY: `ended` takes over that reference.
            let _ = unsafe { event.raw().on_end(ended, reference) };
        }
        Ok(event)
    }

    /// Tells whether to follow this launch.
    fn start(&self, time: Instant) -> bool {
        let mut reading = lock(&self.0);
        // Some drivers finish their build in the first launch.
        let is_first = !std::mem::replace(&mut reading.has_launched, true);
        reading.launches = reading.launches.saturating_add(1);
        reading.to_spare = reading.to_spare.saturating_sub(1);
        let follows = !is_first && reading.to_spare == 0 && reading.started.is_none();
        if follows {
            reading.started = Some(time);
        }
        follows
    }

    fn stop(&self) {
        let now = Instant::now();
        let latest_end = lock(&LATEST_END).replace(now);
        let mut reading = lock(&self.0);
        let start = reading.started.take().max(latest_end).unwrap_or(now);
        match now.saturating_duration_since(start) {
            time if time < SHORT => reading.to_spare = SPARED,
            time => reading.total += time,
        }
    }
}
