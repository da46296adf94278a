//! Reading files with errors that name them, and writing them whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use kiln_compiler::Schedule;

use crate::terminal::Rendered;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))
}

/// Decodes the file as a source is decoded.
pub fn read_text(path: &Path) -> Result<String> {
    read(path).map(kiln_compiler::decode_source)
}

/// As [`read_text`], but LLVM's bitcode becomes its assembly.
pub fn read_source(path: &Path) -> Result<String> {
    let text = kiln_compiler::source_text(&path.to_string_lossy(), read(path)?);
    Ok(text.map_err(Rendered::from)?)
}

pub fn read_schedule(path: &Path) -> Result<Schedule> {
    let schedule = Schedule::parse(&path.to_string_lossy(), &read_text(path)?);
    Ok(schedule.map_err(Rendered::from)?)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).with_context(|| format!("cannot write `{}`", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe must not be replaced by a file.
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return fs::write(path, bytes);
    }
    // Nor must a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // This gives a missing folder an error without the temporary file's name in it.
    fs::metadata(folder)?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let mut builder = tempfile::Builder::new();
    let mut file = builder.permissions(permissions).tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(&path)?;
    Ok(())
}
