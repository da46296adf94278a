//! `__builtin_memcpy`, `__builtin_memmove` and `__builtin_memset`.

use kiln_ir::{AddressSpace, Span};

use super::Sema;
use crate::limits;
use crate::tree::{ByteOperation, ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};

/// The most bytes that are filled by copying them from a table.
const MOST_FILLED: u64 = 1 << 16;

impl Sema<'_> {
    pub(super) fn call_on_bytes(
        &mut self,
        operation: ByteOperation,
        [to, source, size]: [ExprId; 3],
        span: Span,
    ) -> ExprId {
        let source = match operation {
            ByteOperation::Fill => self.assigned(source, Scalar::UChar.into()),
            _ => self.untyped(source),
        };
        let operands = [
            self.untyped(to),
            source,
            self.assigned(size, Scalar::Size.into()),
        ];
        if operands.iter().any(|&value| self.ty(value).is_invalid()) {
            return self.invalid(span);
        }
        let [to, source, size] = operands;
        if self
            .tree
            .types
            .pointee(self.ty(to))
            .map(Type::address_space)
            == Some(AddressSpace::Constant)
        {
            return self.error(span, "cannot write to `constant` memory");
        }
        // The optimiser sees through a copy of a fixed size, as it does not through a loop.
        let size = self.tree.constant(size).map(|size| size.bits() as u64);
        match (operation, size, self.tree.constant(source)) {
            (ByteOperation::Copy, Some(size @ ..=limits::TYPE_BYTES), _) => {
                self.copy_bytes(to, source, size, span)
            }
            (ByteOperation::Fill, Some(size @ ..=MOST_FILLED), Some(byte)) => {
                let table = self.string(vec![byte.bits() as u8; size as usize], span);
                let from = self.value(table);
                self.copy_bytes(to, from, size, span)
            }
            _ => self.add(ExprKind::Bytes(operation, operands), self.ty(to), span),
        }
    }

    /// A pointer as one to `void` in the same address space.
    fn untyped(&mut self, pointer: ExprId) -> ExprId {
        let Some(pointee) = self.tree.types.pointee(self.ty(pointer)) else {
            return self.type_error(self.span(pointer), self.ty(pointer), "{} is not a pointer");
        };
        let void = Type::from(Kind::Void).in_space(pointee.address_space());
        let ty = self.tree.types.pointer_to(void);
        self.convert(pointer, ty)
    }

    fn copy_bytes(&mut self, to: ExprId, from: ExprId, size: u64, span: Span) -> ExprId {
        let (keep, to) = self.remember(to);
        let [target, source] = [to, from].map(|pointer| self.bytes_at(pointer, size, span));
        let copy = self.add(ExprKind::Assign(target, source), self.ty(target), span);
        let copy = self.convert(copy, Kind::Void.into());
        self.after_effects(&[keep, copy], to)
    }

    fn bytes_at(&mut self, pointer: ExprId, size: u64, span: Span) -> ExprId {
        let first = self.deref(pointer, span);
        let ExprKind::Deref(pointer) = self.kind(first) else {
            return first;
        };
        let byte = Type::from(Scalar::Char).within(self.ty(first));
        let array = self.array_type(byte, Some(size), span);
        self.add(ExprKind::Deref(pointer), array, span)
    }
}
