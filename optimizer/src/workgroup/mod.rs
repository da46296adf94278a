//! Turns a kernel, which describes one work-item, into a function that runs whole work-groups
//! with the processor's vector instructions.
//!
//! 1. `specialize` puts the launch facts into the kernel; `hints` says which are worth knowing.
//! 2. `entry` wraps it in a loop over groups. Only local ids now tell work-items apart.
//! 3. `barriers` cuts it into *segments* without barriers, joined by code that runs once a group.
//! 4. `plan` chooses a vector width for each segment, from a `survey` of the `shape`s of its values.
//! 5. `item_loops` replaces each segment by loops over the work-items, around copies of it that
//!    `coarsen` has stacked along y and `vectorize` has widened along x.

mod atomics;
mod barriers;
mod choices;
mod coarsen;
mod entry;
mod hints;
mod item_loops;
mod merge;
mod order;
mod own_vectors;
mod packing;
mod plan;
mod private;
mod ranges;
mod reach;
mod remarks;
mod shape;
mod specialize;
mod speculation;
mod steering;
mod storage;
mod streams;
mod structure;
mod sum;
mod survey;
mod sweeps;
mod vectorize;
mod walks;

use kiln_abi::host::{EntryLayout, LaunchFacts, MIN_PACKING_ROWS};
use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::Func;
use kiln_ir::{Builder, Module, Report, Value};

use self::choices::Choices;
pub use self::choices::{MAX_COARSENING, forbid_guesses, set_coarsening, set_vector_width};
pub use self::hints::launch_hints;
pub use self::order::shows_order;
pub(crate) use self::own_vectors::keeps_own_vectors;
pub use self::plan::MAX_WIDTH;
use self::plan::{Goal, Plan};
pub use self::reach::follows_pointers;
use self::remarks::Remarks;
pub use self::remarks::{Remark, RemarkKind};
use self::shape::Shapes;
use crate::pipeline::scalarize_for_host;
use crate::{assume_disjoint, licm, simplify, unroll};

/// The work-items that one pass through the kernel's body runs.
#[derive(Clone, Copy)]
struct Items {
    /// The local size. If groups are fused, see `fused_extent` instead of the first entry.
    size: [u32; 3],
    /// The number of work-items along x, when a whole run of groups is taken as one.
    fused_extent: Option<Value>,
    /// The number along y, when the last group may have fewer than its size.
    ragged_rows: Option<Value>,
}

impl Items {
    fn lane_dimension(&self) -> usize {
        lane_dimension(self.size, self.fused_extent.is_some())
    }

    /// The number of work-items along `dimension`, if that is known now.
    fn known_extent(&self, dimension: usize) -> Option<u32> {
        self.varying_extent(dimension)
            .is_none()
            .then_some(self.size[dimension])
    }

    fn varying_extent(&self, dimension: usize) -> Option<Value> {
        [self.fused_extent, self.ragged_rows, None][dimension]
    }

    fn count(&self) -> u64 {
        self.size.iter().map(|&size| u64::from(size)).product()
    }
}

/// The dimension along which neighbouring work-items share a vector.
fn lane_dimension(local_size: [u32; 3], fuse_groups: bool) -> usize {
    let first_long = local_size.iter().position(|&size| size > 1);
    first_long.filter(|_| !fuse_groups).unwrap_or(0)
}

/// Replaces `kernel`, which [`prepare_for_host`](crate::prepare_for_host) has made ready, by a
/// [`GroupFunction`](kiln_abi::host::GroupFunction) that is right for launches with `facts`.
/// With no `vectors` the code is left scalar, and as plain as it can be.
pub fn build_group_function(
    module: &mut Module,
    kernel: Func,
    vectors: Option<VectorIsa>,
    facts: &LaunchFacts,
) -> Result<EntryLayout, Report> {
    build(module, kernel, vectors, facts, None)
}

/// Does the same, and tells what it decides.
pub fn explain(
    module: &mut Module,
    kernel: Func,
    vectors: Option<VectorIsa>,
    facts: &LaunchFacts,
) -> Result<Vec<Remark>, Report> {
    let mut remarks = Remarks::default();
    build(module, kernel, vectors, facts, Some(&mut remarks))?;
    Ok(remarks.finish())
}

fn build(
    module: &mut Module,
    kernel: Func,
    vectors: Option<VectorIsa>,
    facts: &LaunchFacts,
    mut remarks: Option<&mut Remarks>,
) -> Result<EntryLayout, Report> {
    let fuse_groups = !facts.sweeps && !hints::observes_groups(module, kernel);
    specialize::apply(module, kernel, facts);
    let keeps_own_vectors =
        vectors.is_some() && optimize_for_launch(module, kernel, facts, fuse_groups);
    let goal = vectors.map(|isa| Goal {
        isa,
        small: facts.small,
        choices: Choices::of(module, kernel),
        is_large: plan::is_large(module, kernel),
        keeps_own_vectors,
    });
    if let Some(remarks) = &mut remarks {
        remarks.of_kernel(module, kernel, facts, goal);
    }
    let mut entry = entry::wrap(module, kernel, facts, fuse_groups);

    sweeps::apply(module, entry.body, &entry.items);

    let builder = &mut Builder::before(module, entry.function.0);
    let mut widest = 1;
    let segments = barriers::split(builder, entry.body, &entry.items, &mut entry.storage);
    let crowded = barriers::Crowded::find(builder, &segments);
    for segment in segments {
        let plan = goal.and_then(|goal| {
            if !goal.is_large {
                steering::hoist_above_writes(builder, segment.0, goal.small);
            }
            let plan = match private::allows_vectors(builder, segment, &entry.storage) {
                true => plan::choose(builder, segment, &entry.items, goal),
                false => Err(plan::Obstacle::LargeArrays),
            };
            if let Some(remarks) = &mut remarks {
                remarks::describe_segment(remarks, builder, segment, &entry.items, goal, &plan);
            }
            plan.ok()
        });
        widest = plan.as_ref().map_or(1, Plan::widest).max(widest);
        item_loops::expand(
            builder,
            segment,
            plan.as_ref(),
            &entry.items,
            &mut entry.storage,
        );
    }
    if vectors.is_some() {
        atomics::spare(module, entry.function, &mut entry.storage);
    }
    simplify(module, entry.function);
    crowded.outline(module, entry.function);
    entry.layout(module, widest)
}

/// Says whether the kernel keeps its own vectors.
fn optimize_for_launch(
    module: &mut Module,
    kernel: Func,
    facts: &LaunchFacts,
    fuse_groups: bool,
) -> bool {
    if facts.disjoint {
        assume_disjoint(module, kernel);
    }
    simplify(module, kernel);
    unroll(module, kernel);
    licm(module, kernel);
    if !scalarize_for_host(module, kernel) {
        return true;
    }
    specialize::see_through_narrowed_ids(module, kernel, facts);
    if ranges::simplify_by_ranges(module, kernel, facts) {
        simplify(module, kernel);
    }
    atomics::mark_deferrable(module, kernel);
    if facts.sweeps {
        sweeps::mark(module, kernel);
    }
    if facts.small {
        let dimension = lane_dimension(facts.local_size, fuse_groups);
        let mut shapes = Shapes::of_kernel(module, kernel, dimension);
        // Where rows share a pack, gathers cost little.
        let packs = fuse_groups && facts.local_size[1] >= MIN_PACKING_ROWS;
        if !packs && walks::take_blocks(module, kernel, &shapes) {
            simplify(module, kernel);
            shapes = Shapes::of_kernel(module, kernel, dimension);
        }
        merge::merge_neighbours(module, kernel, &shapes);
    }
    false
}
