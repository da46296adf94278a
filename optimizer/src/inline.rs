//! Replaces calls by the bodies of their callees, and removes what is then unused.
//!
//! A function with several callers is finished and simplified first, so that its real size decides
//! and the work is done once. One with a single caller is taken as it is, so that a long chain of
//! them is not copied again at every link.

use std::collections::BTreeMap;

use kiln_dialects::cir::{Break, Call, Func, Return, Scope};
use kiln_ir::{Builder, Diagnostic, Module, Op, Report, Symbol, SymbolTable, ValueMap, with_stack};
use rustc_hash::FxHashMap;

use crate::constructs::{Values, dissolve_scope, end_of};
use crate::pipeline::FunctionPass;
use crate::simplify;
use crate::unused::{entry_points, remove_unused_symbols};

/// A function with at most this many ops is worth a copy at every call.
const SMALL: usize = 150;

/// No function is grown past this, as nested calls can double the size at every level.
const MAX_SIZE: usize = 1 << 19;

/// Inlines functions that are small or called once, unless they are `no_inline`. In a module with
/// kernels, removes the functions and globals that they do not use.
pub fn inline(m: &mut Module) -> bool {
    let is_small =
        |m: &Module, callee: Callee| callee.size <= SMALL && !callee.function.no_inline(m);
    inline_into(m, &entry_points(m), &is_small, simplify).changed
}

/// Inlines every call that `kernel` makes, or fails if one is recursive or the code grows too large,
/// and removes whatever else the module has. A function with several callers gets `tidy` first.
pub fn inline_all(m: &mut Module, kernel: Func, tidy: FunctionPass) -> Result<(), Report> {
    inline_where(m, kernel, tidy, &|_, _| true)
}

/// A function that has several callers or is `no_inline`, with its own calls dealt with.
#[derive(Clone, Copy)]
pub struct Callee {
    pub function: Func,
    pub size: usize,
    pub callers: usize,
}

type Policy<'a> = &'a dyn Fn(&Module, Callee) -> bool;

/// Like [`inline_all`], but leaves the calls of each [`Callee`] that is not `wanted`.
pub fn inline_where(
    m: &mut Module,
    kernel: Func,
    tidy: FunctionPass,
    wanted: Policy,
) -> Result<(), Report> {
    match inline_into(m, &[kernel], wanted, tidy).refusal {
        Some(refusal) => Err(Report::new(&m.sources, [refusal])),
        None => Ok(()),
    }
}

fn inline_into<'a>(
    m: &mut Module,
    roots: &[Func],
    wanted: Policy<'a>,
    tidy: FunctionPass,
) -> Inliner<'a> {
    let removed = remove_unused_symbols(m, roots);
    let mut inliner = Inliner {
        symbols: m.symbol_table(),
        callers: FxHashMap::default(),
        sizes: FxHashMap::default(),
        wanted,
        verdicts: FxHashMap::default(),
        refusal: None,
        tidy,
        changed: false,
    };
    let callees = calls_in(m, m.root()).into_iter().map(|call| call.callee(m));
    for name in callees.chain(roots.iter().map(|root| root.sym_name(m))) {
        *inliner.callers.entry(name).or_default() += 1;
    }
    for &root in roots {
        inliner.finish(m, root);
    }
    if inliner.changed {
        remove_unused_symbols(m, roots);
    }
    inliner.changed |= removed;
    inliner
}

fn calls_in(m: &Module, op: Op) -> Vec<Call> {
    m.nested_ops(op)
        .into_iter()
        .filter_map(|op| m.cast(op))
        .collect()
}

struct Inliner<'a> {
    symbols: SymbolTable,
    /// A root counts as a caller of itself.
    callers: FxHashMap<Symbol, usize>,
    /// `None` while a function is being finished.
    sizes: FxHashMap<Func, Option<usize>>,
    wanted: Policy<'a>,
    verdicts: FxHashMap<Func, bool>,
    /// The first call that was wanted, but is recursive or too large.
    refusal: Option<Diagnostic>,
    tidy: FunctionPass,
    changed: bool,
}

