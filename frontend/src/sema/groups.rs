//! The forms of group functions that the table of built-ins lacks.

use kiln_dialects::builtin::{self, Builtin};
use kiln_dialects::cir::FenceKind;
use kiln_ir::Span;

use super::Sema;
use crate::operator::Arithmetic;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar};

impl Sema<'_> {
    /// `work_group_barrier` or `sub_group_barrier`, with flags and perhaps a scope.
    pub(super) fn barrier(&mut self, barrier: Builtin, arguments: &[ExprId], span: Span) -> ExprId {
        let barrier = builtin::Name::plain(barrier);
        let &[flags, scope] = arguments else {
            return self.call_builtin(barrier, arguments, span);
        };
        let scope = self.assigned(scope, Scalar::UInt.into());
        let mut call = self.call_builtin(barrier, &[flags], span);
        if !self.is_within_group(scope) {
            let fence = self.add(ExprKind::Fence(FenceKind::Device), Kind::Void, span);
            call = self.comma(fence, call);
            call = self.comma(call, fence);
        }
        self.after_effects(&[scope], call)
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
