//! Passes chosen by name, run on IR text.

use std::str::FromStr;

use kiln_ir::{Module, Pass, PassOptions, Report};

use crate::passes::{ALL_PASSES, PASSES, is_step, require_no_pending_step};
use crate::schedule::Schedule;
use crate::settings::Settings;
use crate::trace::Trace;

/// It runs passes, so it cannot be in the table of them.
const INTERPRETER: (&str, &str) = (
    "transform-interpreter",
    "Run the transform script that is in the input itself",
);

/// Reads IR of any dialect, and checks the scripts in it. `name` is for messages.
pub fn parse_with_scripts(name: &str, text: &str) -> Result<Module, Report> {
    kiln_transform::parse_with_scripts(name, text, PASSES)
}

#[derive(Clone)]
enum Step {
    Pass(&'static Pass, PassOptions),
    Interpreter { entry: String },
}

/// Passes with their options, written `canonicalize,convert-index-to-llvm{index-bitwidth=32}`.
#[derive(Clone, Default)]
pub struct PassList(Vec<Step>);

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

fn parse_entry(text: &str) -> Result<Step, String> {
    let (name, rest) = text.split_once('{').unwrap_or((text, "}"));
    let name = name.trim_end();
    let pass = (name != INTERPRETER.0)
        .then(|| Pass::find(&ALL_PASSES, name))
        .transpose()?;
    let options = (rest.strip_suffix('}'))
        .ok_or_else(|| format!("the options of `{name}` must end with `}}`"))?;
    let options = PassOptions::parse(options)?;
    if let Some(pass) = pass {
        return Ok(Step::Pass(pass, options));
    }
    (options.require_among(&["entry-point"]))
        .map_err(|why| format!("cannot run `{name}`: {why}"))?;
    let entry = options.get("entry-point").unwrap_or(kiln_transform::ENTRY);
    Ok(Step::Interpreter {
        entry: entry.into(),
    })
}

impl Step {
    fn run(&self, module: &mut Module, settings: &Settings) -> Result<(), Report> {
        match self {
            Step::Pass(pass, options) => {
                let (name, root, trace) = (pass.name, module.root(), Trace::start(settings));
                let refused = |reason| Report::message(format!("cannot run `{name}`: {reason}"));
                if !is_step(pass) {
                    require_no_pending_step(module).map_err(refused)?;
                }
                pass.apply(module, root, options).map_err(refused)?;
                trace.finish(name, module)
            }
            Step::Interpreter { entry } => Schedule::within(module, entry)?.apply(module, settings),
        }
    }
}

impl PassList {
    /// Runs each pass on the whole module.
    pub fn run(&self, module: &mut Module, settings: &Settings) -> Result<(), Report> {
        self.0
            .iter()
            .try_for_each(|step| step.run(module, settings))
    }

    /// The name of every pass, and what it does.
    pub fn known() -> impl Iterator<Item = (&'static str, &'static str)> {
        let passes = ALL_PASSES.iter();
        (passes.map(|pass| (pass.name, pass.summary))).chain([INTERPRETER])
    }
}
