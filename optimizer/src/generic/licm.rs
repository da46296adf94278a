//! Moves pure ops out of loops: those that `cir.loop` makes, and those that branches make.

use kiln_dialects::cir::Loop;
use kiln_dialects::llvm::forbids_licm;
use kiln_ir::{Block, DominatorTree, Effect, InsertPoint, Module, Op, Region};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ops_in;

pub(super) fn licm(m: &mut Module, target: Op) -> bool {
    let mut changed = false;
    for op in ops_in(m, target).into_iter().rev().chain([target]) {
        if let Some(lp) = m.cast::<Loop>(op).filter(|_| !forbids_licm(m, op)) {
            changed |= hoist(m, &[lp.block(m)], op);
        }
        for region in m.regions(op).to_vec() {
            changed |= m.blocks(region).len() > 1 && hoist_from_cycles(m, region);
        }
    }
    changed
}

/// Each op goes to the end of the block that dominates its loop's header, inner loops first.
fn hoist_from_cycles(m: &mut Module, region: Region) -> bool {
    let tree = DominatorTree::new(m, region);
    let order = tree.reverse_post_order();
    let positions: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut predecessors: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    for &block in order {
        for &successor in m.last_op(block).map_or(&[][..], |op| m.successors(op)) {
            predecessors.entry(successor).or_default().push(block);
        }
    }
    let mut changed = false;
    for &header in order[1..].iter().rev() {
        let mut body = natural_loop(header, &tree, &predecessors);
        body.sort_unstable_by_key(|block| positions[block]);
        let mut branches = body.iter().filter_map(|&block| m.last_op(block));
        if branches.any(|branch| forbids_licm(m, branch)) {
            continue;
        }
        if let Some(branch) = tree.parent(header).and_then(|block| m.last_op(block)) {
            changed |= hoist(m, &body, branch);
        }
    }
    changed
}

/// The blocks of the loop that `header` starts, which are none if nothing branches back to it.
fn natural_loop(
    header: Block,
    tree: &DominatorTree,
    predecessors: &FxHashMap<Block, Vec<Block>>,
) -> Vec<Block> {
    let mut pending = predecessors[&header].clone();
    pending.retain(|&latch| tree.dominates(header, latch));
    let mut body = FxHashSet::from_iter((!pending.is_empty()).then_some(header));
    while let Some(block) = pending.pop() {
        if body.insert(block) {
            pending.extend(&predecessors[&block]);
        }
    }
    body.into_iter().collect()
}

/// In `body`, each block comes after those that dominate it.
fn hoist(m: &mut Module, body: &[Block], before: Op) -> bool {
    let inside: FxHashSet<Option<Block>> = body.iter().copied().map(Some).collect();
    let mut changed = false;
    for op in body
        .iter()
        .flat_map(|&block| m.ops(block))
        .collect::<Vec<_>>()
    {
        let varies = m
            .operands(op)
            .iter()
            .any(|&value| inside.contains(&m.defining_block(value)));
        if !varies && m.effect(op) == Effect::Pure {
            m.move_op(op, InsertPoint::Before(before));
            changed = true;
        }
    }
    changed
}
