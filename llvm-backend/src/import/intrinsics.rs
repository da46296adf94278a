//! Intrinsics that LLVM's optimiser makes of plain C, and that SPIR-V lacks, as plain ops again.

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, types};

impl<'m> Body<'m, '_> {
    /// `stem` is the name without `llvm.`. Gives `None` for an intrinsic that stays as it is.
    pub fn expand(
        &mut self,
        stem: &str,
        call: Value<'m>,
        args: &[Value<'m>],
    ) -> Outcome<Option<String>> {
        match stem.split('.').collect::<Vec<_>>()[..] {
            ["bswap", ..] => self.reverse(args[0], 8).map(Some),
            ["bitreverse", ..] => self.reverse(args[0], 1).map(Some),
            ["scmp", ..] => self.order('s', call, args).map(Some),
            ["ucmp", ..] => self.order('u', call, args).map(Some),
            ["vector", "reduce", kind, ..] => self.reduce(kind, call, args).map(Some),
            _ => Ok(None),
        }
    }

    /// Reverses the pieces of `piece_bits` by swapping neighbours, then pairs, and so on.
    fn reverse(&mut self, input: Value<'m>, piece_bits: u32) -> Outcome<String> {
        let (ty, mut value) = (types::stored(input.ty())?, self.operand(input)?);
        let bits = types::lane_bits(input.ty()).unwrap_or_default();
        for step in (piece_bits.ilog2()..bits.ilog2()).map(|power| 1 << power) {
            let low_halves = (0..u64::from(bits))
                .filter(|bit| bit & step == 0)
                .map(|bit| 1 << bit)
                .sum();
            let low = self.with_number("and", &value, low_halves, &ty);
            let raised = self.with_number("shl", &low, step, &ty);
            let high = self.with_number("lshr", &value, step, &ty);
            let lowered = self.with_number("and", &high, low_halves, &ty);
            value = self.value(format_args!("llvm.or {raised}, {lowered} : {ty}"));
        }
        Ok(value)
    }

    /// -1, 0 or 1.
    fn order(&mut self, sign: char, call: Value<'m>, args: &[Value<'m>]) -> Outcome<String> {
        let (from, to) = (types::stored(args[0].ty())?, types::stored(call.ty())?);
        let (operands, mask) = (
            self.operands(args)?.join(", "),
            types::with_lanes_of(call.ty(), "i1"),
        );
        let [greater, less] = ["gt", "lt"].map(|relation| {
            let holds = self.value(format_args!(
                "llvm.icmp \"{sign}{relation}\" {operands} : {from}"
            ));
            self.value(format_args!("llvm.zext {holds} : {mask} to {to}"))
        });
        Ok(self.value(format_args!("llvm.sub {greater}, {less} : {to}")))
    }

    /// From the first lane to the last. A sum or product of floats has a start value before them.
    fn reduce(&mut self, kind: &str, call: Value<'m>, args: &[Value<'m>]) -> Outcome<String> {
        let refusal = || "this reduction".to_owned();
        let (&vector, start) = args.split_last().ok_or_else(refusal)?;
        let Shape::Vector(lanes, _) = vector.ty().shape() else {
            return Err(refusal());
        };
        let (ty, vector_type) = (types::stored(call.ty())?, types::stored(vector.ty())?);
        let (mut terms, vector) = (self.operands(start)?, self.operand(vector)?);
        terms.extend((0..lanes).map(|lane| self.lane(&vector, lane, &vector_type)));
        let intrinsic = match kind {
            "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => None,
            "smin" | "smax" | "umin" | "umax" => Some(kind),
            "fmin" => Some("minnum"),
            "fmax" => Some("maxnum"),
            _ => return Err(refusal()),
        };
        let combine = |lhs, rhs| {
            self.value(match intrinsic {
                Some(name) => format!(
                    "llvm.call_intrinsic \"llvm.{name}\"({lhs}, {rhs}) : ({ty}, {ty}) -> {ty}"
                ),
                None => format!("llvm.{kind} {lhs}, {rhs} : {ty}"),
            })
        };
        terms.into_iter().reduce(combine).ok_or_else(refusal)
    }
}
