//! Brings a function to one plain form, by rewrites that each look at a few ops.

mod arithmetic;
mod branches;
mod casts;
mod exits;
mod logic;
mod memory;
mod scopes;
mod vectors;

use kiln_dialects::cir::{AnyOp, Func};
use kiln_dialects::{index, llvm};
use kiln_ir::{Module, Op, Rewriter, rewrite_greedily};

pub(crate) use vectors::constant_lane;

/// Folds constants, applies identities, and straightens control flow.
pub fn canonicalize(m: &mut Module, func: Func) -> bool {
    let rewritten = rewrite_ops(m, func);
    straighten(m, func) | rewritten
}

pub(crate) fn rewrite_ops(m: &mut Module, func: Func) -> bool {
    rewrite_greedily(m, func.0, &[&rewrite])
}

pub(crate) fn straighten(m: &mut Module, func: Func) -> bool {
    func.block(m).is_some_and(|body| exits::straighten(m, body))
}

fn rewrite(rw: &mut Rewriter, op: Op) -> bool {
    match AnyOp::of(rw, op) {
        AnyOp::Store(op) => memory::store(rw, op),
        AnyOp::If(op) => branches::simplify_if(rw, op),
        AnyOp::Yield(op) => branches::simplify_arm(rw, op),
        AnyOp::Scope(_) | AnyOp::Loop(_) => branches::forward_values(rw, op),
        _ => rewrite_value(rw, op),
    }
}

/// The rewrites that replace one value, and leave control flow and memory as they are.
pub(crate) fn rewrite_value(rw: &mut Rewriter, op: Op) -> bool {
    let replacement = match AnyOp::of(rw, op) {
        AnyOp::Binary(op) => arithmetic::binary(rw, op),
        AnyOp::CallBuiltin(op) => arithmetic::builtin(rw, op),
        AnyOp::Compare(op) => logic::compare(rw, op),
        AnyOp::Select(op) => logic::select(rw, op),
        AnyOp::Cast(op) => casts::merge_casts(rw, op).or_else(|| casts::narrow_sum(rw, op)),
        AnyOp::Extract(op) => vectors::extract(rw, op),
        AnyOp::Insert(op) => vectors::insert(rw, op),
        AnyOp::Offset(op) => memory::merge_offsets(rw, op),
        AnyOp::Load(op) => memory::load(rw, op),
        AnyOp::Foreign => return index::canonicalize(rw, op) || llvm::canonicalize(rw, op),
        _ => None,
    };
    replacement
        .map(|value| rw.replace_op(op, &[value]))
        .is_some()
}
