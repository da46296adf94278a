//! Folds and patterns for ops of any dialect, with each constant kept once, as MLIR keeps it.

use kiln_ir::{Block, Module, Op, Trait, rewrite_ops_greedily};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dce::remove_unreachable_blocks;
use super::ops_in;
use crate::canonicalize::rewrite_value;
use crate::cse::{are_alike, fingerprint};

/// Merging constants can let another fold through, but seldom more than once.
const MAX_ROUNDS: usize = 10;

pub(super) fn canonicalize(m: &mut Module, target: Op) -> bool {
    let mut changed = remove_unreachable_blocks(m, target) | gather_constants(m, target);
    for _ in 0..MAX_ROUNDS {
        let ops = ops_in(m, target);
        if !rewrite_ops_greedily(m, &ops, &[&rewrite_value]) {
            break;
        }
        changed = true;
        if !gather_constants(m, target) {
            break;
        }
    }
    changed
}

/// Moves the constants to the start of their function, or of `target`, and merges equal ones.
fn gather_constants(m: &mut Module, target: Op) -> bool {
    let mut homes: FxHashMap<Block, Block> = FxHashMap::default();
    let mut known: FxHashMap<(Block, u64), Op> = FxHashMap::default();
    let mut placed = FxHashSet::default();
    let mut changed = false;
    for op in ops_in(m, target) {
        let Some(block) = m
            .parent_block(op)
            .filter(|_| m.has_trait(op, Trait::Constant))
        else {
            continue;
        };
        let home = *homes
            .entry(block)
            .or_insert_with(|| home_of(m, block, target));
        let first = *known.entry((home, fingerprint(m, op))).or_insert(op);
        if first == op {
            if block != home || m.prev_op(op).is_some_and(|prev| !placed.contains(&prev)) {
                m.move_op(op, m.start_of(home));
                changed = true;
            }
            placed.insert(op);
        } else if are_alike(m, first, op) {
            m.replace_op(op, &[m.result(first)]);
            changed = true;
        }
    }
    changed
}

/// The entry block of the nearest region around `block` that nothing may leave.
fn home_of(m: &Module, mut block: Block, target: Op) -> Block {
    let is_open = |&op: &Op| op != target && !m.has_trait(op, Trait::IsolatedFromAbove);
    while let Some(outer) = m
        .block_owner(block)
        .filter(is_open)
        .and_then(|op| m.parent_block(op))
    {
        block = outer;
    }
    m.parent_region(block)
        .and_then(|region| m.entry_block(region))
        .unwrap_or(block)
}
