//! The IR itself: modules, op definitions and their text.
//!
//! These parts need each other, as a module holds the definitions of its ops, and their hooks take
//! the module, a builder, a parser or a printer. They know nothing of the verifier, dominance,
//! cloning, rewriting or passes.

pub(crate) mod attr;
pub(crate) mod builder;
pub mod builtin;
pub mod def;
mod edit;
pub(crate) mod module;
pub mod text;
pub(crate) mod types;
pub(crate) mod uses;
