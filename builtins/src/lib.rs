//! Bodies of built-in functions, in OpenCL C, compiled on demand.
//!
//! The bodies are in `cl/`. Host code gets one for each built-in that is not a primitive of the
//! table, so the optimizer can inline it and vectorise it with the rest of the kernel. GPU
//! code gets them later, as a [library](gpu_library) of the symbols that its module declares.
//!
//! Internal to Kiln: this interface may change in any release.

mod gpu;
mod images;
mod link;
mod machine;
mod out_of_line;
mod sections;
mod source;
mod sub_groups;
#[cfg(test)]
mod tests;
mod wrappers;

use kiln_abi::host::HandleFact;
use kiln_abi::target::{Target, VectorIsa};
use kiln_dialects::cir::{CallBuiltin, Func};
use kiln_ir::{Module, Op, Report};

pub use gpu::gpu_library;
pub use images::uses_images;
pub use machine::Gpu;
pub use out_of_line::for_each_lane;
pub use wrappers::wrappers;

/// Leaves only the `cir.builtin` ops that `target` has a right instruction for, and in host code
/// those that wait for [`link_images`].
pub fn link_bodies(module: &mut Module, target: Target) -> Result<(), Report> {
    link::link(module, target).map_err(|error| Report::new(&module.sources, [*error]))
}

/// Gives bodies to the built-ins of images and samplers in `kernel`, which has no calls left.
pub fn link_images(
    module: &mut Module,
    kernel: Func,
    isa: VectorIsa,
    facts: &[HandleFact],
) -> Result<(), Report> {
    link::link_images(module, kernel, Target::Host(isa), facts, false)
        .map_err(|error| Report::new(&module.sources, [*error]))
}

/// The same for a GPU whose images are plain memory, as the host's are. `inline` must leave `kernel`
/// with no calls.
pub fn link_plain_images(
    module: &mut Module,
    kernel: Func,
    facts: &[HandleFact],
    inline: impl Fn(&mut Module) -> Result<(), Report>,
) -> Result<(), Report> {
    // Any processor with a fused multiply-add has the same bodies.
    let target = Target::Host(VectorIsa::Avx2);
    let report = |module: &Module, error: Box<_>| Report::new(&module.sources, [*error]);
    link::link_image_conversions(module, target).map_err(|error| report(module, error))?;
    inline(module)?;
    link::link_images(module, kernel, target, facts, true).map_err(|error| report(module, error))
}

/// The `cir.builtin` ops inside `op`.
fn calls_in(module: &Module, op: Op) -> Vec<CallBuiltin> {
    module
        .nested_ops(op)
        .into_iter()
        .filter_map(|op| module.cast(op))
        .collect()
}
