//! The OpenCL loader layer that `kiln exec` puts under a program.
//!
//! Programs and kernels are those of `kiln-programs`. Every other object stays the driver's, and
//! those that a launch needs get a side record. `entry_points` lists the calls that the layer
//! takes.
//!
//! Internal to Kiln: this interface may change in any release.

// OpenCL's calls have the arguments that they have.
#![allow(clippy::too_many_arguments)]

mod backing;
mod buffers;
mod commands;
mod contexts;
mod devices;
mod entry_points;
mod events;
mod host;
mod launches;
mod lifetimes;
mod loader;
mod queues;
mod references;
mod table;
