//! AVX-512's gathers and scatters. Those of AVX2 are slower than separate loads on many processors.

use kiln_dialects::cir::{AnyOp, BinaryKind, Build, CastKind, Load, Offset, Store};
use kiln_ir::{AddressSpace, Module, Type, Value};
use kiln_optimizer::address::{base, offsets};

use super::Vectorizer;
use super::memory::Site;
use super::tables::may_be_table;

/// How many offsets an address is followed through.
const MAX_TERMS: usize = 6;

impl Vectorizer<'_> {
    pub(super) fn has_gather(&self, ty: Type) -> bool {
        self.lane_block.isa.cpu().has_fast_gathers && !ty.is_vector() && ty.element_bits(64) >= 32
    }

    pub(super) fn gather(&mut self, site: Site) -> Value {
        let cpu = self.lane_block.isa.cpu();
        let is_table = !site.volatile && may_be_table(&self.b, cpu, site.address, site.ty);
        match self.indices(site) {
            Some((start, indices, 4)) if is_table => self.look_up_or_gather(site, start, indices),
            Some((start, indices, unit)) => self.gather_at(site, start, indices, unit),
            None => {
                let addresses = self.vector(site.address);
                self.gather_from(site, addresses)
            }
        }
    }

    pub(super) fn gather_at(
        &mut self,
        site: Site,
        start: Value,
        indices: Value,
        unit: u64,
    ) -> Value {
        let addresses = self.offset_by(start, indices, unit);
        self.gather_from(site, addresses)
    }

    fn gather_from(&mut self, site: Site, addresses: Value) -> Value {
        let (mask, volatile, ty) = (self.mask, site.volatile, self.wide(site.ty));
        Load::build(&mut self.b, addresses, mask, site.align, volatile, ty)
    }

    /// Separate stores are as fast, unless each must also test the mask.
    pub(super) fn should_scatter(&self, site: Site) -> bool {
        self.mask.is_some() && self.has_gather(site.ty) && !site.volatile
    }

    /// Of lanes with one address, the last wins.
    pub(super) fn scatter(&mut self, site: Site, values: Value) {
        let addresses = match self.indices(site) {
            Some((start, indices, unit)) => self.offset_by(start, indices, unit),
            None => self.vector(site.address),
        };
        Store::build(&mut self.b, addresses, values, self.mask, site.align, false);
    }

    /// A start, a vector of indices, and the bytes that they count. With indices of 32 bits one
    /// instruction takes twice the lanes. Under the fact `fits_30_bits`, no place in an object is
    /// further from its start than those reach.
    fn indices(&mut self, site: Site) -> Option<(Value, Value, u64)> {
        let (start, terms) = (self.terms(site.address)).filter(|_| self.lane_block.fits_30_bits)?;
        let size = site.ty.store_size(64);
        let counts_elements = terms.iter().all(|(_, scale)| scale.is_multiple_of(size));
        let unit = if counts_elements { size } else { 1 };
        let ty = self.wide(Type::I32);
        let mut sum = self.b.zero(ty);
        for (index, scale) in terms {
            let mut index = self.vector(index);
            if self.b.ty(index) != ty {
                index = self.b.resize(index, ty, true);
            }
            let factor = (scale / unit) as i32;
            let term = self.b.binary_int(BinaryKind::Mul, index, factor.into());
            sum = self.b.binary(BinaryKind::Add, sum, term);
        }
        Some((self.first(start), sum, unit))
    }

    fn offset_by(&mut self, start: Value, indices: Value, unit: u64) -> Value {
        let ty = self.wide(Type::INDEX);
        let indices = self.b.resize(indices, ty, true);
        Offset::build(&mut self.b, start, indices, unit)
    }

    /// An argument or a variable, and the indices, with their scales, that lead from it to `address`.
    fn terms(&self, address: Value) -> Option<(Value, Vec<(Value, u64)>)> {
        let m: &Module = &self.b;
        let terms = offsets(m, address).map(|offset| (offset.index(m), offset.scale(m)));
        let terms: Vec<_> = terms.take(MAX_TERMS + 1).collect();
        let start = (terms.len() <= MAX_TERMS).then(|| base(m, address))?;
        // Arguments are read from private memory. A pointer from elsewhere need not be in bounds.
        let is_in_bounds = match m.defining_op(start).map(|op| AnyOp::of(m, op)) {
            None | Some(AnyOp::Alloca(_) | AnyOp::AddressOf(_)) => true,
            Some(AnyOp::Cast(cast)) => cast.kind(m) == CastKind::AddressSpace,
            Some(AnyOp::Load(load)) => {
                m.ty(load.address(m)).address_space() == Some(AddressSpace::Private)
            }
            _ => false,
        };
        (is_in_bounds && self.shapes.is_uniform(start)).then_some((start, terms))
    }
}
