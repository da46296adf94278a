//! The parts of vectors, arrays and structs.

use kiln_dialects::llvm::{
    ExtractElement, ExtractValue, InsertElement, InsertValue, ShuffleVector,
};
use kiln_ir::Value;
use rspirv::spirv::Op;

use super::Function;
use crate::Outcome;
use crate::binary::Val;

fn with_literals(vals: &[Val], literals: &[i64]) -> Vec<u32> {
    let literals = literals.iter().map(|&literal| literal as u32);
    vals.iter().map(|val| val.id).chain(literals).collect()
}

impl Function<'_, '_> {
    pub(super) fn extract_value(&mut self, op: ExtractValue) -> Outcome<Val> {
        let (whole, ty) = (
            self.val(op.container(self.module))?,
            self.result_type(op.0)?,
        );
        let operands = with_literals(&[whole], op.position(self.module));
        Ok(self.code.value(Op::CompositeExtract, ty, &operands))
    }

    pub(super) fn insert_value(&mut self, op: InsertValue) -> Outcome<Val> {
        let module = self.module;
        let whole = self.val(op.container(module))?;
        let part_type = self.convert(module.ty(op.value(module)))?;
        let part = self.val_as(op.value(module), part_type)?;
        let operands = with_literals(&[part, whole], op.position(module));
        Ok(self.code.value(Op::CompositeInsert, whole.ty, &operands))
    }

    /// The number of a lane, if it is a constant and `vector` has it.
    fn known_lane(&self, vector: Val, lane: Value) -> Option<u32> {
        let lane = u32::try_from(self.module.constant_int(lane)?).ok()?;
        (lane < self.code.writer.lanes(vector.ty)).then_some(lane)
    }

    pub(super) fn extract_lane(&mut self, op: ExtractElement) -> Outcome<Val> {
        let (vector, lane) = (self.val(op.vector(self.module))?, op.lane(self.module));
        let (opcode, lane) = match self.known_lane(vector, lane) {
            Some(known) => (Op::CompositeExtract, known),
            None => (Op::VectorExtractDynamic, self.integer(lane, false)?.id),
        };
        let ty = self.code.writer.element(vector.ty);
        Ok(self.code.value(opcode, ty, &[vector.id, lane]))
    }

    pub(super) fn insert_lane(&mut self, op: InsertElement) -> Outcome<Val> {
        let (vector, lane) = (self.val(op.vector(self.module))?, op.lane(self.module));
        let value = self.val(op.value(self.module))?.id;
        let (opcode, operands) = match self.known_lane(vector, lane) {
            Some(known) => (Op::CompositeInsert, [value, vector.id, known]),
            None => (
                Op::VectorInsertDynamic,
                [vector.id, value, self.integer(lane, false)?.id],
            ),
        };
        Ok(self.code.value(opcode, vector.ty, &operands))
    }

    /// The pick -1 has the bits by which SPIR-V too means an undefined lane.
    pub(super) fn shuffle(&mut self, op: ShuffleVector) -> Outcome<Val> {
        let module = self.module;
        let inputs = [self.val(op.first(module))?, self.val(op.second(module))?];
        let ty = self.result_type(op.0)?;
        Ok(self.code.value(
            Op::VectorShuffle,
            ty,
            &with_literals(&inputs, op.mask(module)),
        ))
    }
}
