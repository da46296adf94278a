//! Follows a lane to where it was put in.

use kiln_dialects::cir::{AnyOp, Build, Extract, Insert, Poison, Vector};
use kiln_ir::{Builder, Module, Value};

use crate::constructs::Values;

/// `None` unless `lane` is a constant that names a lane of `vector`.
pub(crate) fn constant_lane(m: &Module, vector: Value, lane: Value) -> Option<u32> {
    let lane = u32::try_from(m.constant_int(lane)?).ok()?;
    (lane < m.ty(vector).lanes()).then_some(lane)
}

pub(super) fn extract(b: &mut Builder, op: Extract) -> Option<Value> {
    let (vector, ty) = (op.vector(b), b.ty(op.result(b)));
    let lane = constant_lane(b, vector, op.lane(b))?;
    Some(match AnyOp::of(b, b.defining_op(vector)?) {
        AnyOp::Poison(_) => Poison::build(b, ty),
        AnyOp::Insert(insert) if constant_lane(b, vector, insert.lane(b))? == lane => {
            insert.value(b)
        }
        AnyOp::Insert(insert) => Extract::build(b, insert.vector(b), op.lane(b)),
        AnyOp::Shuffle(shuffle) => {
            let lanes = b.ty(shuffle.first(b)).lanes();
            match u32::try_from(shuffle.picks(b)[lane as usize]) {
                Ok(pick) if pick < lanes => b.lane(shuffle.first(b), pick),
                Ok(pick) => b.lane(shuffle.second(b), pick - lanes),
                Err(_) => Poison::build(b, ty),
            }
        }
        _ => return None,
    })
}

/// A vector that is filled lane by lane is made in one step.
pub(super) fn insert(b: &mut Builder, op: Insert) -> Option<Value> {
    let (vector, ty) = (op.vector(b), b.ty(op.vector(b)));
    let lane = constant_lane(b, vector, op.lane(b))?;
    let mut lanes = match AnyOp::of(b, b.defining_op(vector)?) {
        AnyOp::Vector(made) if b.has_one_use(vector) => Values::from(made.lanes(b)),
        AnyOp::Poison(_) => Values::from_elem(Poison::build(b, ty.element()), ty.lanes() as usize),
        _ => return None,
    };
    lanes[lane as usize] = op.value(b);
    Some(Vector::build(b, &lanes, ty))
}
