//! What any code needs that serves or makes OpenCL's C calls: tables of functions, handles, the
//! answers to queries, and a border that no panic crosses. ICD is OpenCL's word for a driver that
//! a loader finds.
//!
//! Internal to Kiln: this interface may change in any release.

mod allocations;
pub mod boundary;
mod commands;
pub mod dispatch;
mod entry_points;
pub mod handle;
pub mod info;
pub mod language;
mod refusals;

pub use allocations::Allocations;
pub use commands::transfer_name;
pub use opencl_sys as sys;
pub use refusals::refusals;
