//! How often a kernel ran, and for how long.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use kiln_abi::host::Tier;

/// Four words, which may lie in memory that processes share.
#[derive(Default)]
#[repr(C)]
pub struct Counter {
    launches: AtomicU64,
    nanoseconds: AtomicU64,
    /// The launches whose time has been added.
    finished: AtomicU64,
    /// A bit for each [`Tier`] of host code that has run.
    tiers: AtomicU64,
}

impl Counter {
    pub fn add_launch(&self) {
        self.launches.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn add_tier(&self, tier: Tier) {
        if self.tiers.load(Ordering::Relaxed) >> tier as u32 & 1 == 0 {
            self.tiers.fetch_or(1 << tier as u32, Ordering::Relaxed);
        }
    }

    pub fn tiers(&self) -> Vec<Tier> {
        Counter::tiers_in(self.tiers.load(Ordering::Relaxed))
    }

    /// What the last word says.
    pub fn tiers_in(word: u64) -> Vec<Tier> {
        let tiers = Tier::ALL.into_iter();
        tiers.filter(|&tier| word >> tier as u32 & 1 == 1).collect()
    }

    pub fn add_time(&self, time: Duration) {
        (self.nanoseconds).fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
        self.finished.fetch_add(1, Ordering::Relaxed);
    }
}
