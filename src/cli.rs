//! The list of commands, and the flags that they share.
//!
//! OpenCL's build options, such as `-DN=4` and `-cl-std=CL1.2`, follow other rules than flags do,
//! so they are taken out of the arguments before clap sees the rest.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use kiln_compiler::SpirvVersion;
use kiln_runtime::{Route, Schedules};
use serde::{Deserialize, Serialize};

use crate::commands::{self, BenchFlags, RunFlags};

const BUILD_OPTIONS: &str = "OpenCL build options may stand anywhere among the arguments, \
    spelled as for clang: -DN=4, -I DIR, -cl-std=CL1.2, -cl-fast-relaxed-math, -w, -Werror.";

pub fn after_help(example: &str) -> String {
    format!("{BUILD_OPTIONS}\n\nExample:\n  {example}")
}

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

pub const WORKER_COMMAND: &str = "internal-worker";

/// What to launch. A launch file can say most of it too.
#[derive(Args)]
pub struct LaunchFlags {
    /// The kernel, if the source has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The global size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    pub global: Option<Sizes>,
    /// The local size [default: chosen by Kiln or the driver]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    pub local: Option<Sizes>,
    /// The global offset
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    pub offset: Option<Sizes>,
    /// An argument: a number, [1,2,3], FILE.npy, FILE.png, zeros:N, fill:N:V,
    /// range:N[:START:STEP], random:N[:LOW:HIGH], @NAME, null, local:BYTES, struct:TYPE=V,… or
    /// sampler:MODE,…
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    pub args: Vec<String>,
    /// Gives other `random` values [default: 0]
    #[arg(long, value_name = "NUMBER")]
    pub seed: Option<u64>,
    /// Compare a buffer with FILE.npy, FILE.png, a list or a number
    #[arg(long, value_name = "NAME=VALUE")]
    pub expect: Vec<String>,
    /// How far floating-point results may differ, relative to the data [default: 1e-4]
    #[arg(long, value_name = "NUMBER")]
    pub tolerance: Option<f64>,
    /// The share of a buffer's numbers that may differ by more [default: 0]
    #[arg(long, value_name = "SHARE")]
    pub outliers: Option<f64>,
    /// An absolute difference that any number may have, even an integer [default: 0]
    #[arg(long, value_name = "NUMBER")]
    pub within: Option<f64>,
    /// The version of SPIR-V on the `spirv` route [default: up to the device's highest]
    #[arg(long, value_name = "VERSION")]
    pub spirv_version: Option<SpirvVersion>,
    /// A transform script, a folder of tuned ones, or `default` [default: what `kiln tune` stored]
    #[arg(long, value_name = "FILE")]
    pub schedule: Option<PathBuf>,
}

/// An alias, as clap takes a plain `Vec` for a repeated flag.
type Sizes = Vec<usize>;

#[derive(Args)]
pub struct DeviceFlags {
    /// An index from `kiln devices`, or part of a device's or driver's name [default: a GPU, else
    /// pocl]
    #[arg(long)]
    pub device: Option<String>,
    /// How the kernel gets to the device
    #[arg(long, default_value = "auto")]
    pub route: RouteChoice,
    /// Fail rather than fall back to the driver's compiler
    #[arg(long)]
    pub strict: bool,
    /// Stop a build or a launch that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum RouteChoice {
    /// The first of the others that works
    Auto,
    /// Kiln's own vectorised code, on a CPU device
    Native,
    /// Kiln's SPIR-V, finished by the driver
    Spirv,
    /// Kiln's PTX, finished by NVIDIA's driver
    Ptx,
    /// The driver's own compiler
    Driver,
}

impl RouteChoice {
    pub fn route(self) -> Option<Route> {
        match self {
            RouteChoice::Auto => None,
            RouteChoice::Native => Some(Route::Native),
            RouteChoice::Spirv => Some(Route::Spirv),
            RouteChoice::Ptx => Some(Route::Ptx),
            RouteChoice::Driver => Some(Route::Driver),
        }
    }
}

fn sizes(text: &str) -> Result<Sizes, &'static str> {
    let sizes: Option<Sizes> = text.split(',').map(|n| n.trim().parse().ok()).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3);
    sizes.ok_or("expected one to three whole numbers, with commas between them")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|n| (1e-6..=1e9).contains(n));
    (seconds.map(Duration::from_secs_f64)).ok_or("expected a positive number of seconds")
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

pub fn exit_with_usage_error(message: impl Display) -> ! {
    let message = format!("{message}\n\nFor more information, try '--help'.\n");
    let error = clap::Error::raw(ErrorKind::InvalidValue, message);
    error.with_cmd(&Cli::command()).exit()
}

/// The options whose value may be the next argument.
pub const OPTIONS_WITH_VALUE: [&str; 3] = ["-D", "-U", "-I"];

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
