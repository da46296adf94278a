//! The baseline tier: code for huge kernels that is made in a fraction of the time, and runs more
//! slowly.

use kiln_abi::host::LaunchFacts;
use kiln_dialects::cir;
use kiln_ir::{Module, Report};
use kiln_vectorizer::{VariableBlock, baseline};

use super::{HostKernel, HostObject};
use crate::trace::Trace;
use crate::{Options, stages};

/// The final code of a kernel that inlines to more ops than this would take minutes to make.
const TOO_HUGE: usize = 500_000;

/// Which code a kernel gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tiering {
    Final,
    BaselineThenFinal,
    Baseline,
}

impl Tiering {
    pub fn of(
        source: &Module,
        kernel: cir::Func,
        variables: Option<&VariableBlock>,
        options: &Options,
    ) -> Tiering {
        match kiln_optimizer::inlined_size(source, kernel) {
            size if size <= kiln_optimizer::HUGE || !has_same_bits(source, variables, options) => {
                Tiering::Final
            }
            ..=TOO_HUGE => Tiering::BaselineThenFinal,
            _ => Tiering::Baseline,
        }
    }
}

/// Whether baseline code would give the same bits as the final code.
pub(super) fn has_same_bits(
    source: &Module,
    variables: Option<&VariableBlock>,
    options: &Options,
) -> bool {
    // A constant that holds a variable's address must not be read by a call that baseline code
    // keeps.
    variables.is_none_or(|block| block.contents.pointers.is_empty())
        && options.leaves_choices_to_kiln()
        // Inlining decides what is folded, and folding keeps denormal numbers.
        && !options.flushes_denormals
        && baseline::has_same_bits(source)
}

impl HostKernel {
    /// The final code if that is quick to make or in the cache, and else baseline code.
    pub fn compile_soon(&self, facts: &LaunchFacts) -> Result<HostObject, Report> {
        if self.tiering == Tiering::Final {
            return self.compile(facts);
        }
        let key = self.key.and(facts);
        let generate = || {
            Ok(HostObject {
                has_successor: self.tiering == Tiering::BaselineThenFinal,
                ..self.lower(self.baseline()?.clone(), None, facts)?
            })
        };
        key.get()
            .map_or_else(|| key.and("baseline").get_or_make(generate), Ok)
    }

    pub(super) fn baseline(&self) -> Result<&Module, Report> {
        let prepare = || {
            stages::start_llvm();
            let mut module = self.linked()?;
            let trace = Trace::start(&self.options.settings);
            baseline::prepare(&mut module, self.kernel)?;
            self.pass_variables(&mut module);
            trace.finish("baseline", &module).map(|()| module)
        };
        self.baseline
            .get_or_init(prepare)
            .as_ref()
            .map_err(Report::clone)
    }
}
