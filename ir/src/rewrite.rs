//! The greedy rewrite driver: erases dead ops, folds, and applies patterns until nothing changes.

use std::ops::{Deref, DerefMut};

use cranelift_entity::{EntityRef, EntitySet};

use crate::{Builder, Folded, InsertPoint, Module, Op, Span, Value};

/// Tries to improve one op, and says whether it changed anything.
pub type Pattern<'a> = &'a dyn Fn(&mut Rewriter, Op) -> bool;

/// A builder, placed before the op being rewritten, whose edits put the ops that they affect
/// back on the work list. New ops are put there too.
pub struct Rewriter<'m> {
    builder: Builder<'m>,
    pending: Vec<Op>,
    queued: EntitySet<Op>,
}

impl Rewriter<'_> {
    pub fn revisit(&mut self, op: Op) {
        if self.queued.insert(op) {
            self.pending.push(op);
        }
    }

    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        for user in self.builder.users(old) {
            if self.queued.insert(user) {
                self.pending.push(user);
            }
        }
        self.builder.replace_all_uses(old, new);
    }

    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.revisit_definitions(op);
        self.builder.set_operand(op, index, value);
        self.revisit(op);
    }

    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        self.revisit_definitions(op);
        self.builder.set_operands(op, values);
        self.revisit(op);
    }

    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        assert_eq!(self.results(op).len(), values.len());
        for (index, &value) in values.iter().enumerate() {
            self.replace_all_uses(self.results(op)[index], value);
        }
        self.erase(op);
    }

    pub fn erase(&mut self, op: Op) {
        self.revisit_definitions(op);
        for inner in self.nested_ops(op) {
            self.revisit_definitions(inner);
        }
        self.builder.erase(op);
    }

    /// The ops that feed `op` may be dead once it changes.
    fn revisit_definitions(&mut self, op: Op) {
        for index in 0..self.operands(op).len() {
            if let Some(definition) = self.defining_op(self.operands(op)[index]) {
                self.revisit(definition);
            }
        }
    }

    fn erase_if_dead(&mut self, op: Op) -> bool {
        let dead = self.is_dead(op);
        if dead {
            self.erase(op);
        }
        dead
    }

    fn fold(&mut self, op: Op) -> bool {
        let def = self.def(op);
        let value = match def.fold.and_then(|fold| fold(self, op)) {
            Some(Folded::Value(value)) => Some(value),
            Some(Folded::Constant(attr)) => {
                let ty = self.ty(self.result(op));
                def.dialect
                    .materialize
                    .and_then(|materialize| materialize(self, attr, ty))
            }
            None => None,
        };
        value.map(|value| self.replace_op(op, &[value])).is_some()
    }
}

/// Rewrites the ops inside `root`, first to last, and says whether anything changed.
pub fn rewrite_greedily(module: &mut Module, root: Op, patterns: &[Pattern]) -> bool {
    let ops = module.nested_ops(root);
    rewrite_ops_greedily(module, &ops, patterns)
}

/// The same for `ops`, and for whatever their changes affect.
pub fn rewrite_ops_greedily(module: &mut Module, ops: &[Op], patterns: &[Pattern]) -> bool {
    let end = InsertPoint::End(module.body());
    let mut rewriter = Rewriter {
        builder: Builder::new(module, end, Span::UNKNOWN),
        pending: Vec::with_capacity(ops.len()),
        queued: EntitySet::new(),
    };
    for &op in ops.iter().rev() {
        rewriter.revisit(op);
    }
    // Patterns that undo each other must cost time, not hang the compiler.
    let mut fuel = 1000 + 64 * ops.len();
    let mut changed = false;
    while let Some(op) = rewriter.pending.pop().filter(|_| fuel > 0) {
        rewriter.queued.remove(op);
        if rewriter.is_erased(op) || rewriter.parent_block(op).is_none() {
            continue;
        }
        rewriter.point = InsertPoint::Before(op);
        rewriter.location = rewriter.span(op);
        let first_new = rewriter.op_count();
        if rewriter.erase_if_dead(op)
            || rewriter.fold(op)
            || patterns.iter().any(|pattern| pattern(&mut rewriter, op))
        {
            changed = true;
            fuel -= 1;
            for new in (first_new..rewriter.op_count()).rev() {
                rewriter.revisit(Op::new(new));
            }
        }
    }
    changed
}

impl<'m> Deref for Rewriter<'m> {
    type Target = Builder<'m>;

    fn deref(&self) -> &Builder<'m> {
        &self.builder
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
