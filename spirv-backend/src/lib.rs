//! From the llvm dialect to SPIR-V, as OpenCL takes it.
//!
//! `translate` finds what the kernels use and has `global` and `function` write it, each thing
//! before its users; `kernel` adds the entry points. All of them write through `binary`.
//!
//! Internal to Kiln: this interface may change in any release.

mod atomic;
mod binary;
mod builtins;
mod callee;
mod fill;
mod function;
mod global;
mod image;
mod kernel;
mod options;
mod program;
mod sub_group;
mod summary;
mod text;
mod translate;
mod types;

use kiln_ir::{Diagnostic, Report, Span, Verified};

pub use options::{Options, Version};
pub use summary::Summary;
pub use text::disassemble;

/// The error names what cannot be translated. It completes "cannot make SPIR-V for …".
type Outcome<T> = Result<T, String>;

/// An [`Outcome`] with its place in the source.
type Located<T> = Result<T, (Span, String)>;

/// The words of a SPIR-V module with every kernel of `module`.
/// If it has no kernel, its functions are exported.
pub fn translate(module: &Verified, options: &Options) -> Result<Vec<u32>, Report> {
    translate::translate(module, options).map_err(|(span, what)| {
        let error = Diagnostic::error(span, format!("cannot make SPIR-V for {what}"));
        Report::new(&module.sources, [error])
    })
}
