//! How far the trials of one kernel on one device have come. It outlasts the process.

use std::any::type_name;
use std::hash::Hash;

use kiln_abi::host::LaunchFacts;
use kiln_abi::variant::Variant;
use kiln_compiler::Variants;
use serde::{Deserialize, Serialize};

use super::facts::shared_by;
use crate::routes::Input;

/// Older searches are forgotten.
const MOST_KEPT: usize = 16;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// The facts that have had a search, each with its winner. The latest comes last.
    searches: Vec<(LaunchFacts, Option<Variant>)>,
    /// Those that the latest has still to try, the next one last.
    pub waiting: Variants,
}

impl History {
    /// `C` is the kind of code.
    pub fn recall<C>(input: &Input, kernel: &str) -> Option<History> {
        input.compiled().ok()?.recall(subject::<C>(input, kernel))
    }

    pub fn remember<C>(&self, input: &Input, kernel: &str) {
        if let Ok(program) = input.compiled() {
            program.remember(subject::<C>(input, kernel), self);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.searches.is_empty()
    }

    pub fn has_searched(&self, facts: &LaunchFacts) -> bool {
        self.searches.iter().any(|(known, _)| known == facts)
    }

    /// Whether no search has been for launches like this one.
    pub fn is_new(&self, facts: &LaunchFacts) -> bool {
        !(self.searches.iter()).any(|(known, _)| shared_by(known.clone(), facts) == *known)
    }

    pub fn begin(&mut self, facts: LaunchFacts) {
        if self.searches.len() == MOST_KEPT {
            self.searches.remove(0);
        }
        self.searches.push((facts, None));
    }

    /// Records the best of the latest search so far.
    pub fn crown(&mut self, variant: Option<Variant>) {
        if let Some((_, winner)) = self.searches.last_mut() {
            *winner = variant;
        }
    }

    pub fn winners(&self) -> impl Iterator<Item = Variant> {
        (self.searches.iter()).filter_map(|(_, winner)| winner.clone())
    }
}

fn subject<C>(input: &Input, kernel: &str) -> impl Hash {
    (type_name::<C>(), input.context.device().identity(), kernel)
}
