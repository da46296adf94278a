//! Turns a kernel, which describes one work-item, into a function that runs whole work-groups
//! with the processor's vector instructions.
//!
//! 1. `specialize` puts the launch facts into the kernel.
//! 2. `entry` wraps it in a loop over groups. Only local ids now tell work-items apart.
//! 3. `barriers` cuts it into *segments* without barriers, joined by code that runs once a group.
//! 4. `plan` chooses a vector width for each segment, from a `survey` of the `shape`s of its values.
//! 5. `item_loops` replaces each segment by loops over the work-items, around copies of it that
//!    `coarsen` has stacked along y and `vectorize` has widened along x.

mod barriers;
mod choices;
mod coarsen;
mod entry;
mod item_loops;
mod plan;
mod private;
mod shape;
mod specialize;
mod speculation;
mod storage;
mod structure;
mod survey;
mod vectorize;

use kiln_dialects::cir::{AnyOp, Func, Query};
use kiln_dialects::host::{EntryLayout, LaunchFacts};
use kiln_dialects::target::VectorIsa;
use kiln_ir::{AddressSpace, Builder, Module, Report, Value};

use self::choices::Choices;
pub use self::choices::{set_coarsening, set_vector_width};
use self::plan::{Goal, Plan};
use crate::{assume_disjoint, licm, scalarize, simplify, unroll};

/// The work-items that one pass through the kernel's body runs.
#[derive(Clone, Copy)]
struct Items {
    /// The local size. If groups are fused, see `fused_extent` instead of the first entry.
    size: [u32; 3],
    /// The number of work-items along x, when a whole run of groups is taken as one.
    fused_extent: Option<Value>,
}

impl Items {
    /// The dimension along which neighbouring work-items share a vector.
    fn lane_dimension(&self) -> usize {
        let first_long = self.size.iter().position(|&size| size > 1);
        first_long
            .filter(|_| self.fused_extent.is_none())
            .unwrap_or(0)
    }

    /// The number of work-items along `dimension`, if that is known now.
    fn known_extent(&self, dimension: usize) -> Option<u32> {
        (dimension > 0 || self.fused_extent.is_none()).then_some(self.size[dimension])
    }

    fn count(&self) -> u64 {
        self.size.iter().map(|&size| u64::from(size)).product()
    }
}

/// Whether `kernel` can tell how its work-items are grouped. It must have no calls left.
pub fn observes_groups(module: &Module, kernel: Func) -> bool {
    let is_local = |ty: kiln_ir::Type| ty.address_space() == Some(AddressSpace::Local);
    let observes = |op| match AnyOp::of(module, op) {
        AnyOp::WorkItem(item) => {
            matches!(
                item.query(module),
                Query::LocalId
                    | Query::GroupId
                    | Query::LocalSize
                    | Query::EnqueuedLocalSize
                    | Query::NumGroups
            )
        }
        AnyOp::AddressOf(address) => is_local(module.ty(address.result(module))),
        other => matches!(other, AnyOp::Barrier(_)),
    };
    kernel.param_types(module).iter().copied().any(is_local)
        || module.nested_ops(kernel.0).into_iter().any(observes)
}

/// Replaces `kernel`, which [`prepare_for_host`](crate::prepare_for_host) has made ready, by a
/// [`GroupFunction`](kiln_dialects::host::GroupFunction) that is right for launches with `facts`.
/// With no `vectors` the code is left scalar, and as plain as it can be.
pub fn build_group_function(
    module: &mut Module,
    kernel: Func,
    vectors: Option<VectorIsa>,
    facts: &LaunchFacts,
) -> Result<EntryLayout, Report> {
    let fuse_groups = !observes_groups(module, kernel);
    specialize::apply(module, kernel, facts);
    if vectors.is_some() {
        optimize_for_launch(module, kernel, facts);
    }
    let goal = vectors.map(|isa| Goal {
        isa,
        small: facts.small,
        choices: Choices::of(module, kernel),
        is_large: plan::is_large(module, kernel),
    });
    let mut entry = entry::wrap(module, kernel, facts, fuse_groups);

    let builder = &mut Builder::before(module, entry.function.0);
    let mut widest = 1;
    for segment in barriers::split(builder, entry.body, &entry.items, &mut entry.storage) {
        let plan = goal.and_then(|goal| plan::choose(builder, segment, &entry.items, goal));
        widest = plan.as_ref().map_or(1, Plan::widest).max(widest);
        item_loops::expand(
            builder,
            segment,
            plan.as_ref(),
            &entry.items,
            &mut entry.storage,
        );
    }
    simplify(module, entry.function);
    entry.layout(module, widest)
}

fn optimize_for_launch(module: &mut Module, kernel: Func, facts: &LaunchFacts) {
    if facts.disjoint {
        assume_disjoint(module, kernel);
    }
    simplify(module, kernel);
    unroll(module, kernel);
    licm(module, kernel);
    scalarize(module, kernel);
    specialize::see_through_narrowed_ids(module, kernel, facts);
}
