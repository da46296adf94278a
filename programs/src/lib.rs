//! OpenCL's programs and kernels, as the layer and Kiln's driver both serve them.
//!
//! Every other object belongs to the driver below: another's under the layer, and Kiln's platform
//! in Kiln's driver. The [`Host`] tells what a kernel must know of those.
//!
//! Internal to Kiln: this interface may change in any release.

// OpenCL's calls have the arguments that they have.
#![allow(clippy::too_many_arguments)]

mod contexts;
mod entry_points;
mod host;
mod kernel;
mod memory;
mod observer;
mod program;
mod report;
mod samplers;
mod settings;
mod tuning;

pub use contexts::ContextRecord;
pub use entry_points::install;
pub use host::{Host, start};
pub use kernel::Kernel;
pub use kernel::launch::LaunchQueue;
pub use kernel::sizes::Sizes;
pub use memory::MemoryArg;
pub use observer::observe;
pub use report::wants_times;
pub use settings::{SETTINGS, allows_foreign_programs, wants_checks, wants_gpu};
