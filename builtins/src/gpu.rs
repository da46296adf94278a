//! The built-ins that a module for a GPU declares, as a module that defines them.

use std::fmt::Display;

use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::{Builtin, CType, Overload, read_symbol};
use kiln_frontend::{LanguageVersion, Options};
use kiln_ir::{Module, Report};

use crate::link::{is_gpu_primitive, link_gpu};
use crate::machine::Gpu;

/// A function for each of `symbols` that is a built-in's but no primitive's, if there is any.
pub fn gpu_library<'a>(
    symbols: impl Iterator<Item = &'a str>,
    gpu: Gpu,
) -> Result<Option<Module>, Report> {
    let text: String = symbols.filter_map(|name| definition(name, gpu)).collect();
    if text.is_empty() {
        return Ok(None);
    }
    let mut module = compile(&text)?;
    link_gpu(&mut module, gpu).map_err(|error| Report::new(&module.sources, [*error]))?;
    Ok(Some(module))
}

fn compile(text: &str) -> Result<Module, Report> {
    let options = Options {
        version: LanguageVersion::Cl20,
        ..Options::default()
    };
    Ok(kiln_frontend::compile("built-ins", text, &options)?.module)
}

/// A function that only calls the built-in, so that it gets all that a call in a source does.
fn definition(symbol: &str, gpu: Gpu) -> Option<String> {
    let (name, params) = read_symbol(symbol)?;
    let list = |item: fn(usize, &CType) -> String| {
        let items = params.iter().enumerate().map(|(at, ty)| item(at, ty));
        items.collect::<Vec<_>>().join(", ")
    };
    let returning = |result: &dyn Display| {
        let header = list(|at, ty| format!("{ty} a{at}"));
        let args = list(|at, _| format!("a{at}"));
        format!("{result} {symbol}({header}) {{ return {name}({args}); }}\n")
    };
    if let Some(overload) = Overload::with_params(name, &params, AddressBits::Bits64) {
        let mut pairs = params.iter().zip(&overload.params);
        let spreads_scalar = pairs.any(|(given, taken)| given.lanes != taken.lanes);
        let is_defined = is_gpu_primitive(&overload, gpu) && !spreads_scalar;
        return (!is_defined).then(|| returning(&overload.result));
    }
    // The frontend knows more than the table: C11's atomics, and other forms of group functions.
    let zeros = list(|_, ty| format!("({ty})0"));
    let text = returning(&format_args!("__typeof__({name}({zeros}))"));
    let may_be_known = Builtin::from_name(name).is_none_or(Builtin::is_derived);
    (may_be_known && compile(&text).is_ok()).then_some(text)
}
