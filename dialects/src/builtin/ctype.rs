//! As much of C's type system as the signatures of built-ins need.

use std::fmt;

use kiln_ir::AddressSpace;

use kiln_abi::image::ImageType;
use kiln_abi::target::AddressBits;

/// What is left of a type without its lanes and its pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Void,
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    /// `ptrdiff_t` and `intptr_t`.
    PtrDiff,
    /// `size_t` and `uintptr_t`.
    Size,
    Half,
    Float,
    Double,
    Event,
    Sampler,
    Image(ImageType),
    /// A type that no built-in takes, such as a struct.
    Other,
}

impl Base {
    /// The types that vectors are made of.
    pub const ELEMENTS: [Base; 11] = {
        use Base::*;
        [
            Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double,
        ]
    };

    pub const fn name(self) -> &'static str {
        match self {
            Base::Void => "void",
            Base::Bool => "bool",
            Base::Char => "char",
            Base::UChar => "uchar",
            Base::Short => "short",
            Base::UShort => "ushort",
            Base::Int => "int",
            Base::UInt => "uint",
            Base::Long => "long",
            Base::ULong => "ulong",
            Base::PtrDiff => "ptrdiff_t",
            Base::Size => "size_t",
            Base::Half => "half",
            Base::Float => "float",
            Base::Double => "double",
            Base::Event => "event_t",
            Base::Sampler => "sampler_t",
            Base::Image(image) => image.kind.name(),
            Base::Other => "<other>",
        }
    }

    /// The width of one of the [`Base::ELEMENTS`].
    pub const fn bits(self) -> Option<u32> {
        match self {
            Base::Char | Base::UChar => Some(8),
            Base::Short | Base::UShort | Base::Half => Some(16),
            Base::Int | Base::UInt | Base::Float => Some(32),
            Base::Long | Base::ULong | Base::Double => Some(64),
            _ => None,
        }
    }

    pub const fn integer(bits: u32, unsigned: bool) -> Option<Base> {
        Some(match (bits, unsigned) {
            (8, false) => Base::Char,
            (8, true) => Base::UChar,
            (16, false) => Base::Short,
            (16, true) => Base::UShort,
            (32, false) => Base::Int,
            (32, true) => Base::UInt,
            (64, false) => Base::Long,
            (64, true) => Base::ULong,
            _ => return None,
        })
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Base::Half | Base::Float | Base::Double)
    }

    pub const fn image(self) -> Option<ImageType> {
        match self {
            Base::Image(image) => Some(image),
            _ => None,
        }
    }

    pub const fn is_unsigned(self) -> bool {
        use Base::*;
        matches!(self, UChar | UShort | UInt | ULong | Size)
    }

    pub const fn is_integer(self) -> bool {
        use Base::*;
        self.is_unsigned() || matches!(self, Bool | Char | Short | Int | Long | PtrDiff)
    }

    /// The integer type as wide as this element.
    pub fn same_width_integer(self, unsigned: bool) -> Option<Base> {
        Base::integer(self.bits()?, unsigned)
    }

    /// This type, with `size_t` and `ptrdiff_t` replaced by the types that they stand for.
    pub fn canonical(self, address_bits: AddressBits) -> Base {
        match self {
            Base::Size | Base::PtrDiff => {
                Base::integer(address_bits.bits(), self.is_unsigned()).unwrap_or(self)
            }
            _ => self,
        }
    }
}

/// The qualifiers of what a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub space: AddressSpace,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// A scalar, a vector, or a pointer to either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CType {
    pub base: Base,
    /// One for a scalar.
    pub lanes: u8,
    pub pointer: Option<Pointer>,
}

impl CType {
    pub const fn scalar(base: Base) -> CType {
        CType::vector(base, 1)
    }

    pub const fn vector(base: Base, lanes: u8) -> CType {
        CType {
            base,
            lanes,
            pointer: None,
        }
    }

    /// An unqualified pointer to this type.
    pub const fn pointer_in(self, space: AddressSpace) -> CType {
        let pointer = Pointer {
            space,
            is_const: false,
            is_volatile: false,
        };
        CType {
            pointer: Some(pointer),
            ..self
        }
    }

    pub const fn pointee(self) -> CType {
        CType::vector(self.base, self.lanes)
    }

    pub(super) fn canonical(self, address_bits: AddressBits) -> CType {
        CType {
            base: self.base.canonical(address_bits),
            ..self
        }
    }

    /// `sizeof` in bits, for numbers and vectors.
    pub(super) fn storage_bits(self, address_bits: AddressBits) -> Option<u32> {
        let lanes = u32::from(self.lanes).next_power_of_two();
        Some(self.base.canonical(address_bits).bits()? * lanes)
    }
}

/// The type as OpenCL C spells it.
impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pointer) = self.pointer {
            for (present, word) in [
                (pointer.is_const, "const "),
                (pointer.is_volatile, "volatile "),
            ] {
                if present {
                    f.write_str(word)?;
                }
            }
            write!(f, "{} ", pointer.space.keyword())?;
        }
        if let Base::Image(image) = self.base {
            write!(f, "{} ", image.access.keyword())?;
        }
        f.write_str(self.base.name())?;
        if self.lanes > 1 {
            write!(f, "{}", self.lanes)?;
        }
        if self.pointer.is_some() {
            f.write_str(" *")?;
        }
        Ok(())
    }
}

/// What a pointer argument points to, if that is a number or a vector.
pub fn pointee(base_type_name: &str) -> Option<CType> {
    let name = base_type_name.strip_suffix('*')?;
    let (element, lanes) = match name.split_once(" __attribute__((ext_vector_type(") {
        Some((element, rest)) => (element, rest.strip_suffix(")))")?.parse().ok()?),
        None => (name, 1),
    };
    let base = Base::ELEMENTS
        .into_iter()
        .find(|base| base.name() == element)?;
    matches!(lanes, 1..=4 | 8 | 16).then_some(CType::vector(base, lanes))
}
