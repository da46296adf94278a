//! Loads host code into this process and runs it on a pool of threads.
//!
//! A [`Kernel`] takes a launch's [`Arg`]s and [`Shape`], works out its facts, finds or compiles the
//! variant for them, and packs all that the run needs into a [`Job`]. Everything that can fail has
//! then happened, and any thread may [`run`] the job.
//!
//! Nothing here knows OpenCL. Arguments are addresses and bytes, and the caller orders the jobs and
//! keeps their memory alive.
//!
//! Internal to Kiln: this interface may change in any release.

mod activity;
mod arena;
mod block;
mod builder;
mod check;
mod counter;
mod error;
mod float_mode;
mod job;
mod kernel;
mod launch;
mod loader;
mod partition;
mod pool;
mod printf;
mod replay;
mod share;
mod symbols;
#[cfg(test)]
mod test_objects;
mod tiers;
mod variant;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use counter::Counter;
pub use error::{Error, Result};
pub use float_mode::FloatMode;
pub use job::Job;
pub use kernel::{Kernel, Upcoming};
pub use launch::{Arg, Shape, SvmPointer, integer};
pub use pool::run;
pub use replay::Replay;
pub use share::share;

/// Locks without panicking, as code that a driver calls must. What Kiln keeps behind
/// mutexes is whole after every statement, so poisoning tells nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
