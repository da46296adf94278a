//! How a command ends: with results on standard output, or an error on standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use kiln_jobs::terminal::{Rendered, colour, note, suspend_progress};

pub fn report(error: &anyhow::Error) {
    match error.downcast_ref::<Rendered>() {
        Some(diagnostics) => note(diagnostics),
        None if colour() => note(format_args!("\x1b[1;91merror\x1b[0m: {error:#}")),
        None => note(format_args!("error: {error:#}")),
    }
}

/// Writes to standard output. A reader that has left, as `head` does, is no failure.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut output = io::stdout().lock();
    match suspend_progress(|| output.write_all(bytes).and_then(|()| output.flush())) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print(line: impl Display) -> Result<()> {
    print_bytes(format!("{line}\n").as_bytes())
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}
