//! MLIR's transform dialect, and an interpreter for it.
//!
//! A [`Schedule`] is a module of its own, whose values are *handles*: lists of ops, values or
//! attributes of another module, the *payload*.
//!
//! Internal to Kiln: this interface may change in any release.

mod check;
mod failure;
mod handles;
mod interpreter;
mod ops;
mod types;

use std::fmt;
use std::hash::{Hash, Hasher};

use kiln_ir::{Module, Op, Report, SymbolTable};
use rustc_hash::FxHashSet;

pub use ops::DIALECT;

/// A script that has been read and checked. It can be applied to any number of payloads.
#[derive(Debug)]
pub struct Schedule {
    script: Module,
    sequences: SymbolTable,
    entry: Op,
    /// Each op, with the position of an operand that it consumes.
    consumed: FxHashSet<(Op, usize)>,
}

impl Schedule {
    /// `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Schedule, Report> {
        let script = kiln_ir::text::parse(name, text, &[&DIALECT])?;
        let sequences = script.symbol_table();
        let checked = check::script(&script, &sequences)
            .and_then(|consumed| Ok((consumed, check::entry(&script, name)?)));
        let (consumed, entry) = checked.map_err(|error| Report::new(&script.sources, [*error]))?;
        Ok(Schedule {
            script,
            sequences,
            entry,
            consumed,
        })
    }

    /// The text that it was read from.
    fn text(&self) -> &str {
        let file = self.script.sources.files().next();
        file.map_or("", |file| &file.text)
    }

    /// Runs `@__transform_main` on the whole of `payload`. A failure may leave it half changed.
    /// `print` is given what `transform.print` writes.
    pub fn apply(&self, payload: &mut Module, print: &mut dyn FnMut(&str)) -> Result<(), Report> {
        interpreter::run(self, payload, print)
            .map_err(|failure| failure.into_report(&self.script, payload))
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.script.fmt(f)
    }
}

impl PartialEq for Schedule {
    fn eq(&self, other: &Schedule) -> bool {
        self.text() == other.text()
    }
}

impl Eq for Schedule {}

impl Hash for Schedule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text().hash(state);
    }
}
