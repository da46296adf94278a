//! From the llvm dialect to SPIR-V, as OpenCL takes it.
//!
//! Internal to Kiln: this interface may change in any release.

mod options;

use kiln_ir::{Module, Report};
use rspirv::binary::Disassemble;

pub use options::{Options, Version};

/// The words of a SPIR-V module with every kernel of `module`, which must have been verified.
pub fn translate(_module: &Module, _options: &Options) -> Result<Vec<u32>, Report> {
    Err(Report::message("SPIR-V output is not supported yet"))
}

/// The text form of what [`translate`] made.
pub fn disassemble(words: &[u32]) -> String {
    match rspirv::dr::load_words(words) {
        Ok(module) => module.disassemble() + "\n",
        Err(error) => format!("; not SPIR-V: {error}\n"),
    }
}
