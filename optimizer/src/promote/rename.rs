//! Follows the value of each slot through the function. A construct that writes a slot gives it
//! as a result, and a loop also carries it.

use std::ops::Range;

use kiln_dialects::cir::{AnyOp, Build, CastKind, Loop, Poison, Store, Vector, exit_of};
use kiln_ir::{Block, Builder, Module, Op, Type, Value, with_stack};
use rustc_hash::{FxHashMap, FxHashSet};

use super::slots::{Slot, Slots};
use crate::constructs::{Values, append_operands, blocks_of};

/// The slots that each construct writes and that outlive it.
type Written = FxHashMap<Op, Vec<usize>>;

pub(super) fn rename(m: &mut Module, body: Block, slots: &Slots) {
    let mut renamer = Renamer {
        slots,
        written: &written_slots(m, slots),
        current: vec![None; slots.slots.len()],
    };
    renamer.block(m, body);
}

fn written_slots(m: &Module, slots: &Slots) -> Written {
    let (mut written, mut seen) = (Written::default(), FxHashSet::default());
    for (&store, covered) in slots.covered.iter().filter(|entry| m.is::<Store>(*entry.0)) {
        for slot in covered.clone() {
            let home = m.parent_op(slots.slots[slot].alloca);
            m.ancestors(store)
                .take_while(|&construct| Some(construct) != home && seen.insert((construct, slot)))
                .for_each(|construct| written.entry(construct).or_default().push(slot));
        }
    }
    written.values_mut().for_each(|list| list.sort_unstable());
    written
}

struct Renamer<'a> {
    slots: &'a Slots,
    written: &'a Written,
    /// `None` for a slot that was never set.
    current: Vec<Option<Value>>,
}

impl Renamer<'_> {
    fn block(&mut self, m: &mut Module, block: Block) {
        let mut next = m.first_op(block);
        while let Some(op) = next {
            next = m.next_op(op);
            let b = &mut Builder::before(m, op);
            if let Some(covered) = self.slots.covered.get(&op) {
                self.access(b, op, covered.clone());
            } else if let Some((target, _)) = exit_of(b, op) {
                self.pass_written(b, op, target);
            } else if !b.regions(op).is_empty() {
                with_stack(|| self.construct(b, op));
            }
        }
    }

    fn construct(&mut self, b: &mut Builder, op: Op) {
        let written = self.written.get(&op).map_or(&[][..], Vec::as_slice);
        if let Some(lp) = b.cast::<Loop>(op) {
            self.pass_written(b, op, op);
            let body = lp.block(b);
            for &slot in written {
                self.current[slot] = Some(b.add_arg(body, self.slots.slots[slot].ty));
            }
        }
        let on_entry: Vec<_> = written.iter().map(|&slot| self.current[slot]).collect();
        for block in blocks_of(b, op) {
            for (&slot, &value) in written.iter().zip(&on_entry) {
                self.current[slot] = value;
            }
            self.block(b, block);
        }
        for &slot in written {
            self.current[slot] = Some(b.add_result(op, self.slots.slots[slot].ty));
        }
    }

    /// Gives `op` an operand for each slot that `construct` writes.
    fn pass_written(&self, b: &mut Builder, op: Op, construct: Op) {
        if let Some(written) = self.written.get(&construct) {
            let values: Values = written.iter().map(|&slot| self.read(b, slot)).collect();
            append_operands(b, op, &values);
        }
    }

    fn read(&self, b: &mut Builder, slot: usize) -> Value {
        self.current[slot].unwrap_or_else(|| match self.slots.slots[slot] {
            Slot {
                ty, is_part: true, ..
            } => b.zero(ty),
            // `--check` finds the variable's name at the location of its poison.
            Slot { ty, alloca, .. } => {
                let (point, span) = (b.point, b.span(alloca));
                Poison::build(&mut Builder::new(b, point, span), ty)
            }
        })
    }

    /// The type of several slots side by side.
    fn joint_type(&self, covered: &Range<usize>) -> Type {
        let ty = self.slots.slots[covered.start].ty;
        if covered.len() == 1 {
            ty
        } else {
            ty.vector(covered.len() as u32)
        }
    }

    fn access(&mut self, b: &mut Builder, op: Op, covered: Range<usize>) {
        match AnyOp::of(b, op) {
            AnyOp::Load(load) => {
                let parts: Values = covered.clone().map(|slot| self.read(b, slot)).collect();
                let whole = match parts[..] {
                    [only] => only,
                    _ => Vector::build(b, &parts, self.joint_type(&covered)),
                };
                let value = reinterpret(b, whole, b.ty(load.result(b)));
                b.replace_op(op, &[value]);
            }
            AnyOp::Store(store) => {
                let whole = reinterpret(b, store.value(b), self.joint_type(&covered));
                let is_split = covered.len() > 1;
                for (lane, slot) in (0..).zip(covered) {
                    self.current[slot] = Some(if is_split { b.lane(whole, lane) } else { whole });
                }
                b.erase(op);
            }
            _ => self.current[covered].fill(None),
        }
    }
}

/// The same bytes as another type.
fn reinterpret(b: &mut Builder, value: Value, to: Type) -> Value {
    let from = b.ty(value);
    if from == to {
        return value;
    }
    let numeric = |ty: Type| {
        if ty.is_pointer() {
            ty.with_element(Type::INDEX)
        } else {
            ty
        }
    };
    let value = b.convert(CastKind::PointerToIndex, value, numeric(from));
    let value = b.convert(CastKind::Bitcast, value, numeric(to));
    b.convert(CastKind::IndexToPointer, value, to)
}
