//! Where a launch goes in its queue, and batches: launches that share one command of the driver's.
//!
//! A command costs a driver microseconds, and more if it must wake a thread. So a launch whose
//! event nobody will see is chained to the one before it, unless that has already ended.

use std::sync::Arc;

use kiln_executor::{Job, Replay};
use kiln_icd::sys::cl_event;

use crate::{Event, Relaunch};

/// Whoever waits for the queue waits for a whole batch, which another thread could prolong for ever.
const MAX_LAUNCHES: usize = 256;

/// After so many launches with no wait and no other command, more are likely to follow.
const STREAK: usize = 4;

/// The launches at the end of a queue. It must be replaced once any other command follows them.
#[derive(Default)]
pub struct Batch {
    last: Option<(Arc<Job>, Event)>,
    /// Those in the last command, and those in all.
    launches: usize,
    streak: usize,
}

#[expect(
    clippy::large_enum_variant,
    reason = "a brief launch cannot afford an allocation"
)]
pub enum Repeat {
    /// Of a brief launch on Kiln's own platform.
    OnHost(Replay),
    OnDevice(Relaunch),
}

/// Where a launch goes in its queue.
pub enum LaunchOrder<'a> {
    /// In a command of its own, which waits for these events.
    After(&'a [cl_event]),
    /// The same, and it may leave what can run it again.
    Repeatable(&'a [cl_event], &'a mut Option<Repeat>),
    /// Its event may then stand for other launches too.
    In(&'a mut Batch),
}

impl<'a> LaunchOrder<'a> {
    /// Gives the launch a command of its own, and tells what that waits for.
    pub(crate) fn alone(&mut self) -> &'a [cl_event] {
        match self {
            LaunchOrder::After(events) | LaunchOrder::Repeatable(events, _) => events,
            LaunchOrder::In(batch) => {
                **batch = Batch::default();
                &[]
            }
        }
    }

    pub(crate) fn is_in_streak(&self) -> bool {
        matches!(self, LaunchOrder::In(batch) if batch.streak >= STREAK)
    }

    /// The event of the command that runs `job`. `enqueue` makes a new one, if need be.
    pub(crate) fn take<E>(
        &mut self,
        job: &Arc<Job>,
        enqueue: impl FnOnce(&[cl_event]) -> Result<Event, E>,
    ) -> Result<Event, E> {
        let batch = match self {
            LaunchOrder::After(events) | LaunchOrder::Repeatable(events, _) => {
                return enqueue(events);
            }
            LaunchOrder::In(batch) => batch,
        };
        // A command that has failed never comes to the end of its chain.
        let is_open = |(_, event): &(_, Event)| batch.launches < MAX_LAUNCHES && !event.is_over();
        let event = match batch.last.take().filter(is_open) {
            Some((last, event)) if last.chain(job) => event,
            _ => {
                batch.launches = 0;
                enqueue(&[])?
            }
        };
        batch.last = Some((Arc::clone(job), event.clone()));
        batch.launches += 1;
        batch.streak += 1;
        Ok(event)
    }
}
