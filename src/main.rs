//! The `kiln` command.

mod cli;
mod commands;
mod data;
mod files;
mod job;
mod launch;
mod statistics;
mod terminal;
mod worker;

use std::process::ExitCode;

use cli::Command;

fn main() -> ExitCode {
    let (command, build_options) = cli::parse();
    let result = match command {
        Command::Compile(flags) => commands::compile(&flags, &build_options),
        Command::Run(flags) => commands::run(&flags, &build_options),
        Command::Bench(flags) => commands::bench(&flags, &build_options),
        Command::Exec(flags) => match commands::exec(&flags) {
            Ok(code) => return code,
            Err(error) => Err(error),
        },
        Command::Tune(flags) => commands::tune(flags, &build_options),
        Command::Explain(flags) => commands::explain(&flags, &build_options),
        Command::Opt(flags) => commands::opt(&flags),
        Command::Devices(flags) => commands::devices(&flags),
        Command::Completions(flags) => commands::completions(&flags),
        Command::Worker => worker::serve(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error);
            ExitCode::FAILURE
        }
    }
}
