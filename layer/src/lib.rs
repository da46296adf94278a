//! The OpenCL loader layer that `kiln exec` puts under a program.
//!
//! The layer owns programs and kernels. Every other object stays the driver's, and those that a
//! launch needs get a side record. `entry_points` lists the calls that the layer takes.
//!
//! Internal to Kiln: this interface may change in any release.

// OpenCL's calls have the arguments that they have.
#![allow(clippy::too_many_arguments)]

mod backing;
mod boundary;
mod buffers;
mod commands;
mod contexts;
mod devices;
mod dispatch;
mod entry_points;
mod events;
mod forward;
mod handle;
mod imports;
mod info;
mod kernel;
mod lifetimes;
mod loader;
mod program;
mod queues;
mod references;
mod report;
mod samplers;
mod settings;
mod svm;
mod table;
mod tuning;
mod wrong_kind;
