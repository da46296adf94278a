//! Operations, types, attributes, diagnostics and their text form.
//!
//! A [`Module`] owns everything in index-based arenas. Ops are declared with [`ops!`] and
//! gathered with [`dialect!`]; this crate knows only the two ops of [`builtin`].
//!
//! Internal to Kiln: this interface may change in any release.

mod address_space;
mod attr;
mod builder;
pub mod builtin;
mod clone;
pub mod def;
mod diagnostic;
mod dominance;
mod edit;
mod intern;
mod module;
mod pass;
mod rewrite;
mod source;
pub mod text;
mod types;
mod uses;
mod verified;
mod verify;

pub use address_space::AddressSpace;
pub use attr::{Attr, AttrData, AttrId, Name, NamedAttr, nearest_half};
pub use builder::{Builder, InsertPoint, OpState};
pub use clone::ValueMap;
pub use def::{Dialect, Effect, OpDef, OpHandle, Trait};
pub use diagnostic::{Diagnostic, Report, Severity};
pub use dominance::DominatorTree;
pub use intern::Symbol;
pub use module::{Block, Module, Op, Region, SymbolTable, Value, ValueDef};
pub use pass::{Pass, PassOptions, PassResult};
pub use rewrite::{Folded, Pattern, Rewriter, rewrite_greedily, rewrite_ops_greedily};
pub use source::{SourceFile, SourceMap, Span};
pub use types::{Type, TypeData, TypeKind};
pub use uses::Use;
pub use verified::Verified;
pub use verify::verify;

#[doc(hidden)]
pub use pastey::paste;

/// Runs one level of a recursion whose depth the input decides, on a new stack if need be.
pub fn with_stack<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 << 10, 4 << 20, step)
}
