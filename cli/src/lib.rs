//! The `kiln` command: its flags, and what it prints.
//!
//! Internal to Kiln: this interface may change in any release.

mod arguments;
mod commands;
mod environment;
mod flags;
mod output;

use std::process::ExitCode;

use arguments::Command;
use environment::{for_workers, wants_colour};

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    if wants_colour() {
        kiln_jobs::terminal::allow_colour();
    }
    let (command, build_options) = arguments::parse();
    let result = match command {
        Command::Compile(flags) => commands::compile(&flags, &build_options),
        Command::Run(flags) => commands::run(&flags, &build_options, &for_workers()),
        Command::Bench(flags) => commands::bench(&flags, &build_options, &for_workers()),
        Command::Exec(flags) => match commands::exec(&flags, &for_workers()) {
            Ok(code) => return code,
            Err(error) => Err(error),
        },
        Command::Tune(flags) => commands::tune(flags, &build_options, &for_workers()),
        Command::Explain(flags) => commands::explain(&flags, &build_options, &for_workers()),
        Command::Opt(flags) => commands::opt(&flags),
        Command::Devices(flags) => commands::devices(&flags),
        Command::Completions(flags) => commands::completions(&flags, &arguments::definition()),
        Command::Worker => kiln_jobs::worker::serve(&for_workers()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::report(&error);
            ExitCode::FAILURE
        }
    }
}
