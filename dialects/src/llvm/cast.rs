//! Conversions. All but `llvm.bitcast` work lane by lane.

use kiln_ir::def::OrDefault;
use kiln_ir::{Builder, Module, Op, OpState, Type, Value};

use super::{
    Cast, CastKind, DIALECT, Floats, Instruction, Integers, OpIndex, Overflow, Plain, Pointers,
    alike,
};

const FORMAT: &str = "$input attr-dict `:` type($input) `to` type($result)";
const NON_NEGATIVE_FORMAT: &str =
    "( `nneg` $nonNeg^ )? $input attr-dict `:` type($input) `to` type($result)";

alike! {
    [
        /// To a narrower integer.
        Trunc = "llvm.trunc",
    ] {
        operands: { input: Integers },
        extras: { overflow as "overflowFlags": OrDefault<Overflow> },
        result: Integers,
        traits: [Pure],
        format: "$input ( `overflow` `<` $overflowFlags^ `>` )? attr-dict `:` type($input) `to` type($result)",
        verify: verify_cast,
    }

    [
        /// To a wider integer, with zeros.
        ZExt = "llvm.zext",
        /// From an unsigned integer to the nearest float.
        UiToFp = "llvm.uitofp",
    ] {
        operands: { input: Integers },
        extras: { non_negative as "nonNeg": bool },
        result: Plain,
        traits: [Pure],
        format: NON_NEGATIVE_FORMAT,
        verify: verify_cast,
    }

    [
        /// To a wider integer, with copies of the sign.
        SExt = "llvm.sext",
        /// From a signed integer to the nearest float.
        SiToFp = "llvm.sitofp",
        /// From an integer to a pointer.
        IntToPtr = "llvm.inttoptr",
    ] {
        operands: { input: Integers },
        result: Plain,
        traits: [Pure],
        format: FORMAT,
        verify: verify_cast,
    }

    [
        /// To the nearest narrower float.
        FpTrunc = "llvm.fptrunc",
        /// To a wider float.
        FpExt = "llvm.fpext",
        /// To a signed integer, rounding toward zero. A value out of range gives poison.
        FpToSi = "llvm.fptosi",
        /// To an unsigned integer, rounding toward zero. A value out of range gives poison.
        FpToUi = "llvm.fptoui",
    ] {
        operands: { input: Floats },
        result: Plain,
        traits: [Pure],
        format: FORMAT,
        verify: verify_cast,
    }

    [
        /// From a pointer to an integer.
        PtrToInt = "llvm.ptrtoint",
        /// To a pointer into another address space.
        AddrSpaceCast = "llvm.addrspacecast",
    ] {
        operands: { input: Pointers },
        result: Plain,
        traits: [Pure],
        format: FORMAT,
        verify: verify_cast,
    }

    [
        /// To another type of the same size, keeping the bits.
        Bitcast = "llvm.bitcast",
    ] {
        operands: { input: Plain },
        result: Plain,
        traits: [Pure],
        format: FORMAT,
        verify: verify_cast,
    }
}

impl Cast {
    pub fn build(builder: &mut Builder, kind: CastKind, input: Value, ty: Type) -> Value {
        let mut state = OpState::new(kind.def());
        state.operands.push(input);
        state.result_types.push(ty);
        let op = builder.insert(state);
        builder.result(op)
    }

    pub fn input(self, module: &Module) -> Value {
        module.operands(self.op)[0]
    }

    pub fn result(self, module: &Module) -> Value {
        module.result(self.op)
    }
}

fn verify_cast(op: impl Into<Op>, m: &Module) -> Result<(), String> {
    let Instruction::Cast(cast) = Instruction::of(m, op.into()) else {
        unreachable!("only casts have this verifier");
    };
    let (from, to) = (m.ty(cast.input(m)), m.ty(cast.result(m)));
    let (from_bits, to_bits) = (from.element_bits(0), to.element_bits(0));
    let fits = match cast.kind {
        CastKind::Trunc => to_bits < from_bits,
        CastKind::ZExt | CastKind::SExt => to.is_integer() && to_bits > from_bits,
        CastKind::FpTrunc => to.is_float() && to_bits < from_bits,
        CastKind::FpExt => to.is_float() && to_bits > from_bits,
        CastKind::SiToFp | CastKind::UiToFp => to.is_float(),
        CastKind::FpToSi | CastKind::FpToUi | CastKind::PtrToInt => to.is_integer(),
        CastKind::IntToPtr => to.is_pointer(),
        CastKind::AddrSpaceCast => to.is_pointer() && from != to,
        CastKind::Bitcast if from.is_pointer() => from == to,
        CastKind::Bitcast => from_bits * from.lanes() == to_bits * to.lanes(),
    };
    if fits && (cast.kind == CastKind::Bitcast || from.with_element(to.element()) == to) {
        Ok(())
    } else {
        Err(format!("cannot convert {from} to {to}"))
    }
}
