//! Whether launches keep the pool's threads busy.

use std::sync::atomic::{AtomicU64, Ordering};

/// How many launches that were offered to the pool have begun, and how many have ended.
static BEGUN: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub struct Moment(u64);

pub fn during(launch: impl FnOnce()) {
    BEGUN.fetch_add(1, Ordering::Relaxed);
    launch();
    ENDED.fetch_add(1, Ordering::Relaxed);
}

pub fn now() -> Moment {
    Moment(ENDED.load(Ordering::Relaxed))
}

/// Whether every launch so far had ended by then.
pub fn is_idle_since(moment: Moment) -> bool {
    BEGUN.load(Ordering::Relaxed) == moment.0
}
