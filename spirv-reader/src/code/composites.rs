//! Vectors, arrays and structs as values.

use rspirv::spirv::Op;

use super::{Code, Val, list};
use crate::Outcome;
use crate::instruction::{Id, Instruction};
use crate::types::{Type, WORD};

impl Code<'_, '_, '_> {
    fn lane_at(&mut self, vector: Val, lane: Val) -> Val {
        self.op(
            vector.ty.element(),
            format_args!(
                "llvm.extractelement {vector}[{lane} : {}] : {}",
                lane.ty, vector.ty
            ),
        )
    }

    fn with_lane(&mut self, vector: Val, lane: Val, value: Val) -> Val {
        self.op(
            vector.ty,
            format_args!(
                "llvm.insertelement {value}, {vector}[{lane} : {}] : {}",
                lane.ty, vector.ty
            ),
        )
    }

    /// Anything but a vector is its own only lane.
    pub(super) fn lanes(&mut self, vector: Val) -> Vec<Val> {
        if vector.ty.lanes == 1 {
            return vec![vector];
        }
        Vec::from_iter((0..vector.ty.lanes).map(|lane| {
            let lane = self.number(lane.into(), WORD);
            self.lane_at(vector, lane)
        }))
    }

    pub(super) fn splat(&mut self, scalar: Val, ty: Type) -> Val {
        match ty.lanes {
            1 => scalar,
            lanes => self.assemble(&vec![scalar; lanes as usize], ty),
        }
    }

    fn with_member(&mut self, whole: Val, index: u32, part: Val) -> Val {
        if whole.ty.lanes == 1 {
            return self.op(
                whole.ty,
                format_args!("llvm.insertvalue {part}, {whole}[{index}] : {}", whole.ty),
            );
        }
        let lane = self.number(index.into(), WORD);
        self.with_lane(whole, lane, part)
    }

    fn member(&mut self, whole: Val, index: u32) -> Outcome<Val> {
        let ty = self.unit.types.member(whole.ty, index.into())?;
        if whole.ty.lanes == 1 {
            return Ok(self.op(
                ty,
                format_args!("llvm.extractvalue {whole}[{index}] : {}", whole.ty),
            ));
        }
        let lane = self.number(index.into(), WORD);
        Ok(self.lane_at(whole, lane))
    }

    /// What `parts` leave out is zero.
    pub(super) fn assemble(&mut self, parts: &[Val], ty: Type) -> Val {
        let zero = self.zero(ty);
        (0..).zip(parts).fold(zero, |whole, (index, &part)| {
            self.with_member(whole, index, part)
        })
    }

    pub(super) fn construct(&mut self, parts: &[Id], ty: Type) -> Outcome<Val> {
        let mut parts = self.operands(parts)?;
        if ty.lanes > 1 {
            parts = parts
                .into_iter()
                .flat_map(|part| self.lanes(part))
                .collect();
        }
        Ok(self.assemble(&parts, ty))
    }

    pub(super) fn composite(&mut self, it: &Instruction, ty: Type) -> Outcome<Option<Val>> {
        Ok(Some(match (it.op, it.args) {
            (Op::CompositeConstruct, parts) => self.construct(parts, ty)?,
            (Op::CompositeExtract, [whole, path @ ..]) => {
                let whole = self.value(*whole)?;
                path.iter()
                    .try_fold(whole, |whole, &index| self.member(whole, index))?
            }
            (Op::CompositeInsert, [part, whole, path @ .., last]) => {
                let mut around = vec![self.value(*whole)?];
                for &index in path {
                    around.push(self.member(around[around.len() - 1], index)?);
                }
                let (part, indices) = (self.value(*part)?, [path, &[*last]].concat());
                let levels = around.into_iter().zip(indices);
                levels.rfold(part, |part, (whole, index)| {
                    self.with_member(whole, index, part)
                })
            }
            (Op::VectorExtractDynamic, &[vector, lane]) => {
                let (vector, lane) = (self.value(vector)?, self.value(lane)?);
                self.lane_at(vector, lane)
            }
            (Op::VectorInsertDynamic, &[vector, value, lane]) => {
                let (vector, value, lane) =
                    (self.value(vector)?, self.value(value)?, self.value(lane)?);
                self.with_lane(vector, lane, value)
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let (first, second) = (self.value(*first)?, self.value(*second)?);
                if first.ty == second.ty {
                    let picks = list(picks.iter().map(|&pick| pick as i32));
                    return Ok(Some(self.op(
                        ty,
                        format_args!(
                            "llvm.shufflevector {first}, {second} [{picks}] : {}",
                            first.ty
                        ),
                    )));
                }
                let lanes = [self.lanes(first), self.lanes(second)].concat();
                let parts = Vec::from_iter(
                    picks
                        .iter()
                        .map(|&pick| *lanes.get(pick as usize).unwrap_or(&lanes[0])),
                );
                self.assemble(&parts, ty)
            }
            _ => return Ok(None),
        }))
    }
}
