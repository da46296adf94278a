//! C's types. A [`Type`] is a small value, and what does not fit in it is in [`Types`].

mod record;
mod scalar;
mod spelling;

use std::ops::BitOr;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
pub use kiln_abi::image::AccessQualifier;
use kiln_abi::image::{ImageKind, ImageType};
use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::Base;
use kiln_ir::AddressSpace;
use rustc_hash::FxHashMap;

pub use self::record::{FieldDeclaration, Record};
pub use self::scalar::Scalar;
use crate::limits;
use crate::names::Symbol;

/// Declares the index types of arenas.
macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}
pub(crate) use ids;

ids!(PointeeId, ArrayId, RecordId, AliasId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The type of whatever has been reported as wrong. It causes no further error.
    Invalid,
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Pointer(PointeeId),
    Array(ArrayId),
    Record(RecordId),
    Handle(Handle),
}

/// A type whose values only built-ins can look into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Handle {
    Event,
    Sampler,
    Image(ImageKind, AccessQualifier),
}

impl Handle {
    /// The type as the table of built-ins has it.
    pub fn base(self) -> Base {
        match self {
            Handle::Event => Base::Event,
            Handle::Sampler => Base::Sampler,
            Handle::Image(kind, access) => Base::Image(ImageType { kind, access }),
        }
    }

    pub fn from_base(base: Base) -> Option<Handle> {
        match base {
            Base::Event => Some(Handle::Event),
            Base::Sampler => Some(Handle::Sampler),
            _ => base
                .image()
                .map(|image| Handle::Image(image.kind, image.access)),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers(u8);

impl Qualifiers {
    pub const NONE: Qualifiers = Qualifiers(0);
    pub const CONST: Qualifiers = Qualifiers(1);
    pub const VOLATILE: Qualifiers = Qualifiers(2);
    pub const RESTRICT: Qualifiers = Qualifiers(4);

    pub fn contains(self, other: Qualifiers) -> bool {
        self | other == self
    }
}

impl BitOr for Qualifiers {
    type Output = Qualifiers;

    fn bitor(self, other: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 | other.0)
    }
}

/// The qualifiers and address space of an array are those of its elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: Kind,
    pub qualifiers: Qualifiers,
    pub space: Option<AddressSpace>,
    /// The typedef or enum by which it was named.
    pub alias: PackedOption<AliasId>,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        Type {
            kind,
            qualifiers: Qualifiers::NONE,
            space: None,
            alias: None.into(),
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Kind::Scalar(scalar).into()
    }
}

impl Type {
    /// A vector or, with one lane, a scalar.
    pub fn with_lanes(scalar: Scalar, lanes: u8) -> Type {
        if lanes == 1 {
            scalar.into()
        } else {
            Kind::Vector(scalar, lanes).into()
        }
    }

    pub fn unqualified(self) -> Type {
        Type {
            qualifiers: Qualifiers::NONE,
            space: None,
            ..self
        }
    }

    pub fn in_space(self, space: AddressSpace) -> Type {
        Type {
            space: Some(space),
            ..self
        }
    }

    /// This type as a part of `whole`, whose qualifiers and address space it shares.
    pub fn within(self, whole: Type) -> Type {
        Type {
            qualifiers: self.qualifiers | whole.qualifiers,
            space: whole.space,
            ..self
        }
    }

    pub fn address_space(self) -> AddressSpace {
        self.space.unwrap_or(AddressSpace::Private)
    }

    pub fn scalar(self) -> Option<Scalar> {
        self.element().filter(|_| !self.is_vector())
    }

