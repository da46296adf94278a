//! What instrumented code and the checker agree on.

pub mod board;
mod hook;
mod plan;

pub use hook::Hook;
pub use plan::{AccessKind, Memory, Object, Plan, Site};
