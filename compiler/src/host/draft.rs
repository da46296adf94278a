//! Drafts: code for huge kernels that is made in a fraction of the time, and runs more slowly.

use kiln_abi::host::LaunchFacts;
use kiln_dialects::cir;
use kiln_ir::{Module, Report};
use kiln_optimizer::{VariableBlock, draft};

use super::{HostKernel, HostObject};
use crate::{Options, stages};

/// The final code of a kernel that inlines to more ops than this would take minutes to make.
const TOO_HUGE: usize = 500_000;

/// Which code a kernel gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Editions {
    Final,
    DraftThenFinal,
    Draft,
}

impl Editions {
    pub fn of(
        source: &Module,
        kernel: cir::Func,
        variables: Option<&VariableBlock>,
        options: &Options,
    ) -> Editions {
        match draft::inlined_size(source, kernel) {
            size if size <= draft::HUGE || !can_draft(source, variables, options) => {
                Editions::Final
            }
            ..=TOO_HUGE => Editions::DraftThenFinal,
            _ => Editions::Draft,
        }
    }
}

/// Whether a draft would give the same bits as the final code.
pub(super) fn can_draft(
    source: &Module,
    variables: Option<&VariableBlock>,
    options: &Options,
) -> bool {
    // A constant that holds a variable's address must not be read by a call that a draft keeps.
    variables.is_none_or(|block| block.contents.pointers.is_empty())
        && options.leaves_choices_to_kiln()
        // Inlining decides what is folded, and folding keeps denormal numbers.
        && !options.flushes_denormals
        && draft::can_draft(source)
}

impl HostKernel {
    /// The final code if that is quick to make or in the cache, and else a draft.
    pub fn compile_soon(&self, facts: &LaunchFacts) -> Result<HostObject, Report> {
        if self.editions == Editions::Final {
            return self.compile(facts);
        }
        let key = self.key.and(facts);
        let generate = || {
            Ok(HostObject {
                has_successor: self.editions == Editions::DraftThenFinal,
                ..self.lower(self.drafted()?.clone(), None, facts)?
            })
        };
        key.get()
            .map_or_else(|| key.and("draft").get_or_make(generate), Ok)
    }

    pub(super) fn drafted(&self) -> Result<&Module, Report> {
        let prepare = || {
            stages::start_llvm();
            let mut module = self.linked()?;
            draft::prepare_draft(&mut module, self.kernel)?;
            self.pass_variables(&mut module);
            stages::finish("draft", &module).map(|()| module)
        };
        self.drafted
            .get_or_init(prepare)
            .as_ref()
            .map_err(Report::clone)
    }
}
