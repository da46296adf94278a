//! Blocks and branches. Block arguments become phis.
//!
//! Blocks are translated and written in reverse post-order, which puts each after its dominators
//! and after at least one predecessor. A block's phis are written last, when all edges are known.

use kiln_dialects::llvm::{Br, CondBr, Return, Unroll};
use kiln_ir::{Block, DominatorTree, Value};
use rspirv::spirv::{LoopControl, Op};
use rustc_hash::FxHashMap;

use super::Function;
use super::loops::Loops;
use crate::binary::{Id, Section, Val};
use crate::{Located, Outcome, Version};

#[derive(Default)]
pub struct Blocks {
    labels: FxHashMap<Block, Id>,
    /// For each block argument, pairs of a value and the block that it comes from.
    incoming: FxHashMap<Value, Vec<Id>>,
    /// By header.
    hints: FxHashMap<Block, LoopHint>,
    /// The block that holds the only `OpReturn`, if the function has several ways out. Without
    /// optimisation, Intel's CPU runtime skips work-items of a kernel that has more.
    exit: Option<Id>,
}

#[derive(Clone, Copy)]
struct LoopHint {
    latch: Block,
    merge: Block,
    unroll: Unroll,
}

impl Function<'_, '_> {
    pub(super) fn translate_blocks(&mut self) -> Located<()> {
        let module = self.module;
        let dominators = DominatorTree::new(module, self.func.body(module));
        let order = dominators.reverse_post_order();
        for &block in order {
            self.blocks.labels.insert(block, self.code.writer.new_id());
        }
        self.find_hints(&dominators);
        let ends = order.iter().filter_map(|&block| module.terminator(block));
        let returns = ends.filter_map(|op| module.cast::<Return>(op));
        if returns.filter(|op| op.value(module).is_none()).count() > 1 {
            self.blocks.exit = Some(self.code.writer.new_id());
        }
        let mut bodies = Vec::with_capacity(order.len());
        for &block in order {
            self.code.enter(self.blocks.labels[&block]);
            if let Some(&hint) = self.blocks.hints.get(&block) {
                self.declare_loop(block, hint);
            }
            for op in module.ops(block) {
                self.translate(op).map_err(|what| (module.span(op), what))?;
            }
            bodies.push(std::mem::take(&mut self.code.body));
        }
        for (&block, body) in order.iter().zip(bodies) {
            self.write_block(block, body);
        }
        if let Some(exit) = self.blocks.exit {
            let functions = &mut self.code.writer.functions;
            functions.push(Op::Label, &[&[exit]]);
            functions.push(Op::Return, &[]);
        }
        Ok(())
    }

    fn write_block(&mut self, block: Block, body: Section) {
        self.code.effect(Op::Label, &[self.blocks.labels[&block]]);
        for arg in self.module.args(block) {
            if let Some(incoming) = self.blocks.incoming.get(arg) {
                self.code.define(Op::Phi, self.vals[arg], incoming);
            }
        }
        let functions = &mut self.code.writer.functions;
        functions.append(std::mem::take(&mut self.code.body));
        // Only the first block finds any here.
        functions.append(std::mem::take(&mut self.code.variables));
        functions.append(body);
    }

    fn find_hints(&mut self, dominators: &DominatorTree) {
        let module = self.module;
        let mut loops = None;
        for &latch in dominators.reverse_post_order() {
            let Some(unroll) = module
                .terminator(latch)
                .and_then(|op| Unroll::of(module, op))
            else {
                continue;
            };
            let loops = loops.get_or_insert_with(|| Loops::new(module, dominators));
            if let Some((header, merge)) = loops.header_and_merge(latch) {
                self.blocks.hints.insert(
                    header,
                    LoopHint {
                        latch,
                        merge,
                        unroll,
                    },
                );
            }
        }
    }

    /// `OpLoopMerge` must end the header, so the header's ops go to a block of their own.
    fn declare_loop(&mut self, header: Block, hint: LoopHint) {
        let (control, count) = match hint.unroll {
            Unroll::Disable | Unroll::Count(0 | 1) => (LoopControl::DONT_UNROLL, None),
            Unroll::Count(count) if self.allow_version(Version::V1_4) => (
                LoopControl::UNROLL | LoopControl::PARTIAL_COUNT,
                Some(count),
            ),
            _ => (LoopControl::UNROLL, None),
        };
        let (rest, labels) = (self.code.writer.new_id(), &self.blocks.labels);
        let latch = if hint.latch == header {
            rest
        } else {
            labels[&hint.latch]
        };
        self.code.body.push(
            Op::LoopMerge,
            &[
                &[labels[&hint.merge], latch, control.bits()],
                count.as_slice(),
            ],
        );
        self.code.effect(Op::Branch, &[rest]);
        self.code.start_block(rest);
    }

    /// Passes `args` from the current block to `target`, and gives that block's label.
    fn edge(&mut self, target: Block, args: &[Value]) -> Outcome<Id> {
        for (&param, &arg) in self.module.args(target).iter().zip(args) {
            let phi = self.phi(param, arg)?;
            let arg = self.val_as(arg, phi.ty)?;
            let incoming = self.blocks.incoming.entry(param).or_default();
            incoming.extend([arg.id, self.code.label]);
        }
        Ok(self.blocks.labels[&target])
    }

    /// A pointer takes the type that its uses want, or else that of the first value passed to it.
    fn phi(&mut self, param: Value, arg: Value) -> Outcome<Val> {
        if let Some(&phi) = self.vals.get(&param) {
            return Ok(phi);
        }
        let ty = match self.pointee_wanted(param) {
            None => self.val(arg)?.ty,
            wanted => self.type_with_pointee(param, wanted)?,
        };
        let phi = self.code.writer.new_val(ty);
        self.vals.insert(param, phi);
        Ok(phi)
    }

    fn jump(&mut self, target: Block, args: &[Value]) -> Outcome<()> {
        let label = self.edge(target, args)?;
        self.code.effect(Op::Branch, &[label]);
        Ok(())
    }

    pub(super) fn branch(&mut self, op: Br) -> Outcome<()> {
        self.jump(op.dest(self.module), op.args(self.module))
    }

    pub(super) fn conditional_branch(&mut self, op: CondBr) -> Outcome<()> {
        let module = self.module;
        let condition = self.val(op.condition(module))?.id;
        let if_true = self.edge(op.true_dest(module), op.true_args(module))?;
        let (target, args) = (op.false_dest(module), op.false_args(module));
        if target != op.true_dest(module) {
            let if_false = self.edge(target, args)?;
            self.code
                .effect(Op::BranchConditional, &[condition, if_true, if_false]);
            return Ok(());
        }
        // A phi tells its edges apart by their blocks.
        let detour = self.code.writer.new_id();
        self.code
            .effect(Op::BranchConditional, &[condition, if_true, detour]);
        self.code.start_block(detour);
        self.jump(target, args)
    }

    pub(super) fn leave(&mut self, op: Return) -> Outcome<()> {
        match op.value(self.module) {
            Some(value) => {
                let ty = self.return_type()?;
                let value = self.val_as(value, ty)?;
                self.code.effect(Op::ReturnValue, &[value.id]);
            }
            None => match self.blocks.exit {
                Some(exit) => self.code.effect(Op::Branch, &[exit]),
                None => self.code.effect(Op::Return, &[]),
            },
        }
        Ok(())
    }
}
