//! One launch as the user asked for it: a launch file, flags, or flags over a launch file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kiln_compiler::SpirvVersion;

use crate::cli::{self, LaunchFlags, OPTIONS_WITH_VALUE};
use crate::data::{Argument, Expectation, Parameter, Tolerance};
use crate::launch_file;

#[derive(Default)]
pub struct Launch {
    pub source: PathBuf,
    pub kernel: Option<String>,
    /// Each option is one string, with its value.
    pub options: Vec<String>,
    pub spirv_version: Option<SpirvVersion>,
    pub schedule: Option<PathBuf>,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    pub args: Entries,
    pub out: Entries,
    pub expect: Entries,
    pub tolerance: Tolerance,
}

/// What is said of each of the kernel's arguments, by name.
pub type Entries = BTreeMap<String, Entry>;

pub struct Entry {
    pub text: String,
    /// What a path in `text` is relative to.
    pub folder: PathBuf,
}

pub fn is_launch_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "toml")
}

impl Launch {
    pub fn new(file: &Path, flags: &LaunchFlags, build_options: &[String]) -> Result<Launch> {
        let mut launch = if is_launch_file(file) {
            launch_file::read(file)?
        } else if flags.global.is_some() {
            Launch {
                source: file.to_owned(),
                ..Launch::default()
            }
        } else {
            cli::exit_with_usage_error("a source needs --global X[,Y[,Z]], or else a launch file");
        };
        launch.kernel = flags.kernel.clone().or(launch.kernel);
        launch.spirv_version = flags.spirv_version;
        launch.schedule = flags.schedule.clone();
        launch.global = flags.global.clone().unwrap_or(launch.global);
        launch.local = flags.local.clone().or(launch.local);
        launch.offset = flags.offset.clone().or(launch.offset);
        launch.tolerance = launch.tolerance.with(flags.tolerance, flags.outliers)?;
        launch.add_options(join_options(build_options));
        override_entries(&mut launch.args, "--arg", &flags.args)?;
        override_entries(&mut launch.expect, "--expect", &flags.expect)?;
        Ok(launch)
    }

    fn add_options(&mut self, options: Vec<String>) {
        fn defined_macro(option: &str) -> Option<&str> {
            option.strip_prefix("-D")?.split(['=', '(']).next()
        }
        let redefined: Vec<_> = options.iter().filter_map(|o| defined_macro(o)).collect();
        let kept = |old: &String| defined_macro(old).is_none_or(|name| !redefined.contains(&name));
        self.options.retain(kept);
        self.options.extend(options);
    }

    /// Makes a value for each of the kernel's parameters.
    pub fn arguments(&self, kernel: &KernelInfo) -> Result<Vec<Argument>> {
        for name in self.args.keys() {
            kernel.position(name)?;
        }
        let argument = |parameter: &Parameter| {
            let Some(Entry { text, folder }) = self.args.get(&parameter.name) else {
                bail!(
                    "kernel `{}` needs a value for its argument {parameter}, such as `--arg {}={}`",
                    kernel.name,
                    parameter.name,
                    parameter.example()
                );
            };
            Argument::parse(parameter, text, folder, kernel.buffer_limit)
                .with_context(|| format!("argument {parameter} cannot be `{text}`"))
        };
        kernel.parameters.iter().map(argument).collect()
    }

    /// Reads the files to compare with, each with the position of its buffer.
    pub fn expectations(
        &self,
        kernel: &KernelInfo,
        arguments: &[Argument],
    ) -> Result<Vec<(usize, Expectation)>> {
        let read = |(name, entry): (&String, &Entry)| {
            let (position, path) = (kernel.position(name)?, entry.folder.join(&entry.text));
            let expectation = (arguments[position].buffer())
                .and_then(|buffer| Expectation::from_file(name, buffer, &path))
                .with_context(|| format!("cannot compare `{name}` with `{}`", path.display()))?;
            Ok((position, expectation))
        };
        self.expect.iter().map(read).collect()
    }
}

/// What is known of a kernel once its source has been read.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The size in bytes of the largest buffer that the device can have.
    pub buffer_limit: u64,
}

impl KernelInfo {
    pub fn position(&self, name: &str) -> Result<usize> {
        let position = self.parameters.iter().position(|p| p.name == name);
        position.with_context(|| {
            let names = self.parameters.iter().map(|p| format!("`{}`", p.name));
            let names = names.collect::<Vec<_>>().join(", ");
            let names = if names.is_empty() { "none" } else { &names };
            let kernel = &self.name;
            format!("kernel `{kernel}` has no argument `{name}`; it has {names}")
        })
    }
}

/// Applies the `NAME=VALUE`s that were given with `flag`.
pub fn override_entries(entries: &mut Entries, flag: &str, given: &[String]) -> Result<()> {
    let mut new = Entries::new();
    for assignment in given {
        let (name, text) = (assignment.split_once('='))
            .with_context(|| format!("`{flag} {assignment}` must have the form NAME=VALUE"))?;
        let (text, folder) = (text.to_owned(), PathBuf::new());
        let earlier = new.insert(name.to_owned(), Entry { text, folder });
        ensure!(earlier.is_none(), "`{flag}` names `{name}` twice");
    }
    entries.append(&mut new);
    Ok(())
}

/// Makes `-DN=4` of both `-D N=4` and the pair `-D`, `N=4`.
pub fn join_options(options: &[String]) -> Vec<String> {
    let mut joined = Vec::new();
    let mut options = options.iter().map(String::as_str);
    while let Some(option) = options.next() {
        joined.push(match option.split_at_checked(2) {
            Some((name, value)) if OPTIONS_WITH_VALUE.contains(&name) => match value {
                "" => format!("{name}{}", options.next().unwrap_or_default()),
                _ => format!("{name}{}", value.trim_start()),
            },
            _ => option.to_owned(),
        });
    }
    joined
}
