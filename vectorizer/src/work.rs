//! Estimates how long a work-item runs, so that a launch can tell whether to wait for better code.

use kiln_abi::host::Work;
use kiln_dialects::cir::{Func, Loop, Offset};
use kiln_ir::{Block, Module, Op, with_stack};
use kiln_optimizer::induction::Counted;
use rustc_hash::FxHashSet;

use crate::structure::all_users;

/// A loop of an unknown trip count within another is taken to run this often.
const INNER_ROUNDS: u64 = 16;

/// It leaves `bounds` empty.
pub fn of(m: &Module, kernel: Func) -> Work {
    let (fixed, each_round) = kernel.block(m).map_or((0, 0), |block| of_block(m, block));
    Work {
        fixed,
        each_round,
        bounds: Vec::new(),
        buffers: buffers_in_loops(m, kernel),
    }
}

fn buffers_in_loops(m: &Module, kernel: Func) -> Vec<usize> {
    let is_open = |&op: &Op| m.cast::<Loop>(op).is_some_and(|lp| rounds(m, lp).is_none());
    let open = FxHashSet::from_iter(m.nested_ops(kernel.0).into_iter().filter(is_open));
    let repeats = |user| !m.is::<Offset>(user) && m.ancestors(user).any(|op| open.contains(&op));
    let may_be_walked =
        |buffer| all_users(m, buffer).is_none_or(|users| users.into_iter().any(repeats));
    let parameters = kernel.block(m).map_or(&[][..], |block| m.args(block));
    let is_walked =
        |&at: &usize| m.ty(parameters[at]).is_pointer() && may_be_walked(parameters[at]);
    (0..parameters.len()).filter(is_walked).collect()
}

fn of_block(m: &Module, block: Block) -> (u64, u64) {
    let (mut fixed, mut each_round) = (0u64, 0u64);
    for op in m.ops(block) {
        fixed = fixed.saturating_add(1);
        for inner in m.inner_blocks(op) {
            let (once, open) = with_stack(|| of_block(m, inner));
            let (once, open) = match m.cast::<Loop>(op).map(|lp| rounds(m, lp)) {
                None => (once, open),
                Some(Some(rounds)) => (once.saturating_mul(rounds), open.saturating_mul(rounds)),
                Some(None) => (0, once.saturating_add(open.saturating_mul(INNER_ROUNDS))),
            };
            (fixed, each_round) = (fixed.saturating_add(once), each_round.saturating_add(open));
        }
    }
    (fixed, each_round)
}

fn rounds(m: &Module, lp: Loop) -> Option<u64> {
    let counted = Counted::of(m, lp).ok()?;
    let (start, bound) = (
        m.constant_int(counted.start),
        m.constant_int(counted.bound)?,
    );
    Some(bound.abs_diff(start.unwrap_or(0)) / counted.step.unsigned_abs().max(1))
}
