//! The arithmetic types, and the conversions that C applies to operands.

use kiln_abi::target::AddressBits;
use kiln_dialects::builtin::Base;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    /// OpenCL only reserves `long long`. clang gives it 128 bits.
    LongLong,
    ULongLong,
    /// To C, this and `Size` are other names of a type above. They are kept apart to become `index`.
    PtrDiff,
    Size,
    Half,
    Float,
    Double,
}

impl Scalar {
    const IN_TABLE: [Scalar; 14] = {
        use Scalar::*;
        [
            Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, PtrDiff, Size, Half, Float,
            Double,
        ]
    };

    /// The same type, as the table of built-ins names it. That has nothing wider than `long`.
    pub fn base(self) -> Base {
        use Base::*;
        [
            Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Long, ULong, PtrDiff, Size,
            Half, Float, Double,
        ][self as usize]
    }

    pub fn from_base(base: Base) -> Option<Scalar> {
        Scalar::IN_TABLE
            .into_iter()
            .find(|scalar| scalar.base() == base)
    }

    pub fn name(self) -> &'static str {
        match self {
            Scalar::LongLong => "long long",
            // As clang and the drivers spell it in a kernel's argument information.
            Scalar::ULongLong => "ulong long",
            _ => self.base().name(),
        }
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    pub fn is_signed(self) -> bool {
        use Scalar::*;
        matches!(self, Char | Short | Int | Long | LongLong | PtrDiff)
    }

    /// Whether it has 128 bits, so that no vector and no built-in has it.
    pub fn is_wide(self) -> bool {
        matches!(self, Scalar::LongLong | Scalar::ULongLong)
    }

    pub fn is_index(self) -> bool {
        matches!(self, Scalar::PtrDiff | Scalar::Size)
    }

    /// The width of a type that [`Scalar::fixed`] gives.
    pub fn fixed_bits(self) -> u32 {
        use Scalar::*;
        match self {
            Bool | Char | UChar => 8,
            Short | UShort | Half => 16,
            Int | UInt | Float => 32,
            Long | ULong | Double | PtrDiff | Size => 64,
            LongLong | ULongLong => 128,
        }
    }

    pub fn integer(bits: u32, signed: bool) -> Scalar {
        use Scalar::*;
        let (with_sign, without) = match bits {
            8 => (Char, UChar),
            16 => (Short, UShort),
            32 => (Int, UInt),
            64 => (Long, ULong),
            _ => (LongLong, ULongLong),
        };
        if signed { with_sign } else { without }
    }

    /// This type or, for `size_t` and `ptrdiff_t`, the one that they stand for.
    pub fn fixed(self, address_bits: AddressBits) -> Scalar {
        if self.is_index() {
            Scalar::integer(address_bits.bits(), self.is_signed())
        } else {
            self
        }
    }

    pub fn promoted(self) -> Scalar {
        self.max(Scalar::Int)
    }

    /// The type of greater rank. It stays an index type if it is as wide as one.
    pub fn common(self, other: Scalar, address_bits: AddressBits) -> Scalar {
        let common = self.fixed(address_bits).max(other.fixed(address_bits));
        let is_index = |index: &Scalar| index.fixed(address_bits) == common;
        let index = [Scalar::PtrDiff, Scalar::Size].into_iter().find(is_index);
        index
            .filter(|_| self.is_index() || other.is_index())
            .unwrap_or(common)
    }
}
