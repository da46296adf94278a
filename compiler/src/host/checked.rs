//! Host code that checks its own accesses.

use kiln_abi::check::Plan;
use kiln_abi::host::LaunchFacts;
use kiln_checker::SourceLine;
use kiln_dialects::cir;
use kiln_ir::{Module, Report, SourceMap};
use kiln_vectorizer::instrument;

use super::{HostKernel, HostObject};
use crate::cache::path_to_open;
use crate::stages;
use crate::trace::Trace;

impl HostKernel {
    /// Scalar code, which must run within a [`kiln_checker::Launch`] of the plan.
    pub fn compile_checked(
        &self,
        facts: &LaunchFacts,
        follows_buffers: bool,
    ) -> Result<(HostObject, Plan), Report> {
        stages::start_llvm();
        let mut module = self.flattened()?;
        let trace = Trace::start(&self.options.settings);
        let plan =
            instrument::instrument(&mut module, self.kernel, facts.disjoint, follows_buffers)?;
        trace.finish("instrument", &module)?;
        self.finish_preparing(&mut module)?;
        Ok((self.lower(module, None, facts)?, plan))
    }

    /// The kernel with everything inlined, and every access that the source makes.
    fn flattened(&self) -> Result<Module, Report> {
        let mut source = self.source.clone();
        instrument::announce_copies(&mut source);
        let (mut module, from_source) = (self.linked(source, false)?, self.source.symbol_table());
        let trace = Trace::start(&self.options.settings);
        for function in cir::functions(&module) {
            if !from_source.contains_key(&function.sym_name(&module)) {
                instrument::trust_pointers_in(&mut module, function);
            }
        }
        instrument::flatten_for_checking(&mut module, self.kernel)?;
        trace.finish("flatten", &module).map(|()| module)
    }

    /// Finds the line of a site in this kernel's plans.
    pub fn locator(&self) -> impl Fn(u32) -> SourceLine + Send + Sync + use<> {
        let sources = self.source.sources.clone();
        move |position| line_at(&sources, position).unwrap_or_default()
    }
}

fn line_at(sources: &SourceMap, position: u32) -> Option<SourceLine> {
    let line = sources.line(position)?;
    Some(SourceLine::new(
        &path_to_open(&line, false),
        line.number,
        line.text,
    ))
}
