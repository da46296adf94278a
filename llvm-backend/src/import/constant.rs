//! Constants, which in the dialect are ops.

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, symbol, types};
use crate::assembly::spelling::quoted;

impl<'m> Body<'m, '_> {
    /// An integer or a float of the type `ty`, given by its bits. A vector has it in every lane.
    pub fn number(&mut self, bits: u64, ty: &str) -> String {
        let number = if ty.starts_with("vector") {
            format!("dense<{bits}>")
        } else {
            literal(bits, ty)
        };
        self.value(format_args!("llvm.mlir.constant({number} : {ty}) : {ty}"))
    }

    pub fn constant(&mut self, constant: Value<'m>) -> Outcome<String> {
        let ty = types::held(constant.ty())?;
        let refusal = || format!("the constant `{}`", constant.text());
        if constant.is_variable() || constant.is_function() {
            return Ok(self.value(format_args!(
                "llvm.mlir.addressof {} : {ty}",
                symbol(constant)
            )));
        }
        if let Some(bits) = constant.bits() {
            return Ok(self.number(bits, &ty));
        }
        if constant.opcode().is_some() {
            return self.instruction(constant)?.ok_or_else(refusal);
        }
        // The spare bits of an odd integer must be zero.
        let is_zero =
            constant.is_zero() || constant.is_undef() && types::odd_bits(constant.ty()).is_some();
        let kinds = [
            (is_zero, "zero"),
            (constant.is_poison(), "poison"),
            (constant.is_undef(), "undef"),
        ];
        if let Some((_, kind)) = kinds.into_iter().find(|kind| kind.0) {
            return Ok(self.value(format_args!("llvm.mlir.{kind} : {ty}")));
        }
        let parts = |count| {
            (0..count)
                .map(|index| constant.element(index))
                .collect::<Option<Vec<_>>>()
                .ok_or_else(refusal)
        };
        match constant.ty().shape() {
            Shape::Vector(lanes, element) => {
                // Zero will do for a lane that may be anything.
                let bits = |lane: Value| lane.bits().or(lane.is_undef().then_some(0));
                let element = types::held(element)?;
                let lanes = parts(lanes)?
                    .into_iter()
                    .map(|lane| Some(literal(bits(lane)?, &element)));
                let lanes = lanes
                    .collect::<Option<Vec<_>>>()
                    .ok_or_else(refusal)?
                    .join(", ");
                Ok(self.value(format_args!(
                    "llvm.mlir.constant(dense<[{lanes}]> : {ty}) : {ty}"
                )))
            }
            Shape::Array(length, element) => {
                let parts = parts(length as u32)?;
                let bytes: Option<Vec<u8>> =
                    parts.iter().map(|part| Some(part.bits()? as u8)).collect();
                match (element.shape(), bytes) {
                    (Shape::Int(8), Some(bytes)) => Ok(self.value(format_args!(
                        "llvm.mlir.constant({}) : {ty}",
                        quoted(&bytes)
                    ))),
                    _ => self.aggregate(&parts, &ty),
                }
            }
            Shape::Struct { fields, .. } => self.aggregate(&parts(fields.len() as u32)?, &ty),
            _ => Err(refusal()),
        }
    }

    fn aggregate(&mut self, parts: &[Value<'m>], ty: &str) -> Outcome<String> {
        let mut whole = self.value(format_args!("llvm.mlir.zero : {ty}"));
        for (index, &part) in parts.iter().enumerate().filter(|(_, part)| !part.is_zero()) {
            let part = self.operand(part)?;
            whole = self.value(format_args!(
                "llvm.insertvalue {part}, {whole}[{index}] : {ty}"
            ));
        }
        Ok(whole)
    }
}

fn literal(bits: u64, ty: &str) -> String {
    if ty.starts_with('f') {
        format!("0x{bits:X}")
    } else {
        bits.to_string()
    }
}
