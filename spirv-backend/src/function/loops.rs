//! Finds the blocks that `OpLoopMerge` names, for the loops that have hints.
//!
//! Kernels need no structured control flow, so a loop that does not fit only loses its hint.

use kiln_ir::{Block, DominatorTree, Module};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Loops<'a> {
    module: &'a Module,
    dominators: &'a DominatorTree,
    predecessors: FxHashMap<Block, Vec<Block>>,
    taken: FxHashSet<Block>,
}

fn successors(module: &Module, block: Block) -> &[Block] {
    module
        .terminator(block)
        .map_or(&[], |op| module.successors(op))
}

impl<'a> Loops<'a> {
    pub fn new(module: &'a Module, dominators: &'a DominatorTree) -> Loops<'a> {
        let mut predecessors = FxHashMap::<Block, Vec<Block>>::default();
        for &block in dominators.reverse_post_order() {
            for &successor in successors(module, block) {
                predecessors.entry(successor).or_default().push(block);
            }
        }
        Loops {
            module,
            dominators,
            predecessors,
            taken: FxHashSet::default(),
        }
    }

    /// The header and the merge block of the loop that `latch` repeats, if `latch` is its only
    /// way back, it has one way out, and no loop that was asked for earlier ends there.
    pub fn header_and_merge(&mut self, latch: Block) -> Option<(Block, Block)> {
        let dominates = |earlier, later| self.dominators.dominates(earlier, later);
        let mut targets = successors(self.module, latch).iter().copied();
        let header = targets.find(|&target| dominates(target, latch))?;
        let is_other_latch = |&from: &Block| from != latch && dominates(header, from);
        if self.predecessors[&header].iter().any(is_other_latch) {
            return None;
        }
        let blocks = self.blocks(header, latch);
        let mut exits = blocks
            .iter()
            .flat_map(|&block| successors(self.module, block))
            .filter(|target| !blocks.contains(target));
        let merge = *exits.next()?;
        let fits = exits.all(|&exit| exit == merge) && dominates(header, merge);
        (fits && self.taken.insert(merge)).then_some((header, merge))
    }

    fn blocks(&self, header: Block, latch: Block) -> FxHashSet<Block> {
        let mut blocks = FxHashSet::from_iter([header]);
        let mut pending = vec![latch];
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(&self.predecessors[&block]);
            }
        }
        blocks
    }
}
