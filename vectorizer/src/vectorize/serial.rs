//! Ops that have no vector form, such as atomics, and [scalar arms](crate::scalar_arms): a loop runs them
//! for each active lane.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    Atomic, AtomicKind, BinaryKind, Break, Build, CallBuiltin, Continue, If, Loop, Offset,
    Predicate, Scope, Vector,
};
use kiln_ir::{Block, InsertPoint, Op, OpState, Type, Value, ValueMap};
use kiln_optimizer::constructs::{end_of, is_outside};
use rustc_hash::FxHashSet;

use super::Vectorizer;
use super::values::{Lanes, MAX_SCALAR_STEPS};
use crate::scalar_arms;
use crate::shape::Shape;
use crate::slots::{self, slot_align, stored_type};
use crate::structure::{break_if, counted_loop, fix_local_ids};

impl Vectorizer<'_> {
    /// Gives the op's result in all lanes, if it has one that is used.
    pub(super) fn serial(&mut self, op: Op) -> Vec<Value> {
        if let Some(atomic) = self
            .b
            .cast::<Atomic>(op)
            .filter(|&atomic| self.is_shared_sum(atomic))
        {
            self.add_once(atomic);
            return Vec::new();
        }
        let run = |v: &mut Self| Vec::from_iter(v.for_active_lanes(op));
        if self.lane_block.is_hot {
            self.by_mask(run, run)
        } else {
            run(self)
        }
    }

    /// Whether all lanes add to one place, and none asks what was there.
    fn is_shared_sum(&self, atomic: Atomic) -> bool {
        let m = &self.b;
        matches!(atomic.kind(m), AtomicKind::Add | AtomicKind::Sub)
            && self.shapes.is_uniform(atomic.address(m))
            && !m.is_used(atomic.result(m))
    }

    fn add_once(&mut self, atomic: Atomic) {
        let mut terms = self.vector(atomic.value(&self.b));
        if let Some(mask) = self.mask {
            let zeros = self.b.zero(self.b.ty(terms));
            terms = self.b.select(mask, terms, zeros);
        }
        for level in (0..self.lane_block.width.ilog2()).rev() {
            let half = 1 << level;
            let (low, high) = (
                self.pick(terms, terms, 0..half),
                self.pick(terms, terms, half..2 * half),
            );
            terms = self.b.binary(BinaryKind::Add, low, high);
        }
        let mut state = OpState::like(&self.b, atomic.0);
        state.operands[0] = self.first(state.operands[0]);
        state.operands[1] = self.b.lane(terms, 0);
        self.b.insert(state);
    }

    fn for_active_lanes(&mut self, op: Op) -> Option<Value> {
        let result_type = self
            .b
            .results(op)
            .first()
            .filter(|&&result| self.b.is_used(result))
            .map(|&result| self.wide(self.b.ty(result)));
        let results = result_type.map(|ty| {
            let zeros = self.b.zero(ty);
            slots::array_of(&mut self.b, zeros)
        });

        let after_loop = self.b.point;
        let operands = self.b.operands(op).to_vec();
        let (lane, in_lane) = self.enter_lanes_with(&operands);
        let copy = self.copy_with(op, |_, operand| in_lane[&operand]);
        if let Some(results) = results {
            let result = self.b.result(copy);
            let ty = self.b.ty(result);
            let address = self.element(results, lane, ty);
            self.b.store(address, result, slot_align(ty));
        }
        self.b.point = after_loop;
        results
            .zip(result_type)
            .map(|(results, ty)| self.b.load(results, ty, slot_align(ty)))
    }

    /// Runs all of `arm` but its terminator.
    pub(super) fn scalar_arm(&mut self, branch: If, arm: Block) {
        let (m, mut seen) = (&self.b, FxHashSet::default());
        let exits = Vec::from_iter(scalar_arms::early_exits(m, branch, arm));
        let labels = Vec::from_iter(exits.iter().map(|&exit| Break(exit).label(m)));
        let used = scalar_arms::ops(m, arm)
            .flat_map(|op| m.operands(op))
            .copied();
        let inputs = Vec::from_iter(used.filter(|&value| {
            is_outside(m, value, branch.0) && !labels.contains(&value) && seen.insert(value)
        }));

        let after_loop = self.b.point;
        let (lane, mut map) = self.enter_lanes_with(&inputs);
        let mut ids = self.lane_block.ids;
        let along = &mut ids[self.lane_block.dimension];
        *along = self.b.binary(BinaryKind::Add, *along, lane);
        let copy = Scope::create(&mut self.b, &[]);
        let (block, label) = (copy.block(&self.b), copy.label(&self.b));
        map.extend(labels.into_iter().map(|outer| (outer, label)));
        let b = &mut self.b.at_end(block);
        let end = end_of(b, arm);
        for op in b.op_list(arm).into_iter().filter(|&op| op != end) {
            b.clone_op(op, &mut map);
        }
        Break::build(b, label, &[]);
        fix_local_ids(b, copy.0, ids);
        self.b.point = after_loop;
    }

    /// Moves into a loop over the active lanes. Gives the lane's number, and what `values` are in it.
    fn enter_lanes_with(&mut self, wanted: &[Value]) -> (Value, ValueMap) {
        let (mut values, mut steps) = (Vec::new(), Vec::new());
        for &value in wanted {
            // An index takes less memory than the address that follows from it.
            let most = if self.b.ty(value).is_pointer() {
                MAX_SCALAR_STEPS
            } else {
                0
            };
            self.take_apart(value, most, &mut values, &mut steps);
        }
        let arrays = Vec::from_iter(values.iter().map(|&value| {
            match self.lanes_of(value) {
                Lanes::First(_) => Vec::new(),
                _ => (self.parts(value).into_iter())
                    .map(|part| slots::array_of(&mut self.b, part))
                    .collect(),
            }
        }));
        let lane = self.enter_active_lanes();
        let mut map = ValueMap::default();
        for (&value, arrays) in values.iter().zip(arrays) {
            let ty = self.b.ty(value);
            let parts = Vec::from_iter(
                arrays
                    .iter()
                    .map(|&array| self.read(array, lane, ty.element())),
            );
            let in_lane = match parts[..] {
                [] => self.linear_at(value, lane),
                [only] if !ty.is_vector() => only,
                _ => Vector::build(&mut self.b, &parts, ty),
            };
            map.insert(value, in_lane);
        }
        for step in steps {
            let copy = self.copy_with(step, |_, operand| map[&operand]);
            map.insert(self.b.result(step), self.b.result(copy));
        }
        (lane, map)
    }

    /// Adds the cheap `steps` that lead to `value`, at most `most` in a row, and the `inputs` of those.
    fn take_apart(&self, value: Value, most: u32, inputs: &mut Vec<Value>, steps: &mut Vec<Op>) {
        if inputs.contains(&value) || steps.iter().any(|&step| self.b.result(step) == value) {
            return;
        }
        let goes_on = most > 0 && self.shapes.get(value) == Shape::Varying;
        let Some(op) = self.cheap_op(value).filter(|_| goes_on) else {
            return inputs.push(value);
        };
        for &operand in self.b.operands(op) {
            self.take_apart(operand, most - 1, inputs, steps);
        }
        steps.push(op);
    }

    fn linear_at(&mut self, value: Value, lane: Value) -> Value {
        let (first, ty) = (self.first(value), self.b.ty(value));
        let Some(stride) = self
            .shapes
            .get(value)
            .stride()
            .filter(|&stride| stride != 0)
        else {
            return first;
        };
        let distance = self.b.binary_int(BinaryKind::Mul, lane, stride);
        if ty.is_pointer() {
            return Offset::build(&mut self.b, first, distance, 1);
        }
        let distance = self.b.resize(distance, ty, true);
        self.b.binary(BinaryKind::Add, first, distance)
    }

    fn read(&mut self, array: Value, lane: Value, ty: Type) -> Value {
        let address = self.element(array, lane, stored_type(ty));
        slots::read(&mut self.b, address, ty)
    }

    fn element(&mut self, array: Value, lane: Value, ty: Type) -> Value {
        Offset::build(&mut self.b, array, lane, ty.store_size(64))
    }

    /// Moves into a loop over the active lanes, and gives the lane's number.
    fn enter_active_lanes(&mut self) -> Value {
        let Some(mask) = self.mask else {
            let zero = self.b.int(0, Type::INDEX);
            let width = self.b.int(self.lane_block.width.into(), Type::INDEX);
            let lane;
            (lane, self.b.point) = counted_loop(&mut self.b, zero, width, 1);
            return lane;
        };
        let bits = self.mask_bits(mask);
        let bits = self.b.resize(bits, Type::I64, false);
        let repeat = Loop::create(&mut self.b, &[bits], &[]);
        let (label, left) = (repeat.label(&self.b), repeat.carried(&self.b)[0]);
        let block = repeat.block(&self.b);
        let b = &mut self.b.at_end(block);
        let is_done = b.compare_int(Predicate::Eq, left, 0);
        break_if(b, is_done, label);
        let name = b.symbol(Builtin::Ctz.name());
        let zeros = CallBuiltin::build(b, &[left], name, false, &[Type::I64]);
        let lane = b.result(zeros.0);
        let lane = b.resize(lane, Type::INDEX, false);
        let below = b.binary_int(BinaryKind::Sub, left, 1);
        let rest = b.binary(BinaryKind::And, left, below);
        self.b.point = InsertPoint::Before(Continue::build(b, label, &[rest]).0);
        lane
    }
}
