//! Accesses whose lanes lie a few elements apart: one wide load or store, and shuffles.
//!
//! LLVM moves the end of a vector of an odd length in small pieces, and then fails to shuffle it
//! whole. So a span is padded, or read as two halves that overlap.

use kiln_dialects::cir::{Build, Load, Store};
use kiln_ir::{Type, Value};

use super::Vectorizer;
use super::access::Site;
use super::slabs::is_slab;
use super::transpose::has_blocks;

/// Which elements of a span belong to which lanes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    step: i64,
    parts: i64,
    width: i64,
}

impl Span {
    pub(super) fn len(self) -> i64 {
        (self.width - 1) * self.step.abs() + self.parts
    }

    pub(super) fn has_gaps(self) -> bool {
        self.step.abs() > self.parts
    }

    /// The lane that comes first in memory.
    pub(super) fn lowest_lane(self) -> i64 {
        if self.step < 0 { self.width - 1 } else { 0 }
    }

    /// Where the components of one lane lie.
    pub(super) fn places_of(self, lane: i64) -> impl Iterator<Item = i64> {
        (0..self.parts).map(move |part| self.position(lane, part))
    }

    fn position(self, lane: i64, part: i64) -> i64 {
        (lane - self.lowest_lane()) * self.step + part
    }

    /// With the gap after its last lane.
    fn padded_len(self) -> i64 {
        self.width * self.step.abs()
    }

    /// The lane and component of each of the first `len` elements; `None` in a gap.
    fn owners(self, len: i64) -> impl Iterator<Item = Option<(i64, i64)>> {
        (0..len).map(move |position| {
            let part = position % self.step.abs();
            (part < self.parts).then_some((self.lowest_lane() + position / self.step, part))
        })
    }
}

impl Vectorizer<'_> {
    pub(super) fn span(&self, ty: Type, step: i64) -> Span {
        Span {
            step,
            parts: ty.lanes().into(),
            width: self.lane_block.width.into(),
        }
    }

    pub(super) fn load_span(&mut self, site: Site, step: i64) -> Vec<Value> {
        let parts = self.load_components(site, step);
        if self.mask.is_some() || !is_slab(site, step) {
            return parts;
        }
        let (address, align) = self.span_start(site, self.span(site.ty, step));
        self.load_slab(site, address, align, parts)
    }

    fn load_components(&mut self, site: Site, step: i64) -> Vec<Value> {
        let span = self.span(site.ty, step);
        if span.has_gaps()
            && site.is_within_slack(&self.b, step, self.lane_block.width)
            && !site.volatile
        {
            let ty = site.ty.vector(step.unsigned_abs() as u32);
            let mut parts = self.load_span(Site { ty, ..site }, step);
            parts.truncate(span.parts as usize);
            return parts;
        }
        if self.mask.is_none() && has_blocks(site.ty, self.lane_block.width) {
            return self.load_lanes(site);
        }
        let (address, align) = self.span_start(site, span);
        let ty = site.ty.vector(span.len() as u32);
        let whole = match self
            .mask
            .map(|lanes| self.span_mask(lanes, span, span.len()))
        {
            Some(mask) if self.has_slack(site, step) => {
                let zeros = self.b.zero(ty);
                let all = Load::build(&mut self.b, address, None, align, site.volatile, ty);
                self.b.select(mask, all, zeros)
            }
            None if span.has_gaps() && span.width > 2 && !site.volatile => {
                return self.load_halves(site, span, address, align);
            }
            mask => Load::build(&mut self.b, address, mask, align, site.volatile, ty),
        };
        self.separate(whole, span)
    }

    fn load_halves(&mut self, site: Site, span: Span, start: Value, align: u64) -> Vec<Value> {
        let (half, size) = (
            span.padded_len() / 2,
            site.ty.element().store_size(64) as i64,
        );
        let overlap = span.padded_len() - span.len();
        let [low, high] = [0, half - overlap].map(|first| {
            let address = self.b.offset_bytes(start, first * size);
            self.b.load(address, site.ty.vector(half as u32), align)
        });
        let place = |at| if at < half { at } else { at + overlap };
        let part = |part| {
            let places = (0..span.width).map(|lane| place(span.position(lane, part)));
            self.pick(low, high, places)
        };
        (0..span.parts).map(part).collect()
    }

    pub(super) fn store_span(&mut self, site: Site, step: i64, parts: &[Value]) -> Vec<Value> {
        let span = self.span(site.ty, step);
        let (address, align) = self.span_start(site, span);
        if self.mask.is_none()
            && is_slab(site, step)
            && self.store_slab(site, address, align, parts)
        {
            return Vec::new();
        }
        if self.mask.is_none() && !span.has_gaps() && has_blocks(site.ty, self.lane_block.width) {
            return self.store_lanes(site, parts);
        }
        let mut whole = self.interleave(parts, span);
        let lanes = (self.mask.is_some() || span.has_gaps()).then(|| self.active_lanes());
        let mut mask = lanes.map(|lanes| self.span_mask(lanes, span, span.padded_len()));
        if let Some(mask) = mask.take_if(|_| self.has_slack(site, step)) {
            let ty = self.b.ty(whole);
            // Unless it is volatile, LLVM makes a masked store of this again.
            let old = Load::build(&mut self.b, address, None, align, true, ty);
            whole = self.b.select(mask, whole, old);
        }
        Store::build(&mut self.b, address, whole, mask, align, site.volatile);
        Vec::new()
    }

    /// Its lowest address, and the alignment of that.
    fn span_start(&mut self, site: Site, span: Span) -> (Value, u64) {
        let address = self.in_lane(site.address, span.lowest_lane() as u32);
        (address, site.align.min(site.ty.element().store_size(64)))
    }

    /// Which of the first `len` elements belong to `lanes`.
    fn span_mask(&mut self, lanes: Value, span: Span, len: i64) -> Value {
        let none = self.b.int(0, self.b.ty(lanes));
        let owners = span.owners(len);
        self.pick(
            lanes,
            none,
            owners.map(|owner| owner.map_or(span.width, |(lane, _)| lane)),
        )
    }

    /// One vector for each component, from the elements as they lie in memory.
    pub(super) fn separate(&mut self, whole: Value, span: Span) -> Vec<Value> {
        let part = |part| {
            let places = (0..span.width).map(|lane| span.position(lane, part));
            self.pick(whole, whole, places)
        };
        (0..span.parts).map(part).collect()
    }

    /// The inverse of [`Self::separate`], but padded. The gaps get any value.
    pub(super) fn interleave(&mut self, parts: &[Value], span: Span) -> Value {
        let joined = self.concatenate(parts);
        let place = |(lane, part)| part * span.width + lane;
        let places = span.owners(span.padded_len()).scan(0, |last, owner| {
            *last = owner.map_or(*last, place);
            Some(*last)
        });
        self.pick(joined, joined, places)
    }
}
