//! When an access may do without its mask. Masked instructions are slow or missing before AVX-512.

use kiln_dialects::cir::{BinaryKind, Build, CastKind, If, Predicate, Yield};
use kiln_ir::{AddressSpace, Type, Value};

use super::Vectorizer;
use super::access::Site;

impl Vectorizer<'_> {
    pub(super) fn takes_mask(&self, site: Site, step: i64) -> bool {
        let least_bits = self.lane_block.isa.cpu().masked_access_bits;
        let has_instruction = least_bits.is_some_and(|bits| site.ty.element_bits(64) >= bits);
        has_instruction || self.has_slack(site, step)
    }

    /// Whether to spare inactive lanes by writing back what was there.
    pub(super) fn has_slack(&self, site: Site, step: i64) -> bool {
        site.is_within_slack(&self.b, step, self.lane_block.width)
            && !self.lane_block.isa.cpu().has_mask_registers
    }

    /// Runs `full` with no mask if all lanes are active, and else `partial`. A masked store is
    /// many times slower than a plain one on some processors.
    pub(super) fn by_mask(
        &mut self,
        full: impl FnOnce(&mut Self) -> Vec<Value>,
        partial: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let Some(mask) = self.mask else {
            return full(self);
        };
        let is_full = self.is_full(mask);
        self.unmasked_if(is_full, full, partial)
    }

    fn unmasked_if(
        &mut self,
        condition: Value,
        full: impl FnOnce(&mut Self) -> Vec<Value>,
        partial: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let full = |v: &mut Self| {
            v.mask = None;
            full(v)
        };
        self.either(condition, full, partial)
    }

    /// The values of one of two ways to do the same.
    pub(super) fn either(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> Vec<Value>,
        if_false: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let branch = If::create(&mut self.b, condition, &[]);
        self.fill(branch.else_block(&self.b), |v| {
            let values = if_false(v);
            Yield::build(&mut v.b, &values);
        });
        self.fill(branch.then_block(&self.b), |v| {
            let values = if_true(v);
            Yield::build(&mut v.b, &values);
            for ty in v.b.types_of(&values) {
                v.b.add_result(branch.0, ty);
            }
        });
        branch.results(&self.b).to_vec()
    }

    /// LLVM knows the bounds of a variable, and would take a read past them to be undefined.
    pub(super) fn is_in_buffer(&self, site: Site) -> bool {
        let m = &self.b;
        m.ty(site.address).address_space() == Some(AddressSpace::Global) && !site.volatile
    }

    /// A span that lies in one page cannot fault, since some lane is active. The inactive lanes
    /// get whatever is there.
    pub(super) fn load_within_page(&mut self, site: Site, step: i64) -> Vec<Value> {
        let span = self.span(site.ty, step);
        let size = span.len() * site.ty.element().store_size(64) as i64;
        let start = self.in_lane(site.address, span.lowest_lane() as u32);
        let start = self.b.convert(CastKind::PointerToIndex, start, Type::INDEX);
        let page = i64::from(self.lane_block.isa.cpu().page_bytes);
        let in_page = self.b.binary_int(BinaryKind::And, start, page - 1);
        let mut is_safe = self.b.compare_int(Predicate::Sle, in_page, page - size);
        if let Some(mask) = self.mask {
            let is_full = self.is_full(mask);
            is_safe = self.b.binary(BinaryKind::Or, is_safe, is_full);
        }
        self.unmasked_if(is_safe, |v| v.load_span(site, step), |v| v.load_lanes(site))
    }
}
