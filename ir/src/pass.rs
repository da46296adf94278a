//! What a pass is: a named transformation with options. The passes themselves are in other crates.

use std::str::FromStr;

use crate::{Module, Op};

/// Whether a pass changed anything, or why it cannot run.
pub type PassResult = Result<bool, String>;

/// A pass, which works on what its target op holds.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// The names of the options that it takes.
    pub options: &'static [&'static str],
    pub run: fn(&mut Module, Op, &PassOptions) -> PassResult,
}

impl Pass {
    /// The error lists the passes that there are.
    pub fn find<'a>(passes: &'a [Pass], name: &str) -> Result<&'a Pass, String> {
        passes.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let names: Vec<&str> = passes.iter().map(|pass| pass.name).collect();
            format!(
                "there is no pass `{name}`; the passes are {}",
                names.join(", ")
            )
        })
    }

    /// Runs the pass, unless there is an option that it does not take.
    pub fn apply(&self, module: &mut Module, target: Op, options: &PassOptions) -> PassResult {
        options.require_among(self.options)?;
        (self.run)(module, target, options)
    }
}

/// Names with values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassOptions(Vec<(String, String)>);

impl PassOptions {
    /// Reads `a=1 b=2`.
    pub fn parse(text: &str) -> Result<PassOptions, String> {
        let mut options = PassOptions::default();
        for word in text.split_whitespace() {
            let pair = word.split_once('=');
            let (name, value) =
                pair.ok_or_else(|| format!("the option `{word}` needs `=` and a value"))?;
            options.insert(name, value);
        }
        Ok(options)
    }

    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.push((name.into(), value.into()));
    }

    /// Refuses any option that is not one of `known`.
    pub fn require_among(&self, known: &[&str]) -> Result<(), String> {
        let mut names = self.0.iter().map(|entry| entry.0.as_str());
        match (names.find(|name| !known.contains(name)), known) {
            (None, _) => Ok(()),
            (Some(name), []) => Err(format!("it takes no options, but was given `{name}`")),
            (Some(name), _) => Err(format!(
                "it has no option `{name}`, only {}",
                known.join(", ")
            )),
        }
    }

    /// The last value given.
    pub fn get(&self, name: &str) -> Option<&str> {
        let entry = self.0.iter().rfind(|entry| entry.0 == name)?;
        Some(&entry.1)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, String> {
        let read = |text: &str| {
            text.parse()
                .map_err(|_| format!("`{name}` is `{text}`, which is not a number that it can be"))
        };
        self.get(name).map(read).transpose()
    }
}
