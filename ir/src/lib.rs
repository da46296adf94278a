//! Operations, types, attributes, diagnostics and their text form.
//!
//! Internal to Kiln: this interface may change in any release.

mod address_space;
mod diagnostic;
mod source;

pub use address_space::AddressSpace;
pub use diagnostic::{Diagnostic, Report, Severity};
pub use source::{SourceFile, SourceMap, Span};
