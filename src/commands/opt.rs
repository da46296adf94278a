//! `kiln opt`

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

use super::compile::read_schedule;
use crate::cli::OptFlags;
use crate::files;
use crate::terminal::{self, Rendered};

pub fn opt(flags: &OptFlags) -> Result<()> {
    let (name, text) = if flags.file == Path::new("-") {
        ("<stdin>".into(), read_standard_input()?)
    } else {
        (flags.file.to_string_lossy(), files::read_text(&flags.file)?)
    };
    let mut module = kiln_compiler::parse_with_scripts(&name, &text).map_err(Rendered::from)?;
    drop(text);
    for passes in &flags.passes {
        passes.run(&mut module).map_err(Rendered::from)?;
    }
    if let Some(path) = &flags.schedule {
        let schedule = read_schedule(path)?;
        schedule.apply(&mut module).map_err(Rendered::from)?;
    }
    let printed = module.to_string();
    match &flags.output {
        Some(path) if path != Path::new("-") => files::write(path, printed.as_bytes()),
        _ => terminal::print_bytes(printed.as_bytes()),
    }
}

fn read_standard_input() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    Ok(kiln_compiler::decode_source(bytes))
}
