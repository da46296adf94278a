//! Private arrays that are declared between barriers, and so may live across them.

use kiln_dialects::cir::Alloca;
use kiln_ir::{Builder, InsertPoint, Module, Op};
use rustc_hash::FxHashSet;

use super::{Cuts, item_number};
use crate::items::Items;
use crate::private;
use crate::storage::Storage;
use crate::structure::all_users;

/// Gives each work-item of the group its own copy. If that is a burden, an array that only one
/// segment uses moves into it instead.
pub fn replicate(
    b: &mut Builder,
    shared: &FxHashSet<Op>,
    cuts: Cuts,
    items: &Items,
    storage: &mut Storage,
) {
    let blocks = shared
        .iter()
        .flat_map(|&construct| b.inner_blocks(construct));
    let mut allocas: Vec<Op> = blocks
        .flat_map(|block| b.ops(block))
        .filter(|&op| b.is::<Alloca>(op))
        .collect();
    allocas.sort();
    let is_burden = private::are_too_large(b, &allocas, items.count());
    for alloca in allocas {
        if is_burden && let Some(first) = start_of_only_segment(b, Alloca(alloca), shared, cuts) {
            b.move_op(alloca, InsertPoint::Before(first));
            continue;
        }
        b.point = InsertPoint::Before(alloca);
        let which = item_number(b, items);
        private::replicate(b, Alloca(alloca), items.count(), which, storage);
    }
}

/// The first op in the block of `alloca` to use it, if no segment ends between that and the last.
fn start_of_only_segment(
    m: &Module,
    alloca: Alloca,
    shared: &FxHashSet<Op>,
    cuts: Cuts,
) -> Option<Op> {
    let block = m.parent_block(alloca.0)?;
    let in_block = |&op: &Op| m.parent_block(op) == Some(block);
    let mut users = FxHashSet::default();
    for user in all_users(m, alloca.result(m))? {
        users.insert([user].into_iter().chain(m.ancestors(user)).find(in_block)?);
    }
    let first = m.ops(block).find(|op| users.contains(op))?;
    let onwards = std::iter::successors(Some(first), |&op| m.next_op(op));
    let segment = onwards.take_while(|op| !cuts.contains(m, *op) && !shared.contains(op));
    (segment.filter(|op| users.contains(op)).count() == users.len()).then_some(first)
}
