//! Division and square roots of `float`, which OpenCL lets be a few ULP out.
//!
//! As in clang, such an instruction carries `!fpmath`. LLVM's AMD back end acts on that
//! by itself. Its NVPTX back end does not, and would round correctly at several times the cost.
#![allow(unsafe_code)]

use std::ptr;

use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::core::LLVMSetMetadata;
use inkwell::module::Module;
use inkwell::types::AnyTypeEnum;
use inkwell::values::{
    AsValueRef, BasicMetadataValueEnum, BasicValue, CallSiteValue, FastMathFlags,
    InstructionOpcode, InstructionValue,
};

use crate::instructions;

const DIVISION_ULP: f64 = 2.5;

pub fn allow_opencl_error<'c>(context: &'c Context, module: &Module<'c>) {
    let (float, kind) = (context.f32_type(), context.get_kind_id("fpmath"));
    let bound = context.metadata_node(&[float.const_float(DIVISION_ULP).into()]);
    for instruction in instructions(module) {
        let is_float = match instruction.get_type() {
            AnyTypeEnum::VectorType(vector) => vector.get_element_type() == float.into(),
            other => other == float.into(),
        };
        if is_float && instruction.get_opcode() == InstructionOpcode::FDiv {
            let marked = instruction.set_metadata(bound, kind);
            marked.expect("the bound is a node");
        }
    }
}

pub fn round_correctly(context: &Context, module: &Module) {
    let kind = context.get_kind_id("fpmath");
    for instruction in instructions(module) {
        // SAFETY: the instruction is alive, and a null node takes the attachment away.
        unsafe { LLVMSetMetadata(instruction.as_value_ref(), kind, ptr::null_mut()) };
    }
}

/// `div.full` and `sqrt.approx` are within 2 ULP over the whole range. Fast math allows
/// `div.approx`, which fails on a huge divisor. Vectors are left alone.
pub fn use_ptx_approximations<'c>(
    context: &'c Context,
    module: &Module<'c>,
    flushes_denormals: bool,
) -> Result<(), String> {
    let (kind, builder) = (context.get_kind_id("fpmath"), context.create_builder());
    for old in instructions(module) {
        if old.get_type() != context.f32_type().into() || old.get_metadata(kind).is_none() {
            continue;
        }
        let callee = CallSiteValue::try_from(old).ok();
        let callee = callee.and_then(|call| call.get_called_fn_value());
        let (name, count) = match callee {
            Some(callee) if callee.get_name() == c"llvm.sqrt.f32" => match flushes_denormals {
                true => ("llvm.nvvm.sqrt.approx.ftz.f", 1),
                false => ("llvm.nvvm.sqrt.approx.f", 1),
            },
            // The divisions in Kiln's own bodies have no flags.
            _ if old.get_opcode() == InstructionOpcode::FDiv => {
                match flushes_denormals && allows_reciprocal(old) {
                    true => ("llvm.nvvm.div.approx.ftz.f", 2),
                    false => ("llvm.nvvm.div.full", 2),
                }
            }
            _ => continue,
        };
        let intrinsic = Intrinsic::find(name).and_then(|found| found.get_declaration(module, &[]));
        let intrinsic = intrinsic.ok_or_else(|| format!("LLVM has no `{name}`"))?;
        let operands = (0..count).filter_map(|index| old.get_operand(index)?.value());
        let operands: Vec<BasicMetadataValueEnum> = operands.map(Into::into).collect();
        builder.position_before(&old);
        let call = builder.build_call(intrinsic, &operands, "");
        let new = call
            .map_err(|error| error.to_string())?
            .try_as_basic_value();
        let new = new.basic().and_then(|value| value.as_instruction_value());
        old.replace_all_uses_with(&new.expect("the call has a result"));
        old.erase_from_basic_block();
    }
    Ok(())
}

fn allows_reciprocal(division: InstructionValue) -> bool {
    let flags = division.get_fast_math_flags();
    flags.is_ok_and(|flags| flags.contains(FastMathFlags::AllowReciprocal))
}
