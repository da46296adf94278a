//! Conversions.

use kiln_dialects::llvm::{Cast, CastKind};
use rspirv::spirv::{Op, StorageClass};

use super::Function;
use crate::Outcome;
use crate::binary::{Ty, Val};

impl Function<'_, '_> {
    pub(super) fn cast(&mut self, op: Cast) -> Outcome<Val> {
        let (input, result) = (op.input(self.module), op.result(self.module));
        let pointee = self.pointee_wanted(result);
        let ty = self.type_with_pointee(result, pointee)?;
        let opcode = match op.kind {
            CastKind::Bitcast => return self.bitcast(op, ty),
            CastKind::AddrSpaceCast => return self.change_space(op, ty),
            CastKind::Trunc | CastKind::ZExt => Op::UConvert,
            CastKind::SExt => Op::SConvert,
            CastKind::FpTrunc | CastKind::FpExt => Op::FConvert,
            CastKind::SiToFp => Op::ConvertSToF,
            CastKind::UiToFp => Op::ConvertUToF,
            CastKind::FpToSi => Op::ConvertFToS,
            CastKind::FpToUi => Op::ConvertFToU,
            CastKind::PtrToInt => Op::ConvertPtrToU,
            CastKind::IntToPtr => Op::ConvertUToPtr,
        };
        let is_signed = matches!(op.kind, CastKind::SExt | CastKind::SiToFp);
        let mut val = self.val(input)?;
        if self.code.writer.is_mask(val.ty) {
            if matches!(op.kind, CastKind::ZExt | CastKind::SExt) {
                return Ok(self.code.extend_mask(val, ty, is_signed));
            }
            val = self.integer(input, is_signed)?;
        }
        if !self.code.writer.is_mask(ty) {
            return Ok(self.code.value(opcode, ty, &[val.id]));
        }
        if op.kind != CastKind::Trunc {
            let words = self.code.writer.words_like(ty);
            val = self.code.value(opcode, words, &[val.id]);
        }
        let low_bit = self.code.binary_with(Op::BitwiseAnd, val, 1);
        Ok(self.code.compare_with(Op::INotEqual, low_bit, 0))
    }

    fn bitcast(&mut self, op: Cast, ty: Ty) -> Outcome<Val> {
        let input = self.val(op.input(self.module))?;
        let writer = &self.code.writer;
        if input.ty != ty && (writer.is_mask(input.ty) || writer.is_mask(ty)) {
            return Err("`llvm.bitcast` of a vector of `i1`".into());
        }
        Ok(self.code.cast(input, ty))
    }

    fn change_space(&mut self, op: Cast, ty: Ty) -> Outcome<Val> {
        use StorageClass::{CrossWorkgroup, Function, Generic, Workgroup};
        let input = self.val(op.input(self.module))?;
        let writer = &self.code.writer;
        let (Some((from, _)), Some((to, pointee))) =
            (writer.as_pointer(input.ty), writer.as_pointer(ty))
        else {
            return Err("`llvm.addrspacecast` of anything but a pointer".into());
        };
        let opcode = match (from, to) {
            _ if from == to => return Ok(input),
            (CrossWorkgroup | Workgroup | Function, Generic) => Op::PtrCastToGeneric,
            (Generic, CrossWorkgroup | Workgroup | Function) => Op::GenericCastToPtr,
            _ => return Err(format!("a cast of a {from:?} pointer to a {to:?} one")),
        };
        let input = self.code.point_to(input, pointee);
        Ok(self.code.value(opcode, ty, &[input.id]))
    }
}
