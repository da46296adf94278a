//! Runs the groups of one launch under the checker.

use std::sync::Arc;

use kiln_abi::check::Plan;
use kiln_checker::{Argument, Launch, Log, Range, SourceLine};

use crate::variant::Variant;

/// Instrumented code, with what the checker must know of it.
pub struct CheckedVariant {
    pub code: Arc<Variant>,
    pub plan: Arc<Plan>,
    pub locate: Box<dyn Fn(u32) -> SourceLine + Send + Sync>,
}

/// What a job needs in order to be checked.
pub struct Check {
    pub variant: Arc<CheckedVariant>,
    pub arguments: Vec<Argument>,
    pub range: Range,
    pub log: Log,
}

impl Check {
    /// Has `run_group` run every group, and logs the faults.
    pub fn run(&self, run_group: &mut dyn FnMut([u64; 3])) {
        let mut launch = Launch::new(Arc::clone(&self.variant.plan), &self.arguments, self.range);
        launch.run(run_group);
        self.log.append(&launch.finish(&self.variant.locate));
    }
}
