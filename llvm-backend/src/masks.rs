//! Keeps masks as lanes of 32 bits, from the comparison that makes one to the op that obeys it.
//!
//! LLVM's passes turn them into vectors of `i1`. Before AVX-512 those have no registers, so the code
//! generator would pack each into bytes and spread it again, several times in a round of a loop.

use inkwell::IntPredicate;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::{AnyTypeEnum, VectorType};
use inkwell::values::{
    AnyValue, BasicValueEnum, FunctionValue, InstructionOpcode, InstructionValue, IntValue,
    PhiValue, VectorValue,
};
use kiln_ir::with_stack;
use rustc_hash::FxHashMap;

use crate::instructions;

type Built<T> = Result<T, BuilderError>;

/// No pass but code generation may follow.
pub fn widen<'c>(context: &'c Context, module: &Module<'c>) -> Built<()> {
    let mut widener = Widener {
        context,
        builder: context.create_builder(),
        wide: FxHashMap::default(),
    };
    let (logic, users): (Vec<_>, Vec<_>) = instructions(module).into_iter().partition(is_logic);
    for function in module.get_functions() {
        widener.add_parameters(function)?;
    }
    let phis = logic.iter().filter_map(|&op| PhiValue::try_from(op).ok());
    let phis = phis
        .map(|phi| Ok((phi, widener.add_phi(phi)?)))
        .collect::<Built<Vec<_>>>()?;
    for user in users {
        widener.narrow_operands(user)?;
    }
    for (old, new) in phis {
        for (incoming, block) in old.get_incomings() {
            let incoming = widener.wide(incoming.into_vector_value())?;
            new.add_incoming(&[(&incoming, block)]);
        }
    }
    for op in logic {
        let mask = op.as_any_value_enum().into_vector_value();
        mask.replace_all_uses_with(mask.get_type().get_poison());
        op.erase_from_basic_block();
    }
    Ok(())
}

fn is_mask(instruction: &InstructionValue) -> bool {
    matches!(instruction.get_type(), AnyTypeEnum::VectorType(ty) if holds_bits(ty))
}

fn holds_bits(ty: VectorType) -> bool {
    let element = ty.get_element_type();
    element.is_int_type() && element.into_int_type().get_bit_width() == 1
}

/// Whether it makes a mask of other masks.
fn is_logic(instruction: &InstructionValue) -> bool {
    use InstructionOpcode::*;
    matches!(
        instruction.get_opcode(),
        Phi | And | Or | Xor | Select | Freeze
    ) && is_mask(instruction)
}

fn operand(user: InstructionValue, position: u32) -> Option<BasicValueEnum> {
    user.get_operand(position)?.value()
}

struct Widener<'c> {
    context: &'c Context,
    builder: Builder<'c>,
    wide: FxHashMap<VectorValue<'c>, VectorValue<'c>>,
}

