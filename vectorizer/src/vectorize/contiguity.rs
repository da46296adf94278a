//! Accesses that are contiguous in most vectors, such as those at a clamped index, where no
//! speculation may be made or one has failed. Each tests its own index, and gathers only if it
//! must.

use kiln_dialects::cir::{AnyOp, BinaryKind, Build, Predicate};
use kiln_ir::{Type, Value};

use super::Vectorizer;
use super::access::{AccessPattern, Site};
use crate::shape::Shape;

/// How many clamps an index is followed through.
const MAX_OPS: u32 = 4;

/// Whether the active lanes of `index` are those of `expected`, which count up.
#[derive(Clone, Copy)]
pub(super) struct Contiguity {
    pub holds: Value,
    /// That of the span.
    pub step: i64,
    index: Value,
    expected: Value,
}

impl Vectorizer<'_> {
    /// A test of whether the lanes lie side by side, if that is likely.
    pub(super) fn is_contiguous_after_all(&mut self, site: Site) -> Option<Contiguity> {
        let likely_shapes = self.lane_block.likely_shapes.as_ref()?;
        let index = self.varying_index(site.address)?;
        let ty = self.b.ty(index);
        let likely = AccessPattern::of(likely_shapes.get(site.address), site.ty, site.is_store);
        let (AccessPattern::Span { step: step @ 1.. }, Shape::Linear(stride @ 1..)) =
            (likely, likely_shapes.get(index))
        else {
            return None;
        };
        (ty.element_bits(64) >= 32).then_some(())?;
        (self.mask.is_none() || self.takes_mask(site, step)).then_some(())?;

        let (indices, steps) = (self.vector(index), self.steps(stride, ty));
        let unclamped = self.unclamped(index, MAX_OPS);
        let first = unclamped.unwrap_or_else(|| self.b.lane(indices, 0));
        let first = self.splat(first);
        let expected = self.b.binary(BinaryKind::Add, first, steps);
        let differs = self.b.compare(Predicate::Ne, indices, expected);
        let differs = self.active_where(differs);
        let mut holds = self.is_empty(differs);
        // Under `fits_30_bits`, no index wraps between lanes that are in use.
        if let Some(mask) = self.mask.filter(|_| unclamped.is_none()) {
            let (has_first, never) = (self.is_active(mask, 0), self.b.int(0, Type::I1));
            holds = self.b.select(has_first, holds, never);
        }
        Some(Contiguity {
            holds,
            step,
            index,
            expected,
        })
    }

    /// What `index` is in lane 0 if its clamps change nothing. They may change inactive lanes, as at
    /// the edge of a tile.
    fn unclamped(&mut self, index: Value, ops: u32) -> Option<Value> {
        if self.shapes.get(index) != Shape::Varying {
            return Some(self.first(index));
        }
        let (m, likely) = (&self.b, self.lane_block.likely_shapes.as_ref()?);
        let op = m
            .defining_op(index)
            .filter(|_| ops > 0 && self.mask.is_some())?;
        let is_clamp = matches!(AnyOp::of(m, op), AnyOp::Select(_) | AnyOp::CallBuiltin(_));
        let mut counting = m
            .operands(op)
            .iter()
            .filter(|&&operand| likely.get(operand) == likely.get(index));
        let operand = *counting.next().filter(|_| is_clamp)?;
        self.unclamped(operand, ops - 1)
    }

    /// Runs `emit` with the index replaced by the one that it has been found equal to.
    pub(super) fn assuming(
        &mut self,
        found: Contiguity,
        emit: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let outer = self.assumed_index.replace((found.index, found.expected));
        let values = emit(self);
        self.assumed_index = outer;
        values
    }
}
