//! Accesses in which each lane has whole blocks of 16 bytes, as with `float4`. Each block is moved
//! by one instruction, and rounds of the shuffles that x86 has for each half or quarter of a
//! register turn blocks into components and back.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{AnyOp, Build, Load, Splat, Store, Vector};
use kiln_ir::{Module, Op, OpState, Type, Value};

use super::Vectorizer;
use super::access::Site;
use kiln_optimizer::constructs::does_alike;

pub const BLOCK_SIZE: u64 = 16;
/// More would cost more than a transposition, if their components are needed as well.
const MAX_SLAB_OPS: u32 = 8;

/// Whether a value of `ty` in each of `width` lanes can be moved in this way.
pub fn has_blocks(ty: Type, width: u32) -> bool {
    let element_size = ty.element().store_size(64);
    let size = element_size * u64::from(ty.lanes());
    size.is_multiple_of(BLOCK_SIZE)
        && !ty.is_pointer()
        && element_size * u64::from(width) >= BLOCK_SIZE
}

fn block_type(ty: Type) -> Type {
    ty.vector((BLOCK_SIZE / ty.element().store_size(64)) as u32)
}

fn defining_ops(m: &Module, values: &[Value]) -> Option<Vec<Op>> {
    values.iter().map(|&value| m.defining_op(value)).collect()
}

