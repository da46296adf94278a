//! What Kiln's child processes share: the worker, `kiln-llvm`, and the program under `kiln exec`.
//!
//! Internal to Kiln: this interface may change in any release.

pub mod linux;
pub mod message;
