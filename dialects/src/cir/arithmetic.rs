//! Constants, arithmetic, comparisons and conversions. All but constants work lane by lane.

use kiln_ir::def::OrDefault;
use kiln_ir::{Attr, Effect, Module, Name, OpState, Type};

use super::{Bits, DIALECT, Data, Floats, Numbers, OpIndex, Plain};
use super::{element_bits, first_operand_type, require};
use crate::checks::{compare_type, second_operand_type, verify_choice};

kiln_ir::enum_attr! {
    pub enum BinaryKind("#cir.binary<") {
        Add = "add", Sub = "sub", Mul = "mul",
        SDiv = "sdiv", UDiv = "udiv", SRem = "srem", URem = "urem",
        And = "and", Or = "or", Xor = "xor",
        Shl = "shl", AShr = "ashr", LShr = "lshr",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv",
    }

    /// Those from `Oeq` on are for floats. If either is NaN, only `Une` and `Uno` hold.
    pub enum Predicate("#cir.predicate<") {
        Eq = "eq", Ne = "ne",
        Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
        Oeq = "oeq", One = "one", Olt = "olt", Ole = "ole", Ogt = "ogt", Oge = "oge",
        Ord = "ord", Une = "une", Uno = "uno",
    }

    pub enum CastKind("#cir.cast<") {
        Trunc = "trunc",
        /// Also between `index` and the integer of its width.
        SExt = "sext",
        ZExt = "zext",
        /// To a wider or narrower float, rounding to nearest.
        FloatToFloat = "fconvert",
        SignedToFloat = "sitofp",
        UnsignedToFloat = "uitofp",
        /// Rounds toward zero. A value out of range gives some integer.
        FloatToSigned = "fptosi",
        FloatToUnsigned = "fptoui",
        /// Between numbers or vectors of the same size in bits.
        Bitcast = "bitcast",
        PointerToIndex = "ptrtoindex",
        IndexToPointer = "indextoptr",
        AddressSpace = "addrspace",
    }
}

kiln_ir::flags_attr! {
    /// What an arithmetic op may assume. The names and meanings are LLVM's.
    pub struct Flags("#cir.flags<") {
        NSW(1) = "nsw", NUW(2) = "nuw",
        NNAN(4) = "nnan", NINF(8) = "ninf", NSZ(16) = "nsz", ARCP(32) = "arcp",
        CONTRACT(64) = "contract", AFN(128) = "afn", REASSOC(256) = "reassoc",
    }
}

kiln_ir::ops! {
    /// A scalar number. An `index` is held sign-extended from the module's address width.
    Constant = "cir.constant" {
        attributes: { value: Attr },
        result: Numbers = constant_type,
        traits: [Pure, Constant],
        format: "$value attr-dict",
    }

    /// A value that was never set. It may be replaced by any value, and using it never traps.
    Poison = "cir.poison" {
        result: Data,
        traits: [Pure],
        format: "attr-dict `:` type($result)",
    }

    /// Integers wrap unless a flag says that they do not. A shift count is less than the width.
    /// Division by zero, or of the least integer by -1, gives some value and never traps.
    Binary = "cir.binary" {
        operands: { lhs: Numbers, rhs: Numbers },
        attributes: { kind: BinaryKind, flags: OrDefault<Flags> },
        result: Numbers = first_operand_type,
        traits: [SameOperandTypes],
        format: "$kind $lhs `,` $rhs ( `[` $flags^ `]` )? attr-dict `:` type($lhs)",
        verify: verify_binary,
        fold: super::fold::binary,
        effect: binary_effect,
    }

    /// Flips the sign of a float.
    Negate = "cir.negate" {
        operands: { input: Floats },
        result: Floats = first_operand_type,
        traits: [Pure],
        format: "$input attr-dict `:` type($input)",
        fold: super::fold::negate,
    }

    /// Compares numbers or pointers, giving an `i1` for each lane.
    Compare = "cir.compare" {
        operands: { lhs: Plain, rhs: Plain },
        attributes: { predicate: Predicate },
        result: Bits = compare_type,
        traits: [Pure, SameOperandTypes],
        format: "$predicate $lhs `,` $rhs attr-dict `:` type($lhs)",
        verify: verify_compare,
        fold: super::fold::compare,
    }

    /// Converts a value to another type.
    Cast = "cir.cast" {
        operands: { input: Plain },
        attributes: { kind: CastKind },
        result: Plain,
        traits: [Pure],
        format: "$kind $input attr-dict `:` type($input) `to` type($result)",
        verify: verify_cast,
        fold: super::fold::cast,
    }

    /// Chooses whole values by one `i1`, or lanes by a vector of them.
    Select = "cir.select" {
        operands: { condition: Bits, if_true: Data, if_false: Data },
        result: Data = second_operand_type,
        traits: [Pure],
        format: "$condition `,` $if_true `,` $if_false attr-dict `:` type($if_true)",
        verify: verify_select,
        fold: super::fold::select,
    }
}

