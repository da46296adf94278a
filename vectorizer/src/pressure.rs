//! Counts the registers that the varying values of a segment take at once.

use kiln_ir::{Block, Module, Op, Value};
use rustc_hash::FxHashSet;

use crate::shape::{Shape, Shapes};

/// The most that any block in `root` takes.
pub fn most_live(m: &Module, root: Op, shapes: &Shapes) -> usize {
    let ops = [root].into_iter().chain(m.nested_ops(root));
    let blocks = ops.flat_map(|op| m.inner_blocks(op));
    blocks
        .map(|block| in_block(m, block, shapes))
        .max()
        .unwrap_or(0)
}

/// That is with a lane for each 32 bits of a register. What nested blocks use is not counted, and nor
/// are addresses, which are seldom vectors.
fn in_block(m: &Module, block: Block, shapes: &Shapes) -> usize {
    let bits_of = |value: Value| match m.ty(value) {
        ty if ty.is_pointer() || shapes.get(value) != Shape::Varying => 0,
        ty => ty.element_bits(64).min(32) * ty.lanes(),
    };
    let (mut live, mut bits, mut most) = (FxHashSet::default(), 0, 0);
    for op in m.op_list(block).into_iter().rev() {
        let born = m.results(op).iter().filter(|&value| live.remove(value));
        bits -= born.copied().map(bits_of).sum::<u32>();
        let dying = m.operands(op).iter().filter(|&&value| live.insert(value));
        bits += dying.copied().map(bits_of).sum::<u32>();
        most = most.max(bits);
    }
    most as usize / 32
}
