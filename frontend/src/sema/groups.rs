//! The functions of work-groups and sub-groups that are other spellings of built-ins.
//!
//! A work-group is one sub-group. The specification allows that, and it is right on every device.

use kiln_dialects::builtin::{self, Builtin};
use kiln_dialects::cir::FenceKind;
use kiln_ir::Span;

use super::{Name, Sema};
use crate::operator::Arithmetic;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar};

#[derive(Clone, Copy)]
pub enum GroupFunction {
    /// With flags, and perhaps a scope.
    Barrier,
    Same(builtin::Name),
}

impl GroupFunction {
    pub fn named(name: &str) -> Option<GroupFunction> {
        if matches!(name, "work_group_barrier" | "sub_group_barrier") {
            return Some(GroupFunction::Barrier);
        }
        let for_groups = format!("work_group_{}", name.strip_prefix("sub_group_")?);
        builtin::Name::parse(&for_groups).map(GroupFunction::Same)
    }
}

impl Sema<'_> {
    pub(super) fn call_group(
        &mut self,
        function: GroupFunction,
        callee: Name,
        arguments: &[ExprId],
        span: Span,
    ) -> ExprId {
        let barrier = builtin::Name::plain(Builtin::Barrier);
        match (function, arguments) {
            (GroupFunction::Same(name), _) => self.call_builtin(name, arguments, span),
            (GroupFunction::Barrier, &[flags]) => self.call_builtin(barrier, &[flags], span),
            (GroupFunction::Barrier, &[flags, scope]) => {
                let scope = self.assigned(scope, Scalar::UInt.into());
                let mut call = self.call_builtin(barrier, &[flags], span);
                if !self.is_within_group(scope) {
                    let fence = self.add(ExprKind::Fence(FenceKind::Device), Kind::Void, span);
                    call = self.comma(fence, call);
                    call = self.comma(call, fence);
                }
                self.after_effects(&[scope], call)
            }
            _ => self.miscounted(callee, 1, arguments.len(), span),
        }
    }

    /// `work_group_broadcast`, whose two or three ids become one.
    pub(super) fn broadcast(&mut self, arguments: &[ExprId], span: Span) -> ExprId {
        let name = builtin::Name::plain(Builtin::WorkGroupBroadcast);
        let (3 | 4, &[value, ref inner @ .., last]) = (arguments.len(), arguments) else {
            return self.call_builtin(name, arguments, span);
        };
        let mut linear = last;
        for (dimension, &id) in inner.iter().enumerate().rev() {
            let dimension = self.integer(dimension as i64, Scalar::UInt, span);
            let size = self.call_builtin(
                builtin::Name::plain(Builtin::GetLocalSize),
                &[dimension],
                span,
            );
            let before = self.arithmetic(Arithmetic::Multiply, size, linear, span);
            linear = self.arithmetic(Arithmetic::Add, before, id, span);
        }
        self.call_builtin(name, &[value, linear], span)
    }
}
