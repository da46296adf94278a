//! Builds the optimised code that an earlier process ended without. A launch will wait for it, so
//! a program's kernels get theirs side by side, from the time that they are created.

use std::sync::{Arc, OnceLock};

use kiln_abi::host::{LaunchFacts, Lean};
use kiln_compiler::HostKernel;

use crate::builder::{self, Build, Urgency};

pub struct Overdue {
    host: Arc<HostKernel>,
    facts: LaunchFacts,
    leans: Vec<Lean>,
    built: OnceLock<()>,
}

impl Overdue {
    pub fn start(host: &Arc<HostKernel>) -> Option<Arc<Overdue>> {
        let (facts, leans) = host.overdue_build()?;
        let overdue = Arc::new(Overdue {
            facts,
            leans,
            host: Arc::clone(host),
            built: OnceLock::new(),
        });
        builder::prepare();
        builder::submit(&overdue);
        Some(overdue)
    }

    /// If the code is for `facts`, it is in the cache afterwards.
    pub fn finish(&self, facts: &LaunchFacts) {
        if self.facts == *facts {
            self.built.get_or_init(|| {
                // The launch meets any error again, and reports it.
                let _ = self.host.compile_leaning(facts, &self.leans);
            });
        }
    }
}

impl Build for Overdue {
    fn urgency(&self) -> Urgency {
        Urgency::Overdue
    }

    fn run(self: Arc<Self>) {
        self.finish(&self.facts);
    }
}
