//! Finds the loads that every row of work-items repeats, as they repeat those of the second matrix
//! in a product. The first rows copy them, in the order of use, to a *pack* that the others read:
//! it is dense, so it stays in the cache whatever the stride, and a gather is made only once.
//!
//! What several rows read, none may write without a race, so this needs no facts about overlap.

use kiln_dialects::cir::{self, AnyOp, Continue, Loop, Scope};
use kiln_ir::{AddressSpace, Effect, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::shape::{LaneSet, Shapes};
use crate::structure::has_way_out;
use kiln_optimizer::constructs::is_construct;
use kiln_optimizer::loops::{Guard, latch};

/// A longer body hides its loads behind other work.
const MAX_LOOP_OPS: usize = 400;

pub struct Pack {
    pub latch: Continue,
    pub loads: Vec<Op>,
    /// The ops of the body that the loads and the exits need, in order, with those themselves.
    pub slice: Vec<Op>,
    /// The positions of the carried values that they need.
    pub carried: Vec<usize>,
}

/// By loop. `lanes` are the shapes along x.
pub fn find(m: &Module, segment: Scope, lanes: &Shapes) -> FxHashMap<Op, Pack> {
    let ops = m.nested_ops(segment.0);
    let is_outermost = |lp: &Loop| {
        let mut outer = m.ancestors(lp.0).take_while(|&op| op != segment.0);
        !outer.any(|op| m.is::<Loop>(op))
    };
    let loops = ops.iter().filter_map(|&op| m.cast::<Loop>(op));
    let loops: Vec<Loop> = loops.filter(is_outermost).collect();
    if loops.is_empty() || ops.iter().any(|&op| synchronizes(m, op)) {
        return FxHashMap::default();
    }
    let rows = Shapes::of(m, segment.0, LaneSet::Line(1), &FxHashSet::default());
    let pack = |lp: Loop| Some((lp.0, pack_of(m, lp, lanes, &rows)?));
    loops.into_iter().filter_map(pack).collect()
}

fn synchronizes(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Load(load) => load.volatile(m),
        AnyOp::Atomic(_) | AnyOp::CompareExchange(_) | AnyOp::Fence(_) => true,
        _ => false,
    }
}

fn pack_of(m: &Module, lp: Loop, lanes: &Shapes, rows: &Shapes) -> Option<Pack> {
    let (latch, body) = (latch(m, lp)?, m.op_list(lp.block(m)));
    let only_reads = |&op: &Op| match Guard::of(m, op) {
        Some(guard) => m.ops(guard.leaving).nth(1).is_none(),
        None => op == latch.0 || m.effect(op) <= Effect::Reads && !has_way_out(m, op),
    };
    let is_plain = !lanes.is_divergent(lp.0) && !lanes.is_leaky(lp.0);
    (is_plain && body.len() <= MAX_LOOP_OPS && body.iter().all(only_reads)).then_some(())?;

    let is_repeated = |&op: &Op| {
        m.cast::<cir::Load>(op).is_some_and(|load| {
            let (value, space) = (load.result(m), m.ty(load.address(m)).address_space());
            rows.is_uniform(value)
                && !lanes.is_uniform(value)
                && !m.ty(value).is_pointer()
                && space != Some(AddressSpace::Private)
        })
    };
    let loads: Vec<Op> = body.iter().copied().filter(is_repeated).collect();
    (!loads.is_empty()).then_some(())?;
    let guards = body
        .iter()
        .copied()
        .filter(|&op| Guard::of(m, op).is_some());
    let mut needed: FxHashSet<Op> = guards.chain(loads.iter().copied()).collect();
    let mut pending: Vec<Value> = needed.iter().map(|&op| m.operands(op)[0]).collect();
    let mut carried = Vec::new();
    while let Some(value) = pending.pop() {
        rows.is_uniform(value).then_some(())?;
        if m.defining_block(value) != Some(lp.block(m)) {
            continue;
        }
        if let Some(op) = m.defining_op(value) {
            (!is_construct(m, op) && lanes.speculation(op).is_none()).then_some(())?;
            if needed.insert(op) {
                pending.extend(m.operands(op));
            }
            continue;
        }
        let position = lp.carried(m).iter().position(|&known| known == value)?;
        if !carried.contains(&position) {
            carried.push(position);
            pending.push(latch.values(m)[position]);
        }
    }
    carried.sort_unstable();
    Some(Pack {
        latch,
        loads,
        slice: body.into_iter().filter(|op| needed.contains(op)).collect(),
        carried,
    })
}
