//! Whether the values that a nest carries come out the same in any order of its rounds.
//!
//! They do if each round only combines the value, by one associative and commutative operation,
//! with things that do not depend on it, and nothing else looks at it on the way.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    AnyOp, Binary, BinaryKind, Flags, Loop, exit_of, receivers_of, result_exits,
};
use kiln_ir::{Module, Name, Op, Value, ValueDef};
use rustc_hash::FxHashSet;

use super::shape::Nest;
use crate::constructs::{Values, exit_values, is_construct};

const NO_REDUCTION: &str =
    "a value that goes from round to round is not a reduction, so it depends on their order";
const ROUNDS_DIFFERENTLY: &str = "the order of a floating-point reduction would change, \
    which needs `reassoc` on each step: -cl-fast-relaxed-math gives it, but not to `mad` or `fma`";

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Binary(BinaryKind),
    Extreme { which: Builtin, unsigned: bool },
}

/// The ops that combine something into a reduction of the nest.
pub(super) fn steps(m: &Module, nest: &Nest) -> Result<Vec<Op>, &'static str> {
    let mut all = Vec::new();
    for value in &nest.threaded {
        let inner = nest.innermost();
        let first = inner.lp.carried(m)[value.inner];
        let partials = partial_results(m, nest, value.inner)?;
        if !partials.contains(&inner.latch.values(m)[value.inner]) {
            return Err(NO_REDUCTION);
        }
        let (mut only, mut is_exact) = (None, true);
        for &partial in partials.iter().filter(|&&partial| partial != first) {
            if let Some(sources) = choices(m, partial) {
                let is_kept = sources.iter().all(|source| partials.contains(source));
                is_kept.then_some(()).ok_or(NO_REDUCTION)?;
                continue;
            }
            let op = m.defining_op(partial).ok_or(NO_REDUCTION)?;
            let (operation, may_reorder) = step(m, op, &partials).ok_or(NO_REDUCTION)?;
            if *only.get_or_insert(operation) != operation {
                return Err(NO_REDUCTION);
            }
            is_exact &= may_reorder;
            all.push(op);
        }
        is_exact.then_some(()).ok_or(ROUNDS_DIFFERENTLY)?;
    }
    Ok(all)
}

/// In another order a partial sum may overflow, though the total does not.
pub(super) fn allow_wrapping(m: &mut Module, steps: &[Op]) {
    for &op in steps {
        if m.cast::<Binary>(op)
            .is_some_and(|op| !op.kind(m).is_float())
        {
            m.set_attr(op, Name("flags"), None);
        }
    }
}

/// All that follows within one round from the value that the inner loop carries at `position`.
fn partial_results(
    m: &Module,
    nest: &Nest,
    position: usize,
) -> Result<FxHashSet<Value>, &'static str> {
    let inner = nest.innermost();
    let mut pending = vec![inner.lp.carried(m)[position]];
    let mut found = FxHashSet::from_iter([pending[0]]);
    while let Some(value) = pending.pop() {
        for user in m.users(value).filter(|&user| user != inner.exit.0) {
            let reached = reached_through(m, user, value).ok_or(NO_REDUCTION)?;
            if user == inner.latch.0 && reached[..] != [inner.lp.carried(m)[position]] {
                return Err(NO_REDUCTION);
            }
            pending.extend(reached.into_iter().filter(|&value| found.insert(value)));
        }
    }
    Ok(found)
}

/// The values that `user` makes of `value`; `None` if it decides something or has an effect by it.
fn reached_through(m: &Module, user: Op, value: Value) -> Option<Values> {
    let (given, receivers) = match (AnyOp::of(m, user), exit_of(m, user)) {
        (_, Some((target, given))) => (given, receivers_of(m, user, target)),
        (AnyOp::Loop(lp), _) => (lp.inits(m), lp.carried(m)),
        (AnyOp::Select(select), _) if select.condition(m) == value => return None,
        (AnyOp::Select(_) | AnyOp::Binary(_) | AnyOp::CallBuiltin(_), _) => {
            return (m.results(user).len() == 1).then(|| m.results(user).into());
        }
        _ => return None,
    };
    let pairs = given.iter().zip(receivers);
    Some(
        pairs
            .filter(|pair| *pair.0 == value)
            .map(|pair| *pair.1)
            .collect(),
    )
}

/// The values that `value` is always one of, if control flow or a select picks it.
fn choices(m: &Module, value: Value) -> Option<Values> {
    match m.value_def(value) {
        ValueDef::Argument(block, position) => {
            let (lp, position) = (Loop(m.block_owner(block)?), position as usize - 1);
            let nexts = lp.continues(m).into_iter().map(|exit| exit.values(m));
            Some(
                nexts
                    .chain([lp.inits(m)])
                    .map(|values| values[position])
                    .collect(),
            )
        }
        ValueDef::Result(op, position) if is_construct(m, op) => {
            let exits = result_exits(m, op).into_iter();
            Some(
                exits
                    .map(|exit| exit_values(m, exit)[position as usize])
                    .collect(),
            )
        }
        ValueDef::Result(op, _) => {
            matches!(AnyOp::of(m, op), AnyOp::Select(_)).then(|| m.operands(op)[1..].into())
        }
    }
}

/// How `op` combines one partial result with something else, and whether its order may change.
fn step(m: &Module, op: Op, partials: &FxHashSet<Value>) -> Option<(Operation, bool)> {
    use BinaryKind::*;
    let operands = m.operands(op);
    let mut positions = (0..operands.len()).filter(|&at| partials.contains(&operands[at]));
    let position = positions.next().filter(|_| positions.next().is_none())?;
    match AnyOp::of(m, op) {
        AnyOp::Binary(op) => {
            let kind = match (op.kind(m), position) {
                (Sub, 0) => Add,
                (FSub, 0) => FAdd,
                (kind, _) => kind.is_commutative().then_some(kind)?,
            };
            let may_reorder = !kind.is_float() || op.flags(m).contains(Flags::REASSOC);
            Some((Operation::Binary(kind), may_reorder))
        }
        AnyOp::CallBuiltin(call) => match (call.builtin(m)?, position) {
            (which @ (Builtin::Min | Builtin::Max), _) if m.ty(operands[0]).is_integer() => {
                let unsigned = call.unsigned(m);
                Some((Operation::Extreme { which, unsigned }, true))
            }
            (Builtin::Mad | Builtin::Fma, 2) => Some((Operation::Binary(FAdd), false)),
            _ => None,
        },
        _ => None,
    }
}
