//! Keeps a place that a loop updates, as in `c[i] += …`, in a private variable while it runs.
//!
//! The place is read before the loop and written after it. That adds no store to a path that had
//! none, because one of the loop's own stores must be sure to run.

use kiln_dialects::cir::{Alloca, AnyOp, Build, Store, store_size};
use kiln_ir::{Builder, Effect, Module, Op, Trait, Type};

use super::body::Body;
use crate::alias::{Aliases, Place};
use crate::constructs::is_construct;

/// The stores of one loop that are tried, since each is checked against every access.
const MAX_CANDIDATES: usize = 64;

struct Candidate {
    op: Op,
    place: Place,
    /// The type of a load or store that has no mask.
    plain: Option<Type>,
}

/// The loop must hold nothing that makes memory visible to other work-items.
pub(super) fn keep_in_variables(m: &mut Module, body: &mut Body, aliases: &Aliases) -> bool {
    let stores = m.ops(body.lp.block(m)).filter_map(|op| m.cast::<Store>(op));
    let invariant =
        stores.filter(|store| store.mask(m).is_none() && body.is_invariant(m, store.address(m)));
    let candidates: Vec<Store> = invariant.take(MAX_CANDIDATES).collect();
    if candidates.is_empty() || !body.has_one_way_out {
        return false;
    }
    let (mut accesses, mut changed) = (accesses_in(m, body.lp.0, aliases), false);
    for store in candidates {
        let Some(own) = accesses.iter().find(|access| access.op == store.0) else {
            continue;
        };
        let (place, ty) = (own.place.clone(), own.plain);
        let mut overlapping = accesses
            .iter()
            .filter(|access| access.place.may_overlap(&place));
        let is_only_way_in = overlapping.all(|access| access.place == place && access.plain == ty);
        if place.extent.is_some() && is_only_way_in && body.make_sure_of(m, store.0) {
            let moved = accesses.extract_if(.., |access| access.place == place);
            redirect(m, body.lp.0, store, moved.map(|access| access.op));
            changed = true;
        }
    }
    changed
}

fn accesses_in(m: &Module, lp: Op, aliases: &Aliases) -> Vec<Candidate> {
    let mut accesses = Vec::new();
    for op in m.nested_ops(lp) {
        let (address, value, mask) = match AnyOp::of(m, op) {
            AnyOp::Load(load) => (load.address(m), load.result(m), load.mask(m)),
            AnyOp::Store(store) => (store.address(m), store.value(m), store.mask(m)),
            _ if is_construct(m, op) || m.has_trait(op, Trait::Terminator) => continue,
            _ if m.effect(op) < Effect::Reads => continue,
            _ => {
                let pointers = m
                    .operands(op)
                    .iter()
                    .filter(|&&operand| m.ty(operand).is_pointer());
                accesses.extend(pointers.map(|&pointer| Candidate {
                    op,
                    place: aliases.place(m, pointer, None),
                    plain: None,
                }));
                continue;
            }
        };
        let plain = mask.is_none().then(|| m.ty(value));
        accesses.push(Candidate {
            op,
            place: aliases.place_of(m, address, value),
            plain,
        });
    }
    accesses
}

fn redirect(m: &mut Module, lp: Op, store: Store, accesses: impl Iterator<Item = Op>) {
    let (address, ty, align) = (store.address(m), m.ty(store.value(m)), store.align(m));
    let size = store_size(m, ty);
    let b = &mut Builder::before(m, lp);
    let variable = Alloca::build(b, size, align);
    let before = b.load(address, ty, align);
    b.store(variable, before, align);
    b.point = b.after(lp);
    let after = b.load(variable, ty, align);
    b.store(address, after, align);
    for op in accesses {
        m.set_operand(op, 0, variable);
    }
}
