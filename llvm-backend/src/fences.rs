//! Hides values from passes of LLVM 22 that would make wrong or slow code of them. No pass looks through an
//! arithmetic fence, which makes no code.

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, VectorType};
use inkwell::values::{
    AnyValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, VectorValue,
};

use crate::instructions;

pub type Built<T> = Result<T, Box<dyn std::error::Error>>;

/// Hides where a vector of pointers came from, wherever it is compared or made a number.
///
/// To fold a comparison or a difference of two such vectors, `instcombine` sums the offsets that led
/// to them. If a scalar pointer on the way has other uses, it replaces that with a vector, and the
/// module is no longer valid.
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
            let doubles = context.f64_type().vec_type(vector.get_type().get_size());
            user.set_operand(0, fenced(context, module, &builder, vector, doubles)?);
        }
    }
    Ok(())
}

/// Keeps each masked load an instruction of its own. No pass but code generation may follow.
///
/// With AVX-512 the code generator folds one into arithmetic that has the same mask. To save a copy
/// it may then take the load out again, with no mask, and that faults past the end of a buffer.
pub fn hide_masked_loads<'c>(context: &'c Context, module: &Module<'c>) -> Built<()> {
    let builder = context.create_builder();
    for load in instructions(module) {
        let call = CallSiteValue::try_from(load).ok();
        let callee = call.and_then(|call| call.get_called_fn_value());
        if !callee.is_some_and(|f| f.get_name().to_bytes().starts_with(b"llvm.masked.load")) {
            continue;
        }
        let loaded = load.as_any_value_enum().into_vector_value();
        // One of another length is padded, and so has a mask of its own.
        let bits = Some(bits_of(context, loaded.get_type())).filter(|bits| bits.is_power_of_two());
        let Some(floats) = bits
            .filter(|&bits| bits >= 64)
            .map(|bits| context.f32_type().vec_type(bits / 32))
        else {
            continue;
        };
        builder.position_before(&load);
        let copy = load.explicit_clone();
        builder.insert_instruction(&copy, None);
        let copy = copy.as_any_value_enum().into_vector_value();
        loaded.replace_all_uses_with(fenced(context, module, &builder, copy, floats)?);
        load.erase_from_basic_block();
    }
    Ok(())
}

/// Keeps each load of one float an instruction of its own, in a function that is not optimised.
///
/// With AVX the fast instruction selector folds one into the blend of a `select`, which reads a whole
/// register, and so faults at the end of a buffer. It folds no volatile load, and takes no fence.
pub fn hide_float_loads(function: FunctionValue) -> Built<()> {
    let blocks = function.get_basic_block_iter();
    for load in blocks.flat_map(|block| block.get_instructions()) {
        if load.get_opcode() == InstructionOpcode::Load && load.get_type().is_float_type() {
            load.set_volatile(true)?;
        }
    }
    Ok(())
}

/// Hides that a number is a quotient by an unknown divisor. No pass but code generation may follow.
///
/// Strength reduction hoists nothing that follows from one, for fear of a zero. A loop over a share of
/// `n / get_global_size(0)` would then compute the starts of its rows in every round.
pub fn hide_quotients<'c>(context: &'c Context, module: &Module<'c>) -> Built<()> {
    use InstructionOpcode::{SDiv, SRem, UDiv, URem};
    let builder = context.create_builder();
    let divisions = instructions(module).into_iter();
    for division in divisions.filter(|it| matches!(it.get_opcode(), UDiv | URem | SDiv | SRem)) {
        let divisor = division.get_operand(1).and_then(|operand| operand.value());
        if !matches!(divisor, Some(BasicValueEnum::IntValue(divisor)) if !divisor.is_const()) {
            continue;
        }
        builder.position_before(&division);
        let copy = division.explicit_clone();
        builder.insert_instruction(&copy, None);
        let [old, new] = [division, copy].map(|it| it.as_any_value_enum().into_int_value());
        // Unlike a fence it takes integers, and it makes no code either.
        let expect = Intrinsic::find("llvm.expect")
            .and_then(|expect| expect.get_declaration(module, &[new.get_type().into()]))
            .ok_or("LLVM has no `llvm.expect`")?;
        let call = builder.build_call(
            expect,
            &[new.into(), new.get_type().const_zero().into()],
            "",
        )?;
        old.replace_all_uses_with(call.try_as_basic_value().unwrap_basic().into_int_value());
        division.erase_from_basic_block();
    }
    Ok(())
}

pub fn bits_of(context: &Context, vector: VectorType) -> u32 {
    let element = match vector.get_element_type() {
        BasicTypeEnum::IntType(integer) => integer.get_bit_width(),
        other if other == context.f16_type().into() => 16,
        other if other == context.f32_type().into() => 32,
        _ => 64,
    };
    element * vector.get_size()
}

/// A fence takes only floats, so `vector` passes it as `floats`, which is of the same size.
pub fn fenced<'c>(
    context: &'c Context,
    module: &Module<'c>,
    builder: &Builder<'c>,
    vector: VectorValue<'c>,
    floats: VectorType<'c>,
) -> Built<VectorValue<'c>> {
    use InstructionOpcode::{BitCast, IntToPtr, PtrToInt};
    let ty = vector.get_type();
    let (numbers, there, back) = match ty.get_element_type().is_pointer_type() {
        true => (
            context.i64_type().vec_type(ty.get_size()),
            PtrToInt,
            IntToPtr,
        ),
        false => (ty, BitCast, BitCast),
    };
    let fence = Intrinsic::find("llvm.arithmetic.fence")
        .and_then(|fence| fence.get_declaration(module, &[floats.into()]))
        .ok_or("LLVM has no arithmetic fence")?;
    let cast = |opcode, value: BasicValueEnum<'c>, ty| builder.build_cast(opcode, value, ty, "");
    let value = cast(BitCast, cast(there, vector.into(), numbers)?, floats)?;
    let call = builder.build_call(fence, &[value.into()], "")?;
    let value = cast(BitCast, call.try_as_basic_value().unwrap_basic(), numbers)?;
    Ok(cast(back, value, ty)?.into_vector_value())
}
