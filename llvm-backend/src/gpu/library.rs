//! Gives bodies to built-ins: Kiln's own from the `.ll` files here, and libclc's for the rest.
#![allow(unsafe_code)]

use std::path::Path;
use std::ptr;

use inkwell::context::Context;
use inkwell::llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use inkwell::values::FunctionValue;
use kiln_dialects::builtin::{Builtin, CType, Overload};
use kiln_dialects::gpu::GpuArch;
use kiln_dialects::target::AddressBits;

use super::{printf, textures};
use crate::load;

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";

pub fn link<'c>(context: &'c Context, module: &Module<'c>, arch: GpuArch) -> Result<(), String> {
    let mut own = own_bodies(arch);
    let wanted: Vec<String> = undefined(module).map(name).collect();
    let vectors = wanted
        .iter()
        .filter_map(|symbol| lane_by_lane(symbol, &own));
    own += &vectors.collect::<String>();
    if arch.is_nvidia() {
        own += &textures::definitions(&wanted);
    }
    link_in(module, load(context, own)?)?;

    // Many kernels need nothing more, and then libclc need not even be installed.
    let missing = || {
        undefined(module)
            .map(name)
            .find(|symbol| !is_the_drivers(symbol, arch))
    };
    if missing().is_some() {
        let path = kiln_llvm_client::find_libclc(arch)?;
        link_in(module, read_lazily(context, &path)?)?;
    }
    match missing() {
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

/// A definition of `symbol`, if it is for vectors and `own` defines it for scalars, which are all
/// of `float`.
fn lane_by_lane(symbol: &str, own: &str) -> Option<String> {
    let mut overload = Overload::demangle(symbol, AddressBits::Bits64)?;
    let lanes = overload.gentype.lanes;
    for param in &mut overload.params {
        *param = CType::scalar(param.base);
    }
    let scalar = overload.mangle(AddressBits::Bits64);
    if lanes == 1 || !own.contains(&format!("define float @{scalar}(")) {
        return None;
    }
    let (vector, params) = (format!("<{lanes} x float>"), 0..overload.params.len());
    let list = |item: &dyn Fn(usize) -> String| params.clone().map(item).collect::<Vec<_>>();
    let header = list(&|param| format!("{vector} %x{param}")).join(", ");
    let mut text = format!("define {vector} @{symbol}({header}) alwaysinline {{\n");
    let mut result = "poison".to_owned();
    for lane in 0..lanes {
        let extract = |x| format!("%x{x}.{lane} = extractelement {vector} %x{x}, i32 {lane}\n");
        let args = list(&|x| format!("float %x{x}.{lane}")).join(", ");
        text += &list(&extract).concat();
        text += &format!(
            "%y{lane} = call float @{scalar}({args})\n\
             %all{lane} = insertelement {vector} {result}, float %y{lane}, i32 {lane}\n"
        );
        result = format!("%all{lane}");
    }
    Some(format!("{text}ret {vector} {result}\n}}\n"))
}

/// Reads only the list of what `path` holds. The linker then reads the functions that it needs.
fn read_lazily<'c>(context: &'c Context, path: &Path) -> Result<Module<'c>, String> {
    let unreadable = |why: &str| format!("cannot read libclc at {}: {why}", path.display());
    let buffer = MemoryBuffer::create_from_file(path);
    let buffer = buffer.map_err(|error| unreadable(&error.to_string()))?;
    if !buffer.as_slice().starts_with(BITCODE_MAGIC) {
        return Err(unreadable("it is not LLVM bitcode"));
    }
    let (bytes, mut raw) = (buffer.as_mut_ptr(), ptr::null_mut());
    // The module takes the buffer over.
    std::mem::forget(buffer);
    // SAFETY: the context and the buffer are alive, and nothing else owns the buffer.
    if unsafe { LLVMGetBitcodeModuleInContext2(context.raw(), bytes, &mut raw) } != 0 {
        return Err(unreadable("LLVM 22 does not take it"));
    }
    // SAFETY: LLVM has just made this module, in `context`.
    let library = unsafe { Module::new(raw) };
    // The linker brings in such a definition only if it is used and there is no other.
    let functions = library.get_functions().map(FunctionValue::as_global_value);
    for global in functions.chain(library.get_globals()) {
        if !global.is_declaration() && global.get_linkage() == Linkage::External {
            global.set_linkage(Linkage::LinkOnceODR);
        }
    }
    Ok(library)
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

#[cfg(test)]
mod tests {
    use kiln_dialects::builtin::{Base, Emit, Name};

    use super::*;
    use crate::gpu::retarget::libclc_name;

    #[test]
    fn libclc_has_every_overload_that_kiln_has_no_body_for() {
        let context = Context::create();
        for arch in ["sm_90", "gfx90a"].map(|name| name.parse::<GpuArch>().unwrap()) {
            let path = kiln_llvm_client::find_libclc(arch).unwrap();
            let library = read_lazily(&context, &path).unwrap();
            let names = Builtin::ALL.iter().flat_map(|&builtin| Name::all(builtin));
            let missing = names.flat_map(Overload::all).filter(|overload| {
                let is_half = [overload.gentype.base, overload.result.base].contains(&Base::Half);
                let symbol = overload.mangle(AddressBits::Bits64);
                let symbol = libclc_name(&symbol).unwrap_or(symbol);
                let is_elsewhere = overload.builtin().is_derived()
                    || is_half && arch.is_nvidia()
                    || is_the_drivers(&symbol, "gfx90a".parse().unwrap());
                overload.emit() == Emit::Builtin
                    && !is_elsewhere
                    && library.get_function(&symbol).is_none()
            });
            let missing: Vec<String> = missing.map(|overload| overload.to_string()).collect();
            assert!(missing.is_empty(), "{arch}: {missing:#?}");
        }
    }
}
