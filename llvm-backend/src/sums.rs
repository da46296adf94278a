//! Orders each sum of integer vectors, and each chain of `xor`s, so that the term which is ready
//! last comes last.
//!
//! A round of a hash or a cipher waits for the one before, and LLVM would put its constant and its message word
//! on that path too.

use std::collections::HashMap;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode, InstructionValue};

use crate::fences::{Built, bits_of, fenced};
use crate::instructions;

/// A shorter path is not what a kernel waits for, and may be an address that LLVM wants to see.
const LONG_PATH: u32 = 16;
const MOST_TERMS: usize = 16;

/// No pass but code generation may follow.
pub fn shorten<'c>(context: &'c Context, module: &Module<'c>) -> Built<()> {
    let builder = context.create_builder();
    // The longest path of arithmetic to each instruction.
    let mut depths: HashMap<InstructionValue, u32> = HashMap::new();
    for root in instructions(module) {
        let depth = |value: BasicValueEnum<'c>| {
            (value.as_instruction_value()).map_or(0, |op| depths.get(&op).copied().unwrap_or(0))
        };
        let own = operands(root).map(depth).max().unwrap_or(0) + 1;
        let (mut terms, mut inner) = (Vec::new(), Vec::new());
        if own >= LONG_PATH && is_sum(root) && !is_inner(root) {
            collect(root, &mut terms, &mut inner);
        }
        if terms.len() < 3 {
            depths.insert(root, own);
            continue;
        }
        let mut terms = Vec::from_iter(terms.into_iter().map(|term| (depth(term), term)));
        builder.position_before(&root);
        while terms.len() > 1 {
            terms.sort_by_key(|&(depth, term)| std::cmp::Reverse((depth, !is_constant(term))));
            let [(_, early), (depth, late)] = [(); 2].map(|()| terms.pop().expect("two are left"));
            let mut sum = builder.build_binop(root.get_opcode(), late, early, "")?;
            let is_add = root.get_opcode() == InstructionOpcode::Add;
            if is_add && is_constant(early) && !is_constant(late) && !terms.is_empty() {
                // The code generator would move the constant to the end again.
                let vector = sum.into_vector_value();
                let floats =
                    (context.f32_type()).vec_type(bits_of(context, vector.get_type()) / 32);
                sum = fenced(context, module, &builder, vector, floats)?.into();
            }
            terms.push((depth + 1, sum));
        }
        let (depth, sum) = terms[0];
        // Only constants would fold away, and such a sum is on no long path.
        let sum = sum.as_instruction_value().ok_or("a long sum is constant")?;
        depths.insert(sum, depth);
        root.replace_all_uses_with(&sum);
        for old in inner {
            depths.remove(&old);
            old.erase_from_basic_block();
        }
    }
    Ok(())
}

fn is_constant(term: BasicValueEnum) -> bool {
    matches!(term, BasicValueEnum::VectorValue(vector) if vector.is_const())
}

fn operands<'c>(op: InstructionValue<'c>) -> impl Iterator<Item = BasicValueEnum<'c>> {
    // Those of other instructions may be labels or metadata, and no long path leads through them.
    use InstructionOpcode::*;
    let is_arithmetic = matches!(
        op.get_opcode(),
        Add | Sub
            | Mul
            | And
            | Or
            | Xor
            | Shl
            | LShr
            | AShr
            | Call
            | ShuffleVector
            | BitCast
            | Select
            | ZExt
            | GetElementPtr
            | Load
    );
    let count = if is_arithmetic {
        op.get_num_operands()
    } else {
        0
    };
    (0..count).filter_map(move |index| op.get_operand(index)?.value())
}

fn is_sum(op: InstructionValue) -> bool {
    let is_wide = || {
        let vector = op.get_type().into_vector_type();
        let bits = vector.get_element_type().into_int_type().get_bit_width();
        bits >= 32 && (bits * vector.get_size()).is_power_of_two() && vector.get_size() > 1
    };
    match op.get_opcode() {
        InstructionOpcode::Add | InstructionOpcode::Xor if op.get_type().is_vector_type() => {
            is_wide()
        }
        InstructionOpcode::Xor => op.get_type().into_int_type().get_bit_width() >= 32,
        _ => false,
    }
}

/// Whether the sum `op` is only a term of another in its block.
fn is_inner(op: InstructionValue) -> bool {
    let only_use = op
        .get_first_use()
        .filter(|first| first.get_next_use().is_none());
    let user = only_use.and_then(|only| {
        BasicValueEnum::try_from(only.get_user())
            .ok()?
            .as_instruction_value()
    });
    user.is_some_and(|user| {
        user.get_opcode() == op.get_opcode() && user.get_parent() == op.get_parent()
    })
}

/// Adds the terms of `sum`, and the additions that join them, each before those that it uses.
fn collect<'c>(
    sum: InstructionValue<'c>,
    terms: &mut Vec<BasicValueEnum<'c>>,
    inner: &mut Vec<InstructionValue<'c>>,
) {
    inner.push(sum);
    for operand in operands(sum) {
        match operand.as_instruction_value() {
            Some(op) if inner.len() < MOST_TERMS && is_sum(op) && is_inner(op) => {
                collect(op, terms, inner)
            }
            _ => terms.push(operand),
        }
    }
}
