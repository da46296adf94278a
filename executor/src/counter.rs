//! How often a kernel ran, and for how long.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// Three words, which may lie in memory that processes share.
#[derive(Default)]
#[repr(C)]
pub struct Counter {
    launches: AtomicU64,
    nanoseconds: AtomicU64,
    /// The launches whose time has been added.
    finished: AtomicU64,
}

impl Counter {
    pub fn add_launch(&self) {
        self.launches.fetch_add(1, Ordering::Relaxed);
    }

    pub fn add_time(&self, time: Duration) {
        (self.nanoseconds).fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
        self.finished.fetch_add(1, Ordering::Relaxed);
    }
}
