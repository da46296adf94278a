//! Guards: the tests at a kernel's start that keep out a few work-items, such as those past an edge.
//!
//! Work-items that may take different ways share nothing. So a thread first asks whether all of
//! its own pass the guards, and then runs a copy of the kernel that has none.

use kiln_dialects::cir::{AnyOp, If, Scope};
use kiln_ir::{Block, Effect, Module, Op, Value, with_stack};
use kiln_optimizer::constructs::{speculation_cost, yields};

/// No test takes more ops than this.
const MOST_OPS: usize = 64;

#[derive(Default)]
pub struct Guards {
    /// Each condition, with its value for a work-item that passes.
    pub conditions: Vec<(Value, bool)>,
    /// The ops that work them out from the ids and the arguments, in order.
    pub ops: Vec<Op>,
}

impl Guards {
    pub fn of(m: &Module, body: Block) -> Guards {
        let mut guards = Guards::default();
        guards.search(m, body, body);
        guards
    }

    fn search(&mut self, m: &Module, block: Block, body: Block) {
        for op in m.ops(block) {
            if let Some(scope) = m.cast::<Scope>(op) {
                with_stack(|| self.search(m, scope.block(m), body));
            } else if let Some(branch) = m.cast::<If>(op)
                && let Some((truth, arm)) = usual_way(m, branch)
            {
                let known = self.ops.len();
                if self.follow(m, branch.condition(m), body) {
                    self.conditions.push((branch.condition(m), truth));
                    with_stack(|| self.search(m, arm, body));
                } else {
                    self.ops.truncate(known);
                }
            }
        }
    }

    /// Whether `value` can be known at the kernel's start.
    fn follow(&mut self, m: &Module, value: Value, body: Block) -> bool {
        let Some(op) = m.defining_op(value) else {
            return m.args(body).contains(&value);
        };
        if self.ops.contains(&op) {
            return true;
        }
        let is_harmless = match AnyOp::of(m, op) {
            AnyOp::Binary(binary) if binary.kind(m).is_integer_division() => {
                m.constant_int(binary.rhs(m)) > Some(0)
            }
            // What is only worked out behind an earlier guard may overflow before it.
            _ => m.regions(op).is_empty() && speculation_cost(m, op).is_some(),
        };
        let is_known = is_harmless
            && (m.operands(op).iter()).all(|&operand| with_stack(|| self.follow(m, operand, body)));
        self.ops.push(op);
        is_known && self.ops.len() <= MOST_OPS
    }
}

/// The arm that goes on where the other leaves, or that has most of the work.
fn usual_way(m: &Module, branch: If) -> Option<(bool, Block)> {
    let arms = [branch.else_block(m), branch.then_block(m)];
    let [no, yes] = arms.map(|arm| work(m, arm));
    let truth = match arms.map(|arm| yields(m, arm)) {
        [true, false] if yes <= 1 => false,
        [false, true] if no <= 1 => true,
        _ if yes > 2 * no => true,
        _ if no > 2 * yes => false,
        _ => return None,
    };
    Some((truth, arms[usize::from(truth)]))
}

fn work(m: &Module, arm: Block) -> usize {
    let all = m
        .ops(arm)
        .flat_map(|op| [op].into_iter().chain(m.nested_ops(op)));
    let each = all.map(|op| match AnyOp::of(m, op) {
        AnyOp::Loop(_) => 16,
        _ => usize::from(
            m.regions(op).is_empty()
                && m.effect(op) >= Effect::Reads
                && !m.has_trait(op, kiln_ir::Trait::Terminator),
        ),
    });
    each.sum()
}
