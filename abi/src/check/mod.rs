//! What instrumented code and the checker agree on.

pub mod board;
mod hook;
mod plan;

pub use hook::Hook;
pub use plan::{AccessKind, Memory, Object, Plan, Site, TexelAccess, TexelClass};

/// An attribute of a `cir.offset`: the length of the row or the member that it is an index into.
pub const LENGTH: kiln_ir::Name = kiln_ir::Name("kiln.length");

/// The mark of a value or a byte that has been set. Any higher one is the object that an unset value
/// came from, unless it is the highest.
pub const SET: u8 = 1;

/// Added to a sampler argument's object, to tell that from a sampler's flags.
pub const SAMPLER_ARGUMENT: usize = 1 << 32;
