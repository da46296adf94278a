//! Estimates the size of a kernel with everything inlined, without inlining it.

use kiln_dialects::cir::{AnyOp, Func};
use kiln_ir::{Module, Op, SymbolTable, with_stack};
use rustc_hash::FxHashMap;

/// A kernel whose [`inlined_size`] is above this takes any compiler seconds.
pub const HUGE: usize = 20_000;

/// About how many ops `kernel` would have with all calls inlined and nothing simplified.
pub fn inlined_size(m: &Module, kernel: Func) -> usize {
    size_of(m, kernel.0, &m.symbol_table(), &mut FxHashMap::default())
}

fn size_of(
    m: &Module,
    function: Op,
    symbols: &SymbolTable,
    known: &mut FxHashMap<Op, usize>,
) -> usize {
    if let Some(&size) = known.get(&function) {
        return size;
    }
    // Hand-written IR may be recursive.
    known.insert(function, 0);
    let sizes = m
        .nested_ops(function)
        .into_iter()
        .map(|op| match AnyOp::of(m, op) {
            AnyOp::Call(call) => {
                with_stack(|| size_of(m, symbols[&call.callee(m)], symbols, known))
            }
            AnyOp::If(_) | AnyOp::Loop(_) => 8,
            _ => 1,
        });
    let size = sizes.fold(0, usize::saturating_add);
    known.insert(function, size);
    size
}
