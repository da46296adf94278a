//! Questions about ifs, scopes and loops, and the edits that several passes make to them.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    AnyOp, BinaryKind, Loop, Scope, Yield, exit_of, receivers_of, result_exits,
};
use kiln_ir::{Block, Effect, InsertPoint, Module, Op, Value};
use smallvec::SmallVec;

pub type Values = SmallVec<[Value; 8]>;

pub fn is_construct(m: &Module, op: Op) -> bool {
    !m.regions(op).is_empty()
}

/// Whether all that `op` does is to work out its results.
pub fn only_computes(m: &Module, op: Op) -> bool {
    !is_construct(m, op) && m.effect(op) < Effect::Reads
}

/// Whether two ops differ only in which operands they have.
pub fn does_alike(m: &Module, a: Op, b: Op) -> bool {
    let types = |op| m.results(op).iter().map(|&result| m.ty(result));
    std::ptr::eq(m.def(a), m.def(b))
        && m.attrs(a) == m.attrs(b)
        && m.operands(a).len() == m.operands(b).len()
        && types(a).eq(types(b))
}

pub fn blocks_of(m: &Module, construct: Op) -> SmallVec<[Block; 2]> {
    m.inner_blocks(construct).collect()
}

pub fn block_of(m: &Module, op: Op) -> Block {
    m.parent_block(op).expect("the op is in a block")
}

pub fn end_of(m: &Module, block: Block) -> Op {
    m.last_op(block).expect("a block has a terminator")
}

/// What a terminator carries, without its label.
pub fn exit_values(m: &Module, exit: Op) -> &[Value] {
    exit_of(m, exit).map_or(m.operands(exit), |(_, values)| values)
}

/// The values that `user` makes of `value`, or passes it to.
pub fn destinations(m: &Module, user: Op, value: Value) -> Vec<Value> {
    let (given, taken) = match (AnyOp::of(m, user), exit_of(m, user)) {
        (AnyOp::Loop(repeat), _) => (m.operands(user), repeat.carried(m)),
        (_, Some((target, given))) => (given, receivers_of(m, user, target)),
        (_, None) => return m.results(user).to_vec(),
    };
    let pairs = given
        .iter()
        .zip(taken)
        .filter(|(given, _)| **given == value);
    pairs.map(|(_, &taken)| taken).collect()
}

/// Makes a terminator carry `values`.
pub fn set_exit_values(m: &mut Module, exit: Op, values: &[Value]) {
    let labels = m.operands(exit).len() - exit_values(m, exit).len();
    let mut operands = Values::from(&m.operands(exit)[..labels]);
    operands.extend_from_slice(values);
    m.set_operands(exit, &operands);
}

pub fn append_operands(m: &mut Module, op: Op, values: &[Value]) {
    let mut operands = Values::from(m.operands(op));
    operands.extend_from_slice(values);
    m.set_operands(op, &operands);
}

/// Whether an `if` goes on to the op after it when it takes this arm.
pub fn yields(m: &Module, arm: Block) -> bool {
    m.is::<Yield>(end_of(m, arm))
}

/// Whether a block holds only its terminator.
pub fn is_bare(m: &Module, block: Block) -> bool {
    m.first_op(block) == m.last_op(block)
}

/// `None` for an op that is slow, or may not run where it otherwise would not.
pub fn speculation_cost(m: &Module, op: Op) -> Option<u32> {
    use Builtin::{Abs, Clamp, Fabs, Fma, Fmax, Fmin, Mad, Max, Min};
    match AnyOp::of(m, op) {
        AnyOp::Yield(_) | AnyOp::Constant(_) | AnyOp::Poison(_) | AnyOp::Splat(_) => Some(0),
        AnyOp::Binary(op) if op.kind(m).is_integer_division() || op.kind(m) == BinaryKind::FDiv => {
            None
        }
        AnyOp::CallBuiltin(op) => matches!(
            op.builtin(m)?,
            Abs | Clamp | Fabs | Fma | Fmax | Fmin | Mad | Max | Min
        )
        .then_some(1),
        _ => (m.effect(op) == Effect::Pure).then_some(1),
    }
}

