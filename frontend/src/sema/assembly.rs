//! `asm` with no instructions, which programs use to keep a compiler from moving code.

use kiln_dialects::cir::FenceKind;
use kiln_ir::Span;

use super::Sema;
use crate::names::Symbol;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar};

/// `[name] "constraint"(value)`
pub struct Operand {
    pub name: Option<Symbol>,
    pub constraint: String,
    pub value: ExprId,
}

impl Sema<'_> {
    /// Computes the operands, and gives each output the input that is tied to it.
    pub fn empty_assembly(
        &mut self,
        outputs: &[Operand],
        inputs: &[Operand],
        clobbers_memory: bool,
        span: Span,
    ) -> ExprId {
        let (mut effects, mut writes) = (Vec::new(), Vec::new());
        let mut is_written = vec![false; outputs.len()];
        for input in inputs {
            let value = self.value(input.value);
            match self.tied_output(input, outputs) {
                Some(position) => {
                    let (keep, kept) = self.first_and_later(value);
                    let output = outputs[position].value;
                    let kept = self.in_same_register(kept, output);
                    effects.push(keep);
                    writes.push(self.assign(output, kept));
                    is_written[position] = true;
                }
                None => effects.push(value),
            }
        }
        for (output, _) in outputs.iter().zip(is_written).filter(|entry| !entry.1) {
            effects.push(self.value(output.value));
        }
        effects.extend(writes);
        let is_in_memory = |operand: &Operand| operand.constraint.contains('m');
        let last = match clobbers_memory || outputs.iter().chain(inputs).any(is_in_memory) {
            true => self.add(ExprKind::Fence(FenceKind::ReadWrite), Kind::Void, span),
            false => self.integer(0, Scalar::Int, span),
        };
        self.after_effects(&effects, last)
    }

    fn tied_output(&mut self, input: &Operand, outputs: &[Operand]) -> Option<usize> {
        let position = match input.constraint.strip_prefix('[') {
            Some(name) => outputs.iter().position(|output| {
                output.name.map(|own| self.names.get(own)) == name.strip_suffix(']')
            }),
            None => Some(input.constraint.parse().ok()?).filter(|&at| at < outputs.len()),
        };
        if position.is_none() {
            let message = format!("the constraint `{}` names no output", input.constraint);
            self.error(self.span(input.value), message);
        }
        position
    }

    /// A register keeps a number's bits, whatever type reads them.
    fn in_same_register(&mut self, value: ExprId, output: ExprId) -> ExprId {
        let (from, to) = (self.ty(value), self.ty(output).unqualified());
        match from.has_floats() || to.has_floats() {
            true => self.reinterpret(value, to, self.span(value)),
            false => self.cast(value, to, self.span(value)),
        }
    }
}
