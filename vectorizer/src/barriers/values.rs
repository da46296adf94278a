//! How a value gets from one segment to another: a uniform one as a scalar, a cheap one by being
//! computed again, and any other through an array with an element for each work-item.

use kiln_dialects::cir::Offset;
use kiln_ir::{Builder, Effect, Type, Value};

use super::{Segment, Splitter};
use crate::slots::{read, stored_type, variable, write};

/// The most ops that are computed again for one value. They are mostly linear, so they become
/// scalar code, and they keep the stride that a load would lose.
const MAX_RECOMPUTED_OPS: usize = 32;

impl Splitter<'_> {
    pub(super) fn item_array(&mut self, ty: Type) -> Value {
        let size = stored_type(ty).store_size(64) * self.items.count();
        self.storage.allocate_item_array(&mut self.b, size)
    }

    fn element(&mut self, segment: Segment, array: Value, ty: Type) -> Value {
        Offset::build(
            &mut self.b.at(segment.end),
            array,
            segment.item_number,
            stored_type(ty).store_size(64),
        )
    }

    pub(super) fn write_element(&mut self, segment: Segment, array: Value, value: Value) {
        let address = self.element(segment, array, self.b.ty(value));
        write(&mut self.b.at(segment.end), address, value);
    }

    pub(super) fn read_element(&mut self, segment: Segment, array: Value, ty: Type) -> Value {
        let address = self.element(segment, array, ty);
        read(&mut self.b.at(segment.end), address, ty)
    }

    /// A uniform value, for code that runs once a group.
    pub(super) fn group_value(&mut self, value: Value) -> Value {
        if let Some(&known) = self.group_values.get(&value) {
            return known;
        }
        let Some(&(number, computed)) = self.origins.get(&value) else {
            return value;
        };
        if self.is_from_open_segment(value) {
            self.close_segment();
        }
        let (segment, ty) = (self.segments[number], self.b.ty(value));
        let slot = variable(&mut Builder::before(&mut self.b, segment.scope.0), ty);
        write(&mut self.b.at(segment.end), slot, computed);
        let after = self.b.after(segment.scope.0);
        let loaded = read(&mut self.b.at(after), slot, ty);
        self.group_values.insert(value, loaded);
        loaded
    }

    /// Any value, for the open segment.
    pub(super) fn item_value(&mut self, value: Value) -> Value {
        let segment = self.open_segment();
        if let Some(&known) = self.open.as_ref().and_then(|open| open.values.get(&value)) {
            return known;
        }
        let found = if self.shapes.is_uniform(value) {
            self.group_value(value)
        } else if self.is_cheap(value, &mut { MAX_RECOMPUTED_OPS }) {
            let op = self.b.defining_op(value).expect("a cheap value has an op");
            let mut operands = self
                .b
                .operands(op)
                .to_vec()
                .into_iter()
                .map(|old| (old, self.item_value(old)))
                .collect();
            let copy = self.b.at(segment.end).clone_op(op, &mut operands);
            self.b.result(copy)
        } else {
            let home = self.home(value);
            self.last_reads.insert(home, self.segments.len() - 1);
            self.read_element(segment, home, self.b.ty(value))
        };
        self.open
            .as_mut()
            .expect("it was just opened")
            .values
            .insert(value, found);
        found
    }

    /// Whether `value` comes from ids and uniform values by at most `budget` integer ops.
    fn is_cheap(&self, value: Value, budget: &mut usize) -> bool {
        if self.shapes.is_uniform(value) {
            return true;
        }
        let m = &self.b;
        let Some(op) = m
            .defining_op(value)
            .filter(|_| *budget > 0 && !m.ty(value).is_float())
        else {
            return false;
        };
        *budget -= 1;
        m.effect(op) <= Effect::NoMemoryEffect
            && m.operands(op)
                .iter()
                .all(|&operand| self.is_cheap(operand, budget))
    }

    fn home(&mut self, value: Value) -> Value {
        if let Some(&home) = self.homes.get(&value) {
            return home;
        }
        let (home, (number, computed)) = (self.item_array(self.b.ty(value)), self.origins[&value]);
        self.write_element(self.segments[number], home, computed);
        self.homes.insert(value, home);
        home
    }
}
