//! Keeps what a queue's launches use until they are over.
//!
//! A launch cannot clean up after itself: if an event that it waits for fails, it never runs, and
//! pocl 3.1 then calls no event callback either. So events are polled.
//!
//! Nothing is dropped under the lock, as a buffer's destructor callback may launch a kernel.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use kiln_executor::{Job, lock};
use kiln_icd::sys::cl_event;
use smallvec::SmallVec;

use crate::{Arg, Buffer, Event, Image};

struct Launch {
    event: Event,
    job: Arc<Job>,
    /// Whether [`InFlight::unwatched`] has given out the event.
    is_watched: bool,
    /// The driver does not know that the command uses this.
    _held: Held,
}

/// The memory of a launch's arguments.
pub(crate) struct Held {
    _buffers: SmallVec<[Buffer; 6]>,
    _images: Vec<Image>,
}

impl Held {
    pub(crate) fn of(args: &[Arg]) -> Held {
        let buffers = args.iter().filter_map(|arg| match arg {
            Arg::Buffer(buffer) => Some(Buffer::clone(buffer)),
            _ => None,
        });
        let images = args.iter().filter_map(|arg| match arg {
            Arg::Image(image) => Some(Image::clone(image)),
            _ => None,
        });
        let (_buffers, _images) = (buffers.collect(), images.collect());
        Held { _buffers, _images }
    }
}

#[derive(Default)]
pub struct InFlight(Mutex<Launches>);

#[derive(Default)]
struct Launches {
    list: VecDeque<Launch>,
    /// The length at which all are polled, in case the oldest is stuck while later ones finish.
    poll_at: usize,
}

impl Launches {
    fn take_any(&mut self, is_over: impl Fn(&Launch) -> bool) -> Vec<Launch> {
        let mut finished = Vec::new();
        for _ in 0..self.list.len() {
            match self.list.pop_front() {
                Some(launch) if is_over(&launch) => finished.push(launch),
                kept => self.list.extend(kept),
            }
        }
        finished
    }
}

impl InFlight {
    pub(crate) fn add(&self, event: Event, job: Arc<Job>, args: &[Arg]) {
        let _held = Held::of(args);
        // The job is asked first, as asking the driver takes a lock that its threads want.
        self.release_while(|old| old.job.is_done() && old.event.is_over());
        let (mut finished, mut launches) = (Vec::new(), lock(&self.0));
        if launches.list.len() >= launches.poll_at {
            finished = launches.take_any(|old| old.event.is_over());
            launches.poll_at = 2 * launches.list.len() + 16;
        }
        let last = launches.list.back();
        let is_watched = last.is_some_and(|last| last.is_watched && last.event == event);
        launches.list.push_back(Launch {
            event,
            job,
            is_watched,
            _held,
        });
        drop(launches);
        drop(finished);
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).list.is_empty()
    }

    /// Lets go of the launches before the first that is not over.
    pub fn release_oldest(&self) {
        self.release_while(|launch| launch.event.is_over());
    }

    fn release_while(&self, is_over: impl Fn(&Launch) -> bool) {
        let take_oldest = || lock(&self.0).list.pop_front_if(|launch| is_over(launch));
        while take_oldest().is_some() {}
    }

    /// Lets go of all that are over, or only of those among them that `command` has run.
    pub fn release_finished(&self, command: Option<cl_event>) {
        let finished = lock(&self.0).take_any(|Launch { event, .. }| {
            command.is_none_or(|command| command == event.raw().get()) && event.is_over()
        });
        drop(finished);
    }

    /// The commands that no earlier call has given.
    pub fn unwatched(&self) -> Vec<Event> {
        let mut events = Vec::new();
        let mut launches = lock(&self.0);
        let latest = launches.list.iter_mut().rev();
        for launch in latest.take_while(|launch| !launch.is_watched) {
            launch.is_watched = true;
            if events.last() != Some(&launch.event) {
                events.push(launch.event.clone());
            }
        }
        events
    }
}

impl Drop for Launches {
    fn drop(&mut self) {
        for launch in self.list.drain(..) {
            if !launch.event.is_over() && launch.event.wait().is_err() && !launch.event.is_over() {
                // The driver may yet run it.
                std::mem::forget(launch);
            }
        }
    }
}
