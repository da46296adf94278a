//! Arithmetic, comparisons and choices, all lane by lane.

use kiln_ir::def::{EnumAttr, EnumDef, OrDefault};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, Builder, Module, Name, Op, OpState, Value};

use super::{
    Binary, BinaryKind, Bits, Comparable, DIALECT, Data, FastMath, Flags, Floats, Integers,
    OpIndex, Overflow, alike,
};
use crate::checks::{compare_type, first_operand_type, second_operand_type, verify_choice};

kiln_ir::enum_attr! {
    pub enum IntPredicate("") {
        Eq = "eq", Ne = "ne",
        Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }

    /// If either operand is NaN, those that start with `U` hold and those with `O` do not.
    pub enum FloatPredicate("") {
        False = "_false",
        Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", Uno = "uno",
        True = "_true",
    }
}

const PLAIN_FORMAT: &str = "$lhs `,` $rhs attr-dict `:` type($lhs)";
const OVERFLOW_FORMAT: &str =
    "$lhs `,` $rhs ( `overflow` `<` $overflowFlags^ `>` )? attr-dict `:` type($lhs)";
const EXACT_FORMAT: &str = "( `exact` $isExact^ )? $lhs `,` $rhs attr-dict `:` type($lhs)";

alike! {
    [
        /// A sum, which wraps unless a flag says that it does not.
        Add = "llvm.add",
        /// The low half of a product.
        Mul = "llvm.mul",
    ] {
        operands: { lhs: Integers, rhs: Integers },
        extras: { overflow as "overflowFlags": OrDefault<Overflow> },
        result: Integers = first_operand_type,
        traits: [Pure, SameOperandTypes, Commutative],
        format: OVERFLOW_FORMAT,
    }

    [
        /// A difference.
        Sub = "llvm.sub",
        /// A left shift. A count of the width or more gives poison, as in all shifts.
        Shl = "llvm.shl",
    ] {
        operands: { lhs: Integers, rhs: Integers },
        extras: { overflow as "overflowFlags": OrDefault<Overflow> },
        result: Integers = first_operand_type,
        traits: [Pure, SameOperandTypes],
        format: OVERFLOW_FORMAT,
    }

    [
        /// A signed quotient, rounded toward zero. A zero divisor or an overflow is undefined.
        SDiv = "llvm.sdiv",
        /// An unsigned quotient. A zero divisor is undefined.
        UDiv = "llvm.udiv",
    ] {
        operands: { lhs: Integers, rhs: Integers },
        extras: { exact as "isExact": bool },
        result: Integers = first_operand_type,
        traits: [NoMemoryEffect, SameOperandTypes],
        format: EXACT_FORMAT,
    }

    [
        /// What `llvm.sdiv` leaves over.
        SRem = "llvm.srem",
        /// What `llvm.udiv` leaves over.
        URem = "llvm.urem",
    ] {
        operands: { lhs: Integers, rhs: Integers },
        result: Integers = first_operand_type,
        traits: [NoMemoryEffect, SameOperandTypes],
        format: PLAIN_FORMAT,
    }

    [
        /// A right shift that copies the sign.
        AShr = "llvm.ashr",
        /// A right shift that brings in zeros.
        LShr = "llvm.lshr",
    ] {
        operands: { lhs: Integers, rhs: Integers },
        extras: { exact as "isExact": bool },
        result: Integers = first_operand_type,
        traits: [Pure, SameOperandTypes],
        format: EXACT_FORMAT,
    }

    [
        /// The bits that are in both.
        And = "llvm.and",
        /// The bits that differ.
        Xor = "llvm.xor",
    ] {
        operands: { lhs: Integers, rhs: Integers },
        result: Integers = first_operand_type,
        traits: [Pure, SameOperandTypes],
        format: PLAIN_FORMAT,
    }

    [
        /// A sum of floats.
        FAdd = "llvm.fadd",
        /// A difference of floats.
        FSub = "llvm.fsub",
        /// A product of floats.
        FMul = "llvm.fmul",
        /// A quotient of floats.
        FDiv = "llvm.fdiv",
        /// C's `fmod`.
        FRem = "llvm.frem",
    ] {
        operands: { lhs: Floats, rhs: Floats },
        extras: { fast_math as "fastmathFlags": OrDefault<FastMath> },
        result: Floats = first_operand_type,
        traits: [Pure, SameOperandTypes],
        format: PLAIN_FORMAT,
    }
}

