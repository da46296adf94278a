//! The primitives of host code: the built-ins that stay when all others have become bodies.
//!
//! Each is elementwise, and its operands and result have one type.

use super::{Base, Builtin};
use crate::target::VectorIsa;

/// The table's column.
#[derive(Clone, Copy)]
pub(super) enum Host {
    Body,
    Float(Intrinsic),
    /// For signed and for unsigned integers.
    Integer(Option<Intrinsic>, Option<Intrinsic>),
    Sleef(SleefFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostForm {
    Intrinsic(Intrinsic),
    Sleef(SleefFunction),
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
    Ctpop,
    /// `fshl`, with the first operand given twice.
    RotateLeft,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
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
            Intrinsic::Ctpop => "llvm.ctpop",
            Intrinsic::RotateLeft => "llvm.fshl",
            Intrinsic::SAddSat => "llvm.sadd.sat",
            Intrinsic::UAddSat => "llvm.uadd.sat",
            Intrinsic::SSubSat => "llvm.ssub.sat",
            Intrinsic::USubSat => "llvm.usub.sat",
        }
    }
}

/// One of SLEEF's functions, at one accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SleefFunction {
    pub(super) name: &'static str,
    pub(super) tenths: u8,
}

impl SleefFunction {
    /// The symbol for `lanes` of `float` or `double`. There is one for a scalar, and for each
    /// register width from 128 bits to the widest of `isa`; other vectors must be padded or split.
    ///
    /// These are the deterministic variants: on one `isa`, every width gives the same bits.
    pub fn symbol(self, element: Base, lanes: u32, isa: VectorIsa) -> Option<String> {
        let letter = match element {
            Base::Float => 'f',
            Base::Double => 'd',
            _ => return None,
        };
        let bits = element.bits()?.checked_mul(lanes)?;
        let (family, extension) = match (isa.has_fma(), bits) {
            (false, _) if lanes == 1 => ("cinz", "purec"),
            (true, _) if lanes == 1 => ("finz", "purecfma"),
            _ if bits > isa.register_bits() => return None,
            (false, 128) => ("cinz", "sse2"),
            (true, 128) => ("finz", "avx2128"),
            (true, 256) => ("finz", "avx2"),
            (true, 512) => ("finz", "avx512f"),
            _ => return None,
        };
        let SleefFunction { name, tenths } = self;
        Some(format!(
            "Sleef_{family}_{name}{letter}{lanes}_u{tenths:02}{extension}"
        ))
    }
}

impl Builtin {
    /// The primitive for elements of that type, or `None` if host code needs a body.
    pub fn host_form(self, element: Base) -> Option<HostForm> {
        let is_native_float = matches!(element, Base::Float | Base::Double);
        match self.entry().host {
            Host::Float(intrinsic) if is_native_float => Some(HostForm::Intrinsic(intrinsic)),
            Host::Integer(_, unsigned) if element.is_unsigned() => {
                unsigned.map(HostForm::Intrinsic)
            }
            Host::Integer(signed, _) if element.is_integer() => signed.map(HostForm::Intrinsic),
            Host::Sleef(function) if is_native_float => Some(HostForm::Sleef(function)),
            _ => None,
        }
    }
}
