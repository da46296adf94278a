//! Kiln's installable OpenCL driver: its platform, with its programs and kernels on top.
//!
//! Internal to Kiln: this interface may change in any release.

mod command_buffer;
mod host;
mod launches;
mod loader;
mod recording;
