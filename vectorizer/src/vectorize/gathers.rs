//! Accesses through a vector of addresses. With AVX-512 each is one instruction. Before it, LLVM takes
//! a gather apart only after its passes, which keeps the code short until then.

use kiln_dialects::cir::{AnyOp, BinaryKind, Build, CastKind, Load, Offset, Predicate, Store};
use kiln_ir::{AddressSpace, Module, Type, Value};
use kiln_optimizer::address::{base, offsets};

use super::Vectorizer;
use super::access::Site;
use super::tables::may_be_table;
use crate::shape::Shape;

/// How many offsets an address is followed through.
const MAX_TERMS: usize = 6;

impl Vectorizer<'_> {
    pub(super) fn has_gather(&self, ty: Type) -> bool {
        self.lane_block.isa.cpu().has_fast_gathers && !ty.is_vector() && ty.element_bits(64) >= 32
    }

    /// Addresses that follow from the first lane's are scalars, and then plain loads are faster.
    pub(super) fn should_gather(&self, site: Site) -> bool {
        let is_varying = self.shapes.get(site.address) == Shape::Varying;
        self.has_gather(site.ty) && (is_varying || self.mask.is_some())
    }

    /// Whether the lanes' addresses would each have to be taken out of a vector, and tested.
    pub(super) fn is_masked_gather(&self, site: Site) -> bool {
        self.mask.is_some() && self.shapes.get(site.address) == Shape::Varying
    }

    pub(super) fn gather(&mut self, site: Site) -> Value {
        let cpu = self.lane_block.isa.cpu();
        let is_table = !site.volatile && may_be_table(&self.b, cpu, site.address, site.ty);
        match self.indices(site.address, site.ty.store_size(64)) {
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
        let (addresses, mask) = match self.has_gather(site.ty) {
            true => (addresses, self.mask),
            false => (self.or_sinks(site, addresses), None),
        };
        let ty = self.wide(site.ty);
        Load::build(&mut self.b, addresses, mask, site.align, site.volatile, ty)
    }

    /// The address of each lane, by way of a vector. Inactive lanes get scratch memory.
    pub(super) fn addresses_from_vector(&mut self, site: Site) -> Vec<Value> {
        let addresses = self.address_vector(site);
        let addresses = self.or_sinks(site, addresses);
        let lanes = 0..self.lane_block.width;
        lanes.map(|lane| self.b.lane(addresses, lane)).collect()
    }

    fn address_vector(&mut self, site: Site) -> Value {
        match self.indices(site.address, site.ty.store_size(64)) {
            Some((start, indices, unit)) => self.offset_by(start, indices, unit),
            None => self.vector(site.address),
        }
    }

    fn or_sinks(&mut self, site: Site, addresses: Value) -> Value {
        let Some(mask) = self.mask else {
            return addresses;
        };
        let sink = self.sink_like(site.address);
        let sinks = self.splat(sink);
        self.b.select(mask, addresses, sinks)
    }

    /// The word that a short vector or a narrow number is moved as, if that beats an access for
    /// each lane. It does where the addresses would have to be taken out of a vector, or masked.
    pub(super) fn word_for(&self, site: Site) -> Option<Type> {
        let word = match site.ty.element().store_size(64) * u64::from(site.ty.lanes()) {
            ..=4 => Type::I32,
            8 => Type::I64,
            _ => return None,
        };
        let is_varying = self.shapes.get(site.address) == Shape::Varying;
        let repays = match self.has_gather(word) {
            true => self.should_gather(Site { ty: word, ..site }),
            false => is_varying && site.ty.is_vector(),
        };
        let is_plain = !site.volatile && site.ty.element() != Type::I1 && !site.ty.is_pointer();
        (repays && is_plain).then_some(word)
    }

    /// Words that start with the bytes of each lane.
    pub(super) fn gather_words(&mut self, site: Site) -> Option<Value> {
        let ty = self.word_for(site)?;
        let whole = Site {
            ty,
            align: 1,
            ..site
        };
        match (ty.element_bits(64) - site.ty.element_bits(64) * site.ty.lanes()) / 8 {
            0 => Some(self.gather(whole)),
            spare => self.gather_around(whole, spare),
        }
    }

    /// A vector for each component, from such words.
    pub(super) fn components(&mut self, site: Site, words: Value) -> Vec<Value> {
        let (element, bits) = (site.ty.element(), site.ty.element_bits(64));
        let (narrow, wide) = (self.wide(Type::int(bits)), self.wide(element));
        let part = |part: u32| {
            let shifted = self
                .b
                .binary_int(BinaryKind::LShr, words, (part * bits).into());
            let part = self.b.resize(shifted, narrow, false);
            self.b.convert(CastKind::Bitcast, part, wide)
        };
        (0..site.ty.lanes()).map(part).collect()
    }

    /// Words of which the high `spare` bytes are not wanted. Each is read from so far before its
    /// address that it touches only aligned words which hold a wanted byte, and so cannot fault.
    fn gather_around(&mut self, site: Site, spare: u32) -> Option<Value> {
        let (start, offsets, _) = self.indices(site.address, 1)?;
        let address = self.b.convert(CastKind::PointerToIndex, start, Type::INDEX);
        let address = self.b.resize(address, Type::I32, false);
        let addresses = self.splat(address);
        let b = &mut self.b;
        let addresses = b.binary(BinaryKind::Add, addresses, offsets);
        let mut lead = b.binary_int(BinaryKind::And, addresses, 3);
        if spare < 3 {
            let most = b.int(spare.into(), b.ty(lead));
            let is_less = b.compare(Predicate::Ult, lead, most);
            lead = b.select(is_less, lead, most);
        }
        let offsets = b.binary(BinaryKind::Sub, offsets, lead);
        let shift = b.binary_int(BinaryKind::Shl, lead, 3);
        let words = self.gather_at(site, start, offsets, 1);
        Some(self.b.binary(BinaryKind::LShr, words, shift))
    }

    /// Tells whether it could, which takes components that fill a word.
    pub(super) fn scatter_words(&mut self, site: Site, parts: &[Value]) -> bool {
        let bits = site.ty.element_bits(64);
        let is_filled = |word: &Type| word.element_bits(64) == bits * site.ty.lanes();
        let Some(ty) = self
            .word_for(site)
            .filter(|word| parts.len() > 1 && is_filled(word) && self.has_gather(*word))
        else {
            return false;
        };
        let (narrow, wide) = (self.wide(Type::int(bits)), self.wide(ty));
        let b = &mut self.b;
        let zero = b.zero(wide);
        let words = (0..).zip(parts).fold(zero, |words, (position, &part)| {
            let part = b.convert(CastKind::Bitcast, part, narrow);
            let part = b.resize(part, wide, false);
            let part = b.binary_int(BinaryKind::Shl, part, position * i64::from(bits));
            b.binary(BinaryKind::Or, words, part)
        });
        self.scatter(
            Site {
                ty,
                align: 1,
                ..site
            },
            words,
        );
        true
    }

    /// Separate stores are as fast, unless each must also test the mask.
    pub(super) fn should_scatter(&self, site: Site) -> bool {
        self.mask.is_some() && self.has_gather(site.ty) && !site.volatile
    }

    /// Of lanes with one address, the last wins.
    pub(super) fn scatter(&mut self, site: Site, values: Value) {
        let addresses = self.address_vector(site);
        Store::build(&mut self.b, addresses, values, self.mask, site.align, false);
    }

    /// A start, a vector of indices, and the bytes that they count. With indices of 32 bits one
    /// instruction takes twice the lanes. Under the fact `fits_30_bits`, no place in an object is
    /// further from its start than those reach.
    pub(super) fn indices(&mut self, address: Value, size: u64) -> Option<(Value, Value, u64)> {
        let (start, terms) = (self.terms(address)).filter(|_| self.lane_block.fits_30_bits)?;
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
