//! What links a launch to the call that enqueues it, and to launches that nothing orders with it.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::buffers::lock;
use crate::fault::Locate;
use crate::shadow::Plane;

/// The call waits no longer for a launch to start, as that may be waiting for the program.
const TO_START: Duration = Duration::from_secs(2);
const TO_END: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Ticket {
    /// Whether a later launch may fail to be ordered with it.
    pub(crate) may_have_rivals: bool,
    progress: Mutex<Progress>,
    changed: Condvar,
    pub(crate) footprints: Mutex<Vec<Footprint>>,
}

/// These count the parts of the launch.
#[derive(Default)]
struct Progress {
    made: usize,
    started: usize,
    ended: usize,
    /// It has shared virtual memory, through which the host may be meant to steer it.
    may_await_host: bool,
}

/// Neighbouring bytes that one place in the code has used.
pub(crate) struct Stretch {
    pub addresses: Range<usize>,
    pub position: u32,
}

/// What a launch has done in one way to one argument.
pub(crate) struct Footprint {
    pub allocation: u64,
    pub usage: Plane,
    /// In order.
    pub stretches: Vec<Stretch>,
    pub kernel: String,
    pub locate: Locate,
}

/// The tickets of the launches that nothing orders with one.
type Rivals = Vec<Arc<Ticket>>;

thread_local! {
    static CURRENT: RefCell<Option<(Arc<Ticket>, Rivals)>> = const { RefCell::new(None) };
}

impl Ticket {
    pub fn new(may_have_rivals: bool) -> Arc<Ticket> {
        Arc::new(Ticket {
            may_have_rivals,
            ..Ticket::default()
        })
    }

    /// The launch that `enqueue` makes gets this ticket. `rivals` are earlier, and not ordered with it.
    pub fn hand_to<T>(
        self: &Arc<Ticket>,
        rivals: Vec<Arc<Ticket>>,
        enqueue: impl FnOnce() -> T,
    ) -> T {
        let outer = CURRENT.replace(Some((Arc::clone(self), rivals)));
        let outcome = enqueue();
        CURRENT.set(outer);
        outcome
    }

    pub(crate) fn take(may_await_host: bool) -> (Arc<Ticket>, Vec<Arc<Ticket>>) {
        let (ticket, rivals) = CURRENT.with_borrow(Clone::clone).unwrap_or_default();
        let mut progress = lock(&ticket.progress);
        (progress.made, progress.may_await_host) = (progress.made + 1, may_await_host);
        drop(progress);
        (ticket, rivals)
    }

    pub(crate) fn start(&self) {
        lock(&self.progress).started += 1;
        self.changed.notify_all();
    }

    pub(crate) fn end(&self) {
        lock(&self.progress).ended += 1;
        self.changed.notify_all();
    }

    /// Until the launch has reported its faults, or seems to wait for the program.
    pub fn wait(&self) {
        let progress = lock(&self.progress);
        let waited = self
            .changed
            .wait_timeout_while(progress, TO_START, |it| it.made > 0 && it.started == 0);
        let (progress, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let limit = if progress.may_await_host {
            TO_START
        } else {
            TO_END
        };
        drop(
            self.changed
                .wait_timeout_while(progress, limit, |it| it.started > 0 && it.ended < it.made),
        );
    }
}
