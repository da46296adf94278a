//! Kiln's own OpenCL platform: devices, contexts, queues, events, memory and samplers.
//!
//! It has no programs or kernels. The runtime uses it as it uses any driver that has no compiler,
//! through its [`table`], and Kiln's installable driver adds those to the table.
//!
//! Internal to Kiln: this interface may change in any release.

mod backend;
mod commands;
mod context;
mod cpu;
mod cuda;
mod destructors;
mod device;
mod entry_points;
mod identity;
mod memory;
mod queue;
mod sampler;
mod svm;
mod transfer;

pub use cuda::failure as cuda_failure;
pub use device::card_of;
pub use entry_points::{extension_function, table};
pub use identity::{CUDA_NAME, NAME, Options, cuda_platforms, start};
pub use memory::Memory;
pub use queue::{Command, Event, Queue};
pub use svm::describe as describe_svm;
