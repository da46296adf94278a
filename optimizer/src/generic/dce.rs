//! Removes blocks that cannot be reached, and ops that have neither a use nor an effect.

use kiln_ir::{DominatorTree, Module, Op, Region};
use rustc_hash::FxHashSet;

use super::ops_in;

pub(super) fn dce(m: &mut Module, target: Op) -> bool {
    let mut changed = remove_unreachable_blocks(m, target);
    let mut pending = ops_in(m, target);
    let inside: FxHashSet<Op> = pending.iter().copied().collect();
    while let Some(op) = pending.pop() {
        if !m.is_erased(op) && m.is_dead(op) {
            let definitions = m
                .operands(op)
                .iter()
                .filter_map(|&value| m.defining_op(value));
            pending.extend(definitions.filter(|definition| inside.contains(definition)));
            m.erase(op);
            changed = true;
        }
    }
    changed
}

pub(super) fn remove_unreachable_blocks(m: &mut Module, target: Op) -> bool {
    let holders = ops_in(m, target).into_iter().rev().chain([target]);
    let regions = holders.flat_map(|op| m.regions(op)).copied();
    let regions: Vec<Region> = regions
        .filter(|&region| m.blocks(region).len() > 1)
        .collect();
    let mut changed = false;
    for region in regions {
        let tree = DominatorTree::new(m, region);
        for block in m.take_blocks(region) {
            if tree.is_reachable(block) {
                m.attach_block(region, block);
            } else {
                m.op_list(block).into_iter().for_each(|op| m.erase(op));
                changed = true;
            }
        }
    }
    changed
}