    /// The type of a scalar, or of each lane of a vector.
    pub fn element(self) -> Option<Scalar> {
        match self.kind {
            Kind::Scalar(scalar) | Kind::Vector(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    pub fn lanes(self) -> u8 {
        if let Kind::Vector(_, lanes) = self.kind {
            lanes
        } else {
            1
        }
    }

    pub fn is_invalid(self) -> bool {
        self.kind == Kind::Invalid
    }

    pub fn is_void(self) -> bool {
        self.kind == Kind::Void
    }

    pub fn is_integer(self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    pub fn is_wide(self) -> bool {
        self.scalar().is_some_and(Scalar::is_wide)
    }

    pub fn has_floats(self) -> bool {
        self.element().is_some_and(Scalar::is_float)
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind, Kind::Vector(..))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Record(_))
    }

    pub fn is_volatile(self) -> bool {
        self.qualifiers.contains(Qualifiers::VOLATILE)
    }
}

pub struct Array {
    pub element: Type,
    pub length: Option<u64>,
    element_layout: Layout,
}

pub struct Alias {
    /// Empty for an enum that has no tag and, so far, no typedef.
    pub name: Symbol,
    /// The enum that it stands for, which may be this alias itself.
    pub enumeration: Option<AliasId>,
    pub align: Option<u64>,
    /// Whether the typedef itself has qualifiers or an address space.
    pub qualified: bool,
    /// The typedef that this one was defined with.
    pub inner: Option<AliasId>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

pub struct Types {
    pub address_bits: AddressBits,
    pointees: PrimaryMap<PointeeId, Type>,
    pointee_ids: FxHashMap<Type, PointeeId>,
    pub arrays: PrimaryMap<ArrayId, Array>,
    pub records: PrimaryMap<RecordId, Record>,
    pub aliases: PrimaryMap<AliasId, Alias>,
}

impl Types {
    pub fn new(address_bits: AddressBits) -> Types {
        Types {
            address_bits,
            pointees: PrimaryMap::new(),
            pointee_ids: FxHashMap::default(),
            arrays: PrimaryMap::new(),
            records: PrimaryMap::new(),
            aliases: PrimaryMap::new(),
        }
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        let pointee = pointee.in_space(pointee.address_space());
        let id = self
            .pointee_ids
            .entry(pointee)
            .or_insert_with(|| self.pointees.push(pointee));
        Kind::Pointer(*id).into()
    }

    pub fn pointee(&self, pointer: Type) -> Option<Type> {
        let Kind::Pointer(id) = pointer.kind else {
            return None;
        };
        Some(self.pointees[id])
    }

    /// `None` if the element has no size, or the array would be too large.
    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Option<Type> {
        let element_layout = self.layout(element)?;
        if element_layout.size.checked_mul(length.unwrap_or(0))? > limits::TYPE_BYTES {
            return None;
        }
        let id = self.arrays.push(Array {
            element: element.unqualified(),
            length,
            element_layout,
        });
        Some(Type::from(Kind::Array(id)).within(element))
    }

    /// The element type and the length.
    pub fn array(&self, ty: Type) -> Option<(Type, Option<u64>)> {
        let Kind::Array(id) = ty.kind else {
            return None;
        };
        Some((self.arrays[id].element.within(ty), self.arrays[id].length))
    }

    pub fn fixed(&self, scalar: Scalar) -> Scalar {
        scalar.fixed(self.address_bits)
    }

    /// `None` for a type that is incomplete.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let natural = |size| Layout { size, align: size };
        let bytes = |scalar| u64::from(self.fixed(scalar).fixed_bits() / 8);
        let layout = match ty.kind {
            Kind::Void => return None,
            Kind::Invalid => natural(1),
            Kind::Scalar(scalar) => natural(bytes(scalar)),
            Kind::Vector(scalar, lanes) => {
                natural(bytes(scalar) * u64::from(lanes.next_power_of_two()))
            }
            Kind::Pointer(_) | Kind::Handle(_) => natural(self.address_bits.bytes()),
            Kind::Record(id) => self.records[id].layout?,
            Kind::Array(id) => {
                let Array {
                    length,
                    element_layout,
                    ..
                } = self.arrays[id];
                Layout {
                    size: element_layout.size * length?,
                    ..element_layout
                }
            }
        };
        let align = ty
            .alias
            .expand()
            .and_then(|alias| self.aliases[alias].align);
        Some(Layout {
            align: align.unwrap_or(layout.align),
            ..layout
        })
    }

    /// One for an incomplete type, which is how `void *` steps.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(1, |layout| layout.size)
    }

    pub fn align(&self, ty: Type) -> u64 {
        match ty.kind {
            Kind::Array(id) if self.arrays[id].length.is_none() => {
                self.arrays[id].element_layout.align
            }
            _ => self.layout(ty).map_or(1, |layout| layout.align),
        }
    }

    /// Whether C takes two types for the same, their own qualifiers aside.
    pub fn compatible(&self, mut a: Type, mut b: Type) -> bool {
        loop {
            (a, b) = match (a.kind, b.kind) {
                (x, y) if x == y => return true,
                (Kind::Invalid, _) | (_, Kind::Invalid) => return true,
                (Kind::Scalar(x), Kind::Scalar(y)) => return self.fixed(x) == self.fixed(y),
                (Kind::Pointer(x), Kind::Pointer(y)) => (self.pointees[x], self.pointees[y]),
                (Kind::Array(x), Kind::Array(y)) => {
                    let (x, y) = (&self.arrays[x], &self.arrays[y]);
                    if x.length.zip(y.length).is_some_and(|(x, y)| x != y) {
                        return false;
                    }
                    (x.element, y.element)
                }
                _ => return false,
            };
            if (a.qualifiers, a.space) != (b.qualifiers, b.space) {
                return false;
            }
        }
    }
}