impl Vectorizer<'_> {
    /// `addresses` are those of the lanes. Gives a vector for each component.
    pub(super) fn load_blocks(&mut self, site: Site, addresses: &[Value]) -> Vec<Value> {
        let (ty, align) = (block_type(site.ty), site.align.min(BLOCK_SIZE));
        let side = ty.lanes() as usize;
        let mut parts = Vec::new();
        for block in 0..site.ty.lanes() / ty.lanes() {
            let load = |&address| {
                let address = (self.b).offset_bytes(address, i64::from(block) * BLOCK_SIZE as i64);
                Load::build(&mut self.b, address, None, align, site.volatile, ty)
            };
            let blocks = Vec::from_iter(addresses.iter().map(load));
            let row = |row| {
                self.concatenate(&Vec::from_iter(blocks[row..].iter().step_by(side).copied()))
            };
            let rows = (0..side).map(row).collect();
            let square = self.transpose(rows);
            parts.extend(&square);
            self.blocks.insert(square, blocks);
        }
        parts
    }

    pub(super) fn store_blocks(&mut self, site: Site, addresses: &[Value], parts: &[Value]) {
        let (side, align) = (
            block_type(site.ty).lanes() as usize,
            site.align.min(BLOCK_SIZE),
        );
        let squares = Vec::from_iter(parts.chunks(side).map(|square| self.blocks_of(square)));
        for (lane, &address) in addresses.iter().enumerate() {
            for (block, blocks) in (0..).zip(&squares) {
                let address = self.b.offset_bytes(address, block * BLOCK_SIZE as i64);
                Store::build(
                    &mut self.b,
                    address,
                    blocks[lane],
                    None,
                    align,
                    site.volatile,
                );
            }
        }
    }

    /// The block of each lane. What is only copied needs no shuffle.
    fn blocks_of(&mut self, square: &[Value]) -> Vec<Value> {
        if let Some(blocks) = self.blocks.get(square) {
            return blocks.clone();
        }
        let (side, width) = (square.len(), self.lane_block.width as usize);
        if self.comes_from_blocks(square, &mut { MAX_SLAB_OPS }) {
            let (slabs, each) = (self.slabs(square), width / side);
            let of_lane = |lane: usize| {
                let (slab, start) = (slabs[lane / each], (lane % each * side) as i64);
                self.pick(slab, slab, start..start + side as i64)
            };
            return (0..width).map(of_lane).collect();
        }
        let rows = self.transpose(square.to_vec());
        let of_lane = |lane: usize| {
            let (row, start) = (rows[lane % side], (lane - lane % side) as i64);
            self.pick(row, row, start..start + side as i64)
        };
        (0..width).map(of_lane).collect()
    }

    /// Whether all components come from those of blocks, and from uniform values, by the same few ops.
    fn comes_from_blocks(&self, square: &[Value], budget: &mut u32) -> bool {
        if self.blocks.contains_key(square) {
            return true;
        }
        let m: &Module = &self.b;
        let Some(ops) = defining_ops(m, square) else {
            return false;
        };
        if ops.iter().all(|&op| m.is::<Splat>(op)) {
            return true;
        }
        let is_elementwise = match AnyOp::of(m, ops[0]) {
            AnyOp::CallBuiltin(call) => matches!(
                call.builtin(m),
                Some(
                    Builtin::Fma
                        | Builtin::Mad
                        | Builtin::Min
                        | Builtin::Max
                        | Builtin::Fmin
                        | Builtin::Fmax
                        | Builtin::Fabs
                )
            ),
            other => matches!(other, AnyOp::Binary(_) | AnyOp::Negate(_) | AnyOp::Cast(_)),
        };
        let has_budget = budget.checked_sub(1).map(|left| *budget = left).is_some();
        is_elementwise
            && has_budget
            && ops.iter().all(|&op| does_alike(m, op, ops[0]))
            && (0..m.operands(ops[0]).len()).all(|at| {
                let operands = Vec::from_iter(ops.iter().map(|&op| m.operands(op)[at]));
                operands.iter().all(|&it| m.ty(it) == m.ty(operands[0]))
                    && self.comes_from_blocks(&operands, budget)
            })
    }

    /// Does those ops again on the blocks as they lie, which needs no transposition. Each *slab* is a
    /// vector like a component, but holds the blocks of a few neighbouring lanes.
    fn slabs(&mut self, square: &[Value]) -> Vec<Value> {
        let (side, ty) = (square.len(), self.b.ty(square[0]));
        if let Some(blocks) = self.blocks.get(square).cloned() {
            return blocks
                .chunks(blocks.len() / side)
                .map(|some| self.concatenate(some))
                .collect();
        }
        let ops = defining_ops(&self.b, square).expect("it comes from blocks");
        let operands = |m: &Module, at| Vec::from_iter(ops.iter().map(|&op| m.operands(op)[at]));
        if self.b.is::<Splat>(ops[0]) {
            let scalars = operands(&self.b, 0);
            let block = Vector::build(&mut self.b, &scalars, ty.element().vector(side as u32));
            return vec![
                self.pick(
                    block,
                    block,
                    (0..ty.lanes().into()).map(|at: i64| at % side as i64)
                );
                side
            ];
        }
        let mut states = vec![OpState::like(&self.b, ops[0]); side];
        for at in 0..states[0].operands.len() {
            let slabs = self.slabs(&operands(&self.b, at));
            (states.iter_mut().zip(slabs)).for_each(|(state, slab)| state.operands[at] = slab);
        }
        let insert = |state| {
            let op = self.b.insert(state);
            self.b.result(op)
        };
        states.into_iter().map(insert).collect()
    }

    /// Transposes each square that a block of every row makes.
    fn transpose(&mut self, mut rows: Vec<Value>) -> Vec<Value> {
        let (side, width) = (rows.len() as i64, i64::from(self.lane_block.width));
        let zip_half = |half: i64| {
            let source = move |at: i64| at - at % side + half * side / 2 + at % side / 2;
            (0..width).map(move |at| source(at) + at % 2 * width)
        };
        for _ in 0..side.ilog2() {
            let (upper, lower) = rows.split_at(rows.len() / 2);
            let pairs = upper.iter().zip(lower);
            rows = pairs
                .flat_map(|(&a, &b)| [0, 1].map(|half| self.pick(a, b, zip_half(half))))
                .collect();
        }
        rows
    }
}
