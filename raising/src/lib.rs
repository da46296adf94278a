//! From the llvm dialect, as other compilers' kernels arrive in it, to cir.
//!
//! The result is like what the frontend emits: what passes between basic blocks lies in variables,
//! which the optimiser promotes. `structure` turns branches into scopes and loops.
//!
//! Internal to Kiln: this interface may change in any release.

mod body;
mod globals;
mod layout;
mod structure;

use kiln_abi::signature::KernelSignature;
use kiln_dialects::{cir, llvm};
use kiln_ir::{Builder, Diagnostic, InsertPoint, Module, Report, Span, Symbol};
use rustc_hash::FxHashMap;

use self::layout::Layout;

type Outcome<T> = Result<T, Box<Diagnostic>>;

fn unsupported(span: Span, what: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(span, format!("{what} is not supported")))
}

/// The kernels of `source`, which has been verified, and all that they reach.
pub fn raise(source: &Module) -> Result<Module, Report> {
    let report = |error: Box<Diagnostic>| Report::new(&source.sources, [*error]);
    let functions = reached_functions(source).map_err(report)?;
    let (defined, declared): (Vec<_>, Vec<_>) =
        (functions.into_iter()).partition(|function| function.entry_block(source).is_some());
    let symbols = declared.iter().map(|function| function.name(source));
    let builtins = kiln_builtins::wrappers(symbols, llvm::address_bits(source))?;

    let mut module = Module::new(source.sources.clone());
    cir::set_address_bits(&mut module, llvm::address_bits(source));
    let end = InsertPoint::End(module.body());
    let b = &mut Builder::new(&mut module, end, Span::UNKNOWN);
    for op in builtins.ops(builtins.body()) {
        b.import_op(&builtins, op);
    }
    define_all(b, source, &defined).map_err(report)?;
    kiln_ir::verify(&module).map(|()| module)
}

fn define_all(b: &mut Builder, source: &Module, defined: &[llvm::Func]) -> Outcome<()> {
    let layout = &mut Layout::new(source);
    for global in llvm::globals(source) {
        b.location = source.span(global.0);
        globals::raise(b, layout, global)?;
    }
    let mut copies = Vec::new();
    for &function in defined {
        b.location = source.span(function.0);
        let params = layout.leaf_types(b, function.param_types(source))?;
        let results = layout.leaf_types(b, function.result_type(source).as_slice())?;
        let copy = cir::Func::declare(b, function.name(source), &params, &results);
        copy.set_no_inline(b, function.no_inline(source));
        if let Some(signature) = KernelSignature::of(source, function.0) {
            copy.set_signature(b, &signature);
        }
        copies.push(copy);
    }
    let functions = cir::functions(b).into_iter();
    let callees = FxHashMap::from_iter(functions.map(|function| (function.sym_name(b), function)));
    for (&function, copy) in defined.iter().zip(copies) {
        body::raise(b, layout, &callees, function, copy)?;
    }
    Ok(())
}

/// In the order of the module. OpenCL has no recursion.
fn reached_functions(m: &Module) -> Outcome<Vec<llvm::Func>> {
    type Done = FxHashMap<Symbol, bool>;
    fn visit(
        m: &Module,
        function: llvm::Func,
        all: &kiln_ir::SymbolTable,
        done: &mut Done,
    ) -> Outcome<()> {
        done.insert(function.sym_name(m), false);
        for call in m
            .nested_ops(function.0)
            .into_iter()
            .filter_map(|op| m.cast::<llvm::Call>(op))
        {
            let callee = llvm::Func(all[&call.callee(m)]);
            match done.get(&call.callee(m)) {
                Some(true) => {}
                Some(false) => {
                    let message = format!(
                        "OpenCL does not allow recursion, but `{}` reaches itself",
                        callee.name(m)
                    );
                    return Err(Diagnostic::error(m.span(call.0), message).into());
                }
                None => kiln_ir::with_stack(|| visit(m, callee, all, done))?,
            }
        }
        done.insert(function.sym_name(m), true);
        Ok(())
    }
    let (all, mut done) = (m.symbol_table(), Done::default());
    for kernel in llvm::functions(m).filter(|function| function.is_kernel(m)) {
        visit(m, kernel, &all, &mut done)?;
    }
    Ok(Vec::from_iter(llvm::functions(m).filter(|function| {
        done.contains_key(&function.sym_name(m))
    })))
}
