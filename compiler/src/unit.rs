//! Sources that are compiled apart and then linked.

use kiln_abi::target::AddressBits;
use kiln_frontend::{COMMAND_LINE, Part};
use kiln_ir::{Report, SourceMap};

use crate::Options;

/// One source, with the options that it is compiled under.
#[derive(Clone, Debug)]
pub struct Unit {
    pub name: String,
    pub text: String,
    pub options: Options,
}

impl Unit {
    pub(crate) fn for_frontend(&self, address_bits: AddressBits) -> Result<Part<'_>, Report> {
        self.options.require_known()?;
        if self.options.is_cpp {
            return Err(Report::message(
                "Kiln builds C++ for OpenCL only at once, and does not link it",
            ));
        }
        Ok(Part {
            name: &self.name,
            text: &self.text,
            options: self.options.for_frontend(address_bits),
        })
    }

    /// Finds the faults that the source has on its own, and gives its warnings.
    pub fn check(&self, address_bits: AddressBits) -> Result<Report, Report> {
        kiln_frontend::check(&self.for_frontend(address_bits)?)
    }
}

/// The name and text of each file that the source `main` included.
pub fn included_files(sources: &SourceMap, main: &str) -> Vec<(String, String)> {
    let files = sources.files();
    let files = files.filter(|file| file.name != main && file.name != COMMAND_LINE);
    files
        .map(|file| (file.name.clone(), file.text.clone()))
        .collect()
}
