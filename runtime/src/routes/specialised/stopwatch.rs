//! Adds up how long a kernel keeps its device busy.
//!
//! It follows one launch at a time, which stands for those since the last. A queue may not have
//! profiling on: then a launch's time is that from its enqueue to its end, less what it spent behind
//! another that was followed.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kiln_executor::lock;

use crate::{Event, Result};

/// Starting a launch takes about so long, so better code would not make a shorter one cheaper.
const LAUNCHING: Duration = Duration::from_micros(8);
/// The same for starting one and hearing of its end.
const ROUND_TRIP: Duration = Duration::from_micros(40);

/// After a launch that is shorter than this…
const SHORT: Duration = Duration::from_micros(100);
/// …this many are spared the cost of being followed.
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
    /// The launches that the next one to end stands for.
    unmeasured: u32,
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
        let before = Instant::now();
        let event = launch()?;
        if self.start(before) {
            // If the driver never calls, the kernel only keeps the code that it has.
            let this = Arc::clone(self);
            event.when_over(move |time| this.stop(time));
        }
        Ok(event)
    }

    /// Tells whether to follow this launch.
    fn start(&self, time: Instant) -> bool {
        let mut reading = lock(&self.0);
        // Some drivers finish their build in the first launch.
        let is_first = !std::mem::replace(&mut reading.has_launched, true);
        reading.launches = reading.launches.saturating_add(1);
        reading.unmeasured = reading.unmeasured.saturating_add(1);
        reading.to_spare = reading.to_spare.saturating_sub(1);
        let follows = !is_first && reading.to_spare == 0 && reading.started.is_none();
        if follows {
            reading.started = Some(time);
        }
        follows
    }

    fn stop(&self, device_time: Option<Duration>) {
        let now = Instant::now();
        let latest_end = lock(&LATEST_END).replace(now);
        let mut reading = lock(&self.0);
        let start = reading.started.take().max(latest_end).unwrap_or(now);
        let time = device_time.unwrap_or(now.saturating_duration_since(start));
        let count = std::mem::take(&mut reading.unmeasured);
        reading.total += match device_time {
            Some(_) if time >= LAUNCHING => time.saturating_mul(count),
            // It may have waited for the others that it would stand for.
            None if time >= SHORT => time,
            None if time >= ROUND_TRIP => time.saturating_mul(count),
            _ => Duration::ZERO,
        };
        if time < SHORT {
            reading.to_spare = SPARED;
        }
    }
}
