//! Reads a script and checks it.

use std::fmt;
use std::hash::{Hash, Hasher};

use kiln_ir::{Diagnostic, Module, Op, Pass, Report, SymbolTable};
use rustc_hash::FxHashSet;

use crate::check;
use crate::ops::DIALECT;

/// The sequence that a script starts at, unless another is asked for.
pub const ENTRY: &str = "__transform_main";

/// Reads IR of any dialect, and checks the scripts in it. `name` is for messages.
pub fn parse_with_scripts(name: &str, text: &str, passes: &[Pass]) -> Result<Module, Report> {
    let module = parse(name, text)?;
    check::no_strays(&module).map_err(|error| report(&module, *error))?;
    for library in check::libraries(&module) {
        check::script(&module, library, &module.symbols_of(library), passes)
            .map_err(|error| report(&module, *error))?;
    }
    Ok(module)
}

fn parse(name: &str, text: &str) -> Result<Module, Report> {
    kiln_ir::parse(name, text, &[kiln_dialects::DIALECTS, &[&DIALECT]].concat())
}

fn report(script: &Module, error: Diagnostic) -> Report {
    Report::new(&script.sources, [error])
}

/// A script that has been read and checked. It can be applied to any number of payloads.
#[derive(Debug)]
pub struct Schedule {
    pub(crate) script: Module,
    pub(crate) sequences: SymbolTable,
    pub(crate) entry: Op,
    pub(crate) passes: &'static [Pass],
    /// Each op, with the position of an operand that it consumes.
    pub(crate) consumed: FxHashSet<(Op, usize)>,
}

impl Schedule {
    /// `name` is for messages. `passes` are those that the script may name.
    pub fn parse(name: &str, text: &str, passes: &'static [Pass]) -> Result<Schedule, Report> {
        Schedule::within(parse(name, text)?, ENTRY, passes)
    }

    /// The script that starts at the first sequence called `entry`, in any module of `script`.
    pub fn within(
        script: Module,
        entry: &str,
        passes: &'static [Pass],
    ) -> Result<Schedule, Report> {
        let failed = |error: Box<Diagnostic>| report(&script, *error);
        let (library, entry) = check::entry(&script, entry).map_err(failed)?;
        let sequences = script.symbols_of(library);
        let consumed = check::script(&script, library, &sequences, passes).map_err(failed)?;
        Ok(Schedule {
            script,
            sequences,
            entry,
            passes,
            consumed,
        })
    }

    pub fn script(&self) -> &Module {
        &self.script
    }

    /// The text that it was read from.
    fn text(&self) -> &str {
        let file = self.script.sources.files().next();
        file.map_or("", |file| &file.text)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.script.fmt(f)
    }
}

impl PartialEq for Schedule {
    fn eq(&self, other: &Schedule) -> bool {
        self.text() == other.text() && self.entry == other.entry
    }
}

impl Eq for Schedule {}

impl Hash for Schedule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text().hash(state);
    }
}
