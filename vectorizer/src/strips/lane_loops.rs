//! A *lane loop* counts from zero to at least its width, and its rounds may run in any order, or twice. It is
//! scalar code until the group function has the memory that vector code needs.

use kiln_dialects::cir::{BinaryKind, Break, Build, Func, Loop, Predicate, Scope};
use kiln_ir::{Attr, Builder, InsertPoint, Module, Name, Op, Type, Value, ValueMap};
use kiln_optimizer::induction::Counted;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::attributes::number;
use crate::cost::CostEstimate;
use crate::items::MAX_WIDTH;
use crate::plan::Goal;
use crate::row_loops::with_fixed_bound;
use crate::shape::{LaneSet, Shape, Shapes};
use crate::storage::Storage;
use crate::structure::{counted_loop, has_way_out, local_id};
use crate::vectorize::{self, LaneBlock, VectorForms};

const WIDTH: Name = Name("kiln.lanes");

const LANES: LaneSet = LaneSet::Lanes {
    dimension: 0,
    fits_30_bits: true,
};

pub fn mark(m: &mut Module, lp: Loop, width: u32) {
    m.set_attr(lp.0, WIDTH, number(width.into()));
}

/// `None` unless `op` is a lane loop.
pub fn width_of(m: &Module, op: Op) -> Option<u32> {
    let lp: Loop = m.cast(op)?;
    let width = u32::try_from(m.attr(lp.0, WIDTH).and_then(Attr::as_int)?).ok()?;
    (width.is_power_of_two() && (2..=MAX_WIDTH).contains(&width)).then_some(width)
}

/// Those in `scope`, where neighbouring lanes have neighbouring values of `round`.
pub fn shapes(m: &Module, scope: Scope, round: Value) -> Shapes {
    Shapes::seeded(m, scope.0, LANES, [(round, Shape::Linear(1))].into_iter())
}

/// No local id may be left in `function`, as the rounds take their place.
pub fn vectorize_all(
    b: &mut Builder,
    function: Func,
    goal: Goal,
    storage: &mut Storage,
    forms: &mut VectorForms,
) {
    let ops = b.nested_ops(function.0).into_iter().rev();
    let loops = Vec::from_iter(ops.filter_map(|op| Some((Loop(op), width_of(b, op)?))));
    for (lp, width) in loops {
        b.point = InsertPoint::Before(lp.0);
        let Some((counted, body)) = read(b, lp) else {
            continue;
        };
        let zero = b.int(0, Type::INDEX);
        let count =
            (b.constant(counted.bound)).map_or(counted.bound, |it| b.number(it, Type::INDEX));
        let last = b.binary_int(BinaryKind::Sub, count, width.into());
        let next;
        (next, b.point) = counted_loop(b, zero, count, width);
        let vectors = b.block_owner(b.defining_block(next).expect("it is carried"));
        // The last vector overlaps the one before, and so needs no mask.
        let is_whole = b.compare(Predicate::Ult, next, last);
        let first = b.select(is_whole, next, last);
        let scope = as_segment(b, &body, counted.counter, first);
        let shapes = Shapes::of(b, scope.0, LANES, &FxHashSet::default());
        let estimate = CostEstimate::of(b, scope.0, &shapes, None, None, goal.isa.cpu());
        if estimate.must_be_scalar.is_some() {
            b.erase(vectors.expect("a loop carries it"));
        } else {
            let lane_block = LaneBlock {
                ids: [zero; 3],
                dimension: 0,
                width,
                count: None,
                give_up: None,
                tries_windows: false,
                is_hot: true,
                isa: goal.isa,
                fits_30_bits: true,
                likely_shapes: Some(Shapes::likely(b, scope.0, LANES)),
                leaders: FxHashMap::default(),
                packs: FxHashMap::default(),
            };
            vectorize::emit(b, scope, &shapes, &lane_block, storage, forms);
            b.erase(scope.0);
            b.erase(lp.0);
        }
    }
}

/// Gives it with the ops of a round, if it has the form of a lane loop.
fn read(b: &Module, lp: Loop) -> Option<(Counted, Vec<Op>)> {
    let counted = with_fixed_bound(b, lp)?;
    let mut body = b.op_list(lp.block(b));
    body.retain(|&op| op != counted.guard && op != counted.latch.0);
    let is_plain = counted.step == 1
        && b.constant_int(counted.start) == Some(0)
        && b.types_of(lp.carried(b))[..] == [Type::INDEX]
        && lp.results(b).is_empty()
        && !body.iter().any(|&op| has_way_out(b, op));
    is_plain.then_some((counted, body))
}

/// A copy of `body` whose `counter` is `first` plus the local id.
fn as_segment(b: &mut Builder, body: &[Op], counter: Value, first: Value) -> Scope {
    let scope = Scope::create(b, &[]);
    let (block, label) = (scope.block(b), scope.label(b));
    let b = &mut b.at_end(block);
    let lane = local_id(b, 0);
    let mut map = ValueMap::from_iter([(counter, b.binary(BinaryKind::Add, first, lane))]);
    body.iter().for_each(|&op| _ = b.clone_op(op, &mut map));
    Break::build(b, label, &[]);
    scope
}
