//! Under fast math, vectorises a sum along a work-item's own row.
//!
//! A loop before the given one takes a block of rounds at a time, into one partial sum for each. That
//! changes the rounding, so it is done before the variants part ways, and for any processor alike.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    AnyOp, BinaryKind, Build, CastKind, Continue, Func, Loop, Predicate, Shuffle, Splat,
};
use kiln_ir::{Attr, Builder, Effect, Module, Name, Op, OpState, Type, Value, ValueMap};
use kiln_optimizer::induction::Counted;
use rustc_hash::FxHashSet;

use crate::row_loops::{RowLoop, has_fewer_rounds, with_fixed_bound};
use crate::shape::Shapes;
use crate::structure::{accessed, break_with_if, is_id};
use crate::vectorize::AccessPattern;

const ALLOWED: Name = Name("kiln.may_reorder_sums");

/// Two of the widest registers, so that one sum does not wait for its own last round.
const BLOCK_BYTES: u64 = 128;

/// A loop that is known to be shorter is better left to vectors of work-items.
const LEAST_ROUNDS: u64 = 128;

pub fn allow_partial_sums(m: &mut Module, kernel: Func) {
    m.set_attr(kernel.0, ALLOWED, Attr::Unit);
}

/// Says whether it made any. The kernel must then keep its vectors.
pub fn make(m: &mut Module, kernel: Func) -> bool {
    if m.attr(kernel.0, ALLOWED).is_none() {
        return false;
    }
    m.set_attr(kernel.0, ALLOWED, None);
    let ops = m.nested_ops(kernel.0);
    // Work-items that wait for each other, or whose rows could share loads, gain more from lanes.
    let needs_lanes = |&op: &Op| match AnyOp::of(m, op) {
        AnyOp::WorkItem(item) => is_id(m, item) && m.constant_int(item.dimension(m)) != Some(0),
        _ => kiln_dialects::cir::is_convergent(m, op),
    };
    if ops.iter().any(needs_lanes) {
        return false;
    }
    let shapes = Shapes::of_kernel(m, kernel, 0);
    let sums = ops
        .iter()
        .filter_map(|&op| Sums::of(m, m.cast(op)?, &shapes));
    let sums = Vec::from_iter(sums);
    for sums in &sums {
        sums.run_ahead(&mut Builder::before(m, sums.row.lp.0));
    }
    !sums.is_empty()
}

/// A loop that only loads along rows, computes, and adds to what it carries.
struct Sums {
    row: RowLoop,
    counted: Counted,
    /// The ops that become vector ops.
    wide: FxHashSet<Op>,
    width: u32,
}

impl Sums {
    fn of(m: &Module, lp: Loop, shapes: &Shapes) -> Option<Sums> {
        let (row, counted) = (RowLoop::of(m, lp)?, with_fixed_bound(m, lp)?);
        let ends = m
            .constant_int(counted.start)
            .zip(m.constant_int(counted.bound));
        if counted.step != 1 || ends.is_some_and(|(start, end)| start.abs_diff(end) < LEAST_ROUNDS)
        {
            return None;
        }
        let others = counted.others(m);
        let sums = others
            .iter()
            .map(|&at| (lp.carried(m)[at], row.latch.values(m)[at]));
        let mut values = FxHashSet::default();
        for (sum, next) in sums {
            is_only_added_to(m, &row, sum, next).then(|| values.insert(sum))?;
        }
        let size = values.iter().map(|&sum| m.ty(sum).store_size(64)).max()?;
        let (mut wide, mut is_per_item) = (FxHashSet::default(), false);
        // What changes with the round, but only on the way to an address.
        let mut stepping = FxHashSet::from_iter([counted.counter]);
        for &op in &row.body {
            let any_in = |set: &FxHashSet<Value>| m.operands(op).iter().any(|v| set.contains(v));
            let is_wide = match (AnyOp::of(m, op), accessed(m, op)) {
                (AnyOp::Load(load), Some((address, ty))) if !load.volatile(m) && is_number(ty) => {
                    let is_along_row = row.pace(m, address)? == ty.store_size(64) as i32;
                    let lanes = AccessPattern::of(shapes.get(address), ty, false);
                    is_per_item |= is_along_row && lanes == AccessPattern::PerLane;
                    (is_along_row || !any_in(&stepping)).then_some(is_along_row)?
                }
                _ if m.effect(op) >= Effect::Reads => return None,
                _ if any_in(&values) => {
                    (is_elementwise(m, op) && !any_in(&stepping)).then_some(true)?
                }
                _ => false,
            };
            if is_wide {
                wide.insert(op);
                values.insert(m.result(op));
            } else if any_in(&stepping) {
                stepping.extend(m.results(op));
            }
        }
        is_per_item.then_some(Sums {
            row,
            counted,
            wide,
            width: (BLOCK_BYTES / size) as u32,
        })
    }

