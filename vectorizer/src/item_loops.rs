//! Replaces a segment by loops over the work-items, around one copy of it for each version.
//!
//! ```text
//! for (x = 0; x < n; x += 32) {
//!     if (x + 32 <= n && the first version's speculations hold) first version at x
//!     else for (x2 = x; x2 < min(x + 32, n); x2 += 8) second version at x2
//! }
//! ```

use std::iter::successors;

use kiln_abi::cpu::Cpu;
use kiln_dialects::cir::{
    Alloca, BinaryKind, Break, Build, Continue, Load, Loop, Predicate, Scope,
};
use kiln_dialects::llvm::forbid_licm;
use kiln_ir::{Builder, InsertPoint, Type, Value, ValueMap};

use crate::edges::{self, Edge};
use crate::items::Items;
use crate::plan::{LoopVersion, Plan, Tile};
use crate::scalar_arms;
use crate::shape::Shapes;
use crate::shape::speculation_sites;
use crate::storage::Storage;
use crate::structure::{break_if, counted_loop, fix_local_ids, give_up_if, local_id};
use crate::vectorize::{self, LaneBlock, VectorForms};
use crate::{packing, private, streams, trim};

/// Finding a run costs about as much as checking a few vectors, and a long segment hides its checks.
const MIN_VECTORS: u32 = 8;
const MAX_SPLIT_OPS: usize = 200;

/// With no `plan`, the work-items run one at a time. If it `trims`, those that a guard leaves idle are
/// not visited. Gives how many ops of the segment stay scalar.
pub fn expand(
    b: &mut Builder,
    segment: Scope,
    plan: Option<&Plan>,
    items: &Items,
    trims: bool,
    storage: &mut Storage,
    forms: &mut VectorForms,
) -> usize {
    let (lane_dimension, width) = (items.lane_dimension(), plan.map_or(1, Plan::widest));
    let tile = plan.and_then(|plan| plan.tile.as_ref());
    b.point = InsertPoint::Before(segment.0);
    let may_split = plan.is_some_and(|plan| splits_rows(plan, items))
        && b.nested_ops(segment.0).len() <= MAX_SPLIT_OPS;
    // What the fastest version is made from, if that may differ.
    let fast = match tile {
        Some(tile) => Some(tile.rows.jam(b, segment, tile.height)),
        None => may_split.then(|| Scope(b.clone_op(segment.0, &mut ValueMap::default()))),
    };
    let edges = (fast.filter(|_| may_split))
        .map_or(Vec::new(), |fast| edges::find(b, fast, lane_dimension));

    b.point = InsertPoint::Before(segment.0);
    let mut steps = [1; 3];
    steps[lane_dimension] = width;
    if let Some(tile) = tile {
        steps[tile.rows.dimension] = tile.height;
    }
    let mut ends: [_; 3] = std::array::from_fn(|dimension| match items.known_extent(dimension) {
        Some(extent) if extent <= steps[dimension] => None,
        // A short loop would spend more on finding its end.
        Some(extent) if extent <= 2 * steps[dimension] => Some(items.extent(b, dimension)),
        _ if trims => Some(trim::useful_extent(b, segment, items, dimension)),
        _ => Some(items.extent(b, dimension)),
    });
    let row_end = ends[lane_dimension].take_if(|_| !edges.is_empty());
    let mut ids = enter_loops(
        b,
        items,
        ends,
        steps,
        plan.is_some_and(|plan| plan.columns_first),
    );
    let is_mixed = (fast.zip(row_end))
        .map(|(fast, end)| enter_runs(b, fast, &edges, items, &mut ids, end, width));
    for source in fast.into_iter().chain([segment]) {
        let first = (lane_dimension, ids[lane_dimension]);
        replicate_private_arrays(&mut b.at(b.point), source, width, first, storage);
    }
    let scalar_ops = match plan.filter(|plan| !plan.is_scalar()) {
        Some(plan) => (plan.scalar_arms.iter())
            .map(|&arm| scalar_arms::ops(b, arm).count())
            .sum(),
        None => b.nested_ops(segment.0).len(),
    };
    match plan {
        Some(plan) => {
            let extent = items.extent(b, lane_dimension);
            let mut copies = Copies {
                segment,
                fast: fast.unwrap_or(segment),
                plan,
                items,
                extent,
                storage,
                forms,
            };
            match tile {
                Some(tile) => copies.tile(b, tile, ids, is_mixed),
                None => copies.versions(b, &plan.versions, ids, is_mixed),
            }
        }
        None => emit_scalar(b, segment, ids),
    }
    for source in fast.into_iter().chain([segment]) {
        b.erase(source.0);
    }
    scalar_ops
}

/// Moves into loops over the work-items, and gives the local ids there.
fn enter_loops(
    b: &mut Builder,
    items: &Items,
    ends: [Option<Value>; 3],
    steps: [u32; 3],
    columns_first: bool,
) -> [Value; 3] {
    let zero = b.int(0, Type::INDEX);
    let (mut order, mut ids) = ([2, 1, 0], [zero; 3]);
    order.sort_by_key(|&dimension| (dimension == items.lane_dimension()) != columns_first);
    for dimension in order {
        if let Some(end) = ends[dimension] {
            (ids[dimension], b.point) = counted_loop(b, zero, end, steps[dimension]);
        }
    }
    ids
}