impl<'c> Widener<'c> {
    fn wide_type(&self, mask: VectorValue) -> VectorType<'c> {
        self.context.i32_type().vec_type(mask.get_type().get_size())
    }

    /// Widens the masks that `function` takes at its start, which comes before all their uses.
    fn add_parameters(&mut self, function: FunctionValue<'c>) -> Built<()> {
        let entry = function.get_first_basic_block();
        let Some(start) = entry.and_then(|block| block.get_first_instruction()) else {
            return Ok(());
        };
        self.builder.position_before(&start);
        for parameter in function.get_param_iter() {
            if let BasicValueEnum::VectorValue(mask) = parameter
                && holds_bits(mask.get_type())
            {
                let wide = (self.builder).build_int_s_extend(mask, self.wide_type(mask), "")?;
                self.wide.insert(mask, wide);
            }
        }
        Ok(())
    }

    /// Gives the phi's wide twin, which has no incoming values yet.
    fn add_phi(&mut self, phi: PhiValue<'c>) -> Built<PhiValue<'c>> {
        let mask = phi.as_basic_value().into_vector_value();
        self.builder.position_before(&phi.as_instruction());
        let new = self.builder.build_phi(self.wide_type(mask), "")?;
        self.wide
            .insert(mask, new.as_basic_value().into_vector_value());
        Ok(new)
    }

    fn wide(&mut self, mask: VectorValue<'c>) -> Built<VectorValue<'c>> {
        if let Some(&wide) = self.wide.get(&mask) {
            return Ok(wide);
        }
        let (source, ty) = (mask.as_instruction(), self.wide_type(mask));
        let wide = match source {
            Some(op) if is_logic(&op) => with_stack(|| self.logic(op, ty))?,
            _ => {
                // The extension of a constant is a constant, wherever the builder stands.
                if let Some(next) = source.and_then(|op| op.get_next_instruction()) {
                    self.builder.position_before(&next);
                }
                self.builder.build_int_s_extend(mask, ty, "")?
            }
        };
        self.wide.insert(mask, wide);
        Ok(wide)
    }

    fn logic(&mut self, op: InstructionValue<'c>, ty: VectorType<'c>) -> Built<VectorValue<'c>> {
        let mut inputs = Vec::new();
        for input in (0..op.get_num_operands()).filter_map(|position| operand(op, position)) {
            inputs.push(match input {
                BasicValueEnum::IntValue(bit) => self.spread(bit, op, ty)?,
                mask => self.wide(mask.into_vector_value())?,
            });
        }
        let b = &self.builder;
        b.position_before(&op);
        match (op.get_opcode(), &inputs[..]) {
            (InstructionOpcode::And, &[x, y]) => b.build_and(x, y, ""),
            (InstructionOpcode::Or, &[x, y]) => b.build_or(x, y, ""),
            (InstructionOpcode::Xor, &[x, y]) => b.build_xor(x, y, ""),
            (_, &[condition, x, y]) => {
                let otherwise = b.build_and(b.build_not(condition, "")?, y, "")?;
                b.build_or(b.build_and(condition, x, "")?, otherwise, "")
            }
            _ => Ok(inputs[0]),
        }
    }

    fn spread(
        &self,
        bit: IntValue<'c>,
        user: InstructionValue<'c>,
        ty: VectorType<'c>,
    ) -> Built<VectorValue<'c>> {
        let (b, word, zeros) = (&self.builder, self.context.i32_type(), ty.const_zero());
        b.position_before(&user);
        let bits = b.build_int_s_extend(bit, word, "")?;
        let first = b.build_insert_element(zeros, bits, word.const_zero(), "")?;
        b.build_shuffle_vector(first, zeros, zeros, "")
    }

    /// A comparison in the user's own block is best left as it is.
    fn narrow_operands(&mut self, user: InstructionValue<'c>) -> Built<()> {
        for position in 0..user.get_num_operands() {
            let Some(BasicValueEnum::VectorValue(mask)) = operand(user, position) else {
                continue;
            };
            let source = mask.as_instruction().filter(is_mask);
            if source.is_some_and(|op| is_logic(&op) || op.get_parent() != user.get_parent()) {
                let wide = self.wide(mask)?;
                let zeros = wide.get_type().const_zero();
                self.builder.position_before(&user);
                let narrow = self
                    .builder
                    .build_int_compare(IntPredicate::SLT, wide, zeros, "")?;
                user.set_operand(position, narrow);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_that_is_passed_in_is_widened_before_every_use() {
        const BOTH_ARMS: &str = "
            define <8 x i1> @f(i1 %c, <8 x i1> %mask, <8 x i32> %x) {
              br i1 %c, label %then, label %else
            then:
              %low = icmp slt <8 x i32> %x, zeroinitializer
              %a = and <8 x i1> %low, %mask
              ret <8 x i1> %a
            else:
              %high = icmp sgt <8 x i32> %x, zeroinitializer
              %b = and <8 x i1> %high, %mask
              ret <8 x i1> %b
            }";
        let context = Context::create();
        let module = crate::load(&context, BOTH_ARMS.into()).unwrap();
        widen(&context, &module).unwrap();
        assert_eq!(module.verify().map_err(|error| error.to_string()), Ok(()));
        assert!(!module.to_string().contains("and <8 x i1>"));
    }
}
