//! Integer arithmetic, at any width up to 64 bits.
//!
//! LLVM's optimiser makes odd widths that SPIR-V lacks: it narrows a `switch` to `i2`, sums a
//! series in `i33`, and tests four lanes at once as an `i4`. Such a value is held in the next
//! usual width, with zeros in the spare bits.

use kiln_dialects::llvm::BinaryKind::{self, AShr, And, Or, SDiv, SRem, Shl};
use kiln_dialects::llvm::{Binary, Build, CastKind, ExtractElement, Flags, Overflow, Select};
use kiln_ir as ir;

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, types};

impl<'m> Body<'m, '_> {
    pub fn with_number(&mut self, kind: BinaryKind, value: ir::Value, number: u64) -> ir::Value {
        let number = self.number(number, self.b.ty(value));
        self.b.binary(kind, value, number)
    }

    /// Clears the spare bits of `value`, which was computed for `result`.
    fn wrap(&mut self, value: ir::Value, result: Value<'m>) -> ir::Value {
        match types::odd_bits(result.ty()) {
            Some(bits) => self.with_number(And, value, (1 << bits) - 1),
            None => value,
        }
    }

    /// The operand, with its sign in the spare bits if `is_signed`.
    pub fn extended(&mut self, operand: Value<'m>, is_signed: bool) -> Outcome<ir::Value> {
        let value = self.operand(operand)?;
        let Some(bits) = types::odd_bits(operand.ty()).filter(|_| is_signed) else {
            return Ok(value);
        };
        let spare = u64::from(types::held_bits(bits) - bits);
        let raised = self.with_number(Shl, value, spare);
        Ok(self.with_number(AShr, raised, spare))
    }

    pub fn integer_binary(&mut self, kind: BinaryKind, result: Value<'m>) -> Outcome<ir::Value> {
        let operands = result.operands();
        let lhs = self.extended(operands[0], matches!(kind, SDiv | SRem | AShr))?;
        let rhs = self.extended(operands[1], matches!(kind, SDiv | SRem))?;
        let overflow = match result.no_wrap() {
            _ if types::odd_bits(result.ty()).is_some() => Overflow::NONE,
            (true, true) => Overflow::NSW | Overflow::NUW,
            (true, false) => Overflow::NSW,
            (false, true) => Overflow::NUW,
            (false, false) => Overflow::NONE,
        };
        let flags = Flags {
            overflow,
            disjoint: result.is_disjoint(),
            ..Flags::default()
        };
        let value = Binary::build(&mut self.b, kind, lhs, rhs, flags);
        Ok(self.wrap(value, result))
    }

    pub fn cast(&mut self, kind: CastKind, result: Value<'m>) -> Outcome<ir::Value> {
        let (input, ty) = (result.operands()[0], self.held_type(result)?);
        if let (Shape::Vector(lanes, lane), Shape::Int(_)) =
            (input.ty().shape(), result.ty().shape())
            && matches!(lane.shape(), Shape::Int(1))
        {
            return self.pack_lanes(input, lanes, ty);
        }
        if kind == CastKind::Bitcast {
            self.require_stored(&[input, result])?;
        }
        let value = self.extended(input, matches!(kind, CastKind::SExt | CastKind::SiToFp))?;
        let (before, value) = (value, self.b.convert(kind, value, ty));
        if let Some(op) = self.b.defining_op(value).filter(|_| value != before) {
            let flags = Flags {
                non_negative: result.is_non_negative(),
                ..Flags::default()
            };
            flags.apply(&mut self.b, op);
        }
        Ok(self.wrap(value, result))
    }

    /// An integer with a bit for each lane of `mask`.
    fn pack_lanes(&mut self, mask: Value<'m>, lanes: u32, ty: ir::Type) -> Outcome<ir::Value> {
        let (mask, zero) = (self.operand(mask)?, self.number(0, ty));
        Ok((0..lanes).fold(zero, |packed, lane| {
            let (is_set, bit) = (self.lane(mask, lane), self.number(1 << lane, ty));
            let bit = Select::build(&mut self.b, is_set, bit, zero);
            self.b.binary(Or, packed, bit)
        }))
    }

    pub fn lane(&mut self, vector: ir::Value, lane: u32) -> ir::Value {
        let index = self.number(lane.into(), ir::Type::I32);
        ExtractElement::build(&mut self.b, vector, index)
    }
}
