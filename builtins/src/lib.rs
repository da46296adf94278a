//! Bodies of built-in functions, in OpenCL C, compiled on demand.
//!
//! The bodies are in `cl/`. Host code gets one for each built-in that is not a primitive of the
//! table, so the optimizer can inline it and vectorise it with the rest of the kernel.
//!
//! Internal to Kiln: this interface may change in any release.

mod link;
mod sections;
mod source;
#[cfg(test)]
mod tests;

use kiln_dialects::cir::CallBuiltin;
use kiln_dialects::target::Target;
use kiln_ir::{Module, Op, Report};

/// Leaves only the `cir.builtin` ops that `target` has a right instruction for.
pub fn link_bodies(module: &mut Module, target: Target) -> Result<(), Report> {
    link::link(module, target).map_err(|error| Report::new(&module.sources, [*error]))
}

/// The `cir.builtin` ops inside `op`.
fn calls_in(module: &Module, op: Op) -> Vec<CallBuiltin> {
    module
        .nested_ops(op)
        .into_iter()
        .filter_map(|op| module.cast(op))
        .collect()
}
