//! Removes what no effect depends on.
//!
//! Everything is dead until shown to be live, so values that only feed each other round a loop go
//! too. A loop is an effect unless it is known to end.

use cranelift_entity::EntitySet;
use kiln_dialects::cir::{AnyOp, Func, Loop, label_of, result_exits};
use kiln_ir::{Effect, Module, Op, Trait, Value, ValueDef};

use crate::constructs::{Removal, exit_values, is_construct};
use crate::induction::surely_ends;

/// Removes dead ops, results and carried values.
pub fn dce(m: &mut Module, func: Func) -> bool {
    let ops = m.nested_ops(func.0);
    let mut live = Liveness::default();
    live.ops.insert(func.0);
    for &op in ops.iter().filter(|&&op| is_root(m, op)) {
        live.mark_op(op);
    }
    live.propagate(m);

    let (mut removal, mut changed) = (Removal::default(), false);
    for op in ops {
        if m.is_erased(op) || m.has_trait(op, Trait::Terminator) {
            continue;
        }
        if !live.ops.contains(op) {
            m.erase(op);
            changed = true;
        } else if is_construct(m, op) {
            removal.disconnect(m, op, |_, value| !live.values.contains(value));
        }
    }
    removal.finish(m) | changed
}

fn is_root(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::If(_) | AnyOp::Scope(_) | AnyOp::Unreachable(_) => false,
        AnyOp::Yield(_) | AnyOp::Break(_) | AnyOp::Continue(_) => false,
        AnyOp::Loop(lp) => !surely_ends(m, lp),
        _ => m.effect(op) == Effect::Writes,
    }
}

#[derive(Default)]
struct Liveness {
    ops: EntitySet<Op>,
    values: EntitySet<Value>,
    pending_ops: Vec<Op>,
    pending_values: Vec<Value>,
}

impl Liveness {
    fn mark_op(&mut self, op: Op) {
        if self.ops.insert(op) {
            self.pending_ops.push(op);
        }
    }

    fn mark_value(&mut self, value: Value) {
        if self.values.insert(value) {
            self.pending_values.push(value);
        }
    }

    fn propagate(&mut self, m: &Module) {
        loop {
            if let Some(value) = self.pending_values.pop() {
                self.follow_value(m, value);
            } else if let Some(op) = self.pending_ops.pop() {
                self.follow_op(m, op);
            } else {
                return;
            }
        }
    }

    /// An op needs the constructs around it, and a construct needs every jump that names it.
    fn follow_op(&mut self, m: &Module, op: Op) {
        m.parent_op(op)
            .into_iter()
            .for_each(|parent| self.mark_op(parent));
        match AnyOp::of(m, op) {
            AnyOp::Scope(_) | AnyOp::Loop(_) => {
                m.users(label_of(m, op)).for_each(|exit| self.mark_op(exit))
            }
            AnyOp::Break(_) | AnyOp::Continue(_) => {}
            _ => m
                .operands(op)
                .iter()
                .for_each(|&operand| self.mark_value(operand)),
        }
    }

    fn follow_value(&mut self, m: &Module, value: Value) {
        match m.value_def(value) {
            ValueDef::Result(op, position) => {
                self.mark_op(op);
                if is_construct(m, op) {
                    for exit in result_exits(m, op) {
                        self.mark_value(exit_values(m, exit)[position as usize]);
                    }
                }
            }
            ValueDef::Argument(block, position) => {
                let Some(lp) = m.block_owner(block).and_then(|op| m.cast::<Loop>(op)) else {
                    return;
                };
                let position = position as usize - 1;
                self.mark_value(lp.inits(m)[position]);
                for exit in lp.continues(m) {
                    self.mark_value(exit.values(m)[position]);
                }
            }
        }
    }
}
