//! Accesses that are contiguous in most vectors, such as those at a clamped index, where no
//! speculation may be made or one has failed. Each tests its own index, and gathers only if it
//! must.

use kiln_dialects::cir::{BinaryKind, Build, Predicate};
use kiln_ir::Value;

use super::Vectorizer;
use super::memory::{AccessPattern, Site};
use crate::shape::Shape;

impl Vectorizer<'_> {
    /// A test of whether the lanes lie side by side, if that is likely.
    pub(super) fn is_contiguous_after_all(&mut self, site: Site) -> Option<Value> {
        let likely_shapes = self.lane_block.likely_shapes.as_ref()?;
        let index = self.varying_index(site.address)?;
        let ty = self.b.ty(index);
        let is_likely = AccessPattern::of(likely_shapes.get(site.address), site.ty, false)
            == AccessPattern::Span { step: 1 }
            && likely_shapes.get(index) == Shape::Linear(1)
            && ty.element_bits(64) >= 32
            && (self.mask.is_none() || self.takes_mask(site, 1));
        is_likely.then_some(())?;

        let (indices, steps) = (self.vector(index), self.steps(1, ty));
        let first = self.b.lane(indices, 0);
        let first = self.splat(first);
        let expected = self.b.binary(BinaryKind::Add, first, steps);
        let differs = self.b.compare(Predicate::Ne, indices, expected);
        let differs = self.active_where(differs);
        let all_agree = self.is_empty(differs);
        // Under `fits_30_bits`, no index wraps between lanes that are in use.
        let Some(mask) = self.mask else {
            return Some(all_agree);
        };
        let (has_first, never) = (self.is_active(mask, 0), self.b.int(0, self.b.ty(all_agree)));
        Some(self.b.select(has_first, all_agree, never))
    }
}
