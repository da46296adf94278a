//! `kiln opt`

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use kiln_compiler::{PassList, Settings};
use kiln_jobs::files;
use kiln_jobs::terminal::Rendered;

use crate::output;

/// Read IR text, run passes on it, and print it
#[derive(Args)]
#[command(after_help = opt_help())]
pub struct OptFlags {
    /// IR text (.mlir), or `-` for standard input
    pub file: PathBuf,
    /// The passes to run, in order. One takes options as NAME{OPTION=VALUE OPTION=VALUE}
    #[arg(long, value_name = "NAME,…")]
    pub passes: Vec<PassList>,
    /// A transform script to apply, after any passes
    #[arg(long, value_name = "FILE")]
    pub schedule: Option<PathBuf>,
    /// Where to write the result [default: standard output]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Write the IR after each pass, with its time, to this folder
    #[arg(long, value_name = "DIR")]
    pub dump_ir: Option<PathBuf>,
}

fn opt_help() -> String {
    let passes = PassList::known().map(|(name, summary)| format!("  {name:23}{summary}\n"));
    let passes: String = passes.collect();
    format!("Passes:\n{passes}\nExample:\n  kiln opt stage.mlir --passes canonicalize,cse")
}

pub fn opt(flags: &OptFlags) -> Result<()> {
    let (name, text) = if flags.file == Path::new("-") {
        ("<stdin>".into(), read_standard_input()?)
    } else {
        (flags.file.to_string_lossy(), files::read_text(&flags.file)?)
    };
    let mut module = kiln_compiler::parse_with_scripts(&name, &text).map_err(Rendered::from)?;
    drop(text);
    let mut settings = Settings::default();
    settings.dump_ir = flags.dump_ir.clone().or(settings.dump_ir);
    for passes in &flags.passes {
        passes.run(&mut module, &settings).map_err(Rendered::from)?;
    }
    if let Some(path) = &flags.schedule {
        let schedule = files::read_schedule(path)?;
        schedule
            .apply(&mut module, &settings)
            .map_err(Rendered::from)?;
    }
    let printed = module.to_string();
    match &flags.output {
        Some(path) if path != Path::new("-") => files::write(path, printed.as_bytes()),
        _ => output::print_bytes(printed.as_bytes()),
    }
}

fn read_standard_input() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    Ok(kiln_compiler::decode_source(bytes))
}
