//! The built-ins that a module for a GPU declares, as a module that defines them.

use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::{Overload, read_symbol};
use kiln_ir::{Module, Report};

use crate::link::{is_gpu_primitive, link_gpu};
use crate::machine::Gpu;
use crate::wrappers;

const BITS: AddressBits = AddressBits::Bits64;

/// A function for each of `symbols` that is a built-in's but no primitive's, if there is any.
pub fn gpu_library<'a>(
    symbols: impl Iterator<Item = &'a str>,
    gpu: Gpu,
) -> Result<Option<Module>, Report> {
    let text: String = symbols.filter_map(|name| definition(name, gpu)).collect();
    if text.is_empty() {
        return Ok(None);
    }
    let mut module = wrappers::compile(&text, BITS)?;
    link_gpu(&mut module, gpu).map_err(|error| Report::new(&module.sources, [*error]))?;
    Ok(Some(module))
}

fn definition(symbol: &str, gpu: Gpu) -> Option<String> {
    let (name, params) = read_symbol(symbol)?;
    let is_defined = Overload::with_params(name, &params, BITS).is_some_and(|overload| {
        let mut pairs = params.iter().zip(&overload.params);
        let spreads_scalar = pairs.any(|(given, taken)| given.lanes != taken.lanes);
        is_gpu_primitive(&overload, gpu) && !spreads_scalar
    });
    wrappers::definition(symbol, BITS).filter(|_| !is_defined)
}
