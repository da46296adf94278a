//! Compiles kernels to SPIR-V in a build script, with no LLVM and no OpenCL driver.
//!
//! A mistake in a kernel then fails `cargo build`. In `build.rs`:
//!
//! ```no_run
#![doc = include_str!("../../examples/precompiled/build.rs")]
//! ```
//!
//! The program gives `include_bytes!(concat!(env!("OUT_DIR"), "/scale.spv"))` to
//! [`Queue::load_spirv`](crate::Queue::load_spirv).

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use kiln_abi::target::AddressBits;
use kiln_compiler::{EmitKind, Program};

use super::program::read_source;
use crate::{Error, Options, Result};

/// Compiles `NAME.cl` to `NAME.spv` in `OUT_DIR`, for 64-bit addresses, and returns that path.
///
/// Cargo shows the warnings, and runs the script again when the file or one of its headers changes.
pub fn spirv(source: impl AsRef<Path>, options: &Options) -> Result<PathBuf> {
    let source = source.as_ref();
    let folder = env::var_os("OUT_DIR").ok_or_else(|| {
        let cause = "OUT_DIR is not set, as Cargo sets it for a build script";
        Error::file(
            Path::new("$OUT_DIR"),
            io::Error::new(ErrorKind::NotFound, cause),
        )
    })?;
    let (name, text) = (source.to_string_lossy(), read_source(source)?);
    let program = Program::compile(&name, &text, &options.for_compiler()?, AddressBits::Bits64);
    let program = program.map_err(|report| Error::compile(&report))?;
    let bytes = program.emit(EmitKind::Spirv);
    let bytes = bytes.map_err(|report| Error::compile(&report))?;

    let sources = program.warnings().sources.files().map(|file| &*file.name);
    // The predefined macros are a source too, but no file.
    for file in sources
        .chain([&*name])
        .filter(|file| Path::new(file).is_file())
    {
        println!("cargo::rerun-if-changed={file}");
    }
    for line in program.warnings().to_string().lines() {
        println!("cargo::warning={line}");
    }
    let path = Path::new(&folder).join(source.file_name().unwrap_or_default());
    let path = path.with_extension("spv");
    fs::write(&path, bytes).map_err(|cause| Error::file(&path, cause))?;
    Ok(path)
}
