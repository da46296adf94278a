//! From LLVM IR, as clang makes it of OpenCL C for `spir64`, to the text of the llvm dialect.
//!
//! The caller parses that text, so all that is imported passes the dialect's verifier. What only
//! guides LLVM's optimiser is left out, but for loop annotations. Anything else is refused.

mod body;
mod call;
mod constant;
mod handles;
mod instruction;
mod integers;
mod intrinsics;
mod loops;
mod signature;
mod types;

use inkwell::llvm_sys::LLVMLinkage;
use inkwell::module::Module;
use inkwell::targets::TargetData;
use kiln_abi::target::{AddressBits, Target};
use kiln_dialects::llvm;

use self::body::Body;
use self::handles::{Shape, Value};
use self::loops::Loops;
use crate::assembly::spelling::{commas, quoted, when};

/// The error names what Kiln cannot import.
type Outcome<T> = Result<T, String>;

/// The text of the module in the llvm dialect, and the warnings.
pub fn import(module: &Module) -> Result<(String, Vec<String>), String> {
    let mut empty = kiln_ir::Module::default();
    llvm::set_target(&mut empty, Target::Spir(AddressBits::Bits64));
    let (triple, layout) = (llvm::triple(&empty), llvm::data_layout(&empty));
    let (triple, layout) = (triple.unwrap_or_default(), layout.unwrap_or_default());
    check_target(module, layout)?;
    module.set_data_layout(&TargetData::create(layout).get_data_layout());

    let (mut loops, mut items) = (Loops::default(), String::new());
    let functions = handles::functions(module);
    for item in handles::globals(module)
        .into_iter()
        .chain(functions.iter().copied())
    {
        let name = String::from_utf8_lossy(&item.name()).into_owned();
        let text = match name.strip_prefix("llvm.") {
            Some("global_ctors" | "global_dtors") => Err("code that runs outside a kernel".into()),
            Some(_) => continue,
            None if name.is_empty() => Err("a function or variable with no name".into()),
            None if item.is_function() => function(item, &mut loops),
            None => global(item, &mut loops),
        };
        items += &text.map_err(|what| format!("Kiln cannot import {what}, in `{name}`"))?;
    }
    let has_names = functions
        .iter()
        .any(|function| function.attachment("kernel_arg_name").is_some());
    let text = format!(
        "module attributes {{llvm.data_layout = \"{layout}\", llvm.target_triple = \"{triple}\"{}}} {{\n{items}}}\n",
        when(has_names, &format!(", {}", llvm::KERNEL_ARG_INFO)),
    );
    Ok((text, loops.warnings))
}

fn check_target(module: &Module, spir_layout: &str) -> Result<(), String> {
    let triple = module.get_triple();
    let triple = triple.as_str().to_string_lossy();
    if triple.split('-').next() != Some("spir64") {
        return Err(format!(
            "Kiln imports only LLVM IR whose target is `spir64`, but this has `{triple}`"
        ));
    }
    let layout = module.get_data_layout();
    let layout = layout.as_str().to_string_lossy();
    // The native widths and the default space of globals change no size or alignment.
    let sizes = |layout: &str| {
        commas(
            layout
                .split('-')
                .filter(|part| !part.starts_with(['n', 'G'])),
        )
    };
    if !layout.is_empty() && sizes(&layout) != sizes(spir_layout) {
        return Err(format!(
            "Kiln cannot import the data layout `{layout}`, which is not that of `spir64`"
        ));
    }
    Ok(())
}

fn symbol(item: Value) -> String {
    format!("@{}", quoted(&item.name()))
}

/// Nothing is linked to an imported module, so every kind of weak definition is the final one.
fn linkage(item: Value) -> &'static str {
    match item.linkage() {
        LLVMLinkage::LLVMInternalLinkage => "internal",
        LLVMLinkage::LLVMPrivateLinkage => "private",
        _ => "external",
    }
}

fn global<'m>(variable: Value<'m>, loops: &mut Loops<'m>) -> Outcome<String> {
    let Shape::Pointer(space) = variable.ty().shape() else {
        return Err("a variable with no address".into());
    };
    let (ty, alignment) = (types::stored(variable.value_type())?, variable.alignment());
    let mut text = format!(
        "llvm.mlir.global {}{} {}() {{addr_space = {space} : i32{}}} : {ty}",
        linkage(variable),
        when(variable.is_read_only(), " constant"),
        symbol(variable),
        when(alignment > 0, &format!(", alignment = {alignment}")),
    );
    if let Some(initializer) = variable.initializer() {
        let mut body = Body::new(loops);
        let value = body.operand(initializer)?;
        text += &format!(" {{\n{}  llvm.return {value} : {ty}\n}}", body.text);
    }
    Ok(text + "\n")
}

fn function<'m>(function: Value<'m>, loops: &mut Loops<'m>) -> Outcome<String> {
    let Shape::Function {
        result, variadic, ..
    } = function.value_type().shape()
    else {
        return Err("a function with no function type".into());
    };
    let (entry, mut params) = (function.entry_block(), Vec::new());
    loops.function = function.name();
    let mut body = Body::new(loops);
    for (param, place) in function.params().into_iter().zip(1..) {
        let name = entry.map_or_else(String::new, |_| format!("{}: ", body.define(param)));
        params.push(name + &call::param(function, place, param.ty())?);
    }
    params.extend(variadic.then(|| "...".into()));
    let flags = [
        ("alwaysinline", "always_inline"),
        ("convergent", "convergent"),
        ("noinline", "no_inline"),
        ("nounwind", "no_unwind"),
    ];
    let has = |name| function.attribute(u32::MAX, name).is_some();
    // At -O0 clang forbids all inlining, and Intel's CPU driver then mixes up `float3` results.
    let is_kept = |name| has(name) && !(name == "noinline" && has("optnone"));
    let flags = flags.iter().filter(|flag| is_kept(flag.0));
    let mut attributes: Vec<String> = flags.map(|flag| flag.1.into()).collect();
    let call_conv = call::convention(function)?;
    if call_conv == llvm::CallConv::SpirKernel && entry.is_some() {
        attributes.extend(signature::attributes(function)?);
    }
    let mut text = format!(
        "llvm.func {} {} {}({}) -> {} attributes {{{}}}",
        linkage(function),
        call_conv.keyword(),
        symbol(function),
        params.join(", "),
        call::result(function, result)?,
        attributes.join(", "),
    );
    if let Some(entry) = entry {
        body.blocks(entry)?;
        text += &format!(" {{\n{}}}", body.text);
    }
    Ok(text + "\n")
}
