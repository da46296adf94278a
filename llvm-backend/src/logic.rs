//! Makes one `vpternlog` of any bitwise function of three vectors. LLVM joins only two operations, and
//! so takes three instructions for the majority function of a hash.

use std::collections::HashSet;

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::VectorType;
use inkwell::values::{BasicValue, InstructionOpcode, InstructionValue, VectorValue};

use crate::fences::{Built, bits_of};
use crate::instructions;

/// The truth table of each input alone.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
const OPS: std::ops::RangeInclusive<usize> = 3..=8;
const REGISTER_BITS: u32 = 512;

/// No pass but code generation may follow.
pub fn join<'c>(context: &'c Context, module: &Module<'c>) -> Built<()> {
    let (builder, mut joined) = (context.create_builder(), HashSet::new());
    for root in Vec::from_iter(instructions(module)).into_iter().rev() {
        if joined.contains(&root) || !is_logic(root) {
            continue;
        }
        let (mut tree, ty) = (Tree::default(), root.get_type().into_vector_type());
        let bits = bits_of(context, ty);
        let fits = bits >= REGISTER_BITS && bits.is_power_of_two();
        let Some(table) = tree
            .add(root)
            .filter(|_| fits && OPS.contains(&tree.ops.len()))
        else {
            continue;
        };
        builder.position_before(&root);
        let inputs = [0, 1, 2].map(|at| tree.inputs[at % tree.inputs.len()]);
        let result = look_up(context, module, &builder, inputs, table)?;
        root.replace_all_uses_with(&result.as_instruction_value().ok_or("it is a call")?);
        for op in tree.ops {
            joined.insert(op);
            op.erase_from_basic_block();
        }
    }
    Ok(())
}

fn is_logic(op: InstructionValue) -> bool {
    use InstructionOpcode::*;
    matches!(op.get_opcode(), And | Or | Xor) && op.get_type().is_vector_type()
}

#[derive(Default)]
struct Tree<'c> {
    /// Each comes before those that it uses, which nothing else does.
    ops: Vec<InstructionValue<'c>>,
    inputs: Vec<VectorValue<'c>>,
}

impl<'c> Tree<'c> {
    /// Gives the truth table of `op`, unless there are too many inputs.
    fn add(&mut self, op: InstructionValue<'c>) -> Option<u8> {
        self.ops.push(op);
        let (left, right) = (self.operand(op, 0)?, self.operand(op, 1)?);
        Some(match op.get_opcode() {
            InstructionOpcode::And => left & right,
            InstructionOpcode::Or => left | right,
            _ => left ^ right,
        })
    }

    fn operand(&mut self, user: InstructionValue<'c>, index: u32) -> Option<u8> {
        let value = user.get_operand(index)?.value()?.into_vector_value();
        let is_inner = |op: &InstructionValue| {
            let has_one_use = op
                .get_first_use()
                .is_some_and(|it| it.get_next_use().is_none());
            is_logic(*op) && has_one_use && op.get_parent() == user.get_parent()
        };
        if let Some(op) = value.as_instruction_value().filter(is_inner) {
            return (self.ops.len() < *OPS.end()).then(|| self.add(op))?;
        }
        if !self.inputs.contains(&value) {
            self.inputs.push(value);
        }
        let position = self.inputs.iter().position(|&input| input == value)?;
        INPUTS.get(position).copied()
    }
}

/// Halves the vectors until they are one register each.
fn look_up<'c>(
    context: &'c Context,
    module: &Module<'c>,
    builder: &Builder<'c>,
    inputs: [VectorValue<'c>; 3],
    table: u8,
) -> Built<VectorValue<'c>> {
    let (ty, word) = (inputs[0].get_type(), context.i32_type());
    let pick = |first, second, lanes: std::ops::Range<u32>| {
        let lanes = Vec::from_iter(lanes.map(|lane| word.const_int(lane.into(), false)));
        builder.build_shuffle_vector(first, second, VectorType::const_vector(&lanes), "")
    };
    if bits_of(context, ty) > REGISTER_BITS {
        let half = ty.get_size() / 2;
        let [low, high] = [0, half].map(|start| {
            let [a, b, c] = inputs.map(|input| pick(input, input, start..start + half));
            look_up(context, module, builder, [a?, b?, c?], table)
        });
        return Ok(pick(low?, high?, 0..2 * half)?);
    }
    let words = word.vec_type(REGISTER_BITS / 32);
    let [a, b, c] = inputs.map(|input| builder.build_bit_cast(input, words, ""));
    let args = [
        a?.into(),
        b?.into(),
        c?.into(),
        word.const_int(table.into(), false).into(),
    ];
    let function = Intrinsic::find("llvm.x86.avx512.pternlog.d.512")
        .and_then(|intrinsic| intrinsic.get_declaration(module, &[]))
        .ok_or("LLVM has no `pternlog`")?;
    let result = builder
        .build_call(function, &args, "")?
        .try_as_basic_value();
    let result = result.basic().ok_or("`pternlog` has a result")?;
    Ok(builder.build_bit_cast(result, ty, "")?.into_vector_value())
}
