//! Gives types to memory, which in cir is only bytes.
//!
//! SPIR-V's pointers are typed, and drivers keep an array in registers more readily if no cast
//! stands between it and its accesses. So memory takes the type that it is accessed as.

use kiln_dialects::cir::AnyOp;
use kiln_ir::{Module, Symbol, Type, TypeData, Value};
use rustc_hash::FxHashMap;

use super::{Lowered, Lowering};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Pointer(Value),
    Global(Symbol),
}

/// What is read or written at each place, or at offsets from it. `None` is a mix of types.
pub(super) struct Accesses(FxHashMap<Place, Option<Type>>);

impl Accesses {
    pub fn of(m: &Module) -> Accesses {
        let mut accesses = Accesses(FxHashMap::default());
        // Backward, so that all of a pointer's uses come before its definition.
        for op in m.nested_ops(m.root()).into_iter().rev() {
            let direct = |value| Some(Some(m.ty(value)));
            let through_result = || accesses.0.get(&Place::Pointer(m.result(op))).copied();
            let pointer = || Place::Pointer(m.operands(op)[0]);
            let (place, access) = match AnyOp::of(m, op) {
                AnyOp::Load(_) | AnyOp::Atomic(_) | AnyOp::CompareExchange(_) => {
                    (pointer(), direct(m.result(op)))
                }
                AnyOp::Store(store) => (pointer(), direct(store.value(m))),
                AnyOp::Offset(_) => (pointer(), through_result()),
                AnyOp::AddressOf(address) => (Place::Global(address.global(m)), through_result()),
                _ => continue,
            };
            if let Some(access) = access {
                let known = accesses.0.entry(place).or_insert(access);
                *known = known.zip(access).and_then(|(a, b)| common_type(a, b));
            }
        }
        accesses
    }

    pub fn at(&self, place: Place) -> Option<Type> {
        *self.0.get(&place)?
    }
}

fn common_type(a: Type, b: Type) -> Option<Type> {
    if a == b {
        Some(a)
    } else {
        (a.element() == b.element()).then(|| a.element())
    }
}

impl Lowering<'_> {
    /// A type whose size divides `bytes`, and that size. It is `accessed` or its lanes if it can be.
    pub(super) fn unit(&mut self, accessed: Option<Type>, bytes: u64) -> Lowered<(Type, u64)> {
        let bits = self.target.address_bits().bits();
        let size = |ty: Type| ty.store_size(bits).next_power_of_two();
        let accessed = accessed.filter(|ty| matches!(ty.element_bits(bits), 8 | 16 | 32 | 64));
        // The lanes of a host vector belong to different work-items.
        let whole = accessed.filter(|_| !self.is_host());
        let unit = [
            whole,
            accessed.map(Type::element),
            Some(Type::I32),
            Some(Type::I16),
        ]
        .into_iter()
        .flatten()
        .find(|&ty| bytes.is_multiple_of(size(ty)))
        .unwrap_or(Type::I8);
        Ok((self.ty(unit)?, size(unit)))
    }

    /// A type of `bytes` bytes: one [unit](Self::unit), or an array of them.
    pub(super) fn storage(&mut self, place: Place, bytes: u64) -> Lowered<Type> {
        let bytes = bytes.max(1);
        let (unit, size) = self.unit(self.accesses.at(place), bytes)?;
        Ok(if size == bytes {
            unit
        } else {
            self.array(bytes / size, unit)
        })
    }

    /// A struct with this size and alignment, which is all that a driver needs to pass one.
    pub(super) fn struct_like(&mut self, size: u64, align: u64) -> Type {
        let unit_size = 1 << (size | align | 128).trailing_zeros();
        let unit = match unit_size {
            ..=8 => Type::int(8 * unit_size),
            _ => Type::I64.vector(unit_size / 8),
        };
        let units = self.array(size / u64::from(unit_size), unit);
        self.structure(vec![units], false)
    }

    pub(super) fn array(&mut self, len: u64, element: Type) -> Type {
        self.b.intern_type(TypeData::Array { len, element })
    }

    pub(super) fn structure(&mut self, fields: Vec<Type>, packed: bool) -> Type {
        let name = None;
        self.b.intern_type(TypeData::Struct {
            name,
            fields,
            packed,
        })
    }
}
