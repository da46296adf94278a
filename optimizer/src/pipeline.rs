//! The orders in which passes run.

use kiln_dialects::cir::Func;
use kiln_dialects::index;
use kiln_ir::{Module, rewrite_ops_greedily};

use crate::canonicalize::{rewrite_ops, straighten};
use crate::spaces::infer_spaces;
use crate::unrotate::unrotate;
use crate::{cse, dce, licm, promote, split_vectors};

pub type FunctionPass = fn(&mut Module, Func) -> bool;

/// Real kernels settle in two or three rounds. The limit keeps contrived ones linear.
const MAX_ROUNDS: usize = 12;

/// Runs [`promote`], [`canonicalize`](crate::canonicalize()), [`cse`] and [`dce`] until none finds
/// anything to do, and gives generic pointers their address spaces.
pub fn simplify(m: &mut Module, func: Func) -> bool {
    let changed = settle(m, func);
    // Only values can be followed, so this waits until variables have been promoted.
    let narrowed = infer_spaces(m, func);
    if narrowed {
        settle(m, func);
    }
    changed | narrowed
}

fn settle(m: &mut Module, func: Func) -> bool {
    const ROUND: [FunctionPass; 5] = [promote, rewrite_ops, straighten, cse, dce];
    let (mut changed, mut idle) = (false, 0);
    for pass in ROUND.iter().cycle().take(MAX_ROUNDS * ROUND.len()) {
        if pass(m, func) {
            (changed, idle) = (true, 0);
        } else {
            idle += 1;
        }
        if idle == ROUND.len() {
            break;
        }
    }
    changed
}

/// Simplifies `func` and leaves it in the form of [`split_vectors`]. One split may not do:
/// it can let a variable be promoted, which makes new vectors.
pub fn scalarize(m: &mut Module, func: Func) -> bool {
    simplify(m, func) | split_until_settled(m, func)
}

/// [`scalarize`], for a function that is simplified already.
pub fn split_until_settled(m: &mut Module, func: Func) -> bool {
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        if !split_vectors(m, func) {
            return changed;
        }
        simplify(m, func);
        changed = true;
    }
    split_vectors(m, func);
    true
}

/// Runs [`licm`], puts the tests of counted loops first, and simplifies if that moved anything.
pub fn hoist(m: &mut Module, func: Func) -> bool {
    let moved = licm(m, func) | unrotate(m, func);
    if moved {
        simplify(m, func);
    }
    moved
}

/// Folds and rewrites the ops of the index dialect, and what follows from that.
pub fn simplify_index(m: &mut Module) -> bool {
    let mut ops = m.nested_ops(m.root());
    ops.retain(|&op| index::AnyOp::of(m, op) != index::AnyOp::Foreign);
    rewrite_ops_greedily(m, &ops, &[&index::canonicalize])
}
