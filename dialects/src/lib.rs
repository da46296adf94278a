//! The cir, index, llvm and func dialects, and the table of built-ins.
//!
//! Internal to Kiln: this interface may change in any release.

mod bits;
pub mod builtin;
mod checks;
pub mod cir;
pub mod func;
pub mod index;
pub mod llvm;

use kiln_ir::{Dialect, Module, Report};

/// Every dialect that a kernel passes through, and func.
pub static DIALECTS: &[&Dialect] = &[
    &cir::DIALECT,
    &index::DIALECT,
    &llvm::DIALECT,
    &func::DIALECT,
];

/// Reads and verifies IR text. `name` is for messages.
pub fn parse(name: &str, text: &str) -> Result<Module, Report> {
    kiln_ir::parse(name, text, DIALECTS)
}
