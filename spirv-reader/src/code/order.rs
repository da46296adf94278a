//! Puts a function's blocks in an order where each value is defined before it is used. SPIR-V
//! demands that, but Khronos's translator keeps whatever order LLVM had.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::instruction::{Id, Instruction};
use crate::unit::Unit;

/// Those that can be reached, in reverse post-order. `function` has at least one.
pub fn blocks<'a, 'w>(unit: &Unit, function: &'a [Instruction<'w>]) -> Vec<&'a [Instruction<'w>]> {
    let types = FxHashMap::from_iter(function.iter().map(|it| (it.id, it.ty)));
    let is_wide = |value: &Id| {
        let ty = types
            .get(value)
            .or(unit.globals.get(value).map(|it| &it.ty));
        ty.is_some_and(|&ty| unit.types.get(ty).is_ok_and(|ty| ty.bits() == 64))
    };
    let successors = |block: &[Instruction]| -> Vec<Id> {
        let targets = block.iter().flat_map(|it| match (it.op, it.args) {
            (Op::Branch, targets) => targets.to_vec(),
            (Op::BranchConditional, &[_, taken, other, ..]) => vec![taken, other],
            (Op::Switch, [selector, targets @ ..]) => targets
                .iter()
                .copied()
                .step_by(2 + usize::from(is_wide(selector)))
                .collect(),
            _ => Vec::new(),
        });
        targets.collect()
    };
    let mut all = function.chunk_by(|_, next| next.op != Op::Label).skip(1);
    let mut path = Vec::from_iter(all.next().map(|first| (first, successors(first))));
    let (mut unseen, mut finished) = (
        FxHashMap::from_iter(all.map(|block| (block[0].id, block))),
        Vec::new(),
    );
    while let Some((block, left)) = path.last_mut() {
        match left.pop() {
            Some(next) => path.extend(unseen.remove(&next).map(|next| (next, successors(next)))),
            None => {
                finished.push(*block);
                path.pop();
            }
        }
    }
    finished.reverse();
    finished
}
