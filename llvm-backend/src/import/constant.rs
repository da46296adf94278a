//! Constants, which in the dialect are ops.

use kiln_dialects::llvm::{AddressOf, Build, Constant, InsertValue, Poison, Undef, Zero};
use kiln_ir::{self as ir, Attr, AttrData};

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, symbol, types};

impl<'m> Body<'m, '_> {
    /// An integer or a float, given by its bits. A vector has it in every lane.
    pub fn number(&mut self, bits: u64, ty: ir::Type) -> ir::Value {
        self.b.number(scalar(bits, ty.element()), ty)
    }

    pub fn constant(&mut self, constant: Value<'m>) -> Outcome<ir::Value> {
        let ty = self.held_type(constant)?;
        let refusal = || format!("the constant `{}`", constant.text());
        if constant.is_variable() || constant.is_function() {
            let name = symbol(&mut self.b, constant)?;
            return Ok(AddressOf::build(&mut self.b, name, ty));
        }
        if let Some(bits) = constant.bits() {
            return Ok(self.number(bits, ty));
        }
        if constant.opcode().is_some() {
            return self.instruction(constant)?.ok_or_else(refusal);
        }
        // The spare bits of an odd integer must be zero.
        if constant.is_zero() || constant.is_undef() && types::odd_bits(constant.ty()).is_some() {
            return Ok(Zero::build(&mut self.b, ty));
        }
        if constant.is_poison() {
            return Ok(Poison::build(&mut self.b, ty));
        }
        if constant.is_undef() {
            return Ok(Undef::build(&mut self.b, ty));
        }
        let parts = |count| {
            (0..count)
                .map(|index| constant.element(index))
                .collect::<Option<Vec<_>>>()
                .ok_or_else(refusal)
        };
        let value = match constant.ty().shape() {
            Shape::Vector(lanes, _) if !ty.is_pointer() => {
                // Zero will do for a lane that may be anything.
                let bits = |lane: Value| lane.bits().or(lane.is_undef().then_some(0));
                let lanes = parts(lanes)?.into_iter();
                let lanes = lanes.map(|lane| Some(scalar(bits(lane)?, ty.element())));
                let lanes = lanes.collect::<Option<_>>().ok_or_else(refusal)?;
                self.b.intern_attr(AttrData::Elements(ty, lanes))
            }
            Shape::Array(length, element) => {
                let parts = parts(length as u32)?;
                let bytes: Option<Vec<u8>> =
                    parts.iter().map(|part| Some(part.bits()? as u8)).collect();
                match (element.shape(), bytes) {
                    (Shape::Int(8), Some(bytes)) => self.b.bytes_attr(&bytes),
                    _ => return self.aggregate(&parts, ty),
                }
            }
            Shape::Struct { fields, .. } => {
                return self.aggregate(&parts(fields.len() as u32)?, ty);
            }
            _ => return Err(refusal()),
        };
        Ok(Constant::build(&mut self.b, value, ty))
    }

    fn aggregate(&mut self, parts: &[Value<'m>], ty: ir::Type) -> Outcome<ir::Value> {
        let mut whole = Zero::build(&mut self.b, ty);
        for (index, &part) in (0..).zip(parts).filter(|(_, part)| !part.is_zero()) {
            let part = self.operand(part)?;
            whole = InsertValue::build(&mut self.b, whole, part, &[index]);
        }
        Ok(whole)
    }
}

fn scalar(bits: u64, ty: ir::Type) -> Attr {
    if ty.is_float() {
        Attr::Float(bits, ty)
    } else {
        Attr::int(bits as i64, ty)
    }
}
