//! Dominators of the blocks of one region, by iteration in reverse post-order.

use rustc_hash::FxHashMap;

use crate::{Block, Module, Region};

pub struct DominatorTree {
    order: Vec<Block>,
    /// For each block of `order`, the position there of its immediate dominator.
    parents: Vec<usize>,
    positions: FxHashMap<Block, usize>,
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
            order,
            parents,
            positions,
        }
    }

    /// The blocks that can be reached, each after those that dominate it.
    pub fn reverse_post_order(&self) -> &[Block] {
        &self.order
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions.contains_key(&block)
    }

    /// Whether every path to `later` goes through `earlier`.
    pub fn dominates(&self, earlier: Block, later: Block) -> bool {
        match (self.positions.get(&earlier), self.positions.get(&later)) {
            (Some(&earlier), Some(&later)) => {
                common_ancestor(&self.parents, earlier, later) == earlier
            }
            (_, later) => later.is_none(),
        }
    }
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
