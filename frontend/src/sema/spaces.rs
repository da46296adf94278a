//! The functions that ask where a generic pointer points.

use kiln_ir::{AddressSpace, Span};

use super::{Name, Sema};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Scalar, Type};

const LOCAL_FENCE: i64 = 1;
const GLOBAL_FENCE: i64 = 2;

#[derive(Clone, Copy)]
pub enum SpaceFunction {
    To(AddressSpace),
    GetFence,
}

impl SpaceFunction {
    pub fn named(name: &str) -> Option<SpaceFunction> {
        Some(match name {
            "to_global" => SpaceFunction::To(AddressSpace::Global),
            "to_local" => SpaceFunction::To(AddressSpace::Local),
            "to_private" => SpaceFunction::To(AddressSpace::Private),
            "get_fence" => SpaceFunction::GetFence,
            _ => return None,
        })
    }
}

impl Sema<'_> {
    pub(super) fn call_space(
        &mut self,
        function: SpaceFunction,
        callee: Name,
        arguments: &[ExprId],
        span: Span,
    ) -> ExprId {
        if self.default_space != AddressSpace::Generic {
            return self.error(
                callee.span,
                "this function needs the `generic` address space",
            );
        }
        let &[pointer] = arguments else {
            return self.miscounted(callee, 1, arguments.len(), span);
        };
        let Some(pointee) = self.tree.types.pointee(self.ty(pointer)) else {
            return self.type_error(self.span(pointer), self.ty(pointer), "{} is not a pointer");
        };
        let generic = self
            .tree
            .types
            .pointer_to(pointee.in_space(AddressSpace::Generic));
        let pointer = self.assigned(pointer, generic);
        match function {
            SpaceFunction::To(space) => self.narrowed(pointer, pointee.in_space(space), span),
            SpaceFunction::GetFence => self.fence_for(pointer, pointee, span),
        }
    }

    fn narrowed(&mut self, pointer: ExprId, pointee: Type, span: Span) -> ExprId {
        let ty = self.tree.types.pointer_to(pointee);
        self.add(ExprKind::Narrow(pointer), ty, span)
    }

    fn fence_for(&mut self, pointer: ExprId, pointee: Type, span: Span) -> ExprId {
        let (keep, variable) = self.remember(pointer);
        let mut flags = self.integer(0, Scalar::UInt, span);
        for (space, flag) in [
            (AddressSpace::Local, LOCAL_FENCE),
            (AddressSpace::Global, GLOBAL_FENCE),
        ] {
            let pointer = self.value(variable);
            let is_there = self.narrowed(pointer, pointee.in_space(space), span);
            let flag = self.integer(flag, Scalar::UInt, span);
            flags = self.conditional(is_there, flag, flags, span);
        }
        self.comma(keep, flags)
    }
}
