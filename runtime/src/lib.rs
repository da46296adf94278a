//! Devices, buffers, launches and routes.
//!
//! A [`Program`] is built for a [`Context`], and its [`Kernel`]s are launched on a [`Queue`].
//! Contexts, queues, buffers and events are the driver's own, so Kiln's launches are ordered
//! with all other OpenCL commands. Only the way from source to running code, the [`Route`], is
//! Kiln's. One of the drivers is Kiln's own platform, which needs nothing installed.
//!
//! Internal to Kiln: this interface may change in any release.

mod address_probe;
mod buffer;
mod checks;
pub mod cl;
mod context;
mod device;
mod error;
mod event;
mod foreign;
mod image;
mod kernel;
mod launch;
mod program;
mod queue;
mod route;
mod routes;
mod sampler;
mod self_test;
mod source;

pub use buffer::{Buffer, Extent};
pub use checks::Checks;
pub use context::Context;
pub use device::{
    Device, DeviceKind, Limits, driver_lists_cards, driver_problems, remote, would_displace_gpu,
};
pub use error::{Breach, Error, Result, SelfTestFailure};
pub use event::Event;
pub use image::{Image, ImageLayout};
pub use kernel::{Fallback, Kernel};
pub use kiln_platform::NAME as OWN_PLATFORM;
pub use launch::{Arg, ArgKind, NdRange};
pub use program::Program;
pub use queue::{Batch, InFlight, LaunchOrder, Queue, Relaunch, Repeat};
pub use route::{Route, Routing};
pub use routes::KernelLimits;
pub use sampler::Sampler;
pub use self_test::SelfTest;
pub use source::Source;