    fn run_ahead(&self, b: &mut Builder) {
        let (lp, others) = (self.row.lp, self.counted.others(b));
        let (firsts, carried) = (lp.inits(b).to_vec(), lp.carried(b).to_vec());
        let mut inits = firsts.clone();
        for &at in &others {
            let ty = b.ty(firsts[at]);
            inits[at] = b.number(Attr::float(-0.0, ty), ty.vector(self.width));
        }
        let types = b.types_of(&inits);
        let ahead = Loop::create(b, &inits, &types);
        let (block, label, values) = (ahead.block(b), ahead.label(b), ahead.carried(b).to_vec());
        let mut wide = ValueMap::from_iter(carried.iter().copied().zip(values.iter().copied()));
        let counter = wide
            .remove(&self.counted.counter)
            .expect("the counter is carried");

        let inside = &mut b.at_end(block);
        let is_done = has_fewer_rounds(inside, self.counted, counter, self.width.into());
        break_with_if(inside, is_done, label, &values);
        let last = inside.binary_int(BinaryKind::Add, counter, i64::from(self.width) - 1);
        let [first, last] = [counter, last].map(|counter| self.scalars(inside, counter));
        for &op in self.row.body.iter().filter(|op| self.wide.contains(op)) {
            if let Some((address, ty)) = accessed(inside, op) {
                // An unsigned index may wrap within the block.
                let [first, last] = [&first, &last].map(|round| {
                    inside.convert(CastKind::PointerToIndex, round[&address], Type::INDEX)
                });
                let distance = inside.binary(BinaryKind::Sub, last, first);
                let expected = (i64::from(self.width) - 1) * ty.store_size(64) as i64;
                let wraps = inside.compare_int(Predicate::Ne, distance, expected);
                break_with_if(inside, wraps, label, &values);
            }
        }
        for &op in self.row.body.iter().filter(|op| self.wide.contains(op)) {
            let result = self.widen(inside, op, &first, &wide);
            wide.insert(inside.result(op), result);
        }
        let next = inside.binary_int(BinaryKind::Add, counter, self.width.into());
        let nexts = self.row.latch.values(inside).iter();
        let nexts = Vec::from_iter(nexts.map(|value| *wide.get(value).unwrap_or(&next)));
        Continue::build(inside, label, &nexts);

        for (at, mut rest) in ahead.results(b).to_vec().into_iter().enumerate() {
            if others.contains(&at) {
                let total = add_lanes(b, rest);
                rest = b.binary(BinaryKind::FAdd, firsts[at], total);
            }
            b.set_operand(lp.0, at, rest);
        }
    }

    /// Copies the ops that stay scalar, for the round of `counter`.
    fn scalars(&self, b: &mut Builder, counter: Value) -> ValueMap {
        let mut map = ValueMap::from_iter([(self.counted.counter, counter)]);
        for &op in self.row.body.iter().filter(|op| !self.wide.contains(op)) {
            b.clone_op(op, &mut map);
        }
        map
    }

    fn widen(&self, b: &mut Builder, op: Op, scalars: &ValueMap, wide: &ValueMap) -> Value {
        let (mut state, is_load) = (OpState::like(b, op), accessed(b, op).is_some());
        for operand in &mut state.operands {
            let scalar = *scalars.get(operand).unwrap_or(operand);
            *operand = match wide.get(operand) {
                Some(&vector) => vector,
                None if is_load => scalar,
                None => {
                    let ty = b.ty(scalar).vector(self.width);
                    Splat::build(b, scalar, ty)
                }
            };
        }
        state.result_types[0] = state.result_types[0].vector(self.width);
        let copy = b.insert(state);
        b.result(copy)
    }
}

fn is_number(ty: Type) -> bool {
    !ty.is_vector() && (ty.is_float() || ty.is_integer())
}

fn is_elementwise(m: &Module, op: Op) -> bool {
    let has_vector_form = match AnyOp::of(m, op) {
        AnyOp::CallBuiltin(call) => !call.builtin(m).is_none_or(Builtin::is_out_of_line),
        other => matches!(
            other,
            AnyOp::Binary(_)
                | AnyOp::Negate(_)
                | AnyOp::Compare(_)
                | AnyOp::Select(_)
                | AnyOp::Cast(_)
        ),
    };
    has_vector_form
        && m.operands(op)
            .iter()
            .chain(m.results(op))
            .all(|&v| is_number(m.ty(v)))
}

/// Whether `next` is `sum` plus terms, and the loop does nothing else with either.
fn is_only_added_to(m: &Module, row: &RowLoop, sum: Value, next: Value) -> bool {
    let mut value = sum;
    while value != next {
        let mut uses = m
            .uses(value)
            .filter(|used| value != sum || used.op != row.latch.0 && row.body.contains(&used.op));
        let (Some(used), None) = (uses.next(), uses.next()) else {
            return false;
        };
        let adds = match AnyOp::of(m, used.op) {
            AnyOp::Binary(op) => matches!(
                (op.kind(m), used.index),
                (BinaryKind::FAdd, _) | (BinaryKind::FSub, 0)
            ),
            AnyOp::CallBuiltin(op) => {
                matches!(op.builtin(m), Some(Builtin::Mad | Builtin::Fma)) && used.index == 2
            }
            _ => false,
        };
        if !adds {
            return false;
        }
        value = m.result(used.op);
    }
    let is_passed_on = m.users(sum).any(|user| user == row.latch.0);
    matches!(m.ty(sum), Type::F32 | Type::F64) && m.has_one_use(next) && !is_passed_on
}

/// Adds the upper half to the lower, until one lane is left.
fn add_lanes(b: &mut Builder, mut vector: Value) -> Value {
    while b.ty(vector).lanes() > 2 {
        let half = i64::from(b.ty(vector).lanes() / 2);
        let [low, high] = [0, half]
            .map(|start| Shuffle::build(b, vector, vector, &Vec::from_iter(start..start + half)));
        vector = b.binary(BinaryKind::FAdd, low, high);
    }
    let [low, high] = [0, 1].map(|lane| b.lane(vector, lane));
    b.binary(BinaryKind::FAdd, low, high)
}
