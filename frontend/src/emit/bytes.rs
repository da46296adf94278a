//! Copies and fills of any size, as loops over bytes.

use kiln_dialects::cir::{BinaryKind, Break, Build, CastKind, Continue, Loop, Offset, Predicate};
use kiln_ir::{AddressSpace, Type as IrType, Value};

use super::Emitter;
use crate::tree::{ByteOperation, ExprId};

impl Emitter<'_> {
    pub(super) fn byte_loop(&mut self, operation: ByteOperation, operands: [ExprId; 3]) -> Value {
        let [to, source, size] = operands.map(|operand| self.value(operand));
        let goes_backward = match operation {
            ByteOperation::Move => self.lies_after(to, source),
            _ => None,
        };
        self.count_to(size, |this, done| {
            let position = goes_backward.map_or(done, |goes_backward| {
                let next = this.b.binary_int(BinaryKind::Add, done, 1);
                let from_end = this.b.binary(BinaryKind::Sub, size, next);
                this.b.select(goes_backward, from_end, done)
            });
            let byte = match operation {
                ByteOperation::Fill => source,
                _ => {
                    let address = Offset::build(&mut this.b, source, position, 1);
                    this.b.load(address, IrType::I8, 1)
                }
            };
            let address = Offset::build(&mut this.b, to, position, 1);
            this.b.store(address, byte, 1);
        });
        to
    }

    /// A loop whose body gets each index below `end`.
    pub(super) fn count_to(&mut self, end: Value, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.b.zero(IrType::INDEX);
        let rounds = Loop::create(&mut self.b, &[zero], &[]);
        let (label, done) = (rounds.label(&self.b), rounds.carried(&self.b)[0]);
        self.enter(rounds.block(&self.b));
        let has_more = self.b.compare(Predicate::Ult, done, end);
        self.when(has_more, false, |this| {
            _ = Break::build(&mut this.b, label, &[])
        });
        body(self, done);
        let next = self.b.binary_int(BinaryKind::Add, done, 1);
        self.leave(|b| _ = Continue::build(b, label, &[next]));
    }

    /// Whether `a` is the higher address, or `None` if the two cannot be in one object.
    fn lies_after(&mut self, a: Value, b: Value) -> Option<Value> {
        let spaces = [a, b].map(|pointer| self.b.ty(pointer).address_space());
        let shared = match spaces {
            [first, second] if first == second => self.b.ty(a),
            _ if spaces.contains(&Some(AddressSpace::Constant)) => return None,
            _ if spaces.contains(&Some(AddressSpace::Generic)) => {
                IrType::ptr(AddressSpace::Generic)
            }
            _ => return None,
        };
        let [a, b] = [a, b].map(|pointer| {
            let pointer = self.b.convert(CastKind::AddressSpace, pointer, shared);
            self.b
                .convert(CastKind::PointerToIndex, pointer, IrType::INDEX)
        });
        Some(self.b.compare(Predicate::Ugt, a, b))
    }
}
