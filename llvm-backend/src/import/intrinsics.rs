//! Intrinsics that LLVM's optimiser makes of plain C, and that SPIR-V lacks, as plain ops again.

use kiln_dialects::llvm::BinaryKind::{self, Add, And, FAdd, FMul, LShr, Mul, Or, Shl, Sub, Xor};
use kiln_dialects::llvm::IntPredicate::{self, Sgt, Slt, Ugt, Ult};
use kiln_dialects::llvm::{Build, CastKind, ICmp};
use kiln_ir as ir;

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, types};

/// How a reduction joins two terms.
enum Join {
    Op(BinaryKind),
    Intrinsic(&'static str),
}

impl<'m> Body<'m, '_> {
    /// `stem` is the name without `llvm.`. Gives `None` for an intrinsic that stays as it is.
    pub fn expand(
        &mut self,
        stem: &str,
        call: Value<'m>,
        args: &[Value<'m>],
    ) -> Outcome<Option<ir::Value>> {
        match stem.split('.').collect::<Vec<_>>()[..] {
            ["bswap", ..] => self.reverse(args[0], 8).map(Some),
            ["bitreverse", ..] => self.reverse(args[0], 1).map(Some),
            ["scmp", ..] => self.order([Sgt, Slt], call, args).map(Some),
            ["ucmp", ..] => self.order([Ugt, Ult], call, args).map(Some),
            ["vector", "reduce", kind, ..] => self.reduce(kind, call, args).map(Some),
            _ => Ok(None),
        }
    }

    /// Reverses the pieces of `piece_bits` by swapping neighbours, then pairs, and so on.
    fn reverse(&mut self, input: Value<'m>, piece_bits: u32) -> Outcome<ir::Value> {
        self.require_stored(&[input])?;
        let mut value = self.operand(input)?;
        let bits = types::lane_bits(input.ty()).unwrap_or_default();
        for step in (piece_bits.ilog2()..bits.ilog2()).map(|power| 1 << power) {
            let low_halves = (0..u64::from(bits))
                .filter(|bit| bit & step == 0)
                .map(|bit| 1 << bit)
                .sum();
            let low = self.with_number(And, value, low_halves);
            let raised = self.with_number(Shl, low, step);
            let high = self.with_number(LShr, value, step);
            let lowered = self.with_number(And, high, low_halves);
            value = self.b.binary(Or, raised, lowered);
        }
        Ok(value)
    }

    /// -1, 0 or 1.
    fn order(
        &mut self,
        greater_and_less: [IntPredicate; 2],
        call: Value<'m>,
        args: &[Value<'m>],
    ) -> Outcome<ir::Value> {
        self.require_stored(&[args[0], call])?;
        let (operands, ty) = (self.operands(args)?, self.held_type(call)?);
        let [greater, less] = greater_and_less.map(|predicate| {
            let holds = ICmp::build(&mut self.b, operands[0], operands[1], predicate);
            self.b.convert(CastKind::ZExt, holds, ty)
        });
        Ok(self.b.binary(Sub, greater, less))
    }

    /// From the first lane to the last. A sum or product of floats has a start value before them.
    fn reduce(&mut self, kind: &str, call: Value<'m>, args: &[Value<'m>]) -> Outcome<ir::Value> {
        let refusal = || "this reduction".to_owned();
        let (&vector, start) = args.split_last().ok_or_else(refusal)?;
        let Shape::Vector(lanes, _) = vector.ty().shape() else {
            return Err(refusal());
        };
        self.require_stored(&[call, vector])?;
        let ty = self.held_type(call)?;
        let (mut terms, vector) = (self.operands(start)?, self.operand(vector)?);
        terms.extend((0..lanes).map(|lane| self.lane(vector, lane)));
        let join = match kind {
            "add" => Join::Op(Add),
            "mul" => Join::Op(Mul),
            "and" => Join::Op(And),
            "or" => Join::Op(Or),
            "xor" => Join::Op(Xor),
            "fadd" => Join::Op(FAdd),
            "fmul" => Join::Op(FMul),
            "smin" => Join::Intrinsic("llvm.smin"),
            "smax" => Join::Intrinsic("llvm.smax"),
            "umin" => Join::Intrinsic("llvm.umin"),
            "umax" => Join::Intrinsic("llvm.umax"),
            "fmin" => Join::Intrinsic("llvm.minnum"),
            "fmax" => Join::Intrinsic("llvm.maxnum"),
            _ => return Err(refusal()),
        };
        let combine = |lhs, rhs| match join {
            Join::Op(kind) => self.b.binary(kind, lhs, rhs),
            Join::Intrinsic(name) => self.b.intrinsic(name, &[lhs, rhs], ty),
        };
        terms.into_iter().reduce(combine).ok_or_else(refusal)
    }
}
