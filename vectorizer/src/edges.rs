//! Index-set splitting: cuts a row of work-items into *runs* at its edges, such as that of `x < n`.
//! Within a run each such test has one result, so its vectors neither check nor mask it.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{AnyOp, BinaryKind, Build, Predicate, Scope};
use kiln_ir::{Builder, Module, Op, Type, Value};

use crate::counting::{Across, Counting};
use crate::shape::{speculation, speculation_sites};
use crate::structure::compute_ahead;

/// Further ones are left to speculation, as each costs time in every run.
const MAX_EDGES: usize = 12;

/// A comparison, `min` or `max` of the id plus what a row shares, and a bound that the row shares.
pub struct Edge {
    op: Op,
    counter: Value,
    bound: Value,
    /// Of the counter to the bound. A `min` or `max` gives the counter if it holds.
    predicate: Predicate,
}

/// Those that decide the branches and accesses of `segment`, for ids along `dimension`.
pub fn find(m: &Module, segment: Scope, dimension: usize) -> Vec<Edge> {
    let sites = speculation_sites::ops(m, segment.0, true);
    let ops = m.nested_ops(segment.0).into_iter();
    ops.filter(|&op| sites.contains(&op) && !speculation::is_forbidden(m, op))
        .filter_map(|op| Edge::of(m, op, segment, dimension))
        .take(MAX_EDGES)
        .collect()
}

/// Settles the `edges` of `segment` as they are at the local `ids`. Gives for how many work-items
/// from there on that is right, up to `most`.
pub fn settle(
    b: &mut Builder,
    edges: &[Edge],
    segment: Scope,
    ids: [Value; 3],
    most: Value,
) -> Value {
    let mut length = most;
    let mut truths = Vec::new();
    for edge in edges {
        let [counter, bound] =
            [edge.counter, edge.bound].map(|it| compute_ahead(b, segment, ids, it));
        truths.push(match edge.predicate {
            // Where the two are equal, the distance is zero.
            Predicate::Eq | Predicate::Ne => {
                b.int((edge.predicate == Predicate::Ne).into(), Type::I1)
            }
            ordering => b.compare(ordering, counter, bound),
        });
        let distance = distance_to_change(b, edge.predicate, counter, bound);
        let is_less = b.compare(Predicate::Ult, distance, length);
        length = b.select(is_less, distance, length);
    }
    for (edge, truth) in edges.iter().zip(truths) {
        if b.ty(b.result(edge.op)) == Type::I1 {
            b.replace_op(edge.op, &[truth]);
        } else {
            let chosen = Builder::before(b, edge.op).select(truth, edge.counter, edge.bound);
            b.replace_op(edge.op, &[chosen]);
        }
        speculation::mark_edge(b, truth);
    }
    length
}

/// How many steps of one `counter` can take at least, before the comparison changes or it wraps.
fn distance_to_change(
    b: &mut Builder,
    predicate: Predicate,
    counter: Value,
    bound: Value,
) -> Value {
    use Predicate::*;
    let distance = |b: &mut Builder, to| {
        let distance = b.binary(BinaryKind::Sub, to, counter);
        b.resize(distance, Type::INDEX, false)
    };
    let below = match predicate {
        Slt | Sge => Slt,
        Sle | Sgt => Sle,
        Ult | Uge => Ult,
        Ule | Ugt => Ule,
        _ => return distance(b, bound),
    };
    let ty = b.ty(counter);
    let greatest = match below {
        Slt | Sle => i64::MAX >> (64 - ty.element_bits(64)),
        _ => -1,
    };
    let (is_below, greatest) = (b.compare(below, counter, bound), b.int(greatest, ty));
    let end = b.select(is_below, bound, greatest);
    let distance = distance(b, end);
    let with_end = b.binary_int(BinaryKind::Add, distance, matches!(below, Sle | Ule).into());
    // That wraps only from the greatest distance of all.
    let wraps = b.compare(Ult, with_end, distance);
    b.select(wraps, distance, with_end)
}

impl Edge {
    fn of(m: &Module, op: Op, segment: Scope, dimension: usize) -> Option<Edge> {
        use Predicate::*;
        let &[left, right] = m.operands(op) else {
            return None;
        };
        let ty = m.ty(left);
        (ty.is_integer() && !ty.is_vector() && ty.element_bits(64) >= 32).then_some(())?;
        let counting = Counting {
            segment,
            dimension,
            across: Across::Row,
        };
        let counts = |value| counting.counts_up(m, value);
        let is_left = counts(left)?;
        (is_left != counts(right)?).then_some(())?;
        let predicate = match AnyOp::of(m, op) {
            AnyOp::Compare(compare) if is_left => compare.predicate(m),
            AnyOp::Compare(compare) => compare.predicate(m).swapped(),
            AnyOp::CallBuiltin(call) => match (call.builtin(m)?, call.unsigned(m)) {
                (Builtin::Min, false) => Sle,
                (Builtin::Min, true) => Ule,
                (Builtin::Max, false) => Sge,
                (Builtin::Max, true) => Uge,
                _ => return None,
            },
            _ => return None,
        };
        let (counter, bound) = if is_left {
            (left, right)
        } else {
            (right, left)
        };
        Some(Edge {
            op,
            counter,
            bound,
            predicate,
        })
    }
}
