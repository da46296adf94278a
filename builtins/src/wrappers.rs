//! Functions under the symbols that other compilers give built-ins. Each only calls its built-in,
//! so that it gets all that a call in a source does.

use std::fmt::Display;

use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::{CType, Overload, read_symbol};
use kiln_frontend::{LanguageVersion, Options};
use kiln_ir::{Module, Report};

/// A module with a function for each of `symbols` that is a built-in's.
pub fn wrappers<'a>(
    symbols: impl Iterator<Item = &'a str>,
    bits: AddressBits,
) -> Result<Module, Report> {
    let text: String = symbols
        .filter_map(|symbol| definition(symbol, bits))
        .collect();
    compile(&text, bits)
}

pub(crate) fn compile(text: &str, address_bits: AddressBits) -> Result<Module, Report> {
    let options = Options {
        version: LanguageVersion::Cl20,
        address_bits,
        ..Options::default()
    };
    Ok(kiln_frontend::compile("built-ins", text, &options)?.module)
}

pub(crate) fn definition(symbol: &str, bits: AddressBits) -> Option<String> {
    let (name, params) = read_symbol(symbol)?;
    let list = |item: fn(usize, &CType) -> String| {
        let items = params.iter().enumerate().map(|(at, ty)| item(at, ty));
        items.collect::<Vec<_>>().join(", ")
    };
    let (header, args) = (
        list(|at, ty| format!("{ty} a{at}")),
        list(|at, _| format!("a{at}")),
    );
    let returning = |result: &dyn Display| {
        format!("{result} {symbol}({header}) {{ return {name}({args}); }}\n")
    };
    if let Some(overload) = Overload::with_params(name, &params, bits) {
        return Some(returning(&overload.result));
    }
    // The frontend knows more than the table: C11's atomics, and other forms of group functions.
    let zeros = list(|_, ty| format!("({ty})0"));
    let text = returning(&format_args!("__typeof__({name}({zeros}))"));
    let is_name = symbol
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_name && compile(&text, bits).is_ok()).then_some(text)
}
