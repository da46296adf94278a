//! From LLVM IR, as clang makes it of OpenCL C for `spir64`, to the llvm dialect.
//!
//! The module reaches the client as text, which is verified there. What only guides LLVM's
//! optimiser is left out, but for loop annotations. Anything else is refused.

mod atomics;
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
use kiln_dialects::llvm::{self, Func, Global, Linkage, Return};
use kiln_ir::{self as ir, Attr, Builder, InsertPoint, Span, Symbol};

use self::body::Body;
use self::handles::{Shape, Value};
use self::loops::Loops;
use crate::assembly::spelling::commas;

/// The error names what Kiln cannot import.
type Outcome<T> = Result<T, String>;

/// The module in the llvm dialect, and the warnings.
pub fn import(module: &Module) -> Result<(ir::Module, Vec<String>), String> {
    let mut imported = ir::Module::default();
    llvm::set_target(&mut imported, Target::Spir(AddressBits::Bits64));
    let layout = llvm::data_layout(&imported).unwrap_or_default();
    check_target(module, layout)?;
    module.set_data_layout(&TargetData::create(layout).get_data_layout());

    let (root, end) = (imported.root(), InsertPoint::End(imported.body()));
    let b = &mut Builder::new(&mut imported, end, Span::UNKNOWN);
    let mut loops = Loops::default();
    let functions = handles::functions(module);
    for item in handles::globals(module)
        .into_iter()
        .chain(functions.iter().copied())
    {
        let name = String::from_utf8_lossy(&item.name()).into_owned();
        let outcome = match name.strip_prefix("llvm.") {
            Some("global_ctors" | "global_dtors") => Err("code that runs outside a kernel".into()),
            Some(_) => continue,
            None if name.is_empty() => Err("a function or variable with no name".into()),
            None if item.is_function() => function(b, item, &mut loops),
            None => global(b, item, &mut loops),
        };
        outcome.map_err(|what| format!("Kiln cannot import {what}, in `{name}`"))?;
    }
    let has_names = functions
        .iter()
        .any(|function| function.attachment("kernel_arg_name").is_some());
    b.set_attr(root, llvm::KERNEL_ARG_INFO, has_names.then_some(Attr::Unit));
    Ok((imported, loops.warnings))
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

fn symbol(m: &mut ir::Module, item: Value) -> Outcome<Symbol> {
    let name = String::from_utf8(item.name()).map_err(|_| "a name that is not UTF-8")?;
    Ok(m.symbol(&name))
}

/// Nothing is linked to an imported module, so every kind of weak definition is the final one.
fn linkage(item: Value) -> Linkage {
    match item.linkage() {
        LLVMLinkage::LLVMInternalLinkage => Linkage::Internal,
        LLVMLinkage::LLVMPrivateLinkage => Linkage::Private,
        _ => Linkage::External,
    }
}

fn global<'m>(b: &mut Builder, variable: Value<'m>, loops: &mut Loops<'m>) -> Outcome<()> {
    let Shape::Pointer(space) = variable.ty().shape() else {
        return Err("a variable with no address".into());
    };
    let (name, ty) = (
        symbol(b, variable)?,
        types::stored(b, variable.value_type())?,
    );
    let (linkage, is_constant) = (linkage(variable), variable.is_read_only());
    let alignment = Some(variable.alignment().into()).filter(|&bytes| bytes > 0);
    let global = Global::build(b, name, ty, space, linkage, is_constant, alignment, None);
    if let Some(initializer) = variable.initializer() {
        let block = global.add_initializer_block(b);
        let mut body = Body::new(b.at_end(block), loops);
        let value = body.operand(initializer)?;
        Return::build(&mut body.b, Some(value));
    }
    Ok(())
}

fn function<'m>(b: &mut Builder, function: Value<'m>, loops: &mut Loops<'m>) -> Outcome<()> {
    let (name, ty) = (
        symbol(b, function)?,
        types::stored(b, function.value_type())?,
    );
    let (params, call_conv) = (function.params(), call::convention(function)?);
    let func = Func::build(b, name, ty, linkage(function), call_conv);
    call::copy_param_attrs(b, function, params.len(), func.0)?;
    let result_attrs = call::result_attrs(b, function)?;
    func.set_res_attrs(b, result_attrs);

    let has = |name| function.attribute(u32::MAX, name).is_some();
    func.set_always_inline(b, has("alwaysinline"));
    func.set_convergent(b, has("convergent"));
    // At -O0 clang forbids all inlining, and Intel's CPU driver then mixes up `float3` results.
    func.set_no_inline(b, has("noinline") && !has("optnone"));
    func.set_no_unwind(b, has("nounwind"));

    let Some(entry) = function.entry_block() else {
        return Ok(());
    };
    if call_conv == llvm::CallConv::SpirKernel {
        signature::attach(b, function, func.0)?;
    }
    loops.function = function.name();
    let (region, point) = (func.body(b), b.point);
    Body::new(b.at(point), loops).fill(region, &params, entry)
}
