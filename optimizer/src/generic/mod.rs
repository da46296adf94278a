//! `canonicalize`, `cse`, `dce` and `licm` for any op that holds regions, in any dialect.
//!
//! A whole `cir.func` goes to the passes that know its memory and control flow. All else is
//! handled here, by what the ops' declarations say. None of these erases its target.

mod cse;
mod dce;
mod licm;
mod rewrite;

use kiln_dialects::cir::Func;
use kiln_ir::{Module, Op};

pub fn canonicalize(m: &mut Module, target: Op) -> bool {
    dispatch(m, target, crate::canonicalize, rewrite::canonicalize)
}

pub fn cse(m: &mut Module, target: Op) -> bool {
    dispatch(m, target, crate::cse, cse::cse)
}

pub fn dce(m: &mut Module, target: Op) -> bool {
    dispatch(m, target, crate::dce, dce::dce)
}

/// A target that is itself a loop has ops moved out of it.
pub fn licm(m: &mut Module, target: Op) -> bool {
    let func = m.ancestors(target).find_map(|op| m.cast::<Func>(op));
    match func {
        Some(func) => crate::licm::licm_within(m, func, target),
        None => dispatch(m, target, crate::licm, licm::licm),
    }
}

fn dispatch(
    m: &mut Module,
    target: Op,
    for_cir: fn(&mut Module, Func) -> bool,
    for_any: fn(&mut Module, Op) -> bool,
) -> bool {
    if let Some(func) = m.cast(target) {
        return for_cir(m, func);
    }
    let inner = m.children(target);
    let functions: Vec<Func> = inner.filter_map(|op| m.cast(op)).collect();
    let changed = functions
        .into_iter()
        .fold(false, |changed, func| for_cir(m, func) | changed);
    for_any(m, target) | changed
}

/// The ops in `target`, in the order of the text, but for `cir.func` and what that holds.
fn ops_in(m: &Module, target: Op) -> Vec<Op> {
    let mut found = Vec::new();
    for op in m.children(target) {
        if !m.is::<Func>(op) {
            found.push(op);
            found.extend(m.nested_ops(op));
        }
    }
    found
}
