//! The primitives of host code: the built-ins that stay when all others have become bodies.
//!
//! Each is elementwise, and its operands and result have one type.

use super::{Base, Builtin};

/// The table's column.
#[derive(Clone, Copy)]
pub(super) enum Host {
    Body,
    OutOfLine,
    Float(Intrinsic),
    /// For signed and for unsigned integers.
    Integer(Option<Intrinsic>, Option<Intrinsic>),
}

/// An LLVM intrinsic. It takes the built-in's operands, unless its variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Sqrt,
    Fma,
    FMulAdd,
    FAbs,
    Floor,
    Ceil,
    Trunc,
    Rint,
    CopySign,
    MinNum,
    MaxNum,
    SMin,
    UMin,
    SMax,
    UMax,
    /// With `is_int_min_poison` false.
    Abs,
    /// With `is_zero_poison` false.
    Ctlz,
    Cttz,
    Ctpop,
    /// `fshl`, with the first operand given twice.
    RotateLeft,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    /// Of `float`s. Each processor has an intrinsic of its own for each width.
    EstimateRecip,
    EstimateRsqrt,
    /// The sum of the products of four unsigned bytes in one word, and four signed ones in another.
    DotBytes,
    /// A number near 1 times 2 to a whole power, which is within one and a half times the exponents' range.
    Scale,
    /// As `logb`.
    Exponent,
    /// From 1 up to 2. It is 1 for zero and infinity, and NaN for a negative number.
    Significand,
}

impl Intrinsic {
    pub fn name(self) -> &'static str {
        match self {
            Intrinsic::FMulAdd => "llvm.fmuladd",
            Intrinsic::MinNum => "llvm.minimumnum",
            Intrinsic::MaxNum => "llvm.maximumnum",
            Intrinsic::Sqrt => "llvm.sqrt",
            Intrinsic::Fma => "llvm.fma",
            Intrinsic::FAbs => "llvm.fabs",
            Intrinsic::Floor => "llvm.floor",
            Intrinsic::Ceil => "llvm.ceil",
            Intrinsic::Trunc => "llvm.trunc",
            Intrinsic::Rint => "llvm.rint",
            Intrinsic::CopySign => "llvm.copysign",
            Intrinsic::SMin => "llvm.smin",
            Intrinsic::UMin => "llvm.umin",
            Intrinsic::SMax => "llvm.smax",
            Intrinsic::UMax => "llvm.umax",
            Intrinsic::Abs => "llvm.abs",
            Intrinsic::Ctlz => "llvm.ctlz",
            Intrinsic::Cttz => "llvm.cttz",
            Intrinsic::Ctpop => "llvm.ctpop",
            Intrinsic::RotateLeft => "llvm.fshl",
            Intrinsic::SAddSat => "llvm.sadd.sat",
            Intrinsic::UAddSat => "llvm.uadd.sat",
            Intrinsic::SSubSat => "llvm.ssub.sat",
            Intrinsic::USubSat => "llvm.usub.sat",
            Intrinsic::EstimateRecip => "rcp",
            Intrinsic::EstimateRsqrt => "rsqrt",
            Intrinsic::DotBytes => "vpdpbusd",
            Intrinsic::Scale => "scalef",
            Intrinsic::Exponent => "getexp",
            Intrinsic::Significand => "getmant",
        }
    }
}

impl Builtin {
    /// Whether host code calls its body, which is for rare arguments, and does not inline it.
    pub fn is_out_of_line(self) -> bool {
        matches!(self.entry().host, Host::OutOfLine)
    }

    /// The primitive for elements of that type, or `None` if it needs a body.
    pub fn intrinsic(self, element: Base) -> Option<Intrinsic> {
        match self.entry().host {
            Host::Float(intrinsic) if matches!(element, Base::Float | Base::Double) => {
                Some(intrinsic)
            }
            Host::Integer(_, unsigned) if element.is_unsigned() => unsigned,
            Host::Integer(signed, _) if element.is_integer() => signed,
            _ => None,
        }
    }
}
