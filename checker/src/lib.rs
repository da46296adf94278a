//! Shadow memory for checked launches, and the faults that it finds.
//!
//! Instrumented code compares each access with the bounds of its object, and calls a hook for
//! what it cannot judge alone. A [`Launch`] answers those calls while the work-groups run, one
//! after the other on one thread, so that every run reports the same.
//!
//! Internal to Kiln: this interface may change in any release.

mod board;
mod clock;
mod describe;
mod fault;
mod handover;
mod hooks;
mod launch;
mod log;
mod objects;
mod shadow;

pub use describe::Range;
pub use fault::{Fault, FaultKind, Faults, SourceLine};
pub use hooks::hook_address;
pub use launch::Launch;
pub use log::Log;
pub use objects::Argument;
