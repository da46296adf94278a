//! Gives host code its images and samplers, once a launch has said what they are.
//!
//! An image becomes a pointer to an [`ImageDescriptor`], which the kernel takes as it would a
//! struct, and a sampler becomes its flags. Until then their built-ins stay calls, so that no pass
//! works on the code for formats that the launch does not have.

use kiln_abi::host::{HandleFact, ImageDescriptor};
use kiln_abi::image::Format;
use kiln_dialects::builtin::{Base, Overload};
use kiln_dialects::cir::{self, Build, Func};
use kiln_ir::{AddressSpace, Builder, Module, Type, Value};
use rustc_hash::FxHashMap;

use crate::calls_in;

/// Whether `kernel`, into which everything is inlined, has an image or a sampler.
pub fn uses_images(module: &Module, kernel: Func) -> bool {
    let mut params = kernel.param_types(module).iter();
    let mut calls = calls_in(module, kernel.0).into_iter();
    params.any(|&ty| plain_type(module, ty).is_some())
        || calls.any(|call| call.overload(module).is_some_and(|o| waits_for_launch(&o)))
}

/// Whether an overload's body on the host takes the plain types. Those for `half` only convert.
pub(crate) fn waits_for_launch(overload: &Overload) -> bool {
    let has = |wanted: fn(Base) -> bool| {
        let mut types = overload.params.iter().chain([&overload.result]);
        types.any(|ty| wanted(ty.base))
    };
    has(|base| matches!(base, Base::Image(_) | Base::Sampler)) && !has(|base| base == Base::Half)
}

fn plain_type(module: &Module, ty: Type) -> Option<Type> {
    match cir::handle_base(module, ty)? {
        Base::Image(_) => Some(Type::ptr(AddressSpace::Private)),
        Base::Sampler => Some(Type::I32),
        _ => None,
    }
}

/// Makes the types plain, and puts in what `facts` say. Gives the format of each image they name.
pub(crate) fn make_plain(
    module: &mut Module,
    kernel: Func,
    facts: &[HandleFact],
) -> FxHashMap<Value, Format> {
    let block = kernel.block(module).expect("a kernel has a body");
    let mut signature = kernel.signature(module).expect("a kernel has a signature");
    let params = module.args(block).to_vec();
    let (mut facts, mut formats) = (facts.iter(), FxHashMap::default());
    for (&param, arg) in params.iter().zip(&mut signature.args) {
        let (size, align) = match plain_type(module, module.ty(param)) {
            Some(Type::I32) => (size_of::<u32>(), align_of::<u32>()),
            Some(_) => (size_of::<ImageDescriptor>(), align_of::<ImageDescriptor>()),
            None => continue,
        };
        (arg.size, arg.align) = (size as u64, align as u64);
        match facts.next() {
            Some(&HandleFact::Image(format)) => _ = formats.insert(param, format),
            Some(&HandleFact::Sampler(mode)) => {
                let (start, span) = (module.start_of(block), module.span(kernel.0));
                let flags = Builder::new(module, start, span).int(mode.flags().into(), Type::I32);
                module.replace_all_uses(param, flags);
            }
            None => {}
        }
    }
    retype_values(module, kernel);
    let types = module.types_of(&params);
    let ty = module.function_type(&types, &[]);
    kernel.set_function_type(module, ty);
    kernel.set_signature(module, &signature);
    formats
}

fn retype_values(module: &mut Module, kernel: Func) {
    let mut values = Vec::new();
    for op in module.nested_ops(kernel.0).into_iter().chain([kernel.0]) {
        values.extend(module.results(op));
        values.extend(module.inner_blocks(op).flat_map(|block| module.args(block)));
    }
    for value in values {
        if let Some(plain) = plain_type(module, module.ty(value)) {
            module.set_type(value, plain);
        }
    }
}