impl BinaryKind {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv)
    }

    pub const fn is_integer_division(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }

    pub const fn is_commutative(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul
        )
    }
}

impl Predicate {
    pub const fn is_float(self) -> bool {
        self as u32 >= Predicate::Oeq as u32
    }
}

fn constant_type(_: &Module, state: &OpState) -> Type {
    state
        .attr(Name("value"))
        .and_then(Attr::number_type)
        .unwrap_or(Type::VOID)
}

/// A driver's compiler may trap on a division that the source had guarded, so none is hoisted
/// unless its divisor is known to be harmless.
fn binary_effect(op: Binary, m: &Module) -> Effect {
    let may_trap = op.kind(m).is_integer_division()
        && matches!(m.constant_int(op.rhs(m)), None | Some(0 | -1));
    if may_trap {
        Effect::NoMemoryEffect
    } else {
        Effect::Pure
    }
}

fn verify_binary(op: Binary, m: &Module) -> Result<(), String> {
    require(
        op.kind(m).is_float() == m.ty(op.lhs(m)).is_float(),
        "has a kind that is not for this type",
    )
}

fn verify_compare(op: Compare, m: &Module) -> Result<(), String> {
    require(
        op.predicate(m).is_float() == m.ty(op.lhs(m)).is_float(),
        "has a predicate that is not for this type",
    )
}

fn verify_cast(op: Cast, m: &Module) -> Result<(), String> {
    let (from, to, kind) = (m.ty(op.input(m)), m.ty(op.result(m)), op.kind(m));
    let (from_bits, to_bits) = (element_bits(m, from), element_bits(m, to));
    let integers = from.is_integer() && to.is_integer();
    let fits = match kind {
        CastKind::Trunc => integers && from_bits > to_bits,
        CastKind::SExt => integers && from_bits <= to_bits && from != to,
        CastKind::ZExt => integers && from_bits < to_bits,
        CastKind::FloatToFloat => from.is_float() && to.is_float() && from != to,
        CastKind::SignedToFloat | CastKind::UnsignedToFloat => from.is_integer() && to.is_float(),
        CastKind::FloatToSigned | CastKind::FloatToUnsigned => from.is_float() && to.is_integer(),
        CastKind::Bitcast => {
            !from.is_pointer()
                && !to.is_pointer()
                && from_bits * from.lanes() == to_bits * to.lanes()
        }
        CastKind::PointerToIndex => from.is_pointer() && to.element() == Type::INDEX,
        CastKind::IndexToPointer => from.element() == Type::INDEX && to.is_pointer(),
        CastKind::AddressSpace => from.is_pointer() && to.is_pointer() && from != to,
    };
    let same_shape = kind == CastKind::Bitcast || from.with_element(to.element()) == to;
    if fits && same_shape {
        Ok(())
    } else {
        Err(format!("cannot {} {from} to {to}", kind.keyword()))
    }
}

fn verify_select(op: Select, m: &Module) -> Result<(), String> {
    verify_choice(m, op.condition(m), op.if_true(m), op.if_false(m))
}