impl Inliner<'_> {
    /// Inlines the calls that `func` makes, and gives its size. A recursive request gets none.
    fn finish(&mut self, m: &mut Module, func: Func) -> Option<usize> {
        if let Some(&size) = self.sizes.get(&func) {
            return size;
        }
        self.sizes.insert(func, None);
        let (mut pending, mut growth) = (calls_in(m, func.0), 0);
        while let Some(call) = pending.pop() {
            let callee = Func(self.symbols[&call.callee(m)]);
            if callee.block(m).is_none() {
                continue;
            }
            if self.callers[&call.callee(m)] == 1 && !callee.no_inline(m) {
                pending.extend(inline_call(m, call, callee));
                self.changed = true;
                continue;
            }
            match with_stack(|| self.finish(m, callee)) {
                Some(size) if !self.wants(m, callee, size) => {}
                Some(size) if growth + size <= MAX_SIZE => {
                    inline_call(m, call, callee);
                    growth += size;
                    self.changed = true;
                }
                _ => {
                    self.refusal.get_or_insert_with(|| refusal(m, call));
                }
            }
        }
        if self.callers[&func.sym_name(m)] > 1 {
            self.changed |= (self.tidy)(m, func);
        }
        let size = Some(m.nested_ops(func.0).len());
        self.sizes.insert(func, size);
        size
    }

    fn wants(&mut self, m: &Module, function: Func, size: usize) -> bool {
        let callers = self.callers[&function.sym_name(m)];
        let callee = Callee {
            function,
            size,
            callers,
        };
        // SPIR-V lets no function call a kernel.
        let decide = || function.is_kernel(m) || (self.wanted)(m, callee);
        *self.verdicts.entry(function).or_insert_with(decide)
    }
}

fn refusal(m: &Module, call: Call) -> Diagnostic {
    let message = format!(
        "cannot inline `{}`: it is recursive, or the kernel would become too large",
        m.str(call.callee(m))
    );
    Diagnostic::error(m.span(call.0), message)
}

/// Gives the calls in the new code.
fn inline_call(m: &mut Module, call: Call, callee: Func) -> Vec<Call> {
    let body = callee.block(m).expect("only a definition is inlined");
    let args = m.args(body).iter().copied();
    let mut map: ValueMap = args.zip(call.args(m).iter().copied()).collect();
    let types = m.types_of(call.results(m));
    let b = &mut Builder::before(m, call.0);
    let scope = Scope::create(b, &types);
    let (block, label) = (scope.block(b), scope.label(b));
    for op in b.op_list(body) {
        b.at_end(block).clone_op(op, &mut map);
    }
    let (mut calls, spans) = (Vec::new(), &mut BTreeMap::new());
    // A number after a dot tells functions of one name apart.
    let name = callee
        .name(m)
        .split('.')
        .next()
        .unwrap_or_default()
        .to_owned();
    let (own, site) = (m.span(callee.0), m.span(call.0));
    for op in m.nested_ops(scope.0) {
        // The body of a built-in has no places of its own.
        let span = match m.span(op) {
            span if span == own => site,
            span => m.sources.inline(span, (&name, own, site), spans),
        };
        m.set_span(op, span);
        calls.extend(m.cast::<Call>(op));
        if m.is::<Return>(op) {
            let values = Values::from(m.operands(op));
            Break::build(&mut Builder::before(m, op), label, &values);
            m.erase(op);
        }
    }
    m.replace_op(call.0, &Values::from(scope.results(m)));
    // Dissolving scopes from the inside out would move the innermost ops once for each level.
    if m.users(label).eq([end_of(m, block)]) {
        dissolve_scope(m, scope);
    }
    calls
}
