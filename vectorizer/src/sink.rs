//! Sinks stores out of a divergent branch whose arms both end by storing to one place. In vector code one
//! plain store of a blend then replaces two masked ones.

use kiln_dialects::cir::{Func, If, Store};
use kiln_ir::{Block, Builder, Effect, Module, OpState, Value};
use kiln_optimizer::constructs::{
    append_operands, does_alike, end_of, is_outside, only_computes, yields,
};

use crate::shape::Shapes;
use crate::structure::compute_outside;

/// How many ops an address is followed through.
const MAX_OPS: u32 = 24;

/// Says whether it changed anything.
pub fn stores(m: &mut Module, kernel: Func) -> bool {
    let ops = m.nested_ops(kernel.0).into_iter();
    let branches = Vec::from_iter(ops.filter_map(|op| m.cast::<If>(op)));
    let (mut shapes, mut changed) = (None, false);
    // The innermost come first, so that a chain of `else if` ends with one store.
    for branch in branches.into_iter().rev() {
        while let Some(pair) = last_stores(m, branch)
            && shapes
                .get_or_insert_with(|| Shapes::of_kernel(m, kernel, 0))
                .is_divergent(branch.0)
        {
            sink(m, branch, pair);
            changed = true;
        }
    }
    changed
}

fn last_stores(m: &Module, branch: If) -> Option<[Store; 2]> {
    let last = |arm: Block| {
        let before_end = std::iter::successors(m.prev_op(end_of(m, arm)), |&op| m.prev_op(op));
        let mut near = before_end.take(MAX_OPS as usize).filter(|_| yields(m, arm));
        let op = near.find(|&op| m.effect(op) != Effect::Pure || !m.regions(op).is_empty())?;
        m.cast::<Store>(op).filter(|store| !store.volatile(m))
    };
    let (a, b) = (last(branch.then_block(m))?, last(branch.else_block(m))?);
    let is_one_access = does_alike(m, a.0, b.0)
        && m.operands(a.0).len() == 2
        && m.ty(a.value(m)) == m.ty(b.value(m))
        && are_equal(m, [a.address(m), b.address(m)], branch, &mut { MAX_OPS });
    is_one_access.then_some([a, b])
}

/// Whether both are computed in the same way from what comes before `branch`.
fn are_equal(m: &Module, [a, b]: [Value; 2], branch: If, budget: &mut u32) -> bool {
    if is_outside(m, a, branch.0) || is_outside(m, b, branch.0) || *budget == 0 {
        return a == b;
    }
    *budget -= 1;
    m.defining_op(a)
        .zip(m.defining_op(b))
        .is_some_and(|(a, b)| {
            let mut operands = m.operands(a).iter().zip(m.operands(b));
            only_computes(m, a)
                && does_alike(m, a, b)
                && operands.all(|(&a, &b)| are_equal(m, [a, b], branch, budget))
        })
}

fn sink(m: &mut Module, branch: If, pair: [Store; 2]) {
    let mut state = OpState::like(m, pair[0].0);
    let (address, ty) = (pair[0].address(m), m.ty(pair[0].value(m)));
    let after = m.after(branch.0);
    let b = &mut Builder::before(m, pair[0].0);
    b.point = after;
    state.operands[0] = compute_outside(b, branch.0, None, address);
    state.operands[1] = b.add_result(branch.0, ty);
    b.insert(state);
    for (store, arm) in pair
        .into_iter()
        .zip([branch.then_block(m), branch.else_block(m)])
    {
        append_operands(m, end_of(m, arm), &[store.value(m)]);
        m.erase(store.0);
    }
}
