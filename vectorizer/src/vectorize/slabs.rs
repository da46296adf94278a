//! A *slab* holds the `float4`s or the like of all lanes as they lie in memory, one after another.
//! What is done alike to all components can be done to slabs, and then nothing is transposed.
//!
//! A load gives its lanes in every form, and simplification removes those that nothing uses.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{AnyOp, Build, Splat, Vector};
use kiln_ir::{Module, Op, OpState, Value};
use kiln_optimizer::constructs::does_alike;

use super::Vectorizer;
use super::access::Site;
use super::transpose::has_blocks;

/// More would cost more than a transposition, if their components are needed as well.
const MAX_SLAB_OPS: u32 = 8;

/// Whether the lanes of `site`, which are `step` elements apart, are a slab in memory.
pub(super) fn is_slab(site: Site, step: i64) -> bool {
    let parts = site.ty.lanes();
    step == parts.into() && parts > 1 && parts.is_power_of_two() && !site.volatile
}

/// Whether `op` treats each element alone, and as cheaply in a slab.
pub(super) fn is_elementwise(m: &Module, op: Op) -> bool {
    use Builtin::*;
    match AnyOp::of(m, op) {
        AnyOp::CallBuiltin(call) => {
            matches!(
                call.builtin(m),
                Some(Fma | Mad | Min | Max | Fmin | Fmax | Fabs)
            )
        }
        other => matches!(other, AnyOp::Binary(_) | AnyOp::Negate(_) | AnyOp::Cast(_)),
    }
}

fn defining_ops(m: &Module, values: &[Value]) -> Option<Vec<Op>> {
    values.iter().map(|&value| m.defining_op(value)).collect()
}

impl Vectorizer<'_> {
    /// The components of a slab at `start`. `parts` are the same, as loaded in the usual way.
    pub(super) fn load_slab(
        &mut self,
        site: Site,
        start: Value,
        align: u64,
        mut parts: Vec<Value>,
    ) -> Vec<Value> {
        let ty = self.wide(site.ty);
        if self.should_zip(site) {
            let load = |row: u64| {
                let address = self.b.offset_bytes(start, (row * ty.store_size(64)) as i64);
                self.b.load(address, ty, align)
            };
            let rows = (0..site.ty.lanes().into()).map(load).collect();
            let unzipped = self.unzip(rows);
            if let Some(blocks) = self.blocks.remove(&parts) {
                self.blocks.insert(unzipped.clone(), blocks);
            }
            parts = unzipped;
        }
        let slab = (self.b).load(start, ty.vector(ty.lanes() * site.ty.lanes()), align);
        self.loaded_slabs.insert(parts.clone(), slab);
        parts
    }

    /// Tells whether it has stored, which it does where that beats the usual way.
    pub(super) fn store_slab(
        &mut self,
        site: Site,
        start: Value,
        align: u64,
        parts: &[Value],
    ) -> bool {
        let slab = if self.comes_from_slabs(parts) {
            self.slab(parts)
        } else if self.should_zip(site) {
            self.zipped(parts)
        } else {
            return false;
        };
        self.b.store(start, slab, align);
        true
    }

    /// Where one instruction picks from two registers, that beats moving each block alone.
    fn should_zip(&self, site: Site) -> bool {
        let width = self.lane_block.width;
        self.lane_block.isa.cpu().table_words.is_some()
            && has_blocks(site.ty, width)
            && site.ty.element_bits(64) >= 32
            && site.ty.lanes() <= width
    }

    /// The slab of any components.
    pub(super) fn zipped(&mut self, parts: &[Value]) -> Value {
        let rows = self.zip(parts.to_vec(), self.lane_block.width.into());
        self.concatenate(&rows)
    }

    /// The components of any slab.
    pub(super) fn unzipped(&mut self, slab: Value) -> Vec<Value> {
        let (length, width) = (self.b.ty(slab).lanes(), self.lane_block.width);
        let starts = (0..length.into()).step_by(width as usize);
        let rows = starts.map(|start: i64| self.pick(slab, slab, start..start + i64::from(width)));
        let rows = rows.collect();
        self.unzip(rows)
    }

    /// `rows` are the pieces of a slab.
    fn unzip(&mut self, mut rows: Vec<Value>) -> Vec<Value> {
        let width = i64::from(self.lane_block.width);
        for _ in 0..rows.len().ilog2() {
            let pairs = [0, 1].map(|odd| rows.chunks(2).map(move |pair| (pair, odd)));
            let every_other = |(pair, odd): (&[Value], i64)| {
                self.pick(pair[0], pair[1], (0..width).map(|at| 2 * at + odd))
            };
            rows = pairs.into_iter().flatten().map(every_other).collect();
        }
        rows
    }

    /// Whether all components come from those of loads, and from uniform values, by the same few ops.
    pub(super) fn comes_from_slabs(&self, parts: &[Value]) -> bool {
        self.comes_from_slabs_within(parts, &mut { MAX_SLAB_OPS })
    }

    fn comes_from_slabs_within(&self, parts: &[Value], budget: &mut u32) -> bool {
        if self.loaded_slabs.contains_key(parts) || self.blocks.contains_key(parts) {
            return true;
        }
        let m: &Module = &self.b;
        let Some(ops) = defining_ops(m, parts) else {
            return false;
        };
        if ops.iter().all(|&op| m.is::<Splat>(op)) {
            return true;
        }
        let has_budget = budget.checked_sub(1).map(|left| *budget = left).is_some();
        is_elementwise(m, ops[0])
            && has_budget
            && ops.iter().all(|&op| does_alike(m, op, ops[0]))
            && (0..m.operands(ops[0]).len()).all(|at| {
                let operands = Vec::from_iter(ops.iter().map(|&op| m.operands(op)[at]));
                operands.iter().all(|&it| m.ty(it) == m.ty(operands[0]))
                    && self.comes_from_slabs_within(&operands, budget)
            })
    }

    /// Does those ops again, on slabs.
    pub(super) fn slab(&mut self, parts: &[Value]) -> Value {
        if let Some(&slab) = self.loaded_slabs.get(parts) {
            return slab;
        }
        if let Some(blocks) = self.blocks.get(parts).cloned() {
            return self.concatenate(&blocks);
        }
        let (side, ty) = (parts.len() as u32, self.b.ty(parts[0]));
        let ops = defining_ops(&self.b, parts).expect("it comes from slabs");
        let operands = |m: &Module, at| Vec::from_iter(ops.iter().map(|&op| m.operands(op)[at]));
        if self.b.is::<Splat>(ops[0]) {
            let scalars = operands(&self.b, 0);
            let block = Vector::build(&mut self.b, &scalars, ty.vector(side));
            let places = (0..side * ty.lanes()).map(|at| (at % side).into());
            return self.pick(block, block, places);
        }
        let mut state = OpState::like(&self.b, ops[0]);
        for at in 0..state.operands.len() {
            state.operands[at] = self.slab(&operands(&self.b, at));
        }
        state.result_types[0] = ty.vector(side * ty.lanes());
        let op = self.b.insert(state);
        self.b.result(op)
    }
}