/// Whether a row is long enough to be cut at its [`edges`], and there is a version for those.
fn splits_rows(plan: &Plan, items: &Items) -> bool {
    let extent = items.known_extent(items.lane_dimension());
    (plan.tile.is_some() || plan.versions.len() > 1)
        && !plan.is_scalar()
        && plan.goal.choices.may_speculate
        && !plan.goal.is_large
        && !plan.columns_first
        && extent.is_none_or(|extent| extent >= MIN_VECTORS * plan.widest())
}

/// Moves into a loop over the runs of a row up to `end`, and one over their vectors, and settles the
/// `edges` of `fast`. Gives whether the run is instead one vector that holds an edge or the row's end.
fn enter_runs(
    b: &mut Builder,
    fast: Scope,
    edges: &[Edge],
    items: &Items,
    ids: &mut [Value; 3],
    end: Value,
    width: u32,
) -> Value {
    let dimension = items.lane_dimension();
    let extent = items.extent(b, dimension);
    let runs = Loop::create(b, &[ids[dimension]], &[]);
    let (label, start) = (runs.label(b), runs.carried(b)[0]);
    (ids[dimension], b.point) = (start, InsertPoint::End(runs.block(b)));

    let left = b.binary(BinaryKind::Sub, extent, start);
    let length = edges::settle(b, edges, fast, *ids, left);
    let length = b.binary_int(BinaryKind::And, length, -i64::from(width));
    let (is_mixed, one_vector) = (
        b.compare_int(Predicate::Eq, length, 0),
        b.int(width.into(), Type::INDEX),
    );
    let length = b.select(is_mixed, one_vector, length);
    let next = b.binary(BinaryKind::Add, start, length);
    let is_last = b.compare(Predicate::Uge, next, end);
    let stop = b.select(is_last, end, next);
    let inside;
    (ids[dimension], inside) = counted_loop(b, start, stop, width);
    break_if(b, is_last, label);
    Continue::build(b, label, &[next]);
    b.point = inside;
    is_mixed
}

/// Each vector uses the same `width` copies, which so stay in the cache. `first` is its first local id.
fn replicate_private_arrays(
    b: &mut Builder,
    segment: Scope,
    width: u32,
    (dimension, first): (usize, Value),
    storage: &mut Storage,
) {
    for op in b.nested_ops(segment.0) {
        let Some(alloca) = b.cast::<Alloca>(op) else {
            continue;
        };
        b.point = InsertPoint::Before(op);
        let id = if width == 1 {
            first
        } else {
            local_id(b, dimension)
        };
        let which = b.binary(BinaryKind::Sub, id, first);
        private::replicate(b, alloca, width.into(), which, storage);
    }
}

struct Copies<'a> {
    segment: Scope,
    fast: Scope,
    plan: &'a Plan,
    items: &'a Items,
    extent: Value,
    storage: &'a mut Storage,
    forms: &'a mut VectorForms,
}

