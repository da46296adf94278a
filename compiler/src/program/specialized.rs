//! One kernel of a program, made into a program of its own under the facts of its launches.

use kiln_abi::host::LaunchFacts;

use super::Program;
use crate::stages::{self, Stage};
use crate::trace::Trace;

impl Program {
    /// `None` if a specialised build could change results or the user's choices, or would take long.
    pub fn with_facts(&self, kernel: &str, facts: &LaunchFacts) -> Option<Program> {
        let source = self.require_stage(Stage::Cir, "a specialised build").ok()?;
        let (mut module, kernel) = stages::isolate(source, kernel).ok()?;
        // A second program would have variables of its own.
        let is_suited = self.options.leaves_choices_to_kiln()
            && matches!(self.variables(), Ok(None))
            && !kiln_optimizer::has_fast_math(&module)
            && kiln_optimizer::inlined_size(&module, kernel) <= kiln_optimizer::HUGE;
        if !is_suited {
            return None;
        }
        let trace = Trace::start(&self.options.settings);
        kiln_optimizer::assume_device_facts(&mut module, kernel, facts);
        trace.finish("facts", &module).ok()?;
        let kernels = Vec::from_iter(kernel.signature(&module));
        Some(self.part(module, kernels))
    }
}
