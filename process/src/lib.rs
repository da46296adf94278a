//! Messages to and from Kiln's child processes: the worker and `kiln-llvm`.
//!
//! Internal to Kiln: this interface may change in any release.

pub mod message;
