//! Keeps the threads of a warp together, for code that asks which of them are active.
//!
//! Threads that are furthest behind in the control flow run first. So the paths of a branch meet
//! again where they join, and a loop's round ends for all before the next begins.

use crate::ptx::{Function, Module};
use crate::semantics::Action;

/// How far on a thread is within one function: the rank of a basic block, and an instruction.
pub type Progress = (usize, usize);

/// A function's basic blocks, in an order where only the edges back to a loop's head go backwards.
pub struct Order {
    /// The first instruction of each block.
    starts: Vec<usize>,
    successors: Vec<Vec<usize>>,
    ranks: Vec<usize>,
    /// For a loop's head, the rank of the loop's last block.
    ends: Vec<usize>,
}

/// `None` unless `module` has an `activemask`.
pub fn orders(module: &Module) -> Option<Vec<Order>> {
    let mut instructions = module.functions.iter().flat_map(|function| &function.body);
    let asks = instructions.any(|instruction| matches!(instruction.action, Action::ActiveMask));
    asks.then(|| module.functions.iter().map(Order::of).collect())
}

impl Order {
    fn of(function: &Function) -> Order {
        let body = &function.body;
        let mut starts = vec![0];
        for (at, instruction) in body.iter().enumerate() {
            match &instruction.action {
                Action::Jump(targets) => starts.extend(targets.iter().chain([&(at + 1)])),
                Action::Return | Action::Exit | Action::Trap => starts.push(at + 1),
                _ => {}
            }
        }
        starts.retain(|&start| start < body.len());
        starts.sort_unstable();
        starts.dedup();
        let successors = (0..starts.len()).map(|block| {
            let end = starts.get(block + 1).copied().unwrap_or(body.len());
            let last = &body[end - 1];
            let (mut targets, goes_on) = match &last.action {
                Action::Jump(targets) => (targets.clone(), last.guard.is_some()),
                Action::Return | Action::Exit | Action::Trap => (Vec::new(), last.guard.is_some()),
                _ => (Vec::new(), true),
            };
            targets.extend(goes_on.then_some(end));
            let blocks = targets.iter().map(|target| starts.binary_search(target));
            blocks.flatten().collect()
        });
        let mut order = Order {
            successors: successors.collect(),
            ranks: vec![0; starts.len()],
            ends: vec![0; starts.len()],
            starts,
        };
        order.rank(&Vec::from_iter(0..order.starts.len()), &mut 0);
        order
    }

    /// Ranks each strongly connected part of `blocks` in turn: its head, and then the rest likewise.
    fn rank(&mut self, blocks: &[usize], next: &mut usize) {
        let mut left = vec![false; self.starts.len()];
        blocks.iter().for_each(|&block| left[block] = true);
        let (mut unseen, mut finished) = (left.clone(), Vec::new());
        for &block in blocks {
            self.visit(block, &mut unseen, &mut finished);
        }
        let mut predecessors = vec![Vec::new(); left.len()];
        for &block in blocks {
            for &successor in &self.successors[block] {
                predecessors[successor].push(block);
            }
        }
        for head in finished.into_iter().rev() {
            if !std::mem::take(&mut left[head]) {
                continue;
            }
            let (mut rest, mut pending) = (Vec::new(), predecessors[head].clone());
            while let Some(block) = pending.pop() {
                if std::mem::take(&mut left[block]) {
                    rest.push(block);
                    pending.extend(&predecessors[block]);
                }
            }
            self.ranks[head] = *next;
            *next += 1;
            if !rest.is_empty() {
                // A search that starts where the loop does finds the heads of inner loops first.
                rest.sort_by_key(|block| !self.successors[head].contains(block));
                self.rank(&rest, next);
            }
            self.ends[head] = *next - 1;
        }
    }

    fn visit(&self, block: usize, unseen: &mut [bool], finished: &mut Vec<usize>) {
        if std::mem::take(&mut unseen[block]) {
            for &successor in &self.successors[block] {
                self.visit(successor, unseen, finished);
            }
            finished.push(block);
        }
    }

    fn block_of(&self, at: usize) -> usize {
        self.starts.partition_point(|&start| start <= at) - 1
    }

    pub fn starts_block(&self, at: usize) -> bool {
        self.starts.binary_search(&at).is_ok()
    }

    /// That of a thread at the instruction `at`, which came there from `last`.
    pub fn progress(&self, last: Option<usize>, at: usize) -> Progress {
        let block = self.block_of(at);
        let is_back = |last| self.ranks[self.block_of(last)] >= self.ranks[block];
        match last.filter(|_| self.starts_block(at)).is_some_and(is_back) {
            true => (self.ends[block], usize::MAX - self.ranks[block]),
            false => (self.ranks[block], at),
        }
    }
}
