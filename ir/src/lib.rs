//! Operations, types, attributes, diagnostics and their text form.
//!
//! A [`Module`] owns everything in index-based arenas. Ops are declared with [`ops!`] and
//! gathered with [`dialect!`]; this crate knows only the two ops of [`builtin`].
//!
//! Internal to Kiln: this interface may change in any release.

mod address_space;
mod clone;
mod core;
mod diagnostic;
mod dominance;
mod intern;
mod parse;
mod pass;
mod rewrite;
mod source;
mod verified;
mod verify;

pub use address_space::AddressSpace;
pub use clone::ValueMap;
pub use core::attr::{Attr, AttrData, AttrId, Name, NamedAttr, nearest_half};
pub use core::builder::{Builder, InsertPoint, OpState};
pub use core::def::{Dialect, Effect, Folded, OpDef, OpHandle, Trait};
pub use core::module::{Block, Module, Op, Region, SymbolTable, Value, ValueDef};
pub use core::types::{Type, TypeData, TypeKind};
pub use core::uses::Use;
pub use core::{builtin, def, text};
pub use diagnostic::{Diagnostic, Report, Severity};
pub use dominance::DominatorTree;
pub use intern::Symbol;
pub use parse::parse;
pub use pass::{Pass, PassOptions, PassResult};
pub use rewrite::{Pattern, Rewriter, rewrite_greedily, rewrite_ops_greedily};
pub use source::{InlinedCall, Line, SourceFile, SourceMap, Span};
pub use verified::Verified;
pub use verify::verify;

#[doc(hidden)]
pub use pastey::paste;

/// Runs one level of a recursion whose depth the input decides, on a new stack if need be.
pub fn with_stack<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 << 10, 4 << 20, step)
}
