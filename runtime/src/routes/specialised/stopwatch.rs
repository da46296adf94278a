//! Estimates how long a kernel keeps its device busy, from the device's time for a few launches.
//!
//! It sets no callbacks, as one costs NVIDIA's driver as much as forty launches do.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use kiln_icd::sys::cl_event;

use crate::{Event, Queue, Result};

/// Starting a launch takes about so long, so better code would not make a shorter one cheaper.
const LAUNCHING: Duration = Duration::from_micros(8);

/// The launches before the first that is timed. Each later gap is eight times the last, up to a limit.
const FIRST_GAP: u32 = 15;
const LONGEST_GAP: u32 = 8192;

/// A trial costs six launches.
const LEAST_LAUNCHES: u32 = 24;

/// At most so many launches in a row are not seen, and together they take at most so long.
const UNSEEN: (u32, Duration) = (63, Duration::from_millis(10));

#[derive(Default)]
pub struct Stopwatch {
    /// That of the latest launch that was timed.
    time: Option<Duration>,
    /// Since the sum began.
    launches: u32,
    /// The launches since the last that was timed, and how many there were before that one.
    untimed: u32,
    gap: u32,
    /// The launch that is being timed, with the queue that was made for it.
    probe: Option<(Event, Option<Queue>)>,
    /// What is left, for launches that are not seen, of so many.
    allowance: (Arc<AtomicU32>, u32),
}

impl Stopwatch {
    /// Counts a launch, and those that have passed unseen before it.
    pub fn count(&mut self) {
        let (left, granted) = &mut self.allowance;
        let launches = std::mem::take(granted) - left.swap(0, Ordering::Relaxed) + 1;
        self.launches = self.launches.saturating_add(launches);
        self.untimed = self.untimed.saturating_add(launches);
        if let Some((event, _queue)) = self.probe.take_if(|(event, _)| event.is_over()) {
            self.time = event.duration().ok();
        }
    }

    /// How many launches may pass before the next that it counts.
    pub fn allow(&mut self) -> Arc<AtomicU32> {
        let (most, longest) = UNSEEN;
        let fitting = self.time.map(|time| longest.div_duration_f32(time) as u32);
        self.allowance.1 = fitting.unwrap_or(FIRST_GAP / 2).min(most);
        self.allowance.0.store(self.allowance.1, Ordering::Relaxed);
        Arc::clone(&self.allowance.0)
    }

    /// Whether the sum has reached `time`, and is of enough launches to repay a trial. If so, it
    /// starts again from zero.
    pub fn take(&mut self, time: Duration) -> bool {
        let each = self
            .time
            .filter(|&each| each >= LAUNCHING)
            .unwrap_or_default();
        let has_reached =
            self.launches >= LEAST_LAUNCHES && each.saturating_mul(self.launches) >= time;
        if has_reached {
            self.launches = 0;
        }
        has_reached
    }

    fn next_gap(&self) -> u32 {
        (8 * self.gap).clamp(FIRST_GAP, LONGEST_GAP)
    }

    pub fn is_due(&self) -> bool {
        self.probe.is_none() && self.untimed > self.next_gap()
    }

    /// Has `launch` put a launch in a queue, after some events, so that it takes its place in `queue`.
    pub fn time(
        &mut self,
        queue: &Queue,
        after: &[cl_event],
        launch: impl FnOnce(&Queue, &[cl_event]) -> Result<Event>,
    ) -> Result<Event> {
        (self.gap, self.untimed) = (self.next_gap(), 0);
        // Profiling would slow every command of the program's queue, so one launch goes aside.
        let aside = (!queue.has_times()).then(|| Queue::new(queue.context()).ok());
        let Some(aside) = aside.flatten() else {
            let event = launch(queue, after)?;
            self.probe = Some((event.clone(), None));
            return Ok(event);
        };
        let ready = queue.marker(after)?;
        queue.flush()?;
        let event = launch(&aside, &[ready.raw().get()])?;
        let end = aside
            .flush()
            .and_then(|()| queue.marker(&[event.raw().get()]));
        self.probe = Some((event, Some(aside)));
        Ok(end?.standing_in())
    }
}
