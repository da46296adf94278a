//! Defines a GPU's primitives: the built-ins that have no body in OpenCL C.
#![allow(unsafe_code)]

use inkwell::context::Context;
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use kiln_abi::gpu::GpuArch;
use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::{Base, Builtin, CType, Intrinsic, Overload};

use kiln_llvm_client::GpuJob;

use super::{cuda, printf, textures};
use crate::load;

pub fn link<'c>(context: &'c Context, module: &Module<'c>, job: GpuJob) -> Result<(), String> {
    let (arch, mut own) = (job.arch, own_bodies(job.arch));
    if job.is_for_cuda {
        own = cuda::primitives(&own);
    }
    let wanted: Vec<String> = undefined(module).map(name).collect();
    let others = wanted.iter().filter_map(|symbol| as_intrinsic(symbol));
    own += &others.collect::<String>();
    if arch.is_nvidia() {
        own += &textures::definitions(&wanted);
    }
    link_in(module, load(context, own)?)?;

    let mut missing = undefined(module).map(name);
    match missing.find(|symbol| !is_the_drivers(symbol, arch)) {
        Some(symbol) => Err(match Overload::demangle(&symbol, AddressBits::Bits64) {
            Some(overload) => format!("`{overload}` is not supported on {arch}"),
            None => format!("`{symbol}` is called, but never defined"),
        }),
        None => Ok(()),
    }
}

/// Whether `symbol` is left for the driver, or for AMD's device library, to define.
fn is_the_drivers(symbol: &str, arch: GpuArch) -> bool {
    let takes_image = |overload: Overload| overload.gentype.base.image().is_some();
    match arch {
        GpuArch::Nvidia(_) => symbol == printf::VPRINTF,
        GpuArch::Amd(_) => {
            [Builtin::Printf.name(), Builtin::SamplerLiteral.name()].contains(&symbol)
                || Overload::demangle(symbol, AddressBits::Bits64).is_some_and(takes_image)
        }
    }
}

fn own_bodies(arch: GpuArch) -> String {
    let specific = match arch {
        GpuArch::Nvidia(_) => include_str!("nvidia.ll"),
        GpuArch::Amd(_) => include_str!("amd.ll"),
    };
    [specific, include_str!("common.ll")].concat()
}

fn name(function: FunctionValue) -> String {
    function.get_name().to_string_lossy().into_owned()
}

fn undefined<'c>(module: &Module<'c>) -> impl Iterator<Item = FunctionValue<'c>> {
    module.get_functions().filter(|function| {
        function.as_global_value().is_declaration() && function.get_intrinsic_id() == 0
    })
}

/// A definition of `symbol`, if LLVM has an intrinsic for it.
fn as_intrinsic(symbol: &str) -> Option<String> {
    let overload = Overload::demangle(symbol, AddressBits::Bits64)?;
    let CType { base, lanes, .. } = overload.gentype;
    let intrinsic = overload.builtin().intrinsic(base)?;
    let mut ty = match base.is_float() {
        true => base.name().to_owned(),
        false => format!("i{}", base.bits()?),
    };
    if lanes > 1 {
        ty = format!("<{lanes} x {ty}>");
    }
    let params = (0..overload.params.len()).map(|at| format!("{ty} %x{at}"));
    let params = params.collect::<Vec<_>>().join(", ");
    let args = match intrinsic {
        Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz => format!("{params}, i1 false"),
        Intrinsic::RotateLeft => format!("{ty} %x0, {params}"),
        _ => params.clone(),
    };
    // See `division`.
    let bound = match (intrinsic, base) {
        (Intrinsic::Sqrt, Base::Float) => ", !fpmath !{float 3.0}",
        _ => "",
    };
    Some(format!(
        "define {ty} @{symbol}({params}) alwaysinline {{\n\
         %y = call {ty} @{}({args}){bound}\nret {ty} %y\n}}\n",
        intrinsic.name()
    ))
}

fn link_in<'c>(module: &Module<'c>, library: Module<'c>) -> Result<(), String> {
    // LLVM would link these, and the call would then pass nonsense.
    for function in undefined(module) {
        let theirs = library.get_function(&name(function));
        if theirs.is_some_and(|theirs| theirs.get_type() != function.get_type()) {
            return Err(format!(
                "`{}` is declared with the wrong types",
                name(function)
            ));
        }
    }
    library.set_triple(&module.get_triple());
    library.set_data_layout(&module.get_data_layout());
    let raw = library.as_mut_ptr();
    // The linker destroys it. inkwell's own method would leave a dangling diagnostic handler.
    std::mem::forget(library);
    // SAFETY: both modules are alive and of one context, and `raw` is not used again.
    match unsafe { LLVMLinkModules2(module.as_mut_ptr(), raw) } {
        0 => Ok(()),
        _ => Err("LLVM cannot link the built-in functions".into()),
    }
}
