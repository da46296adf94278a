//! Hides from LLVM where a vector of pointers came from, wherever it is compared or made a number.
//!
//! To fold a comparison or a difference of two such vectors, LLVM 22's `instcombine` sums the offsets
//! that led to them. If a scalar pointer on the way has other uses, it replaces that with a vector,
//! and the module is no longer valid.

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::values::{BasicValueEnum, InstructionOpcode, VectorValue};

use crate::instructions;

type Built<T> = Result<T, Box<dyn std::error::Error>>;

pub fn hide_origins<'c>(context: &'c Context, module: &Module<'c>) -> Built<()> {
    use InstructionOpcode::{ICmp, PtrToInt};
    let builder = context.create_builder();
    let users = instructions(module).into_iter();
    for user in users.filter(|user| matches!(user.get_opcode(), ICmp | PtrToInt)) {
        let first = user.get_operand(0).and_then(|operand| operand.value());
        if let Some(BasicValueEnum::VectorValue(vector)) = first
            && vector.get_type().get_element_type().is_pointer_type()
        {
            builder.position_before(&user);
            user.set_operand(0, fenced(context, module, &builder, vector)?);
        }
    }
    Ok(())
}

/// No pass looks through an arithmetic fence, which makes no code. It takes only floats.
fn fenced<'c>(
    context: &'c Context,
    module: &Module<'c>,
    builder: &Builder<'c>,
    pointers: VectorValue<'c>,
) -> Built<VectorValue<'c>> {
    let lanes = pointers.get_type().get_size();
    let words = context.i64_type().vec_type(lanes);
    let floats = context.f64_type().vec_type(lanes);
    let fence = Intrinsic::find("llvm.arithmetic.fence")
        .and_then(|fence| fence.get_declaration(module, &[floats.into()]))
        .ok_or("LLVM has no arithmetic fence")?;
    let cast = |opcode, value: BasicValueEnum<'c>, ty| builder.build_cast(opcode, value, ty, "");
    let value = cast(InstructionOpcode::PtrToInt, pointers.into(), words)?;
    let value = cast(InstructionOpcode::BitCast, value, floats)?;
    let call = builder.build_call(fence, &[value.into()], "")?;
    let value = call.try_as_basic_value().unwrap_basic();
    let value = cast(InstructionOpcode::BitCast, value, words)?;
    let value = cast(InstructionOpcode::IntToPtr, value, pointers.get_type())?;
    Ok(value.into_vector_value())
}
