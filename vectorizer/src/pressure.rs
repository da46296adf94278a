//! Counts the registers that the values of a segment take at once.

use kiln_abi::cpu::Cpu;
use kiln_dialects::cir::{Load, Loop, Scope};
use kiln_ir::{AddressSpace, Block, Module, Op, Value};
use rustc_hash::FxHashSet;

use crate::shape::{Shape, Shapes};

/// Whether `op` loads a number from local memory, which is as near as a spilled register.
pub fn is_near_load(m: &Module, op: Op) -> bool {
    m.cast::<Load>(op).is_some_and(|load| {
        let space = m.ty(load.address(m)).address_space();
        m.ty(load.result(m)).is_float() && space == Some(AddressSpace::Local)
    })
}

/// The uniform loads that each vector is to make again, as there are more than registers. LLVM would
/// hoist them out of the loop over the work-items, and spill a whole vector for each.
pub fn reloads(m: &Module, segment: Scope, shapes: &Shapes, cpu: &Cpu) -> FxHashSet<Op> {
    let is_in_loop =
        |op| (m.ancestors(op).take_while(|&it| it != segment.0)).any(|it| m.is::<Loop>(it));
    let mut loads = m.nested_ops(segment.0);
    loads.retain(|&op| is_near_load(m, op) && shapes.is_uniform(m.result(op)) && !is_in_loop(op));
    let is_many = loads.len() >= cpu.registers;
    loads.into_iter().filter(|_| is_many).collect()
}

/// The most that the varying values of any block in `root` take.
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
