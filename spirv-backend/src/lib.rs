//! From the llvm dialect to SPIR-V, as OpenCL takes it.
//!
//! `program` finds what the kernels use and has `global` and `function` translate it, each thing
//! before its users; `kernel` adds the entry points. All of them write through `binary`.
//!
//! Internal to Kiln: this interface may change in any release.

mod binary;
mod builtins;
mod fill;
mod function;
mod global;
mod kernel;
mod options;
mod program;
mod types;

use kiln_ir::{Diagnostic, Module, Report, Span};
use rspirv::binary::Disassemble;

pub use options::{Options, Version};

/// The error names what cannot be translated. It completes "cannot make SPIR-V for …".
type Outcome<T> = Result<T, String>;

/// An [`Outcome`] with its place in the source.
type Located<T> = Result<T, (Span, String)>;

/// The words of a SPIR-V module with every kernel of `module`, which must have been verified.
/// If it has no kernel, its functions are exported.
pub fn translate(module: &Module, options: &Options) -> Result<Vec<u32>, Report> {
    program::translate(module, options).map_err(|(span, what)| {
        let error = Diagnostic::error(span, format!("cannot make SPIR-V for {what}"));
        Report::new(&module.sources, [error])
    })
}

/// The text form of what [`translate`] made.
pub fn disassemble(words: &[u32]) -> String {
    match rspirv::dr::load_words(words) {
        Ok(module) => module.disassemble() + "\n",
        Err(error) => format!("; not SPIR-V: {error}\n"),
    }
}
