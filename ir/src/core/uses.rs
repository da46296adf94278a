//! Use lists. Each operand slot is a node in a doubly linked list of the uses of its value, so
//! adding or dropping a use takes constant time however popular the value is.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, entity_impl};

use super::module::Run;
use crate::{Effect, Module, Op, Value};

/// A position in the pool of operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot(u32);
entity_impl!(Slot);

#[derive(Clone)]
pub(crate) struct UseLink {
    user: Op,
    prev: PackedOption<Slot>,
    next: PackedOption<Slot>,
}

/// Operand number `index` of `op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub op: Op,
    pub index: usize,
}

impl Module {
    /// In no particular order.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        let first = self.values[value].first_use.expand();
        std::iter::successors(first, |&slot| self.use_links[slot].next.expand()).map(|slot| {
            let op = self.use_links[slot].user;
            Use {
                op,
                index: slot.index() - self.ops[op].operands.start as usize,
            }
        })
    }

    /// An op that uses `value` twice comes twice.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Op> {
        self.uses(value).map(|found| found.op)
    }

    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use.is_some()
    }

    /// Whether `op` has neither a use nor an effect.
    #[inline]
    pub fn is_dead(&self, op: Op) -> bool {
        self.results(op).iter().all(|&result| !self.is_used(result))
            && self.effect(op) <= Effect::Reads
    }

    #[inline]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.is_used(value) && self.uses(value).nth(1).is_none()
    }

    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        let operands = self.ops[op].operands;
        assert!(index < operands.len as usize);
        self.repoint(Slot::new(operands.start as usize + index), value);
    }

    /// Replaces all operands. An op with `operandSegmentSizes` needs that attribute set too.
    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        let old = self.ops[op].operands;
        for slot in old.range() {
            self.unlink_use(Slot::new(slot));
        }
        let mut run = Run {
            start: old.start,
            len: values.len() as u32,
        };
        if run.len > old.len {
            run.start = self.operands.len() as u32;
            self.operands.extend_from_slice(values);
            let link = UseLink {
                user: op,
                prev: None.into(),
                next: None.into(),
            };
            for _ in values {
                self.use_links.push(link.clone());
            }
        }
        self.ops[op].operands = run;
        for (slot, &value) in run.range().zip(values) {
            self.link_use(Slot::new(slot), value);
        }
    }

    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        if let Some(log) = &mut self.replacements {
            log.push((old, new));
        }
        while let Some(slot) = self.values[old].first_use.expand() {
            self.repoint(slot, new);
        }
    }

    /// Runs `edit`, and lists in order each value that it replaced, with the replacement.
    pub fn track_replacements<R>(
        &mut self,
        edit: impl FnOnce(&mut Module) -> R,
    ) -> (R, Vec<(Value, Value)>) {
        self.replacements = Some(Vec::new());
        let outcome = edit(self);
        (outcome, self.replacements.take().unwrap_or_default())
    }

    fn repoint(&mut self, slot: Slot, value: Value) {
        self.unlink_use(slot);
        self.link_use(slot, value);
    }

    fn link_use(&mut self, slot: Slot, value: Value) {
        self.operands[slot.index()] = value;
        let next = std::mem::replace(&mut self.values[value].first_use, slot.into());
        self.use_links[slot].prev = None.into();
        self.use_links[slot].next = next;
        if let Some(next) = next.expand() {
            self.use_links[next].prev = slot.into();
        }
    }

    fn unlink_use(&mut self, slot: Slot) {
        let UseLink { prev, next, .. } = self.use_links[slot];
        match prev.expand() {
            Some(prev) => self.use_links[prev].next = next,
            None => self.values[self.operands[slot.index()]].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.use_links[next].prev = prev;
        }
    }
}
