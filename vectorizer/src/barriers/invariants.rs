//! Computes once for a call of the group function what is the same in every group, as an FFT's
//! factors are. A segment before the loop over the groups leaves it in arrays.

use kiln_dialects::cir::{Break, If, Loop, Offset, Scope};
use kiln_ir::{Builder, Effect, Module, Op, Trait, Value, ValueMap};
use kiln_optimizer::constructs::is_outside;
use rustc_hash::{FxHashMap, FxHashSet};

use super::item_number;
use crate::items::Items;
use crate::slots;
use crate::storage::Storage;
use crate::structure::{has_way_out, local_id_dimension};

/// A value is kept if it takes so many floating-point ops.
const LEAST_COST: u32 = 10;
/// Beyond this, the arrays would crowd the group's own data out of the cache.
const MOST_BYTES: u64 = 32 << 10;

/// Gives the new segment, if there is anything for it to do.
pub fn hoist(b: &mut Builder, body: Scope, items: &Items, storage: &mut Storage) -> Option<Scope> {
    let groups: Loop = b.cast(b.parent_op(body.0)?)?;
    let mut found = Invariants {
        groups,
        ops: Vec::new(),
        values: FxHashMap::default(),
    };
    found.search(b, body.0);
    let kept = found.worth_keeping(b, items);
    if kept.is_empty() {
        return None;
    }
    let before = &mut Builder::before(b, groups.0);
    let segment = Scope::create(before, &[]);
    let (block, label) = (segment.block(before), segment.label(before));
    let (inside, mut copies) = (&mut before.at_end(block), ValueMap::default());
    // What no array needs is dropped with the rest of the dead code.
    for &op in &found.ops {
        inside.clone_op(op, &mut copies);
    }
    for value in kept {
        let (ty, size) = (inside.ty(value), inside.ty(value).store_size(64));
        let array = storage.allocate(inside, size * items.count(), 1);
        let element = |b: &mut Builder| {
            let item = item_number(b, items);
            Offset::build(b, array, item, size)
        };
        let address = element(inside);
        slots::write(inside, address, copies[&value]);

        let op = inside.defining_op(value).expect("an op was found for it");
        let point = inside.after(op);
        let in_body = &mut inside.at(point);
        let address = element(in_body);
        let loaded = slots::read(in_body, address, ty);
        in_body.replace_all_uses(value, loaded);
    }
    Break::build(inside, label, &[]);
    Some(segment)
}

struct Invariants {
    groups: Loop,
    /// In the order of the body.
    ops: Vec<Op>,
    values: FxHashMap<Value, Invariant>,
}

#[derive(Clone, Copy, Default)]
struct Invariant {
    /// The floating-point ops on the longest way to it.
    cost: u32,
    follows_id: bool,
}

impl Invariants {
    /// A branch is not entered, as few work-items may take it.
    fn search(&mut self, m: &Module, construct: Op) {
        for op in m.children(construct) {
            if let Some(invariant) = self.judge(m, op) {
                self.ops.push(op);
                let results = m.results(op).iter();
                self.values
                    .extend(results.map(|&result| (result, invariant)));
            } else if m.is::<Scope>(op) || m.is::<Loop>(op) {
                kiln_ir::with_stack(|| self.search(m, op));
            }
        }
    }

    fn judge(&self, m: &Module, op: Op) -> Option<Invariant> {
        let result = *m.results(op).first()?;
        let is_branch = m.is::<If>(op);
        let known = |value| self.values.contains_key(value) || is_outside(m, *value, self.groups.0);
        let is_candidate =
            (is_branch || m.regions(op).is_empty()) && m.operands(op).iter().all(known);
        if !is_candidate || m.ty(result).is_pointer() || is_branch && has_way_out(m, op) {
            return None;
        }
        let mut invariant = Invariant {
            follows_id: local_id_dimension(m, op).is_some(),
            ..Invariant::default()
        };
        for part in m.nested_ops(op).into_iter().chain([op]) {
            let only_computes = match m.regions(part).is_empty() {
                true => {
                    m.effect(part) < Effect::Reads
                        || part != op && m.has_trait(part, Trait::Terminator)
                }
                false => !m.is::<Loop>(part),
            };
            only_computes.then_some(())?;
            for operand in m.operands(part) {
                if let Some(other) = self.values.get(operand) {
                    invariant.cost = invariant.cost.max(other.cost);
                    invariant.follows_id |= other.follows_id;
                } else if is_outside(m, *operand, op) && !known(operand) {
                    return None;
                }
            }
        }
        invariant.cost += u32::from(m.ty(result).is_float());
        Some(invariant)
    }

    /// The costly values that the rest of the body uses.
    fn worth_keeping(&self, m: &Module, items: &Items) -> Vec<Value> {
        let hoisted = FxHashSet::from_iter(self.ops.iter().copied());
        let stays = |user: Op| {
            !hoisted.contains(&user) && !m.ancestors(user).any(|op| hoisted.contains(&op))
        };
        let mut bytes = 0;
        let results = self.ops.iter().flat_map(|&op| m.results(op)).copied();
        let is_costly = |value: &Value| {
            let Invariant { cost, follows_id } = self.values[value];
            follows_id
                && cost >= LEAST_COST
                && m.ty(*value).is_float()
                && m.users(*value).any(stays)
        };
        let fits = |value: &Value| {
            bytes += m.ty(*value).store_size(64) * items.count();
            bytes <= MOST_BYTES
        };
        results.filter(is_costly).take_while(fits).collect()
    }
}