impl Copies<'_> {
    fn tile(&mut self, b: &mut Builder, tile: &Tile, ids: [Value; 3], is_mixed: Option<Value>) {
        let version = LoopVersion {
            width: tile.width,
            speculates: true,
            masked: false,
        };
        let along = tile.rows.dimension;
        let mut end = b.binary_int(BinaryKind::Add, ids[along], tile.height.into());
        let is_short = self.items.extents[along].map(|rows| {
            let is_short = b.compare(Predicate::Ugt, end, rows);
            end = b.select(is_short, rows, end);
            is_short
        });
        let fast = |copies: &mut Self, b: &mut Builder, give_up| {
            if let Some(is_short) = is_short {
                give_up_if(b, is_short, give_up);
            }
            tile.rows
                .check(b, copies.segment, ids, tile.height, give_up);
            copies.vector(b, copies.fast, version, ids, Some(give_up));
        };
        let widths = [tile.width, self.plan.versions[0].width];
        if let Some(mut ids) = self.attempt(b, ids, widths, is_mixed, fast) {
            (ids[along], b.point) = counted_loop(b, ids[along], end, 1);
            self.versions(b, &self.plan.versions, ids, None);
        }
    }

    /// Runs one vector of the first of `versions`, whose first work-item has the local `ids`.
    fn versions(
        &mut self,
        b: &mut Builder,
        versions: &[LoopVersion],
        ids: [Value; 3],
        is_mixed: Option<Value>,
    ) {
        let (&version, fallbacks) = versions.split_first().expect("a plan has a version");
        let Some(next) = fallbacks.first() else {
            return self.vector(b, self.segment, version, ids, None);
        };
        let is_fastest = self.plan.tile.is_none() && version == self.plan.versions[0];
        let source = if is_fastest { self.fast } else { self.segment };
        let fast = |copies: &mut Self, b: &mut Builder, give_up| {
            copies.vector(b, source, version, ids, Some(give_up))
        };
        if let Some(ids) = self.attempt(b, ids, [version.width, next.width], is_mixed, fast) {
            self.versions(b, fallbacks, ids, None);
        }
    }

    /// Runs `fast` if `wide` work-items are left, and their run, if rows have runs, is not mixed. If that
    /// can fail, moves into a loop that then takes them `narrow` at a time, and gives the local ids there.
    fn attempt(
        &mut self,
        b: &mut Builder,
        mut ids: [Value; 3],
        [wide, narrow]: [u32; 2],
        is_mixed: Option<Value>,
        fast: impl FnOnce(&mut Self, &mut Builder, Value),
    ) -> Option<[Value; 3]> {
        let first = ids[self.items.lane_dimension()];
        let end = b.binary_int(BinaryKind::Add, first, wide.into());
        let past_extent = b.compare(Predicate::Ugt, end, self.extent);
        let whole = Scope::create(b, &[]);
        let (block, done) = (whole.block(b), whole.label(b));
        b.point = InsertPoint::Before(Break::build(&mut b.at_end(block), done, &[]).0);

        let attempt = Scope::create(b, &[]);
        let (block, give_up) = (attempt.block(b), attempt.label(b));
        let inside = &mut b.at_end(block);
        if let Some(is_mixed) = is_mixed {
            give_up_if(inside, is_mixed, give_up);
        } else if wide > 1
            && inside
                .constant_int(self.extent)
                .is_none_or(|extent| extent % i64::from(wide) != 0)
        {
            give_up_if(inside, past_extent, give_up);
        }
        fast(self, inside, give_up);
        Break::build(inside, done, &[]);

        if narrow < wide && b.is_used(give_up) {
            let end = b.select(past_extent, self.extent, end);
            (ids[self.items.lane_dimension()], b.point) = counted_loop(b, first, end, narrow);
        }
        b.is_used(give_up).then_some(ids)
    }

    fn vector(
        &mut self,
        b: &mut Builder,
        source: Scope,
        version: LoopVersion,
        ids: [Value; 3],
        give_up: Option<Value>,
    ) {
        if version.width == 1 {
            return emit_scalar(b, source, ids);
        }
        let plan = self.plan;
        let candidates = version
            .speculates
            .then(|| speculation_sites::candidates(b, source.0, plan.goal.fits_30_bits));
        let shapes = Shapes::of(b, source.0, plan.lane_set, &candidates.unwrap_or_default());
        let count = version.masked.then(|| {
            b.binary(
                BinaryKind::Sub,
                self.extent,
                ids[self.items.lane_dimension()],
            )
        });
        let is_hot = if plan.tile.is_some() {
            source != self.segment
        } else {
            version == plan.versions[0]
        };
        let is_hot = is_hot && !plan.goal.is_large;
        let packs = (plan.packs && is_hot).then(|| packing::find(b, source, &shapes));
        let leaders =
            is_hot.then(|| streams::leaders(b, source, &shapes, self.items, version.width));
        let likely_shapes = plan.goal.likely_shapes(b, source, self.items);
        let lane_block = LaneBlock {
            ids,
            dimension: self.items.lane_dimension(),
            width: version.width,
            count,
            give_up,
            is_hot,
            tries_windows: is_hot
                && plan.goal.choices.may_speculate
                && vectorize::repays_windows(b, source, &shapes),
            isa: plan.goal.isa,
            fits_30_bits: plan.goal.fits_30_bits,
            likely_shapes,
            leaders: leaders.unwrap_or_default(),
            packs: packs.unwrap_or_default(),
        };
        keep_broadcasts_inside(b, source, &shapes, plan.goal.isa.cpu());
        vectorize::emit(b, source, &shapes, &lane_block, self.storage, self.forms);
    }
}

/// LLVM would broadcast each uniform load before the loop over the work-items, and spill the vectors
/// that get no register. Inside it, the instruction that uses the value broadcasts it.
fn keep_broadcasts_inside(b: &mut Builder, segment: Scope, shapes: &Shapes, cpu: &Cpu) {
    let loads = b.nested_ops(segment.0).into_iter();
    let loads = loads.filter_map(|op| b.cast::<Load>(op));
    let uniform = loads.filter(|load| shapes.is_uniform(load.result(b)));
    if uniform.count() > cpu.registers {
        let block = match b.point {
            InsertPoint::Before(op) => b.parent_block(op),
            InsertPoint::End(block) => Some(block),
        };
        let owner = block.and_then(|block| b.block_owner(block));
        let item_loop = successors(owner, |&op| b.parent_op(op)).find(|&op| b.is::<Loop>(op));
        if let Some(item_loop) = item_loop {
            forbid_licm(b, item_loop);
        }
    }
}

fn emit_scalar(b: &mut Builder, segment: Scope, ids: [Value; 3]) {
    let copy = b.clone_op(segment.0, &mut ValueMap::default());
    fix_local_ids(b, copy, ids);
}
