//! Replaces a segment by loops over the work-items, around one copy of it for each tier.
//!
//! ```text
//! for (x = 0; x < n; x += 32) {
//!     if (x + 32 <= n && the first tier's guesses hold) first tier at x
//!     else for (x2 = x; x2 < min(x + 32, n); x2 += 8) second tier at x2
//! }
//! ```

use kiln_dialects::cir::{Alloca, BinaryKind, Break, Build, Predicate, Scope};
use kiln_ir::{Builder, InsertPoint, Type, Value, ValueMap};
use rustc_hash::FxHashSet;

use super::plan::{MAX_WIDTH, Plan, Tier};
use super::shape::Shapes;
use super::storage::Storage;
use super::structure::{break_if, counted_loop, local_id, local_id_dimension};
use super::vectorize::{self, Chunk};
use super::{Items, private};

/// With no `plan`, the work-items run one at a time.
pub fn expand(
    b: &mut Builder,
    segment: Scope,
    plan: Option<&Plan>,
    items: &Items,
    storage: &mut Storage,
) {
    let lane_dimension = items.lane_dimension();
    let width = plan.map_or(1, Plan::widest);
    let columns_first = plan.is_some_and(|plan| plan.columns_first);
    replicate_private_arrays(b, segment, width, lane_dimension, storage);
    b.point = InsertPoint::Before(segment.0);
    let zero = b.int(0, Type::INDEX);
    let extents = [0, 1, 2].map(|dimension| match items.known_extent(dimension) {
        Some(extent) => b.int(extent.into(), Type::INDEX),
        None => items.fused_extent.expect("only a fused extent is unknown"),
    });
    let mut order = [2, 1, 0];
    order.sort_by_key(|&dimension| (dimension == lane_dimension) != columns_first);
    let mut ids = [zero; 3];
    for dimension in order {
        let step = if dimension == lane_dimension {
            width
        } else {
            1
        };
        if items
            .known_extent(dimension)
            .is_none_or(|extent| extent > step)
        {
            (ids[dimension], b.point) = counted_loop(b, zero, extents[dimension], step);
        }
    }
    match plan {
        Some(plan) => {
            let extent = extents[lane_dimension];
            Copies {
                segment,
                plan,
                lane_dimension,
                extent,
            }
            .emit(b, &plan.tiers, ids, storage);
        }
        None => emit_scalar(b, segment, ids),
    }
    b.erase(segment.0);
}

fn replicate_private_arrays(
    b: &mut Builder,
    segment: Scope,
    width: u32,
    dimension: usize,
    storage: &mut Storage,
) {
    for op in b.nested_ops(segment.0) {
        let Some(alloca) = b.cast::<Alloca>(op) else {
            continue;
        };
        b.point = InsertPoint::Before(op);
        let (copies, which) = if width == 1 {
            (1, b.int(0, Type::INDEX))
        } else {
            let id = local_id(b, dimension);
            (
                MAX_WIDTH,
                b.binary_int(BinaryKind::And, id, i64::from(MAX_WIDTH) - 1),
            )
        };
        private::replicate(b, alloca, copies.into(), which, storage);
    }
}

struct Copies<'a> {
    segment: Scope,
    plan: &'a Plan,
    lane_dimension: usize,
    extent: Value,
}

impl Copies<'_> {
    /// Runs one vector of the first of `tiers`, whose first work-item has the local `ids`.
    fn emit(&self, b: &mut Builder, tiers: &[Tier], mut ids: [Value; 3], storage: &mut Storage) {
        let (&tier, fallbacks) = tiers.split_first().expect("a plan has a tier");
        let Some(next) = fallbacks.first() else {
            return self.emit_tier(b, tier, ids, None, storage);
        };
        let first = ids[self.lane_dimension];
        let end = b.binary_int(BinaryKind::Add, first, tier.width.into());
        let past_extent = b.compare(Predicate::Ugt, end, self.extent);
        let whole = Scope::create(b, &[]);
        let (block, done) = (whole.block(b), whole.label(b));
        let b = &mut b.at_end(block);

        let attempt = Scope::create(b, &[]);
        let (block, give_up) = (attempt.block(b), attempt.label(b));
        let inside = &mut b.at_end(block);
        if inside
            .constant_int(self.extent)
            .is_none_or(|extent| extent % i64::from(tier.width) != 0)
        {
            break_if(inside, past_extent, give_up);
        }
        self.emit_tier(inside, tier, ids, Some(give_up), storage);
        Break::build(inside, done, &[]);

        b.point = InsertPoint::Before(Break::build(b, done, &[]).0);
        if next.width < tier.width {
            let end = b.select(past_extent, self.extent, end);
            (ids[self.lane_dimension], b.point) = counted_loop(b, first, end, next.width);
        }
        self.emit(b, fallbacks, ids, storage);
    }

    fn emit_tier(
        &self,
        b: &mut Builder,
        tier: Tier,
        ids: [Value; 3],
        give_up: Option<Value>,
        storage: &mut Storage,
    ) {
        let no_guesses = FxHashSet::default();
        let candidates = if tier.guesses {
            &self.plan.candidates
        } else {
            &no_guesses
        };
        let shapes = Shapes::of(b, self.segment, self.plan.together, candidates);
        let count = tier
            .masked
            .then(|| b.binary(BinaryKind::Sub, self.extent, ids[self.lane_dimension]));
        let chunk = Chunk {
            ids,
            width: tier.width,
            count,
            give_up,
            is_hot: tier == self.plan.tiers[0],
            isa: self.plan.isa,
        };
        vectorize::emit(b, self.segment, &shapes, &chunk, storage);
    }
}

fn emit_scalar(b: &mut Builder, segment: Scope, ids: [Value; 3]) {
    let copy = b.clone_op(segment.0, &mut ValueMap::default());
    for op in b.nested_ops(copy) {
        if let Some(dimension) = local_id_dimension(b, op) {
            b.replace_op(op, &[ids[dimension]]);
        }
    }
}
