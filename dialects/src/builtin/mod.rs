//! The one table of OpenCL C's built-in functions.
//!
//! A [`Builtin`] is a row of the table, a [`Name`] is one way to spell it, and an [`Overload`]
//! is a name with the types of its parameters. Each stage finds the overload from what it has:
//!
//! - the frontend from C types, with [`Overload::resolve`];
//! - passes and lowering from a `cir.builtin`, with [`Overload::recover`];
//! - back ends from a symbol, with [`Overload::demangle`].

mod combination;
mod ctype;
mod entry;
mod host;
mod mangle;
mod name;
mod overload;
mod resolve;
mod signature;
mod spirv;
mod table;
#[cfg(test)]
mod tests;

pub use combination::{Combination, Extent, Operation};
pub use ctype::{Base, CType, Pointer, pointee};
pub use entry::{AtomicKind, Effects, Emit};
pub use host::Intrinsic;
pub use mangle::{read_symbol, write_symbol};
pub use name::{Name, Rounding};
pub use overload::Overload;
pub use resolve::{Features, ResolveError};
pub use spirv::SpirvForm;
pub use table::Builtin;
