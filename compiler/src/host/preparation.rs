//! The work on a kernel that no launch can change.
//!
//! All tiers start from one *shared* module, in which every choice that affects rounding has been
//! made. A kernel of ordinary size is wholly inlined there. A huge one keeps its calls, and only
//! its optimised code inlines more.

use kiln_abi::host::Lean;
use kiln_abi::target::Target;
use kiln_ir::{Module, Report};
use kiln_monitor::{Activity, timed};

use super::HostKernel;
use crate::trace::Trace;
use crate::{Schedule, stages};

/// The ops that all copies of one function may add to a huge kernel: in its shared module, and in
/// the optimised code of one that is too large to inline wholly.
const SHARED_GROWTH: usize = 500;
const OPTIMISED_GROWTH: usize = 2000;

/// No kernel is wholly inlined to more ops than this, so that compile time stays linear in the source.
pub(super) const MOST_INLINED: usize = 250_000;

impl HostKernel {
    pub(super) fn is_huge(&self) -> bool {
        self.inlined_size > kiln_optimizer::HUGE
    }

    pub(super) fn shared(&self) -> Result<&Module, Report> {
        let module = self.shared.get_or_init(|| self.make_shared(&[]));
        module.as_ref().map_err(Report::clone)
    }

    /// What optimised code is made from.
    pub(super) fn prepared(&self) -> Result<&Module, Report> {
        if !self.is_huge() {
            return self.shared();
        }
        let make = || self.inline_more(self.shared()?.clone());
        self.prepared
            .get_or_init(make)
            .as_ref()
            .map_err(Report::clone)
    }

    pub(super) fn leaning(&self, leans: &[Lean]) -> Result<Module, Report> {
        stages::start_llvm();
        let mut module = match leans.contains(&Lean::OtherVectors) {
            true if self.is_huge() => self.inline_more(self.make_shared(leans)?)?,
            true => self.make_shared(leans)?,
            false => self.prepared()?.clone(),
        };
        kiln_vectorizer::set_leans(&mut module, self.kernel, leans);
        Ok(module)
    }

    fn make_shared(&self, leans: &[Lean]) -> Result<Module, Report> {
        stages::start_llvm();
        let _timed = timed(
            Activity::Compilation,
            format_args!("optimise {}", self.name()),
        );
        let mut module = self.linked(self.source.clone(), self.options.optimizes())?;
        if self.options.has_debug_info() {
            module.sources.keep_calls();
        }
        if self.options.describes_variables() && self.inlined_size <= MOST_INLINED {
            let slots = kiln_vectorizer::gather_frame(&mut module, self.kernel)?;
            self.frame.get_or_init(|| slots);
        }
        kiln_vectorizer::set_leans(&mut module, self.kernel, leans);
        let schedule = match self.is_huge() {
            true => self.options.schedule.as_ref(),
            false => self.options.schedule_to_run(),
        };
        if let Some(schedule) = schedule {
            stages::optimize(&mut module, schedule, &self.options)?;
        }
        if self.is_huge() {
            self.keep_large_functions(&mut module, SHARED_GROWTH)?;
        }
        self.finish_preparing(&mut module)?;
        Ok(self.compact(&module))
    }

    fn inline_more(&self, mut module: Module) -> Result<Module, Report> {
        let growth = match self.inlined_size {
            ..=MOST_INLINED => usize::MAX,
            _ => OPTIMISED_GROWTH,
        };
        self.keep_large_functions(&mut module, growth)?;
        if self.options.leaves_choices_to_kiln() {
            stages::optimize(&mut module, Schedule::standard(), &self.options)?;
        }
        stages::prepare_for_host(&mut module, self.kernel, self.isa, &self.options)?;
        Ok(self.compact(&module))
    }

    /// Most of a module's memory is what the passes have erased, and this one is kept and cloned.
    fn compact(&self, module: &Module) -> Module {
        let (module, kernel) = module.extract(self.kernel.0, |_| true);
        assert_eq!(kernel, self.kernel.0, "the source is an extract too");
        module
    }

    fn keep_large_functions(&self, module: &mut Module, growth: usize) -> Result<(), Report> {
        let trace = Trace::start(&self.options.settings);
        kiln_vectorizer::keep_large_functions(module, self.kernel, growth)?;
        trace.finish("keep-large-functions", module)
    }

    /// Code for the checker is not made cheaper, as that may drop an access.
    pub(super) fn linked(&self, mut module: Module, cheapens: bool) -> Result<Module, Report> {
        if self.options.approximates_functions() {
            kiln_optimizer::approximate_builtins(&mut module);
            kiln_vectorizer::allow_partial_sums(&mut module, self.kernel);
        }
        if cheapens {
            kiln_vectorizer::cheapen_math(&mut module);
        }
        stages::link(&mut module, Target::Host(self.isa), &self.options).map(|()| module)
    }

    pub(super) fn finish_preparing(&self, module: &mut Module) -> Result<(), Report> {
        stages::prepare_for_host(module, self.kernel, self.isa, &self.options)?;
        if let Some(variables) = &self.variables {
            variables.pass_to(module, self.kernel);
        }
        Ok(())
    }
}
