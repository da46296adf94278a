//! `kiln compile`

use std::path::{Path, PathBuf};

use anyhow::Result;
use kiln_compiler::{EmitKind, Options, Program};

use crate::cli::{CompileFlags, Emit};
use crate::files;
use crate::terminal::{self, Rendered};

pub fn compile(flags: &CompileFlags, build_options: &[String]) -> Result<()> {
    let options = Options::parse(build_options)?;
    let (name, text) = (flags.file.to_string_lossy(), files::read_text(&flags.file)?);
    let program = Program::compile(&name, &text, &options, flags.address_bits);
    let program = program.map_err(Rendered::from)?;
    if !program.warnings().diagnostics.is_empty() {
        terminal::note(program.warnings().render(terminal::colour()));
    }
    let (kind, binary_extension) = match flags.emit {
        Emit::Spirv => (EmitKind::Spirv, Some("spv")),
        Emit::SpirvAsm => (EmitKind::SpirvAsm, None),
        Emit::Llvm => (EmitKind::Llvm, None),
        Emit::Bitcode => (EmitKind::Bitcode, Some("bc")),
        Emit::Cir => (EmitKind::Cir, None),
        Emit::Index => (EmitKind::Index, None),
        Emit::Mlir => (EmitKind::Mlir, None),
    };
    let bytes = program.emit(kind).map_err(Rendered::from)?;
    let default = binary_extension.map(|extension| in_current_folder(&flags.file, extension));
    match flags.output.clone().or(default) {
        Some(path) if path != Path::new("-") => files::write(&path, &bytes),
        _ => terminal::print_bytes(&bytes),
    }
}

fn in_current_folder(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}
