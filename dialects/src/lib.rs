//! The cir, index and llvm dialects, targets, kernel signatures and built-ins.
//!
//! Internal to Kiln: this interface may change in any release.

pub mod builtin;
pub mod host;
pub mod signature;
pub mod target;
