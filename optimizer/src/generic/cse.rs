//! Replaces an op by a like one that dominates it, and as MLIR's pass does drops unused ones.

use kiln_dialects::{cir, llvm};
use kiln_ir::{Block, DominatorTree, Effect, Module, Op, Region, Trait, with_stack};
use rustc_hash::FxHashMap;

use crate::cse::{are_alike, fingerprint};

pub(super) fn cse(m: &mut Module, target: Op) -> bool {
    let mut pass = Cse::default();
    pass.regions(m, target);
    pass.changed
}

#[derive(Default)]
struct Cse {
    /// The ops that dominate the one at hand, by fingerprint and by the `era` of what they read.
    known: FxHashMap<(u64, u64), Op>,
    /// The keys of `known`, oldest first.
    learned: Vec<(u64, u64)>,
    /// Goes up wherever memory may have changed: at a write, and at the start of a block.
    era: u64,
    changed: bool,
}

impl Cse {
    fn regions(&mut self, m: &mut Module, op: Op) {
        for region in m.regions(op).to_vec() {
            with_stack(|| self.region(m, region));
        }
    }

    fn region(&mut self, m: &mut Module, region: Region) {
        let (tree, outer) = (DominatorTree::new(m, region), self.learned.len());
        let mut path: Vec<(Block, usize)> = Vec::new();
        for block in tree.pre_order() {
            while let Some((_, count)) = path.pop_if(|top| !tree.dominates(top.0, block)) {
                self.forget_after(count);
            }
            path.push((block, self.learned.len()));
            self.era += 1;
            m.op_list(block).into_iter().for_each(|op| self.op(m, op));
        }
        self.forget_after(outer);
    }

    fn forget_after(&mut self, count: usize) {
        for key in self.learned.drain(count..) {
            self.known.remove(&key);
        }
    }

    fn op(&mut self, m: &mut Module, op: Op) {
        if m.is_dead(op) {
            m.erase(op);
            self.changed = true;
            return;
        }
        if !m.has_trait(op, Trait::IsolatedFromAbove) {
            self.regions(m, op);
        } else if !m.is::<cir::Func>(op) {
            self.changed |= cse(m, op);
        }
        match m.effect(op) {
            Effect::Writes => self.era += 1,
            _ if m.results(op).len() != 1 => {}
            // Each of these makes a variable of its own.
            _ if m.is::<cir::Alloca>(op) || m.is::<llvm::Alloca>(op) => {}
            Effect::Reads => self.reuse(m, op, self.era),
            Effect::Pure | Effect::NoMemoryEffect => self.reuse(m, op, 0),
        }
    }

    fn reuse(&mut self, m: &mut Module, op: Op, era: u64) {
        let key = (fingerprint(m, op), era);
        let earlier = *self.known.entry(key).or_insert(op);
        if earlier == op {
            self.learned.push(key);
        } else if are_alike(m, earlier, op) {
            m.replace_op(op, &[m.result(earlier)]);
            self.changed = true;
        }
    }
}
