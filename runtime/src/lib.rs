//! Devices, buffers, launches and routes.
//!
//! A [`Program`] is built for a [`Context`], and its [`Kernel`]s are launched on a [`Queue`].
//! Contexts, queues, buffers and events are the driver's own, so Kiln's launches are ordered
//! with all other OpenCL commands. Only the way from source to running code, the [`Route`], is
//! Kiln's.
//!
//! Internal to Kiln: this interface may change in any release.

mod abilities;
mod buffer;
mod context;
mod device;
mod driver;
mod driver_source;
mod error;
mod foreign;
mod host_memory;
mod image;
mod installation;
mod kernel;
mod launch;
mod native;
mod program;
mod queue;
pub mod remote;
mod route;
mod sampler;
mod second_build;
mod self_test;
mod source;

pub use buffer::{Buffer, Extent};
pub use context::Context;
pub use device::{Device, DeviceKind, Limits};
pub use error::{Error, Result};
pub use host_memory::HostMemory;
pub use image::{Image, ImageLayout};
pub use installation::driver_problems;
pub use kernel::{Kernel, KernelLimits};
pub use launch::{Arg, ArgKind, NdRange};
pub use native::{Batch, InFlight, LaunchOrder};
pub use opencl3;
pub use program::Program;
pub use queue::{Event, Queue};
pub use route::{Fallback, Route, Routing};
pub use sampler::Sampler;
pub use self_test::{Breach, SelfTest, SelfTestFailure};
pub use source::Source;