/// Whether `value`, which is used inside `construct`, is made before it.
pub fn is_outside(m: &Module, value: Value, construct: Op) -> bool {
    let Some(home) = m
        .defining_block(value)
        .and_then(|block| m.block_owner(block))
    else {
        return false;
    };
    // One is an ancestor of the other. Climbing from both finds which in the fewest steps.
    let (mut above_home, mut above_construct) = (m.ancestors(home), m.ancestors(construct));
    home != construct
        && loop {
            match (above_home.next(), above_construct.next()) {
                (Some(op), Some(_)) if op == construct => break false,
                (Some(_), Some(op)) if op != home => {}
                (_, above) => break above.is_some(),
            }
        }
}

/// Moves `first` and the ops after it, up to but not including `stop`.
pub fn move_ops(m: &mut Module, first: Option<Op>, stop: Option<Op>, point: InsertPoint) {
    let mut next = first;
    while let Some(op) = next.filter(|_| next != stop) {
        next = m.next_op(op);
        m.move_op(op, point);
    }
}

/// Moves all of `block` but its terminator.
pub fn move_body(m: &mut Module, block: Block, point: InsertPoint) {
    move_ops(m, m.first_op(block), m.last_op(block), point);
}

/// Replaces a scope whose only exit is its last op by its body.
pub fn dissolve_scope(m: &mut Module, scope: Scope) {
    let body = scope.block(m);
    move_body(m, body, InsertPoint::Before(scope.0));
    m.replace_op(scope.0, &Values::from(exit_values(m, end_of(m, body))));
}

/// Erases the rest of `op`'s block, terminator and all.
pub fn erase_after(m: &mut Module, op: Op) {
    while let Some(next) = m.next_op(op) {
        m.erase(next);
    }
}

/// Results and carried values that are to go. They go in two steps, as one may feed another.
#[derive(Default)]
pub struct Removal {
    values: Vec<Value>,
}

impl Removal {
    /// Stops passing anything to those results and carried values of `construct` that `goes` picks.
    pub fn disconnect(
        &mut self,
        m: &mut Module,
        construct: Op,
        goes: impl Fn(&Module, Value) -> bool,
    ) {
        let results = Values::from(m.results(construct));
        if let Some(gone) = self.pick(m, &results, &goes) {
            for exit in result_exits(m, construct) {
                set_exit_values(m, exit, &without(exit_values(m, exit), &gone));
            }
        }
        let Some(lp) = m.cast::<Loop>(construct) else {
            return;
        };
        if let Some(gone) = self.pick(m, lp.carried(m), &goes) {
            m.set_operands(construct, &without(lp.inits(m), &gone));
            for exit in lp.continues(m) {
                set_exit_values(m, exit.0, &without(exit.values(m), &gone));
            }
        }
    }

    fn pick(
        &mut self,
        m: &Module,
        values: &[Value],
        goes: &impl Fn(&Module, Value) -> bool,
    ) -> Option<Vec<bool>> {
        let before = self.values.len();
        self.values
            .extend(values.iter().filter(|&&value| goes(m, value)));
        (self.values.len() > before).then(|| values.iter().map(|&value| goes(m, value)).collect())
    }

    /// Removes the values, which must have no uses by now, and says whether there were any.
    pub fn finish(self, m: &mut Module) -> bool {
        for &value in self.values.iter().rev() {
            m.remove_value(value);
        }
        !self.values.is_empty()
    }
}

fn without(values: &[Value], gone: &[bool]) -> Values {
    let kept = values.iter().zip(gone).filter(|(_, gone)| !**gone);
    kept.map(|(&value, _)| value).collect()
}

/// Removes the results and carried values that nothing uses.
pub fn remove_unused_values(m: &mut Module, construct: Op) -> bool {
    let mut removal = Removal::default();
    removal.disconnect(m, construct, |m, value| !m.is_used(value));
    removal.finish(m)
}
