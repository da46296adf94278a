//! The flags that several commands share.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, ValueEnum};
use kiln_compiler::SpirvVersion;
use kiln_jobs::data::ToleranceOverride;
use kiln_jobs::launch::{
    self, Launch, Sizes, Step, is_launch_file, join_options, override_entries,
};
use kiln_jobs::worker::{DeviceInfo, Environment, Purpose, Worker};
use kiln_runtime::{Route, Routing};

const BUILD_OPTIONS: &str = "OpenCL build options may stand anywhere among the arguments, \
    spelled as for clang: -DN=4, -I DIR, -cl-std=CL1.2, -cl-fast-relaxed-math, -w, -Werror.";

pub fn after_help(example: &str) -> String {
    format!("{BUILD_OPTIONS}\n\nExample:\n  {example}")
}

/// What to launch. A launch file can say most of it too.
#[derive(Args)]
pub struct LaunchFlags {
    /// The kernel, if the source has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The global size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = launch_sizes)]
    pub global: Option<Sizes>,
    /// The local size [default: chosen by Kiln or the driver]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = launch_sizes)]
    pub local: Option<Sizes>,
    /// The global offset
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = launch_sizes)]
    pub offset: Option<Sizes>,
    /// An argument: a number, [1,2,3], FILE.npy, FILE.npz[:ARRAY], FILE.csv[:COLUMN], FILE.png,
    /// zeros:N, fill:N:V,
    /// range:N[:START:STEP], random:N[:LOW:HIGH], @NAME, null, local:BYTES, struct:TYPE=V,… or
    /// sampler:MODE,…
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    pub args: Vec<String>,
    /// Gives other `random` values [default: 0]
    #[arg(long, value_name = "NUMBER")]
    pub seed: Option<u64>,
    /// Compare a buffer with a file, a list or a number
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

impl LaunchFlags {
    /// What these flags make of the source or launch file at `path`.
    pub fn read(&self, path: &Path, build_options: &[String]) -> Result<Launch> {
        let mut launch = if is_launch_file(path) {
            launch::file::read(path)?
        } else if self.global.is_some() {
            Launch {
                source: path.to_owned(),
                ..Launch::default()
            }
        } else {
            exit_with_usage_error("a source needs --global X[,Y[,Z]], or else a launch file");
        };
        launch.root.apply(Step {
            kernel: self.kernel.clone(),
            global: self.global.clone(),
            local: self.local.clone(),
            offset: self.offset.clone(),
            ..Step::default()
        })?;
        launch.spirv_version = self.spirv_version;
        launch.schedule = self.schedule.clone().or(launch.schedule);
        launch.seed = self.seed.unwrap_or(launch.seed);
        launch.tolerance = launch.tolerance.with(ToleranceOverride {
            tolerance: self.tolerance,
            outliers: self.outliers,
            within: self.within,
        })?;
        launch.add_options(join_options(build_options));
        override_entries(&mut launch.args, "--arg", &self.args)?;
        override_entries(&mut launch.expect, "--expect", &self.expect)?;
        Ok(launch)
    }
}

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

impl DeviceFlags {
    pub fn open_worker(
        &self,
        environment: &Environment,
        purpose: Purpose,
    ) -> Result<(Worker, DeviceInfo)> {
        Worker::open(environment, purpose, self.device.as_deref(), self.timeout)
    }

    pub fn routing(&self) -> Routing {
        Routing {
            route: self.route.route(),
            strict: self.strict,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum RouteChoice {
    /// The first of the others that works
    Auto,
    /// Kiln's own vectorised code, on a CPU device
    Native,
    /// Kiln's SPIR-V, finished by the driver
    Spirv,
    /// Kiln's PTX, finished by NVIDIA's driver
    Ptx,
    /// Kiln's code object for an AMD GPU. `auto` never takes it
    Amdgcn,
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
            RouteChoice::Amdgcn => Some(Route::Amdgcn),
            RouteChoice::Driver => Some(Route::Driver),
        }
    }
}

pub fn sizes(text: &str) -> Result<Vec<usize>, &'static str> {
    up_to_three(text, |size| size.parse().ok())
}

fn launch_sizes(text: &str) -> Result<Sizes, &'static str> {
    let is_size = |size: &str| size.parse::<usize>().is_ok() || launch::is_computed_size(size);
    up_to_three(text, |size| is_size(size).then(|| size.into()))
}

fn up_to_three<T>(text: &str, read: impl Fn(&str) -> Option<T>) -> Result<Vec<T>, &'static str> {
    let sizes: Option<Vec<T>> = text.split(',').map(str::trim).map(read).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3);
    sizes.ok_or("expected one to three whole numbers, with commas between them")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|n| (1e-6..=1e9).contains(n));
    (seconds.map(Duration::from_secs_f64)).ok_or("expected a positive number of seconds")
}

pub fn exit_with_usage_error(message: impl Display) -> ! {
    let message = format!("{message}\n\nFor more information, try '--help'.\n");
    let error = clap::Error::raw(ErrorKind::InvalidValue, message);
    error.with_cmd(&clap::Command::new("kiln")).exit()
}
