//! Compiles a program's kernels side by side, between their creation and their first launch.

use std::sync::{Arc, OnceLock};

use kiln_abi::host::LaunchFacts;
use kiln_abi::signature::KernelSignature;
use kiln_compiler::Program;

use super::Kernel;
use crate::builder::{self, Build, Urgency};

/// A kernel that is likely to be launched soon.
pub struct Upcoming {
    program: Arc<Program>,
    signature: KernelSignature,
    kernel: OnceLock<Option<Arc<Kernel>>>,
}

impl Upcoming {
    /// Call this on the application's thread. The work is dropped with the result.
    pub fn start(program: &Arc<Program>, signature: &KernelSignature) -> Arc<Upcoming> {
        let upcoming = Arc::new(Upcoming {
            program: Arc::clone(program),
            signature: signature.clone(),
            kernel: OnceLock::new(),
        });
        builder::prepare();
        builder::submit(&upcoming);
        upcoming
    }

    /// Waits for the kernel, or makes it. With none, [`Kernel::new`] says why.
    pub fn kernel(&self) -> Option<Arc<Kernel>> {
        let make = || {
            Kernel::new(&self.program, &self.signature, None)
                .ok()
                .map(Arc::new)
        };
        self.kernel.get_or_init(make).clone()
    }
}

impl Build for Upcoming {
    fn urgency(&self) -> Urgency {
        Urgency::Soon
    }

    fn run(self: Arc<Self>) {
        let Some(kernel) = self.kernel() else { return };
        let host = &kernel.host;
        // The code for an image waits for its format, and the cache has all that was needed before.
        let has_handles = self.signature.args.iter().any(|arg| {
            (["image", "sampler"].iter()).any(|kind| arg.base_type_name.starts_with(kind))
        });
        if host.fixed_tier().is_none() && !host.was_seen_before() && !has_handles {
            let facts = LaunchFacts {
                lane_dimension: host.hints().lane_dimension,
                ..LaunchFacts::usual(self.signature.required_local_size.unwrap_or([1; 3]))
            };
            // The launch meets any error again, and reports it.
            let _ = kernel.baseline(&facts);
        }
    }
}
