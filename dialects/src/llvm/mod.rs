//! The llvm dialect: LLVM IR with block arguments in place of phis. Its text is MLIR 22's.
//!
//! A back end matches on [`Instruction`], where the binary ops and the casts are one case each,
//! and reads any op's flags with [`Flags::of`].

mod aggregate;
mod arithmetic;
mod atomic;
mod build;
mod call;
mod cast;
mod constant;
mod control;
mod flags;
mod function;
mod global;
pub mod loop_annotation;
mod loop_hints;
mod memory;
mod params;
mod patterns;
mod pointer;
mod target;
mod varargs;

use kiln_ir::{Module, Op, OpDef, OpHandle, Type, TypeData, TypeKind};

pub use aggregate::*;
pub use arithmetic::*;
pub use atomic::*;
pub use build::Build;
pub use call::*;
pub use cast::*;
pub use constant::*;
pub use control::*;
pub use flags::*;
pub use function::*;
pub use global::*;
pub use loop_hints::*;
pub use memory::*;
pub use params::ParamAttrs;
pub use patterns::canonicalize;
pub use pointer::*;
pub use target::*;
pub use varargs::widened_lanes;

/// Declares the dialect, and for each family of ops an enum of its members and a handle to any.
macro_rules! instructions {
    (
        families: { $($(#[$doc:meta])* $family:ident($kind:ident): [$($member:ident),* $(,)?],)* }
        others: [$($other:ident),* $(,)?]
    ) => {
        kiln_ir::dialect! {
            /// The part of MLIR's llvm dialect that kernels need.
            "llvm" { ops: [$($($member,)*)* $($other),*] }
        }

        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $kind {
                $($member),*
            }

            impl $kind {
                pub fn def(self) -> &'static OpDef {
                    match self {
                        $($kind::$member => $member::def()),*
                    }
                }
            }

            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub struct $family {
                pub op: Op,
                pub kind: $kind,
            }
        )*

        /// An op, told apart by its family.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Instruction {
            $($family($family),)*
            $($other($other),)*
            /// An op of another dialect.
            Foreign,
        }

        impl Instruction {
            pub fn of(module: &Module, op: Op) -> Instruction {
                match AnyOp::of(module, op) {
                    $($(AnyOp::$member(_) => {
                        Instruction::$family($family { op, kind: $kind::$member })
                    })*)*
                    $(AnyOp::$other(handle) => Instruction::$other(handle),)*
                    AnyOp::Foreign => Instruction::Foreign,
                }
            }
        }
    };
}

instructions! {
    families: {
        /// Any arithmetic op of two operands.
        Binary(BinaryKind): [
            Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, AShr, LShr,
            FAdd, FSub, FMul, FDiv, FRem,
        ],
        /// Any conversion.
        Cast(CastKind): [
            Trunc, ZExt, SExt, FpTrunc, FpExt, SiToFp, UiToFp, FpToSi, FpToUi,
            PtrToInt, IntToPtr, Bitcast, AddrSpaceCast,
        ],
    }
    others: [
        Func, Global, AddressOf, Constant, Poison, Undef, Zero,
        FNeg, ICmp, FCmp, Select, Freeze,
        Alloca, GetElementPtr, Load, Store, MaskedLoad, MaskedStore, Gather, Scatter,
        Memcpy, Memset, AtomicRmw, CmpXchg, Fence,
        ExtractValue, InsertValue, ExtractElement, InsertElement, ShuffleVector,
        Call, CallIntrinsic, Br, CondBr, Return, Unreachable,
    ]
}

/// Declares several ops with one body.
macro_rules! alike {
    ($([$($(#[doc = $doc:literal])* $name:ident = $text:literal),* $(,)?] $body:tt)*) => {
        kiln_ir::ops! { $($($(#[doc = $doc])* $name = $text $body)*)* }
    };
}
use alike;

kiln_ir::constraints! {
    pub Bit = "an i1", |ty| ty == Type::I1;
    pub Byte = "an i8", |ty| ty == Type::I8;
    pub Bits = "an i1 or a vector of them", |ty| ty.element() == Type::I1;
    pub Mask = "a vector of i1", |ty| ty.element() == Type::I1 && ty.is_vector();
    pub Integer = "an integer", |ty| is_integer(ty) && !ty.is_vector();
    pub Integers = "an integer or a vector of them", is_integer;
    pub Floats = "a float or a vector of them", Type::is_float;
    pub Pointer = "an llvm pointer", |ty| is_pointer(ty) && !ty.is_vector();
    pub Pointers = "an llvm pointer or a vector of them", is_pointer;
    pub PointerVector = "a vector of llvm pointers", |ty| is_pointer(ty) && ty.is_vector();
    pub Comparable = "made of integers or llvm pointers", |ty| is_integer(ty) || is_pointer(ty);
    pub Scalar = "a number or an llvm pointer", |ty| is_plain(ty) && !ty.is_vector();
    pub AnyVector = "an llvm vector", |ty| is_plain(ty) && ty.is_vector();
    pub Plain = "a number, an llvm pointer or a vector of them", is_plain;
    pub Data = "of an llvm type", |ty| is_plain(ty) || ty.is_compound();
}

fn is_integer(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Int(_))
}

fn is_pointer(ty: Type) -> bool {
    pointer_space(ty).is_some()
}

fn is_plain(ty: Type) -> bool {
    is_integer(ty) || ty.is_float() || is_pointer(ty)
}

/// The address space of an `!llvm.ptr`, or of a vector of them.
pub fn pointer_space(ty: Type) -> Option<u32> {
    match ty.kind() {
        TypeKind::LlvmPtr(space) => Some(space),
        _ => None,
    }
}

/// Checks, all the way down, that `ty` is one that an LLVM value can have.
fn verify_type(module: &Module, ty: Type) -> Result<(), String> {
    match module.type_data(ty) {
        None if is_plain(ty) => Ok(()),
        Some(TypeData::Array { element, .. }) => verify_type(module, *element),
        Some(TypeData::Struct { fields, .. }) => fields
            .iter()
            .try_for_each(|&field| verify_type(module, field)),
        Some(TypeData::Opaque(_)) if target_type(module, ty).is_some() => Ok(()),
        _ => Err(format!(
            "uses {}, which is no llvm type",
            module.type_text(ty)
        )),
    }
}
