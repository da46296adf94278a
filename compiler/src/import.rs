//! LLVM IR and SPIR-V as sources. They enter the pipeline at the llvm dialect.

use kiln_abi::target::AddressBits;
use kiln_ir::{Diagnostic, Module, Report, SourceMap, Span};
use kiln_llvm_client::File;
use kiln_spirv_reader::Specialisation;

use crate::stages;

/// The text that [`Program::compile`](crate::Program::compile) takes for the file `name`.
pub fn source_text(name: &str, bytes: Vec<u8>) -> Result<String, Report> {
    if is_spirv(name) {
        return spirv_text(name, &[(&bytes, &Specialisation::new())]);
    }
    if !name.ends_with(".bc") {
        return Ok(kiln_frontend::decode_source(bytes));
    }
    kiln_llvm_client::disassemble(File {
        name,
        bytes: &bytes,
    })
}

/// The same for several modules of SPIR-V, which are linked.
pub fn spirv_text(name: &str, modules: &[(&[u8], &Specialisation)]) -> Result<String, Report> {
    let module = kiln_spirv_reader::read(modules);
    let module =
        module.map_err(|problem| Report::message(format!("cannot read `{name}`: {problem}")))?;
    Ok(module.to_string())
}

pub(crate) fn is_spirv(name: &str) -> bool {
    name.ends_with(".spv")
}

pub(crate) fn is_llvm_ir(name: &str) -> bool {
    name.ends_with(".ll") || name.ends_with(".bc")
}

/// The module, and the warnings.
pub(crate) fn import(
    name: &str,
    assembly: &str,
    address_bits: AddressBits,
) -> Result<(Module, Report), Report> {
    let file = File {
        name,
        bytes: assembly.as_bytes(),
    };
    let (text, warnings) = kiln_llvm_client::import(file)?;
    let module = stages::read_ir(&format!("{name} (as imported)"), &text, address_bits)?;
    let warning = |text| Diagnostic::warning(Span::UNKNOWN, format!("{name}: {text}"));
    Ok((
        module,
        Report::new(&SourceMap::default(), warnings.iter().map(warning)),
    ))
}
