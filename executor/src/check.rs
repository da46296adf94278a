//! Runs the groups of one launch under the checker.

use std::sync::Arc;

use kiln_abi::check::Plan;
use kiln_checker::{Launch, Locate, Log, Range, Surroundings};

use crate::variant::Variant;

/// Instrumented code, with what the checker must know of it.
pub struct CheckedVariant {
    pub code: Arc<Variant>,
    pub plan: Arc<Plan>,
    pub locate: Locate,
}

/// What a job needs in order to be checked.
pub struct Check {
    pub variant: Arc<CheckedVariant>,
    pub surroundings: Surroundings,
    pub range: Range,
    pub log: Log,
}

impl Check {
    /// Has `run_group` run every group, and logs the faults.
    pub fn run(&self, run_group: &mut dyn FnMut([u64; 3])) {
        let mut launch = Launch::new(
            Arc::clone(&self.variant.plan),
            &self.surroundings,
            self.range,
        );
        launch.run(run_group);
        self.log
            .append(launch.finish(&self.surroundings, &self.variant.locate));
        self.surroundings.end();
    }
}
