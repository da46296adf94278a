//! Shadow memory for checked launches, and the faults that it finds.
//!
//! Instrumented code compares each access with the bounds of its object, and calls a hook for
//! what it cannot judge alone. A [`Launch`] answers those calls while the work-groups run, one
//! after the other on one thread, so that every run reports the same.
//!
//! Internal to Kiln: this interface may change in any release.

mod board;
mod buffers;
mod clock;
mod describe;
mod fault;
mod handover;
mod hooks;
mod launch;
mod log;
mod objects;
mod policy;
mod shadow;
mod ticket;

pub use buffers::{Buffers, Permission, buffers};
pub use describe::Range;
pub use fault::{Fault, FaultKind, Faults, Locate, SourceLine};
pub use hooks::hook_address;
pub use launch::{Launch, Surroundings};
pub use log::Log;
pub use objects::Argument;
pub use policy::{Policy, Suppression};
pub use ticket::Ticket;
