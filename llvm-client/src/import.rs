//! Requests that bring LLVM IR in. Theirs is the text of a [`File`].

use kiln_ir::Report;

use crate::{Output, SHARED};

/// Starts each line that holds a warning, at the top of an imported module.
pub const WARNING: &str = "// warning: ";

/// LLVM's assembly or bitcode, and the name that messages give it.
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    /// A request is text, so each byte travels as the character with that number.
    fn to_request(&self) -> String {
        let bytes = self.bytes.iter().map(|&byte| char::from(byte));
        self.name.chars().chain(['\0']).chain(bytes).collect()
    }

    pub fn from_request(text: &str) -> File {
        let (name, contents) = text.split_once('\0').unwrap_or_default();
        File {
            name: name.into(),
            bytes: contents.chars().map(|byte| byte as u8).collect(),
        }
    }

    fn request(&self, output: Output) -> Result<String, Report> {
        let answer = SHARED.request(&self.to_request(), output)?;
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }

    /// The same module as assembly.
    pub fn disassemble(&self) -> Result<String, Report> {
        self.request(Output::Disassembly)
    }

    /// The text of the module in the llvm dialect, and the warnings.
    pub fn import(&self) -> Result<(String, Vec<String>), Report> {
        let text = self.request(Output::Import)?;
        let warnings = text.lines().map_while(|line| line.strip_prefix(WARNING));
        let warnings = warnings.map(String::from).collect();
        Ok((text, warnings))
    }
}
