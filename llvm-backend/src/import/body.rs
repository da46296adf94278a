//! The blocks of a function, in reverse post-order, with arguments in place of their phis.

use std::fmt::Display;

use inkwell::llvm_sys::LLVMOpcode::{LLVMBr, LLVMPHI, LLVMSwitch};
use rustc_hash::{FxHashMap, FxHashSet};

use super::handles::Value;
use super::loops::Loops;
use super::{Outcome, types};

pub struct Body<'m, 'l> {
    pub text: String,
    pub loops: &'l mut Loops<'m>,
    names: FxHashMap<Value<'m>, String>,
    labels: FxHashMap<Value<'m>, String>,
    /// For each pair of blocks, what the phis of the second take from the first.
    edges: FxHashMap<(Value<'m>, Value<'m>), Vec<Value<'m>>>,
    count: usize,
}

impl<'m, 'l> Body<'m, 'l> {
    pub fn new(loops: &'l mut Loops<'m>) -> Self {
        Body {
            text: String::new(),
            loops,
            names: FxHashMap::default(),
            labels: FxHashMap::default(),
            edges: FxHashMap::default(),
            count: 0,
        }
    }

    fn fresh(&mut self, sigil: &str) -> String {
        self.count += 1;
        format!("{sigil}{}", self.count)
    }

    /// Names a parameter or a phi.
    pub fn define(&mut self, value: Value<'m>) -> String {
        let name = self.fresh("%");
        self.names.insert(value, name.clone());
        name
    }

    /// Writes an op with no result.
    pub fn effect(&mut self, op: impl Display) {
        self.text += &format!("  {op}\n");
    }

    /// Writes an op, and gives the name of its result.
    pub fn value(&mut self, op: impl Display) -> String {
        let name = self.fresh("%");
        self.effect(format_args!("{name} = {op}"));
        name
    }

    /// A constant is written again for each use.
    pub fn operand(&mut self, value: Value<'m>) -> Outcome<String> {
        match self.names.get(&value) {
            Some(name) => Ok(name.clone()),
            None if value.is_constant() => self.constant(value),
            None => Err(format!("the operand `{}`", value.text())),
        }
    }

    pub fn operands(&mut self, values: &[Value<'m>]) -> Outcome<Vec<String>> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    pub fn blocks(&mut self, entry: Value<'m>) -> Outcome<()> {
        let order = reverse_post_order(entry);
        for &block in &order {
            let label = self.fresh("^bb");
            self.labels.insert(block, label);
            for instruction in block.instructions() {
                self.loops.note_access_groups(instruction);
                if instruction.opcode() == Some(LLVMPHI) {
                    self.note_phi(block, instruction);
                }
            }
        }
        order
            .into_iter()
            .try_for_each(|block| self.block(block, block == entry))
    }

    fn note_phi(&mut self, block: Value<'m>, phi: Value<'m>) {
        self.define(phi);
        // A predecessor is listed once for each of its edges, always with the same value.
        let incoming: FxHashMap<_, _> = phi.incoming().into_iter().collect();
        for (from, value) in incoming {
            self.edges.entry((from, block)).or_default().push(value);
        }
    }

    fn block(&mut self, block: Value<'m>, is_entry: bool) -> Outcome<()> {
        let all = block.instructions();
        let (phis, rest) = all.split_at(all.partition_point(|one| one.opcode() == Some(LLVMPHI)));
        if !is_entry {
            let arg =
                |phi: &Value<'m>| Ok(format!("{}: {}", self.names[phi], types::held(phi.ty())?));
            let args = phis.iter().map(arg).collect::<Outcome<Vec<_>>>()?;
            let args = if args.is_empty() {
                String::new()
            } else {
                format!("({})", args.join(", "))
            };
            self.text += &format!("{}{args}:\n", self.labels[&block]);
        }
        for &instruction in rest {
            let result = match instruction.opcode() {
                Some(LLVMBr) => self.branch(block, instruction).map(|()| None),
                Some(LLVMSwitch) => self.switch(block, instruction).map(|()| None),
                _ => self.instruction(instruction),
            };
            let result = result.map_err(|what| format!("{what}: `{}`", instruction.text()))?;
            self.names.extend(result.map(|name| (instruction, name)));
        }
        Ok(())
    }

    /// `^bb1(%2 : i32)`
    fn edge(&mut self, from: Value<'m>, to: Value<'m>) -> Outcome<String> {
        let Some(values) = self.edges.get(&(from, to)).cloned() else {
            return Ok(self.labels[&to].clone());
        };
        let types = values.iter().map(|value| types::held(value.ty()));
        let (types, names) = (types.collect::<Outcome<Vec<_>>>()?, self.operands(&values)?);
        Ok(format!(
            "{}({} : {})",
            self.labels[&to],
            names.join(", "),
            types.join(", ")
        ))
    }

    fn branch(&mut self, block: Value<'m>, branch: Value<'m>) -> Outcome<()> {
        let edges = block
            .successors()
            .into_iter()
            .map(|to| self.edge(block, to));
        let edges = edges.collect::<Outcome<Vec<_>>>()?;
        let annotation = self.loops.of_branch(branch);
        if let [edge] = &edges[..] {
            self.effect(format_args!("llvm.br {edge}{annotation}"));
        } else {
            let condition = self.operand(branch.operands()[0])?;
            self.effect(format_args!(
                "llvm.cond_br {condition}, {}{annotation}",
                edges.join(", ")
            ));
        }
        Ok(())
    }

    /// A chain of comparisons.
    fn switch(&mut self, block: Value<'m>, switch: Value<'m>) -> Outcome<()> {
        let (selector, successors) = (switch.operands()[0], block.successors());
        let (ty, selector) = (types::held(selector.ty())?, self.operand(selector)?);
        let annotation = self.loops.of_branch(switch);
        for (case, &to) in switch.cases().into_iter().zip(&successors[1..]) {
            let (case, edge, next) = (
                self.operand(case)?,
                self.edge(block, to)?,
                self.fresh("^bb"),
            );
            let is_case = self.value(format_args!("llvm.icmp \"eq\" {selector}, {case} : {ty}"));
            self.effect(format_args!(
                "llvm.cond_br {is_case}, {edge}, {next}{annotation}\n{next}:"
            ));
        }
        let default = self.edge(block, successors[0])?;
        self.effect(format_args!("llvm.br {default}{annotation}"));
        Ok(())
    }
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
