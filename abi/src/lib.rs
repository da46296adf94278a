//! What compiled code and its callers agree on: processors and GPUs, launch facts, the group
//! function, the formats of images and of `printf`, kernel signatures, debug information, and the checker's hooks.
//!
//! Internal to Kiln: this interface may change in any release.

pub mod check;
pub mod cpu;
pub mod cuda;
pub mod debug;
pub mod gpu;
pub mod host;
pub mod image;
pub mod printf;
pub mod signature;
pub mod target;
pub mod variant;
