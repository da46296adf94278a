//! Removes the functions and globals that nothing leads to.

use kiln_dialects::cir::{AnyOp, Func, Global, functions};
use kiln_ir::{Module, Op, Symbol, SymbolTable};
use rustc_hash::FxHashSet;

/// Removes the functions and globals that no kernel uses any more.
pub fn remove_unused(m: &mut Module) -> bool {
    remove_unused_symbols(m, &entry_points(m))
}

/// The kernels, or in a library, which has none, every function.
pub fn entry_points(m: &Module) -> Vec<Func> {
    let mut roots = functions(m);
    if roots.iter().any(|func| func.is_kernel(m)) {
        roots.retain(|func| func.is_kernel(m));
    }
    roots
}

/// Removes the functions and globals that `roots` do not lead to.
pub fn remove_unused_symbols(m: &mut Module, roots: &[Func]) -> bool {
    let symbols = m.symbol_table();
    let used = reached(m, &symbols, roots);
    for &op in symbols.values().filter(|op| !used.contains(op)) {
        m.erase(op);
    }
    used.len() < symbols.len()
}

/// An [extract](Module::extract) of `root` and what it reaches.
pub fn isolate(m: &Module, root: Func) -> (Module, Func) {
    let used = reached(m, &m.symbol_table(), &[root]);
    let (module, root) = m.extract(root.0, |op| used.contains(&op));
    (module, Func(root))
}

fn reached(m: &Module, symbols: &SymbolTable, roots: &[Func]) -> FxHashSet<Op> {
    let mut pending: Vec<Op> = roots.iter().map(|root| root.0).collect();
    let mut used: FxHashSet<Op> = pending.iter().copied().collect();
    while let Some(op) = pending.pop() {
        let named = symbols_named_by(m, op)
            .into_iter()
            .map(|name| symbols[&name]);
        pending.extend(named.filter(|&op| used.insert(op)));
    }
    used
}

fn symbols_named_by(m: &Module, op: Op) -> Vec<Symbol> {
    if let Some(global) = m.cast::<Global>(op) {
        let relocations = global.relocation_list(m).unwrap_or_default();
        return relocations
            .iter()
            .map(|relocation| relocation.global)
            .collect();
    }
    let named = |op| match AnyOp::of(m, op) {
        AnyOp::Call(call) => Some(call.callee(m)),
        AnyOp::AddressOf(address) => Some(address.global(m)),
        _ => None,
    };
    m.nested_ops(op).into_iter().filter_map(named).collect()
}
