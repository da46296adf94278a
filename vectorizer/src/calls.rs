//! Decides which calls stay calls in host code.
//!
//! Inlining everything can make a kernel a hundred times as large as its source. A function that
//! stays is compiled once. It is marked `no_inline`, if the source has not done so already.

use kiln_dialects::cir::{self, AnyOp, Build, Call, Func, Query, WorkItem};
use kiln_ir::{AddressSpace, SymbolTable, Type, with_stack};
use kiln_ir::{Attr, Builder, Effect, Module, Name, Op, OpState, Report, Symbol};
use kiln_optimizer::{Callee, inline_where, simplify};
use rustc_hash::{FxHashMap, FxHashSet};

/// Marks a function that is `no_inline` only for its size.
const KEPT: Name = Name("kiln.kept");

/// A larger array goes to the arena, as only the kernel's own can.
const MAX_STACK_BYTES: u64 = 8 << 10;

/// Inlines each function whose copies add at most `growth` ops, and keeps the others from being
/// inlined until the next call of this.
pub fn keep_large_functions(m: &mut Module, kernel: Func, growth: usize) -> Result<(), Report> {
    for function in cir::functions(m) {
        if m.attr(function.0, KEPT).is_some() {
            m.set_attr(function.0, KEPT, None);
            function.set_no_inline(m, false);
        }
    }
    inline_where(m, kernel, simplify, &|m, callee| {
        !callee.function.no_inline(m) && added_ops(m, callee) <= growth
    })?;
    for function in callees_first(m, kernel) {
        if function != kernel && !function.no_inline(m) {
            m.set_attr(function.0, KEPT, Attr::Unit);
            function.set_no_inline(m, true);
        }
    }
    Ok(())
}

fn added_ops(m: &Module, callee: Callee) -> usize {
    // A call also costs the registers that it overwrites.
    let call_size = 12 + callee.function.param_types(m).len();
    callee.size.saturating_sub(call_size) * (callee.callers - 1)
}

/// Inlines all but the `no_inline` functions that can stand alone. Those get what they ask about
/// the launch as further parameters.
pub fn settle(m: &mut Module, kernel: Func) -> Result<(), Report> {
    inline_where(m, kernel, simplify, &|m, callee| {
        !callee.function.no_inline(m) || needs_the_kernel(m, callee.function)
    })?;
    let mut needs: FxHashMap<Symbol, Vec<Need>> = FxHashMap::default();
    for function in callees_first(m, kernel) {
        for call in calls_in(m, function) {
            pass(m, call, &needs[&call.callee(m)]);
        }
        if function != kernel {
            needs.insert(function.sym_name(m), ask_caller(m, function));
        }
    }
    Ok(())
}

pub fn calls_in(m: &Module, function: Func) -> Vec<Call> {
    let ops = m.nested_ops(function.0).into_iter();
    ops.filter_map(|op| m.cast(op)).collect()
}

/// `root` and all that it calls, each after its own callees.
pub fn callees_first(m: &Module, root: Func) -> Vec<Func> {
    struct Walk(SymbolTable, FxHashSet<Func>, Vec<Func>);
    fn visit(m: &Module, function: Func, walk: &mut Walk) {
        if walk.1.insert(function) {
            for call in calls_in(m, function) {
                let callee = Func(walk.0[&call.callee(m)]);
                with_stack(|| visit(m, callee, walk));
            }
            walk.2.push(function);
        }
    }
    let mut walk = Walk(m.symbol_table(), FxHashSet::default(), Vec::new());
    visit(m, root, &mut walk);
    walk.2
}

/// Whether `function` has an op that only the group function can give a meaning.
fn needs_the_kernel(m: &Module, function: Func) -> bool {
    let is_handle = |&ty: &Type| ty.is_compound() && cir::handle_base(m, ty).is_some();
    let needs = |op: Op| match AnyOp::of(m, op) {
        _ if cir::is_convergent(m, op) => true,
        AnyOp::WorkItem(item) => m.constant_int(item.dimension(m)).is_none(),
        AnyOp::Alloca(alloca) => alloca.size(m) > MAX_STACK_BYTES,
        AnyOp::CallBuiltin(_) if m.effect(op) > Effect::NoMemoryEffect => true,
        _ => m.types_of(m.results(op)).iter().any(is_handle),
    };
    function.param_types(m).iter().any(is_handle) || m.nested_ops(function.0).into_iter().any(needs)
}

/// What only the kernel can compute.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Query(Query, i64),
    Address(Symbol, Type),
}

/// Replaces the function's needs by parameters, and gives them in that order.
fn ask_caller(m: &mut Module, function: Func) -> Vec<Need> {
    let Some(block) = function.block(m) else {
        return Vec::new();
    };
    // A constant may then hold the address of a variable, and lie among them.
    let has_variables = m.ops(m.body()).any(|op| {
        let global = m.cast::<cir::Global>(op);
        global.is_some_and(|it| it.pointer_type(m).address_space() == Some(AddressSpace::Global))
    });
    let (mut needs, first) = (Vec::new(), m.args(block).len());
    for op in m.nested_ops(function.0) {
        let need = match AnyOp::of(m, op) {
            AnyOp::WorkItem(item) => {
                let dimension = m.constant_int(item.dimension(m));
                Need::Query(item.query(m), dimension.expect("else it was inlined"))
            }
            AnyOp::AddressOf(address) => match m.ty(address.result(m)) {
                ty if ty.address_space() == Some(AddressSpace::Constant) && !has_variables => {
                    continue;
                }
                ty => Need::Address(address.global(m), ty),
            },
            _ => continue,
        };
        let position = needs.iter().position(|&known| known == need);
        let parameter = match position {
            Some(position) => m.args(block)[first + position],
            None => {
                needs.push(need);
                let ty = m.ty(m.result(op));
                m.add_arg(block, ty)
            }
        };
        m.replace_op(op, &[parameter]);
    }
    let (params, results) = (m.types_of(m.args(block)), function.result_types(m).to_vec());
    let ty = m.function_type(&params, &results);
    function.set_function_type(m, ty);
    needs
}

fn pass(m: &mut Module, call: Call, needs: &[Need]) {
    if needs.is_empty() {
        return;
    }
    let mut state = OpState::like(m, call.0);
    let b = &mut Builder::before(m, call.0);
    for &need in needs {
        state.operands.push(match need {
            Need::Query(query, dimension) => {
                let dimension = b.int(dimension, Type::I32);
                WorkItem::build(b, dimension, query)
            }
            Need::Address(global, ty) => cir::AddressOf::build(b, global, ty),
        });
    }
    let new = b.insert(state);
    let results = m.results(new).to_vec();
    m.replace_op(call.0, &results);
}
