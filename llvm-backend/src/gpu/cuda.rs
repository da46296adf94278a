//! The entry points of kernels that `libcuda` launches. [`kiln_abi::cuda`] has the convention.

use inkwell::module::Module as LlvmModule;
use inkwell::values::{BasicValue, CallSiteValue};
use kiln_abi::cuda::{LOCAL_ALIGN, Part};
use kiln_dialects::llvm::{Build, CallConv, Func, ParamAttrs};
use kiln_ir::{AddressSpace, Builder, InsertPoint, Type, Value};

use crate::instructions;

const LOCAL_ARGUMENT: &str = "kiln.local_argument";

fn local_pointer() -> Type {
    Type::llvm_ptr(AddressSpace::Local as u32)
}

/// The primitives of NVIDIA's OpenCL, as they are for CUDA. Only a module's own variables could be
/// in its constant memory, so all that OpenCL calls `constant` is in global memory.
pub fn primitives(of_opencl: &str) -> String {
    let own = format!(
        "@kiln_arguments = external addrspace(3) global [0 x i8], align {LOCAL_ALIGN}
        define ptr addrspace(3) @{LOCAL_ARGUMENT}(i32 %offset) alwaysinline {{
          %start = getelementptr i8, ptr addrspace(3) @kiln_arguments, i32 %offset
          ret ptr addrspace(3) %start
        }}\n"
    );
    own + &of_opencl.replace("addrspace(4)", "addrspace(1)")
}

pub fn change_parameters(types: &mut Vec<Type>, attrs: &mut Vec<ParamAttrs>) {
    for (ty, attrs) in types.iter_mut().zip(attrs.iter_mut()) {
        if *ty == local_pointer() {
            (*ty, *attrs) = (Type::I32, ParamAttrs::default());
        }
    }
    types.extend([Type::I32; Part::WORDS]);
    attrs.resize(types.len(), ParamAttrs::default());
}

/// Makes the entry point's arguments those of `body`.
pub fn restore_arguments(b: &mut Builder, body: Func, args: &mut Vec<Value>) {
    args.truncate(args.len() - Part::WORDS);
    for (arg, ty) in args.iter_mut().zip(body.param_types(b).to_vec()) {
        if ty == local_pointer() {
            let find = b.lookup(LOCAL_ARGUMENT).map(Func).unwrap_or_else(|| {
                let end = InsertPoint::End(b.body());
                Func::declare(
                    &mut b.at(end),
                    LOCAL_ARGUMENT,
                    &[Type::I32],
                    Some(ty),
                    CallConv::C,
                )
            });
            *arg = b.call(find, &[*arg]).expect("it has a result");
        }
    }
}

/// Takes each `%envreg` from the kernel's last arguments. All that reads one has been inlined.
pub fn pass_launch(module: &LlvmModule) -> Result<(), String> {
    for call in instructions(module) {
        let callee = CallSiteValue::try_from(call)
            .ok()
            .and_then(|call| call.get_called_fn_value());
        let number = callee.and_then(|callee| {
            let name = callee.get_name().to_str().ok()?;
            name.strip_prefix("llvm.nvvm.read.ptx.sreg.envreg")?
                .parse::<u32>()
                .ok()
        });
        let Some(number) = number else { continue };
        let kernel = call.get_parent().and_then(|block| block.get_parent());
        let kernel = kernel.filter(|kernel| kernel.get_call_conventions() == super::PTX_KERNEL);
        let word =
            kernel.and_then(|it| it.get_nth_param(it.count_params() - Part::WORDS as u32 + number));
        let word = word.ok_or("a recursive function asks about the launch")?;
        let read: inkwell::values::IntValue = call.try_into().expect("the register is a number");
        read.replace_all_uses_with(word.as_basic_value_enum().into_int_value());
        call.erase_from_basic_block();
    }
    Ok(())
}
