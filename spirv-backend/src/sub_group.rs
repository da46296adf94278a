//! The instructions of sub-groups.

use kiln_dialects::builtin::Extent;
use rspirv::spirv::{Capability, Op, Scope};

use crate::Version;
use crate::binary::{Code, Shape, Ty, Val};

impl Code<'_> {
    pub fn on_sub_group(&mut self, op: Op, extent: Option<Extent>, args: &[Val], ty: Ty) -> Val {
        let capability = match (op, extent) {
            _ if op as u32 <= Op::GroupSMax as u32 => Capability::Groups,
            (Op::GroupNonUniformBallot, _) => Capability::GroupNonUniformBallot,
            (Op::GroupNonUniformShuffle, _) => Capability::GroupNonUniformShuffle,
            (_, Some(Extent::Clustered)) => Capability::GroupNonUniformClustered,
            _ => Capability::GroupNonUniformArithmetic,
        };
        self.writer.require(capability);
        if capability != Capability::Groups {
            self.writer.require_version(Version::V1_3);
        }
        let mut operands = vec![self.writer.word(Scope::Subgroup as u32)];
        operands.extend(extent.map(|extent| extent as u32));
        if !matches!(op, Op::GroupAll | Op::GroupAny | Op::GroupNonUniformBallot) {
            operands.extend(args.iter().map(|arg| arg.id));
            return self.value(op, ty, &operands);
        }
        operands.push(self.compare_with(Op::INotEqual, args[0], 0).id);
        if op == Op::GroupNonUniformBallot {
            return self.value(op, ty, &operands);
        }
        let bool = self.writer.ty(Shape::Bool);
        let truth = self.value(op, bool, &operands);
        self.extend_mask(truth, ty, false)
    }
}
