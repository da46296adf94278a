//! The order of the vectoriser's steps.

use kiln_abi::host::{EntryLayout, LaunchFacts, MIN_PACKING_ROWS};
use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::Func;
use kiln_ir::{Builder, Module, Report};
use kiln_optimizer::alias::assume_disjoint;
use kiln_optimizer::{licm, simplify, unroll};

use crate::choices::Choices;
use crate::items::lane_dimension;
use crate::plan::{self, Goal, Plan};
use crate::prepare::scalarize_for_host;
use crate::remarks::{self, Remark, Remarks};
use crate::shape::{Shapes, speculation_sites};
use crate::{
    atomics, barriers, entry, hints, item_loops, lockstep, merge, private, ranges, row_loops,
    specialize,
};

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
    let fuse_groups = !facts.lockstep && !hints::observes_groups(module, kernel);
    specialize::apply(module, kernel, facts);
    let keeps_own_vectors =
        vectors.is_some() && optimize_for_launch(module, kernel, facts, fuse_groups);
    let goal = vectors.map(|isa| Goal {
        isa,
        fits_30_bits: facts.fits_30_bits,
        choices: Choices::of(module, kernel),
        is_large: plan::is_large(module, kernel),
        keeps_own_vectors,
    });
    if let Some(remarks) = &mut remarks {
        remarks.of_kernel(module, kernel, facts, goal);
    }
    let mut entry = entry::wrap(module, kernel, facts, fuse_groups);

    lockstep::apply(module, entry.body, &entry.items);

    let builder = &mut Builder::before(module, entry.function.0);
    let mut widest = 1;
    let segments = barriers::split(builder, entry.body, &entry.items, &mut entry.storage);
    let crowded = barriers::Crowded::find(builder, &segments);
    for segment in segments {
        let plan = goal.and_then(|goal| {
            if !goal.is_large {
                speculation_sites::hoist_above_writes(builder, segment.0, goal.fits_30_bits);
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
    if facts.lockstep {
        lockstep::mark(module, kernel);
    }
    if facts.fits_30_bits {
        let dimension = lane_dimension(facts.local_size, fuse_groups);
        let mut shapes = Shapes::of_kernel(module, kernel, dimension);
        // Where rows share a pack, gathers cost little.
        let packs = fuse_groups && facts.local_size[1] >= MIN_PACKING_ROWS;
        if !packs && row_loops::take_blocks(module, kernel, &shapes) {
            simplify(module, kernel);
            shapes = Shapes::of_kernel(module, kernel, dimension);
        }
        merge::merge_neighbours(module, kernel, &shapes);
    }
    false
}
