//! `run`, `bench`, `explain` and `tune` use a driver only in a child process, a worker.
//!
//! So a kernel that crashes or never ends costs the worker and not the command, which can say what
//! happened. And each driver has a process to itself: they cannot all share one, as Intel's runtime
//! silently vanishes from a process in which another has loaded an older libstdc++.

mod bound;
mod choice;
mod client;
mod device_slot;
mod environment;
mod explain;
mod memory;
mod protocol;
mod roofline;
mod server;
mod trials;

pub use client::{Purpose, Stopped, WORKER_COMMAND, Worker};
pub use device_slot::DeviceSlot;
pub use environment::Environment;
pub use explain::{Explained, Remark, Sources};
pub use protocol::{DeviceInfo, FirstLaunch, Variant};
pub use roofline::Roofline;
pub use server::serve;
pub use trials::{DEFAULT_SLOT, Prepared, Properties};
