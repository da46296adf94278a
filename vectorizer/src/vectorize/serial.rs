//! Ops that have no vector form, such as atomics: a loop runs them for each active lane.

use kiln_dialects::cir::{Atomic, AtomicKind, BinaryKind, Build, Offset, Predicate};
use kiln_ir::{Op, OpState, Type, Value, ValueMap};

use super::Vectorizer;
use crate::structure::{counted_loop, slot, slot_align, when};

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
        let mut arrays = ValueMap::default();
        for operand in self.b.operands(op).to_vec() {
            if !self.shapes.is_uniform(operand) {
                let vector = self.vector(operand);
                arrays.insert(operand, self.array_of(vector));
            }
        }
        let result_type = self
            .b
            .results(op)
            .first()
            .filter(|&&result| self.b.is_used(result))
            .map(|&result| self.wide(self.b.ty(result)));
        let results = result_type.map(|ty| {
            let zeros = self.b.zero(ty);
            self.array_of(zeros)
        });

        let after_loop = self.b.point;
        let lane = self.enter_active_lanes();
        let copy = self.copy_with(op, |v, operand| match arrays.get(&operand) {
            Some(&array) => {
                let ty = v.b.ty(operand);
                let address = v.element(array, lane, ty);
                v.b.load(address, ty, slot_align(ty))
            }
            None => v.first(operand),
        });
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

    fn array_of(&mut self, vector: Value) -> Value {
        let ty = self.b.ty(vector);
        let array = slot(&mut self.b, ty);
        self.b.store(array, vector, slot_align(ty));
        array
    }

    fn element(&mut self, array: Value, lane: Value, ty: Type) -> Value {
        Offset::build(&mut self.b, array, lane, ty.store_size(64))
    }

    /// Moves into a loop over the active lanes, and gives the lane's number.
    fn enter_active_lanes(&mut self) -> Value {
        let bits = self.mask.map(|mask| {
            let bits = self.mask_bits(mask);
            self.b.resize(bits, Type::INDEX, false)
        });
        let (zero, width) = (
            self.b.int(0, Type::INDEX),
            self.b.int(self.lane_block.width.into(), Type::INDEX),
        );
        let lane;
        (lane, self.b.point) = counted_loop(&mut self.b, zero, width, 1);
        if let Some(bits) = bits {
            let shifted = self.b.binary(BinaryKind::LShr, bits, lane);
            let bit = self.b.binary_int(BinaryKind::And, shifted, 1);
            let active = self.b.compare_int(Predicate::Ne, bit, 0);
            self.b.point = when(&mut self.b, active);
        }
        lane
    }
}
