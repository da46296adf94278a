//! Integer arithmetic, at any width up to 64 bits.
//!
//! LLVM's optimiser makes odd widths that SPIR-V lacks: it narrows a `switch` to `i2`, sums a
//! series in `i33`, and tests four lanes at once as an `i4`. Such a value is held in the next
//! usual width, with zeros in the spare bits.

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, types};

impl<'m> Body<'m, '_> {
    pub fn with_number(&mut self, op: &str, value: &str, number: u64, ty: &str) -> String {
        let number = self.number(number, ty);
        self.value(format_args!("llvm.{op} {value}, {number} : {ty}"))
    }

    /// Clears the spare bits of `name`, which was computed for `result`.
    fn wrap(&mut self, name: String, result: Value<'m>) -> Outcome<String> {
        Ok(match types::odd_bits(result.ty()) {
            Some(bits) => {
                self.with_number("and", &name, (1 << bits) - 1, &types::held(result.ty())?)
            }
            None => name,
        })
    }

    /// The operand, with its sign in the spare bits if `is_signed`.
    pub fn extended(&mut self, value: Value<'m>, is_signed: bool) -> Outcome<String> {
        let name = self.operand(value)?;
        let Some(bits) = types::odd_bits(value.ty()).filter(|_| is_signed) else {
            return Ok(name);
        };
        let (spare, ty) = (
            u64::from(types::held_bits(bits) - bits),
            types::held(value.ty())?,
        );
        let raised = self.with_number("shl", &name, spare, &ty);
        Ok(self.with_number("ashr", &raised, spare, &ty))
    }

    pub fn integer_binary(&mut self, op: &str, result: Value<'m>) -> Outcome<String> {
        let (operands, ty) = (result.operands(), types::held(result.ty())?);
        let lhs = self.extended(operands[0], matches!(op, "sdiv" | "srem" | "ashr"))?;
        let rhs = self.extended(operands[1], matches!(op, "sdiv" | "srem"))?;
        let flags = match result.no_wrap() {
            _ if types::odd_bits(result.ty()).is_some() => "",
            (true, true) => " overflow<nsw, nuw>",
            (true, false) => " overflow<nsw>",
            (false, true) => " overflow<nuw>",
            (false, false) => "",
        };
        let name = self.value(format_args!("llvm.{op} {lhs}, {rhs}{flags} : {ty}"));
        self.wrap(name, result)
    }

    pub fn cast(&mut self, op: &str, result: Value<'m>) -> Outcome<String> {
        let input = result.operands()[0];
        let name_of = if op == "bitcast" {
            types::stored
        } else {
            types::held
        };
        if let (Shape::Vector(lanes, lane), Shape::Int(_)) =
            (input.ty().shape(), result.ty().shape())
            && matches!(lane.shape(), Shape::Int(1))
        {
            return self.pack_lanes(input, lanes, &types::held(result.ty())?);
        }
        let (from, to) = (name_of(input.ty())?, name_of(result.ty())?);
        let mut name = self.extended(input, matches!(op, "sext" | "sitofp"))?;
        if from != to {
            name = self.value(format_args!("llvm.{op} {name} : {from} to {to}"));
        }
        self.wrap(name, result)
    }

    /// An integer with a bit for each lane of `mask`.
    fn pack_lanes(&mut self, mask: Value<'m>, lanes: u32, ty: &str) -> Outcome<String> {
        let (mask, zero) = (self.operand(mask)?, self.number(0, ty));
        Ok((0..lanes).fold(zero.clone(), |packed, lane| {
            let is_set = self.lane(&mask, lane, &format!("vector<{lanes}xi1>"));
            let bit = self.number(1 << lane, ty);
            let bit = self.value(format_args!(
                "llvm.select {is_set}, {bit}, {zero} : i1, {ty}"
            ));
            self.value(format_args!("llvm.or {packed}, {bit} : {ty}"))
        }))
    }

    pub fn lane(&mut self, vector: &str, lane: u32, ty: &str) -> String {
        let index = self.number(lane.into(), "i32");
        self.value(format_args!(
            "llvm.extractelement {vector}[{index} : i32] : {ty}"
        ))
    }
}
