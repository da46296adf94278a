//! A job as the user asked for it: a launch file, flags, or flags over a launch file.
//!
//! Values are still text here, as their types come from the kernels. [`crate::job`] reads them.

pub mod file;
mod tune;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kiln_compiler::SpirvVersion;

use crate::data::{Tolerance, ToleranceOverride};
pub use tune::{Rules, TuneTable};

/// The build options whose value may be the next argument.
pub const OPTIONS_WITH_VALUE: [&str; 3] = ["-D", "-U", "-I"];

#[derive(Clone, Default)]
pub struct Launch {
    pub source: PathBuf,
    /// Each option is one string, with its value.
    pub options: Vec<String>,
    pub spirv_version: Option<SpirvVersion>,
    pub schedule: Option<PathBuf>,
    pub tune: TuneTable,
    pub seed: u64,
    pub root: Step,
    /// The values that all steps share.
    pub args: Entries,
    pub out: Entries,
    pub expect: Entries,
    pub tolerance: Tolerance,
    /// What single entries of `expect` allow instead.
    pub tolerance_overrides: BTreeMap<String, ToleranceOverride>,
}

/// One launch of a kernel or, if it has `steps`, those in order. They inherit its kernel and sizes.
#[derive(Clone, Default)]
pub struct Step {
    pub kernel: Option<String>,
    pub global: Option<Sizes>,
    pub local: Option<Sizes>,
    pub offset: Option<Sizes>,
    pub args: Entries,
    pub repeat: Option<u64>,
    /// The buffers that change names after each round.
    pub swaps: Vec<[String; 2]>,
    pub steps: Vec<Step>,
}

/// Each is a number, or an `@NAME` that stands for one or more.
pub type Sizes = Vec<String>;

/// What is said of each of the kernels' arguments, by name.
pub type Entries = BTreeMap<String, Entry>;

#[derive(Clone)]
pub struct Entry {
    pub text: String,
    /// What a path in `text` is relative to.
    pub folder: PathBuf,
}

/// Whether `text` may stand for a size, once the references in it are known.
pub fn is_computed_size(text: &str) -> bool {
    text.contains('@') || crate::expression::integer(text).is_some()
}

pub fn is_launch_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}

impl Launch {
    /// A `-D` among `options` replaces an earlier definition of its macro.
    pub fn add_options(&mut self, options: Vec<String>) {
        fn defined_macro(option: &str) -> Option<&str> {
            option.strip_prefix("-D")?.split(['=', '(']).next()
        }
        let redefined: Vec<_> = options.iter().filter_map(|o| defined_macro(o)).collect();
        let kept = |old: &String| defined_macro(old).is_none_or(|name| !redefined.contains(&name));
        self.options.retain(kept);
        self.options.extend(options);
    }
}

impl Step {
    /// Takes the kernel and the sizes that `flags` has in place of its own.
    pub fn apply(&mut self, flags: Step) -> Result<()> {
        let check = |flag, given: bool, has_own: fn(&Step) -> bool| {
            ensure!(
                !given || self.hands_down(has_own),
                "`{flag}` would change nothing, as each step of the launch file says otherwise"
            );
            Ok(())
        };
        check("--kernel", flags.kernel.is_some(), |s| s.kernel.is_some())?;
        check("--global", flags.global.is_some(), |s| s.global.is_some())?;
        check("--local", flags.local.is_some(), |step| {
            step.global.is_some() || step.local.is_some()
        })?;
        check("--offset", flags.offset.is_some(), |step| {
            step.global.is_some() || step.offset.is_some()
        })?;
        self.kernel = flags.kernel.or(self.kernel.take());
        self.global = flags.global.or(self.global.take());
        self.local = flags.local.or(self.local.take());
        self.offset = flags.offset.or(self.offset.take());
        Ok(())
    }

    /// Whether some launch gets a key from this step.
    fn hands_down(&self, has_own: fn(&Step) -> bool) -> bool {
        let inherits = |step: &Step| !has_own(step) && step.hands_down(has_own);
        self.steps.is_empty() || self.steps.iter().any(inherits)
    }

    /// Gives the inner steps what they leave out. A local size and an offset go only with the
    /// global size that they were written for.
    pub fn hand_down(&mut self) {
        for step in &mut self.steps {
            step.kernel = step.kernel.take().or(self.kernel.clone());
            if step.global.is_none() {
                step.global = self.global.clone();
                step.local = step.local.take().or(self.local.clone());
                step.offset = step.offset.take().or(self.offset.clone());
            }
            step.hand_down();
        }
    }

    /// The steps that launch a kernel, in the order of the file.
    pub fn launches(&self) -> Vec<&Step> {
        match self.steps.is_empty() {
            true => vec![self],
            false => self.steps.iter().flat_map(Step::launches).collect(),
        }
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
