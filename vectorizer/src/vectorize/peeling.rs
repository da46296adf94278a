//! Runs the first rounds of a divergent loop with no mask, for as long as all lanes go on.
//!
//! The round in which some lane would leave is started afresh by the masked copy of the loop, so
//! nothing in a round may write memory before its last exit.

use kiln_dialects::cir::{Build, Continue, Loop, Select};
use kiln_ir::{Effect, Module, Trait, Value, with_stack};

use super::Vectorizer;
use super::control::Variable;
use crate::structure::{break_if, has_way_out};
use kiln_optimizer::loops::Guard;

/// A longer body gains too little from losing its masks.
const MAX_OPS: usize = 300;

/// Whether only guards leave a round early, and no write comes before one.
fn can_restart_rounds(m: &Module, repeat: Loop) -> bool {
    let mut written = false;
    let is_plain = |op| {
        if Guard::of(m, op).is_some() {
            return !written;
        }
        let inner = m.nested_ops(op);
        let writes = |op| {
            m.effect(op) == Effect::Writes
                && m.regions(op).is_empty()
                && !m.has_trait(op, Trait::Terminator)
        };
        written |= writes(op) || inner.iter().copied().any(writes);
        !has_way_out(m, op)
    };
    m.nested_ops(repeat.0).len() <= MAX_OPS && m.ops(repeat.block(m)).all(is_plain)
}

impl Vectorizer<'_> {
    /// Leaves in `variables` the carried values of the first round that is left to do.
    pub(super) fn run_rounds_together(&mut self, repeat: Loop, variables: &[Variable]) {
        let mut ops = self.b.op_list(repeat.block(&self.b));
        let Some(last) = ops.pop().filter(|&last| self.is_last_continue(last)) else {
            return;
        };
        if !can_restart_rounds(&self.b, repeat) {
            return;
        }
        let (carried, next) = (
            repeat.carried(&self.b).to_vec(),
            Continue(last).values(&self.b).to_vec(),
        );
        let copy = Loop::create(&mut self.b, &[], &[]);
        let label = copy.label(&self.b);
        self.fill(copy.block(&self.b), |v| {
            v.bind(&carried, variables);
            for op in ops {
                match Guard::of(&v.b, op) {
                    Some(guard) => v.leave_if_any(guard.op.condition(&v.b), !guard.stays_if, label),
                    None => v.op(op),
                }
            }
            v.assign(variables, &next, false);
            Continue::build(&mut v.b, label, &[]);
        });
    }

    /// Leaves if `condition` is `leaves_on` in any lane. Of `n < limit && …`, each part is tested alone.
    fn leave_if_any(&mut self, condition: Value, leaves_on: bool, label: Value) {
        let m = &self.b;
        if let Some(select) = m
            .defined_by::<Select>(condition)
            .filter(|select| self.shapes.is_uniform(select.condition(m)))
        {
            let (decided, otherwise) = match leaves_on {
                true => (select.if_true(m), select.if_false(m)),
                false => (select.if_false(m), select.if_true(m)),
            };
            if m.constant_int(decided)
                .is_some_and(|truth| (truth != 0) == leaves_on)
            {
                self.leave_if_any(select.condition(m), leaves_on, label);
                return with_stack(|| self.leave_if_any(otherwise, leaves_on, label));
            }
        }
        if let Some(may_leave) = self.ends_may_be(leaves_on, condition) {
            return break_if(&mut self.b, may_leave, label);
        }
        let condition = self.vector(condition);
        let all_stay = if leaves_on {
            self.is_empty(condition)
        } else {
            self.is_full(condition)
        };
        let some_leave = self.b.not(all_stay);
        break_if(&mut self.b, some_leave, label);
    }
}
