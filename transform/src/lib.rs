//! MLIR's transform dialect, and an interpreter for it.
//!
//! A [`Schedule`] is a module of its own, whose values are *handles*: lists of ops, values or
//! attributes of another module, the *payload*. A script inside its payload is run from a copy.
//!
//! Internal to Kiln: this interface may change in any release.

mod check;
mod failure;
mod handles;
mod interpreter;
pub mod ops;
mod schedule;
mod types;

pub use ops::DIALECT;
pub use schedule::{ENTRY, Schedule, parse_with_scripts};
