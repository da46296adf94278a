//! Loads and stores, by the shape of their address.

use kiln_dialects::cir::{Build, CastKind, Load, Shuffle, Store, Vector};
use kiln_ir::{Op, Value};

use super::Vectorizer;
use super::access::{AccessPattern, Site};
use super::transpose::has_blocks;
use super::values::Lanes;
use crate::shape::Shape;

impl Vectorizer<'_> {
    fn site(&self, access: Op) -> (Site, AccessPattern) {
        let site = Site::of(&self.b, access).expect("it is a load or store");
        let (cpu, width) = (self.lane_block.isa.cpu(), self.lane_block.width);
        (site, site.pattern(&self.b, self.shapes, cpu, width))
    }

    pub(super) fn load(&mut self, load: Load) -> Lanes {
        let ((site, pattern), ty) = (self.site(load.0), self.b.ty(load.result(&self.b)));
        let mut parts = match pattern {
            _ if let Some(pieces) = self.pieces(site) => self.if_pattern_holds(
                site,
                |v| v.load_pieces(site, &pieces),
                |v| v.load_lanes(site),
            ),
            AccessPattern::Span { step } if self.mask.is_none() || self.takes_mask(site, step) => {
                self.load_span(site, step)
            }
            AccessPattern::Span { step } if self.is_in_buffer(site) => {
                self.load_within_page(site, step)
            }
            AccessPattern::Span { step } => {
                self.by_mask(|v| v.load_span(site, step), |v| v.load_lanes(site))
            }
            AccessPattern::PerLane
                if self.lane_block.is_hot
                    && self.shapes.get(site.address) != Shape::Varying
                    && !self.has_gather(site.ty) =>
            {
                self.by_mask(|v| v.load_lanes(site), |v| v.load_lanes(site))
            }
            AccessPattern::Uniform | AccessPattern::PerLane => {
                match self.is_contiguous_after_all(site) {
                    Some(guess) => {
                        let contiguous =
                            |v: &mut Self| v.assuming(guess, |v| v.load_span(site, guess.step));
                        self.either(guess.holds, contiguous, |v| v.load_scattered(site))
                    }
                    None => self.load_scattered(site),
                }
            }
        };
        parts.truncate(ty.lanes() as usize);
        Lanes::of(ty, parts)
    }

    pub(super) fn store(&mut self, store: Store) {
        let ((site, pattern), value) = (self.site(store.0), store.value(&self.b));
        match pattern {
            _ if let Some(pieces) = self.pieces(site) => {
                let parts = self.parts(value);
                let by_pieces = |v: &mut Self| v.store_pieces(site, &pieces, &parts);
                self.if_pattern_holds(site, by_pieces, |v| v.store_lanes(site, &parts));
            }
            AccessPattern::Uniform if self.shapes.is_uniform(value) => {
                self.copy_with(store.0, Self::first);
            }
            AccessPattern::Span { step }
                if self.has_slack(site, step) || self.span(site.ty, step).has_gaps() =>
            {
                let parts = self.parts(value);
                self.store_span(site, step, &parts);
            }
            AccessPattern::Span { step } => {
                let parts = self.parts(value);
                let whole = |v: &mut Self| v.store_span(site, step, &parts);
                let partly = |v: &mut Self| {
                    if v.takes_mask(site, step) {
                        whole(v)
                    } else {
                        v.store_lanes(site, &parts)
                    }
                };
                self.by_mask(whole, partly);
            }
            AccessPattern::Uniform | AccessPattern::PerLane => {
                let parts = self.parts(value);
                let lanes = |v: &mut Self| v.store_lanes(site, &parts);
                // Under a mask, only where masked stores are as cheap as plain ones.
                let may_test = self.mask.is_none() || self.lane_block.isa.cpu().has_mask_registers;
                match may_test.then(|| self.is_contiguous_after_all(site)) {
                    Some(Some(guess)) => {
                        let contiguous = |v: &mut Self| {
                            v.assuming(guess, |v| v.store_span(site, guess.step, &parts))
                        };
                        self.either(guess.holds, contiguous, lanes)
                    }
                    _ => lanes(self),
                };
            }
        }
    }

    fn load_scattered(&mut self, site: Site) -> Vec<Value> {
        let picked = (self.look_up_bytes(site)).or_else(|| self.load_from_windows(site));
        picked.unwrap_or_else(|| self.load_lanes(site))
    }

    pub(super) fn load_lanes(&mut self, site: Site) -> Vec<Value> {
        if self.should_gather(site) {
            return vec![self.gather(site)];
        }
        if let Some(words) = self.gather_words(site) {
            return self.components(site, words);
        }
        let addresses = match self.is_masked_gather(site) {
            true if !site.ty.is_vector() => return vec![self.gather(site)],
            true => self.addresses_from_vector(site),
            false => self.lane_addresses(site),
        };
        if has_blocks(site.ty, self.lane_block.width) {
            return self.load_blocks(site, &addresses);
        }
        let load = |address| {
            Load::build(
                &mut self.b,
                address,
                None,
                site.align,
                site.volatile,
                site.ty,
            )
        };
        let values: Vec<Value> = addresses.into_iter().map(load).collect();
        if !site.ty.is_vector() {
            let ty = self.wide(site.ty);
            return vec![Vector::build(&mut self.b, &values, ty)];
        }
        let whole = self.concatenate(&values);
        self.separate(whole, self.span(site.ty, site.ty.lanes().into()))
    }

    pub(super) fn store_lanes(&mut self, site: Site, parts: &[Value]) -> Vec<Value> {
        if self.should_scatter(site) {
            self.scatter(site, parts[0]);
            return Vec::new();
        }
        if self.scatter_words(site, parts) {
            return Vec::new();
        }
        let addresses = self.lane_addresses(site);
        if has_blocks(site.ty, self.lane_block.width) {
            self.store_blocks(site, &addresses, parts);
            return Vec::new();
        }
        let span = self.span(site.ty, site.ty.lanes().into());
        let whole = self.interleave(parts, span);
        for (lane, address) in (0..).zip(addresses) {
            let value = if site.ty.is_vector() {
                self.pick(whole, whole, span.places_of(lane))
            } else {
                self.b.lane(whole, lane as u32)
            };
            Store::build(&mut self.b, address, value, None, site.align, site.volatile);
        }
        Vec::new()
    }

    /// The address of each lane. Inactive lanes get scratch memory, which needs no branch.
    fn lane_addresses(&mut self, site: Site) -> Vec<Value> {
        let scratch = (self.mask).map(|mask| (mask, self.sink_like(site.address)));
        let lanes = 0..self.lane_block.width;
        let address = |lane| {
            let address = self.in_lane(site.address, lane);
            let Some((mask, scratch)) = scratch else {
                return address;
            };
            let active = self.is_active(mask, lane);
            self.b.select(active, address, scratch)
        };
        lanes.map(address).collect()
    }

    /// [Scratch memory](crate::storage::Storage::sink), in the address space of `address`.
    pub(super) fn sink_like(&mut self, address: Value) -> Value {
        let (sink, ty) = (self.storage.sink(&mut self.b), self.b.ty(address));
        self.b.convert(CastKind::AddressSpace, sink, ty)
    }

    /// Vectors of one type, end to end, and then padding up to a power of two of them.
    pub(super) fn concatenate(&mut self, vectors: &[Value]) -> Value {
        let mut level = vectors.to_vec();
        while level.len() > 1 {
            let lanes = i64::from(self.b.ty(level[0]).lanes());
            level = level
                .chunks(2)
                .map(|pair| self.pick(pair[0], pair[pair.len() - 1], 0..2 * lanes))
                .collect();
        }
        level[0]
    }

    pub(super) fn pick(
        &mut self,
        first: Value,
        second: Value,
        picks: impl Iterator<Item = i64>,
    ) -> Value {
        let picks: Vec<i64> = picks.collect();
        if picks.iter().copied().eq(0..self.b.ty(first).lanes().into()) {
            return first;
        }
        Shuffle::build(&mut self.b, first, second, &picks)
    }
}
