//! The blocks of a function, in reverse post-order, with arguments in place of their phis.

use inkwell::llvm_sys::LLVMOpcode::{LLVMBr, LLVMPHI, LLVMSwitch};
use kiln_dialects::llvm::loop_annotation::LOOP_ANNOTATION;
use kiln_dialects::llvm::{Br, CondBr, ICmp, IntPredicate};
use kiln_ir::{self as ir, Block, Builder, InsertPoint, Region};
use rustc_hash::{FxHashMap, FxHashSet};

use super::handles::Value;
use super::loops::Loops;
use super::{Outcome, types};

pub struct Body<'m, 'b> {
    pub b: Builder<'b>,
    pub loops: &'b mut Loops<'m>,
    values: FxHashMap<Value<'m>, ir::Value>,
    blocks: FxHashMap<Value<'m>, Block>,
    /// For each pair of blocks, what the phis of the second take from the first.
    edges: FxHashMap<(Value<'m>, Value<'m>), Vec<Value<'m>>>,
}

impl<'m, 'b> Body<'m, 'b> {
    pub fn new(b: Builder<'b>, loops: &'b mut Loops<'m>) -> Self {
        Body {
            b,
            loops,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            edges: FxHashMap::default(),
        }
    }

    pub fn held_type(&mut self, value: Value<'m>) -> Outcome<ir::Type> {
        types::held(&mut self.b, value.ty())
    }

    /// Refuses values that are held in a wider type, for a use that needs their exact size.
    pub fn require_stored(&mut self, values: &[Value<'m>]) -> Outcome<()> {
        (values.iter()).try_for_each(|value| types::stored(&mut self.b, value.ty()).map(drop))
    }

    /// A constant is built again for each use.
    pub fn operand(&mut self, value: Value<'m>) -> Outcome<ir::Value> {
        match self.values.get(&value) {
            Some(&known) => Ok(known),
            None if value.is_constant() => self.constant(value),
            None => Err(format!("the operand `{}`", value.text())),
        }
    }

    pub fn operands(&mut self, values: &[Value<'m>]) -> Outcome<Vec<ir::Value>> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    /// Fills the empty `region` with the blocks that `entry` leads to.
    pub fn fill(&mut self, region: Region, params: &[Value<'m>], entry: Value<'m>) -> Outcome<()> {
        let order = reverse_post_order(entry);
        for &block in &order {
            let new = self.b.create_block(&[]);
            self.blocks.insert(block, new);
            for instruction in block.instructions() {
                self.loops.note_access_groups(instruction);
                if instruction.opcode() == Some(LLVMPHI) {
                    self.phi(block, instruction).map_err(at(instruction))?;
                }
            }
        }
        for &param in params {
            self.add_argument(entry, param)?;
        }
        for block in order {
            self.enter(region, self.blocks[&block]);
            for instruction in block.instructions() {
                let result = match instruction.opcode() {
                    Some(LLVMPHI) => continue,
                    Some(LLVMBr) => self.branch(block, instruction).map(|()| None),
                    Some(LLVMSwitch) => self.switch(region, block, instruction).map(|()| None),
                    _ => self.instruction(instruction),
                };
                let result = result.map_err(at(instruction))?;
                self.values.extend(result.map(|value| (instruction, value)));
            }
        }
        Ok(())
    }

    fn enter(&mut self, region: Region, block: Block) {
        self.b.attach_block(region, block);
        self.b.point = InsertPoint::End(block);
    }

    fn add_argument(&mut self, block: Value<'m>, value: Value<'m>) -> Outcome<()> {
        let ty = self.held_type(value)?;
        let argument = self.b.add_arg(self.blocks[&block], ty);
        self.values.insert(value, argument);
        Ok(())
    }

    fn phi(&mut self, block: Value<'m>, phi: Value<'m>) -> Outcome<()> {
        // A predecessor is listed once for each of its edges, always with the same value.
        let incoming: FxHashMap<_, _> = phi.incoming().into_iter().collect();
        for (from, value) in incoming {
            self.edges.entry((from, block)).or_default().push(value);
        }
        self.add_argument(block, phi)
    }

    /// The block that stands for `to`, and the arguments that it gets.
    fn edge(&mut self, from: Value<'m>, to: Value<'m>) -> Outcome<(Block, Vec<ir::Value>)> {
        let values = self.edges.get(&(from, to)).cloned().unwrap_or_default();
        Ok((self.blocks[&to], self.operands(&values)?))
    }

    fn branch(&mut self, block: Value<'m>, branch: Value<'m>) -> Outcome<()> {
        let successors = block.successors();
        let (first, first_args) = self.edge(block, successors[0])?;
        let op = if let Some(&other) = successors.get(1) {
            let (second, second_args) = self.edge(block, other)?;
            let condition = self.operand(branch.operands()[0])?;
            let b = &mut self.b;
            CondBr::build(b, condition, &first_args, &second_args, first, second).0
        } else {
            Br::build(&mut self.b, &first_args, first).0
        };
        let annotation = self.loops.of_branch(&mut self.b, branch);
        self.b.set_attr(op, LOOP_ANNOTATION, annotation);
        Ok(())
    }

    /// A chain of comparisons.
    fn switch(&mut self, region: Region, block: Value<'m>, switch: Value<'m>) -> Outcome<()> {
        let (selector, successors) = (self.operand(switch.operands()[0])?, block.successors());
        let annotation = self.loops.of_branch(&mut self.b, switch);
        for (case, &to) in switch.cases().into_iter().zip(&successors[1..]) {
            let (case, (to, args)) = (self.operand(case)?, self.edge(block, to)?);
            let b = &mut self.b;
            let next = b.create_block(&[]);
            let is_case = ICmp::build(b, selector, case, IntPredicate::Eq);
            let op = CondBr::build(b, is_case, &args, &[], to, next);
            op.set_loop_annotation(b, annotation);
            self.enter(region, next);
        }
        let (default, args) = self.edge(block, successors[0])?;
        let op = Br::build(&mut self.b, &args, default);
        op.set_loop_annotation(&mut self.b, annotation);
        Ok(())
    }
}

/// Adds to a refusal the instruction that it is about.
fn at(instruction: Value) -> impl Fn(String) -> String {
    move |what| format!("{what}: `{}`", instruction.text())
}

fn reverse_post_order(entry: Value) -> Vec<Value> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([entry]));
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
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
