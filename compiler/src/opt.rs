//! Passes chosen by name, run on IR text.

use std::str::FromStr;

use kiln_ir::{Module, Report};
use kiln_optimizer::{Pass, PassOptions, find_pass};

use crate::stages;

/// Passes with their options, written `canonicalize,convert-index-to-llvm{index-bitwidth=32}`.
#[derive(Clone, Default)]
pub struct PassList(Vec<(&'static Pass, PassOptions)>);

impl FromStr for PassList {
    type Err = String;

    fn from_str(text: &str) -> Result<PassList, String> {
        let mut in_braces = false;
        let entries = text.split(|c| {
            in_braces = c == '{' || (in_braces && c != '}');
            c == ',' && !in_braces
        });
        let entries = entries.map(str::trim).filter(|entry| !entry.is_empty());
        entries
            .map(parse_entry)
            .collect::<Result<_, _>>()
            .map(PassList)
    }
}

fn parse_entry(text: &str) -> Result<(&'static Pass, PassOptions), String> {
    let (name, rest) = text.split_once('{').unwrap_or((text, "}"));
    let pass = find_pass(name.trim_end())?;
    let options = rest
        .strip_suffix('}')
        .ok_or_else(|| format!("the options of `{}` must end with `}}`", pass.name))?;
    Ok((pass, PassOptions::parse(options)?))
}

impl PassList {
    /// Runs each pass on the whole module.
    pub fn run(&self, module: &mut Module) -> Result<(), Report> {
        for (pass, options) in &self.0 {
            let (name, root) = (pass.name, module.root());
            pass.apply(module, root, options)
                .map_err(|reason| Report::message(format!("cannot run `{name}`: {reason}")))?;
            stages::finish(name, module)?;
        }
        Ok(())
    }

    /// The name of every pass, and what it does.
    pub fn known() -> impl Iterator<Item = (&'static str, &'static str)> {
        kiln_optimizer::PASSES
            .iter()
            .map(|pass| (pass.name, pass.summary))
    }
}
