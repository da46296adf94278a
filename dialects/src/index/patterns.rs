//! Rewrites that change an op's operands, or make new ops.

use kiln_ir::{Op, Rewriter, Trait, Value};

use super::fold::arithmetic_of;
use super::{Arithmetic, Cmp, Constant, Predicate};

/// The dialect's [`Pattern`](kiln_ir::Pattern).
pub fn canonicalize(rw: &mut Rewriter, op: Op) -> bool {
    let replacement = match rw.cast::<Cmp>(op) {
        Some(compare) => compare_difference(rw, compare),
        // In this dialect the commutative ops are also the associative ones.
        None if Arithmetic::of(rw, op).is_some() && rw.has_trait(op, Trait::Commutative) => {
            let result = rw.result(op);
            move_constant_right(rw, result).or_else(|| gather_constants(rw, result))
        }
        None => None,
    };
    replacement
        .map(|value| rw.replace_op(op, &[value]))
        .is_some()
}

/// So that other rewrites need look for a constant on one side only.
fn move_constant_right(rw: &mut Rewriter, result: Value) -> Option<Value> {
    let (kind, lhs, rhs) = arithmetic_of(rw, result)?;
    (rw.constant(lhs).is_some() && rw.constant(rhs).is_none()).then(|| kind.build(rw, rhs, lhs))
}

/// `(x + a) + b` is `x + (a + b)`, if one constant stands for `a + b` at both widths.
fn gather_constants(rw: &mut Rewriter, result: Value) -> Option<Value> {
    let (kind, inner, second) = arithmetic_of(rw, result)?;
    let (_, rest, first) = arithmetic_of(rw, inner).filter(|inner| inner.0 == kind)?;
    let gathered = kind.evaluate(rw.constant_int(first)?, rw.constant_int(second)?)?;
    let gathered = Constant::build(rw, gathered);
    Some(kind.build(rw, rest, gathered))
}

/// `a - b` is zero just when `a` equals `b`. Its sign says nothing, since it may have wrapped.
fn compare_difference(rw: &mut Rewriter, op: Cmp) -> Option<Value> {
    let (predicate, lhs, rhs) = (op.pred(rw), op.lhs(rw), op.rhs(rw));
    let (predicate, difference) = match (rw.constant_int(lhs), rw.constant_int(rhs)) {
        (_, Some(0)) => (predicate, lhs),
        (Some(0), _) => (predicate.swapped(), rhs),
        _ => return None,
    };
    let predicate = match predicate {
        Predicate::Eq | Predicate::Ule => Predicate::Eq,
        Predicate::Ne | Predicate::Ugt => Predicate::Ne,
        _ => return None,
    };
    let (_, a, b) = arithmetic_of(rw, difference).filter(|op| op.0 == Arithmetic::Sub)?;
    Some(Cmp::build(rw, a, b, predicate))
}
