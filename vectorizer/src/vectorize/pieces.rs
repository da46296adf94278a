//! Accesses whose lanes fall into a few contiguous [`Pieces`]: one load or store for each, and a
//! shuffle.

use kiln_dialects::cir::{BinaryKind, Build, Load, Offset, Predicate, Store, Vector};
use kiln_ir::{Type, Value};

use super::Vectorizer;
use super::access::Site;
use crate::shape::pattern::Pieces;
use crate::shape::widened_int;
use crate::structure::allow_wrapping;

impl Vectorizer<'_> {
    pub(super) fn pieces(&self, site: Site) -> Option<Pieces> {
        let pieces =
            (self.shapes).pieces(site.address, site.ty, site.is_store, self.lane_block.width)?;
        let least_bits = self.lane_block.isa.cpu().masked_access_bits;
        let takes_mask = least_bits.is_some_and(|bits| site.ty.element_bits(64) >= bits)
            && (!pieces.within.is_empty() || site.ty.is_vector());
        let is_one_place = pieces.between.is_empty() && pieces.within.is_empty();
        (!site.volatile && (self.mask.is_none() || takes_mask || is_one_place)).then_some(pieces)
    }

    /// Runs `by_pieces` if the pattern of the address holds, and else `by_lanes`.
    pub(super) fn if_pattern_holds(
        &mut self,
        site: Site,
        by_pieces: impl FnOnce(&mut Self) -> Vec<Value>,
        by_lanes: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let Some(aligned) = self.shapes.pattern(site.address).and_then(|it| it.aligned) else {
            return by_pieces(self);
        };
        let (first, low_bits) = (self.first(aligned), i64::from(self.lane_block.width) - 1);
        let rest = self.b.binary_int(BinaryKind::And, first, low_bits);
        let is_aligned = self.b.compare_int(Predicate::Eq, rest, 0);
        self.either(is_aligned, by_pieces, by_lanes)
    }

    pub(super) fn load_pieces(&mut self, site: Site, pieces: &Pieces) -> Vec<Value> {
        let (parts, lanes) = (site.ty.lanes(), 0..self.lane_block.width);
        let length = parts << pieces.within.len();
        let ty = if length == 1 {
            site.ty
        } else {
            site.ty.vector(length)
        };
        // Some lane is active, so a place that all lanes share can be read.
        let mut mask = self.mask.filter(|_| length > parts || pieces.count() > 1);
        for &bit in &pieces.repeating {
            mask = mask.map(|mask| {
                let others = self.pick(
                    mask,
                    mask,
                    lanes.clone().map(|lane| (lane ^ 1 << bit).into()),
                );
                self.b.binary(BinaryKind::Or, mask, others)
            });
        }
        let loaded = Vec::from_iter((0..pieces.count()).map(|piece| {
            let (address, mask, align) = self.piece_access(site, pieces, piece, mask);
            Load::build(&mut self.b, address, mask, align, false, ty)
        }));
        let whole = match loaded[..] {
            [only] if length == 1 => return vec![self.splat(only)],
            _ if length == 1 => Vector::build(&mut self.b, &loaded, ty.vector(pieces.count())),
            _ => self.concatenate(&loaded),
        };
        let position = |lane, part| {
            let (piece, place) = pieces.place(lane);
            i64::from(piece * length + place * parts + part)
        };
        let part = |part| self.pick(whole, whole, lanes.clone().map(|lane| position(lane, part)));
        (0..parts).map(part).collect()
    }

    pub(super) fn store_pieces(
        &mut self,
        site: Site,
        pieces: &Pieces,
        values: &[Value],
    ) -> Vec<Value> {
        let (parts, width, whole) = (
            site.ty.lanes(),
            self.lane_block.width,
            self.concatenate(values),
        );
        for piece in 0..pieces.count() {
            let source = |at: u32| i64::from(at % parts * width + pieces.lane(piece, at / parts));
            let value = self.pick(whole, whole, (0..parts << pieces.within.len()).map(source));
            let (address, mask, align) = self.piece_access(site, pieces, piece, self.mask);
            Store::build(&mut self.b, address, value, mask, align, false);
        }
        Vec::new()
    }

    /// The address, mask and alignment of one piece.
    fn piece_access(
        &mut self,
        site: Site,
        pieces: &Pieces,
        piece: u32,
        mask: Option<Value>,
    ) -> (Value, Option<Value>, u64) {
        let parts = site.ty.lanes();
        let owners =
            (0..parts << pieces.within.len()).map(|at| pieces.lane(piece, at / parts).into());
        let mask = mask.map(|mask| self.pick(mask, mask, owners));
        let address = self.of_pattern_in_lane(site.address, pieces.lane(piece, 0));
        (
            address,
            mask,
            site.align.min(site.ty.element().store_size(64)),
        )
    }

    /// A linear value, or one with a pattern, in a lane that may be inactive.
    fn of_pattern_in_lane(&mut self, value: Value, lane: u32) -> Value {
        let Some(op) = self.shapes.pattern(value).and(self.b.defining_op(value)) else {
            return self.in_lane(value, lane);
        };
        let offset = self
            .b
            .cast::<Offset>(op)
            .filter(|_| self.lane_block.fits_30_bits);
        if let Some((offset, narrow)) =
            offset.and_then(|it| Some((it, widened_int(&self.b, it.index(&self.b))?)))
            && (self.shapes.pattern(narrow).is_some() || self.shapes.get(narrow).stride().is_some())
        {
            // As in `Shapes::narrow_index`, sign extension is right for the lanes that are in use.
            let (base, scale) = (offset.base(&self.b), offset.scale(&self.b));
            let [base, narrow] = [base, narrow].map(|value| self.of_pattern_in_lane(value, lane));
            let index = self.b.resize(narrow, Type::INDEX, true);
            return Offset::build(&mut self.b, base, index, scale);
        }
        let copy = self.copy_with(op, |v, operand| v.of_pattern_in_lane(operand, lane));
        allow_wrapping(&mut self.b, copy);
        self.b.result(copy)
    }
}
