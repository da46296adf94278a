//! Functions, their blocks, and branches. A phi becomes an argument of its block.

use rspirv::spirv::{FunctionControl, FunctionParameterAttribute, LoopControl, Op};
use rustc_hash::FxHashMap;

use super::{Code, Val, list, order, types_of};
use crate::Outcome;
use crate::instruction::{Id, Instruction};
use crate::types::{Kind, VOID};

#[derive(Default)]
struct Blocks {
    /// What each edge passes to the phis of its target, by its source and its target.
    passed: FxHashMap<(Id, Id), Vec<Id>>,
    /// For the header of each loop so far: the attribute of its back edge.
    annotations: FxHashMap<Id, String>,
    present: Id,
}

impl Code<'_, '_, '_> {
    pub(super) fn function(&mut self, symbol: &str, all: &[Instruction]) -> Outcome<String> {
        let (unit, head) = (self.unit, all[0]);
        let start = all
            .iter()
            .position(|it| it.op == Op::Label)
            .unwrap_or(all.len());
        let mut params = Vec::new();
        for it in all[..start]
            .iter()
            .filter(|it| it.op == Op::FunctionParameter)
        {
            let param = self.define(it)?;
            let mut text = if start < all.len() {
                format!("{param}: {}", param.ty)
            } else {
                param.ty.to_string()
            };
            if unit.has_attribute(it.id, FunctionParameterAttribute::ByVal) {
                text += &format!(" {{llvm.byval = {}}}", unit.types.pointee(param.ty)?);
            }
            params.push(text);
        }
        let signature = match unit.types.get(head.ty)? {
            VOID => format!("({})", list(params)),
            result => format!("({}) -> {result}", list(params)),
        };
        if start == all.len() {
            self.linker.declare(symbol, &signature);
            return Ok(String::new());
        }
        self.blocks(all)?;
        let is_kernel = unit.kernels.iter().any(|kernel| kernel.0 == head.id);
        let convention = if is_kernel {
            "spir_kernelcc"
        } else {
            "spir_funccc"
        };
        // At -O0 clang forbids all inlining, and leaves every variable in memory.
        let control = FunctionControl::from_bits_retain(head.arg(0)?);
        let is_kept = control.contains(FunctionControl::DONT_INLINE)
            && !all.iter().any(|it| it.op == Op::Variable);
        let attributes = if is_kept {
            "attributes {no_inline}"
        } else {
            ""
        };
        let (prologue, first, text) = (&self.prologue, all[start].id, &self.text);
        Ok(format!(
            "llvm.func {convention} {symbol}{signature} {attributes} {{\n{prologue}llvm.br ^b{first}\n{text}}}\n"
        ))
    }

    fn define(&mut self, it: &Instruction) -> Outcome<Val> {
        let value = self.fresh(self.unit.types.get(it.ty)?);
        self.values.insert(it.id, value);
        Ok(value)
    }

    fn blocks(&mut self, all: &[Instruction]) -> Outcome<()> {
        let mut blocks = Blocks::default();
        let ordered = order::blocks(self.unit, all);
        for block in &ordered {
            for (position, phi) in block.iter().filter(|it| it.op == Op::Phi).enumerate() {
                for &[value, source] in phi.args.as_chunks().0 {
                    let passed = blocks.passed.entry((source, block[0].id)).or_default();
                    // Two cases of a switch may lead to one block.
                    passed.extend((passed.len() == position).then_some(value));
                }
            }
        }
        for block in ordered {
            blocks.present = block[0].id;
            let phis = block
                .iter()
                .filter(|it| it.op == Op::Phi)
                .map(|phi| self.define(phi));
            let phis = phis.collect::<Outcome<Vec<_>>>()?;
            match list(phis.iter().map(|phi| format!("{phi}: {}", phi.ty))) {
                none if none.is_empty() => self.line(format_args!("^b{}:", blocks.present)),
                args => self.line(format_args!("^b{}({args}):", blocks.present)),
            }
            for it in &block[1..] {
                self.statement(it, &mut blocks)
                    .map_err(|problem| it.locate(&problem))?;
            }
        }
        Ok(())
    }

    fn edge(&mut self, target: Id, blocks: &Blocks) -> Outcome<String> {
        let Some(passed) = blocks.passed.get(&(blocks.present, target)) else {
            return Ok(format!("^b{target}"));
        };
        let values = self.operands(passed)?;
        Ok(format!(
            "^b{target}({} : {})",
            list(&values),
            types_of(&values)
        ))
    }

    /// Goes on in a new block unless `condition` holds.
    pub(super) fn branch_if(&mut self, condition: Val, target: &str) {
        let next = self.fresh(VOID).name;
        self.line(format_args!(
            "llvm.cond_br {condition}, {target}, ^n{next}\n^n{next}:"
        ));
    }

    fn statement(&mut self, it: &Instruction, blocks: &mut Blocks) -> Outcome<()> {
        let annotation = |targets: &[Id]| {
            let found = targets
                .iter()
                .find_map(|target| blocks.annotations.get(target));
            found.cloned().unwrap_or_default()
        };
        match (it.op, it.args) {
            (Op::Phi | Op::Line | Op::NoLine | Op::Nop | Op::SelectionMerge, _) => {}
            (
                Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR | Op::LoopControlINTEL,
                _,
            ) => {}
            (Op::LoopMerge, [_, _, control, literals @ ..]) => {
                let annotation = loop_annotation(LoopControl::from_bits_retain(*control), literals);
                blocks
                    .annotations
                    .extend(annotation.map(|text| (blocks.present, text)));
            }
            (Op::Branch, &[target]) => {
                let (annotation, edge) = (annotation(&[target]), self.edge(target, blocks)?);
                self.line(format_args!("llvm.br {edge} {annotation}"));
            }
            (Op::BranchConditional, &[condition, taken, other, ..]) => {
                let (annotation, condition) = (annotation(&[taken, other]), self.value(condition)?);
                let (taken, other) = (self.edge(taken, blocks)?, self.edge(other, blocks)?);
                self.line(format_args!(
                    "llvm.cond_br {condition}, {taken}, {other} {annotation}"
                ));
            }
            (Op::Switch, [selector, default, cases @ ..]) => {
                let selector = self.value(*selector)?;
                for case in cases.chunks_exact(if selector.ty.kind == Kind::Int(64) {
                    3
                } else {
                    2
                }) {
                    let (&target, words) = case.split_last().expect("it has two or three");
                    let bits = words
                        .iter()
                        .rfold(0, |high, &low| high << 32 | u64::from(low));
                    let (number, edge) =
                        (self.number(bits, selector.ty), self.edge(target, blocks)?);
                    let is_case = self.compare("eq", selector, number);
                    self.branch_if(is_case, &edge);
                }
                let edge = self.edge(*default, blocks)?;
                self.line(format_args!("llvm.br {edge}"));
            }
            (Op::Return, _) => self.line("llvm.return"),
            (Op::ReturnValue, &[value]) => {
                let value = self.value(value)?;
                self.line(format_args!("llvm.return {value} : {}", value.ty));
            }
            (Op::Unreachable, _) => self.line("llvm.unreachable"),
            _ => {
                let ty = if it.ty == 0 {
                    VOID
                } else {
                    self.unit.types.get(it.ty)?
                };
                let result = self.instruction(it, ty)?;
                // What stands for it may be a pointer to something else.
                self.values.insert(it.id, Val { ty, ..result });
            }
        }
        Ok(())
    }
}

fn loop_annotation(control: LoopControl, literals: &[u32]) -> Option<String> {
    // Each of the five bits below `PartialCount` has a literal too.
    let earlier = (control.bits() & 0xF8).count_ones() as usize;
    let unroll = match literals.get(earlier) {
        Some(count) if control.contains(LoopControl::PARTIAL_COUNT) => {
            format!("count = {count} : i32")
        }
        _ if control.contains(LoopControl::DONT_UNROLL) => "disable = true".into(),
        _ if control.contains(LoopControl::UNROLL) => "disable = false".into(),
        _ => return None,
    };
    Some(format!(
        "{{loop_annotation = #llvm.loop_annotation<unroll = <{unroll}>>}}"
    ))
}
