//! The list of commands, and the parsing of the command line.
//!
//! OpenCL's build options, such as `-DN=4` and `-cl-std=CL1.2`, follow other rules than flags do,
//! so they are taken out of the arguments before clap sees the rest.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use kiln_exec_state::Schedules;
use kiln_jobs::launch::OPTIONS_WITH_VALUE;
use kiln_jobs::worker::WORKER_COMMAND;

use crate::commands::{self, BenchFlags, RunFlags};
use crate::flags::{RouteChoice, exit_with_usage_error};

/// An OpenCL kernel compiler and runtime
#[derive(Parser)]
#[command(name = "kiln", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Compile(commands::CompileFlags),
    Run(RunFlags),
    Bench(BenchFlags),
    Explain(commands::ExplainFlags),
    Exec(commands::ExecFlags),
    Tune(commands::TuneFlags),
    Opt(commands::OptFlags),
    Devices(commands::DevicesFlags),
    Completions(commands::CompletionsFlags),
    /// The child process in which the other commands use a driver
    #[command(name = WORKER_COMMAND, hide = true)]
    Worker,
}

pub fn definition() -> clap::Command {
    Cli::command()
}

/// The command and its build options. Wrong usage ends the process, with status 2.
pub fn parse() -> (Command, Vec<String>) {
    let (flags, build_options) = split_build_options(std::env::args_os());
    let command = Cli::parse_from(flags).command;
    if let Err(error) = kiln_compiler::Options::parse(&build_options) {
        exit_with_usage_error(error);
    }
    if let Command::Run(RunFlags { launch, device, .. })
    | Command::Bench(BenchFlags { launch, device, .. }) = &command
        && device.route == RouteChoice::Driver
        && Schedules::open(launch.schedule.as_deref(), None).is_ok_and(|s| s.plain.is_some())
    {
        exit_with_usage_error("a driver's compiler takes no --schedule: choose another --route");
    }
    (command, build_options)
}

fn split_build_options(mut args: impl Iterator<Item = OsString>) -> (Vec<OsString>, Vec<String>) {
    let mut flags: Vec<OsString> = args.by_ref().take(2).collect();
    let mut options = Vec::new();
    let compiles = |command: &OsString| {
        ["compile", "run", "bench", "tune", "explain"]
            .iter()
            .any(|c| command == c)
    };
    while flags.get(1).is_some_and(compiles)
        && flags.last().is_some_and(|last| last != "--")
        && let Some(arg) = args.next()
    {
        match arg.to_str().filter(|arg| is_build_option(arg)) {
            Some(option) => {
                options.push(option.to_owned());
                let value = OPTIONS_WITH_VALUE.contains(&option).then(|| args.next());
                options.extend(value.flatten().map(|v| v.to_string_lossy().into_owned()));
            }
            None => flags.push(arg),
        }
    }
    flags.extend(args);
    (flags, options)
}

/// Kiln's own flags have two dashes, but for `-h` and `-o`.
fn is_build_option(arg: &str) -> bool {
    let name = arg.strip_prefix('-').unwrap_or_default();
    name.starts_with(|first: char| first.is_ascii_alphabetic() && first != 'o') && name != "h"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_are_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn build_options_are_taken_from_among_the_flags() {
        let line = "kiln compile -D N=4 a.cl -Iinc -o - -w --emit cir -cl-std=CL1.2 -- -b.cl";
        let (flags, options) = split_build_options(line.split(' ').map(OsString::from));
        let flags = flags.join(" ".as_ref());
        assert_eq!(flags, "kiln compile a.cl -o - --emit cir -- -b.cl");
        assert_eq!(options, ["-D", "N=4", "-Iinc", "-w", "-cl-std=CL1.2"]);
    }
}
