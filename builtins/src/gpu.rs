//! The built-ins that a module for a GPU declares, as a module that defines them.

use kiln_dialects::builtin::{CType, Overload};
use kiln_dialects::gpu::GpuArch;
use kiln_dialects::target::AddressBits;
use kiln_frontend::{LanguageVersion, Options};
use kiln_ir::{Module, Report};

use crate::link::{is_gpu_primitive, link_gpu};

/// What bodies for a GPU are compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    pub arch: GpuArch,
    /// The build options allow the bounds of fast math.
    pub is_relaxed: bool,
}

/// A function for each of `symbols` that is a built-in's but no primitive's, if there is any.
pub fn gpu_library<'a>(
    symbols: impl Iterator<Item = &'a str>,
    gpu: Gpu,
) -> Result<Option<Module>, Report> {
    let text: String = symbols.filter_map(|name| definition(name, gpu)).collect();
    if text.is_empty() {
        return Ok(None);
    }
    let options = Options {
        version: LanguageVersion::Cl20,
        ..Options::default()
    };
    let mut module = kiln_frontend::compile("built-ins", &text, &options)?.module;
    link_gpu(&mut module, gpu).map_err(|error| Report::new(&module.sources, [*error]))?;
    Ok(Some(module))
}

/// A function that only calls the built-in, so that it gets all that a call in a source does.
fn definition(symbol: &str, gpu: Gpu) -> Option<String> {
    let (overload, params) = Overload::demangle_with_params(symbol, AddressBits::Bits64)?;
    let lanes = |ty: &CType| ty.lanes;
    let spreads_scalar = !params
        .iter()
        .map(lanes)
        .eq(overload.params.iter().map(lanes));
    if is_gpu_primitive(&overload, gpu) && !spreads_scalar {
        return None;
    }
    let (params, args): (Vec<_>, Vec<_>) = (params.iter().enumerate())
        .map(|(at, ty)| (format!("{ty} a{at}"), format!("a{at}")))
        .unzip();
    let (Overload { name, result, .. }, params) = (overload, params.join(", "));
    Some(format!(
        "{result} {symbol}({params}) {{ return {name}({}); }}\n",
        args.join(", ")
    ))
}
