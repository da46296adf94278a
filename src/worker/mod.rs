//! `run` and `bench` use a driver only in a child process, a worker.
//!
//! So a kernel that crashes or never ends costs the worker and not the command, which can say what
//! happened. And each driver has a process to itself: they cannot all share one, as Intel's runtime
//! silently vanishes from a process in which another has loaded an older libstdc++.

mod bound;
mod client;
mod protocol;
mod server;

pub use client::{Purpose, Worker};
pub use protocol::{DeviceInfo, FirstLaunch};
pub use server::serve;
