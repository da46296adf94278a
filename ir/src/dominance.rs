//! Dominators of the blocks of one region, by iteration in reverse post-order.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Block, Module, Region};

pub struct DominatorTree {
    order: Vec<Block>,
    /// For each block of `order`, the position there of its immediate dominator.
    parents: Vec<usize>,
    positions: FxHashMap<Block, usize>,
    /// For each block of `order`, the numbers that a walk of the tree gives to those it dominates.
    subtrees: Vec<Range<usize>>,
}

impl DominatorTree {
    pub fn new(module: &Module, region: Region) -> DominatorTree {
        let order = reverse_post_order(module, region);
        let positions: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let mut parents = vec![usize::MAX; order.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (from, &block) in order.iter().enumerate() {
                for successor in successors(module, block) {
                    let to = positions[successor];
                    if to == 0 {
                        continue;
                    }
                    let parent = match parents[to] {
                        usize::MAX => from,
                        known => common_ancestor(&parents, known, from),
                    };
                    changed |= std::mem::replace(&mut parents[to], parent) != parent;
                }
            }
        }
        DominatorTree {
            subtrees: subtrees(&parents),
            order,
            parents,
            positions,
        }
    }

    /// The blocks that can be reached, each after those that dominate it.
    pub fn reverse_post_order(&self) -> &[Block] {
        &self.order
    }

    /// The blocks that can be reached, each just before all that it dominates.
    pub fn pre_order(&self) -> Vec<Block> {
        let mut blocks = self.order.clone();
        for (&block, subtree) in self.order.iter().zip(&self.subtrees) {
            blocks[subtree.start] = block;
        }
        blocks
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.order
            .get(self.parents[*self.positions.get(&block)?])
            .copied()
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions.contains_key(&block)
    }

    /// Whether every path to `later` goes through `earlier`.
    pub fn dominates(&self, earlier: Block, later: Block) -> bool {
        match (self.positions.get(&earlier), self.positions.get(&later)) {
            (Some(&earlier), Some(&later)) => {
                self.subtrees[earlier].contains(&self.subtrees[later].start)
            }
            (_, later) => later.is_none(),
        }
    }
}

/// Every block comes after its parent, so one pass back gives the sizes and one forward the starts.
fn subtrees(parents: &[usize]) -> Vec<Range<usize>> {
    let mut sizes = vec![1; parents.len()];
    for block in (1..parents.len()).rev() {
        sizes[parents[block]] += sizes[block];
    }
    let mut ranges = vec![0..1; parents.len()];
    for block in 1..parents.len() {
        let start = ranges[parents[block]].end;
        ranges[parents[block]].end += sizes[block];
        ranges[block] = start..start + 1;
    }
    ranges
}

fn common_ancestor(parents: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b && a != 0 && b != 0 {
        if a > b {
            a = parents[a];
        } else {
            b = parents[b];
        }
    }
    a.min(b)
}

fn successors(module: &Module, block: Block) -> &[Block] {
    module
        .last_op(block)
        .map_or(&[], |op| module.successors(op))
}

fn reverse_post_order(module: &Module, region: Region) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen: rustc_hash::FxHashSet<Block> = module.entry_block(region).into_iter().collect();
    let mut path: Vec<_> = seen
        .iter()
        .map(|&entry| (entry, successors(module, entry).iter()))
        .collect();
    while let Some((block, unvisited)) = path.last_mut() {
        // Visiting the last successor first puts the first one first in the result.
        match unvisited.next_back() {
            Some(&next) if seen.insert(next) => path.push((next, successors(module, next).iter())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