kiln_ir::ops! {
    /// The bits that are in either.
    Or = "llvm.or" {
        operands: { lhs: Integers, rhs: Integers },
        extras: { disjoint as "isDisjoint": bool },
        result: Integers = first_operand_type,
        traits: [Pure, SameOperandTypes],
        format: "( `disjoint` $isDisjoint^ )? $lhs `,` $rhs attr-dict `:` type($lhs)",
    }

    /// Flips the sign of a float.
    FNeg = "llvm.fneg" {
        operands: { input: Floats },
        extras: { fast_math as "fastmathFlags": OrDefault<FastMath> },
        result: Floats = first_operand_type,
        traits: [Pure],
        format: "$input attr-dict `:` type($input)",
    }

    /// Compares integers or pointers.
    ICmp = "llvm.icmp" {
        operands: { lhs: Comparable, rhs: Comparable },
        attributes: { predicate: IntPredicate },
        result: Bits = compare_type,
        traits: [Pure, SameOperandTypes],
        custom: (print_compare, parse_icmp),
    }

    /// Compares floats.
    FCmp = "llvm.fcmp" {
        operands: { lhs: Floats, rhs: Floats },
        attributes: { predicate: FloatPredicate },
        extras: { fast_math as "fastmathFlags": OrDefault<FastMath> },
        result: Bits = compare_type,
        traits: [Pure, SameOperandTypes],
        custom: (print_compare, parse_fcmp),
    }

    /// Chooses whole values by one `i1`, or lanes by a vector of them.
    Select = "llvm.select" {
        operands: { condition: Bits, if_true: Data, if_false: Data },
        extras: { fast_math as "fastmathFlags": OrDefault<FastMath> },
        result: Data = second_operand_type,
        traits: [Pure],
        format: "$condition `,` $if_true `,` $if_false attr-dict `:` type($condition) `,` type($if_true)",
        verify: verify_select,
    }

    /// Its operand, with some fixed value in place of poison.
    Freeze = "llvm.freeze" {
        operands: { input: Data },
        result: Data = first_operand_type,
        traits: [Pure],
        format: "$input attr-dict `:` type($input)",
    }
}

impl Binary {
    /// Flags that the kind cannot have are dropped.
    pub fn build(
        builder: &mut Builder,
        kind: BinaryKind,
        lhs: Value,
        rhs: Value,
        flags: Flags,
    ) -> Value {
        let mut state = OpState::new(kind.def());
        state.operands.extend([lhs, rhs]);
        state.result_types.push(builder.ty(lhs));
        let op = builder.insert(state);
        flags.apply(builder, op);
        builder.result(op)
    }

    pub fn lhs(self, module: &Module) -> Value {
        module.operands(self.op)[0]
    }

    pub fn rhs(self, module: &Module) -> Value {
        module.operands(self.op)[1]
    }

    pub fn result(self, module: &Module) -> Value {
        module.result(self.op)
    }
}

const PREDICATE: Name = Name("predicate");

/// `"slt" %0, %1 : i32`
fn print_compare(p: &mut Printer, op: Op) {
    let operands = p.module.operands(op);
    if let Some(Attr::Enum(def, number)) = p.module.attr(op, PREDICATE) {
        p.write(" \"");
        p.enum_case(def, number);
        p.write("\" ");
    }
    p.values(operands);
    p.attr_dict(op, &[PREDICATE], false);
    p.write(" : ");
    p.types_of(&operands[..1]);
}

fn parse_icmp(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    parse_compare(p, state, IntPredicate::DEF)
}

fn parse_fcmp(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    parse_compare(p, state, FloatPredicate::DEF)
}

fn parse_compare(
    p: &mut Parser,
    state: &mut OpState,
    predicates: &'static EnumDef,
) -> ParseResult<()> {
    state.attrs.push((PREDICATE, p.enum_case(predicates)?));
    state.operands.push(p.operand()?);
    p.expect(",")?;
    state.operands.push(p.operand()?);
    p.attr_dict(state, false)?;
    p.expect(":")?;
    p.types_of(&state.operands[..1])
}

fn verify_select(op: Select, m: &Module) -> Result<(), String> {
    verify_choice(m, op.condition(m), op.if_true(m), op.if_false(m))
}
