//! Turns `i = id; … i += step` around a barrier into `t = 0; … t += step` with `i = id + t`.
//!
//! Carried as it is, `i` would go through an array and lose its stride. `t` is uniform, and `i` is
//! then cheap to compute again in each segment.

use kiln_dialects::cir::{AnyOp, BinaryKind, Build, Loop, Offset};
use kiln_ir::{Builder, InsertPoint, Module, Value};

use crate::shape::Shapes;

/// Says whether it changed anything, which leaves `shapes` out of date.
pub fn make_uniform(b: &mut Builder, repeat: Loop, shapes: &Shapes) -> bool {
    let [next_round] = repeat.continues(b)[..] else {
        return false;
    };
    let mut changed = false;
    for (index, counter) in repeat.carried(b).to_vec().into_iter().enumerate() {
        let step = step_of(b, counter, next_round.values(b)[index]);
        let Some((step, scale)) =
            step.filter(|&(step, _)| shapes.is_uniform(step) && !shapes.is_uniform(counter))
        else {
            continue;
        };
        let (init, ty) = (repeat.inits(b)[index], b.ty(step));
        let uses: Vec<_> = b.uses(counter).collect();
        b.set_type(counter, ty);
        let zero = b.at(InsertPoint::Before(repeat.0)).int(0, ty);
        b.set_operand(repeat.0, index, zero);

        b.point = b.start_of(repeat.block(b));
        let current = match scale {
            Some(scale) => Offset::build(b, init, counter, scale),
            None => b.binary(BinaryKind::Add, init, counter),
        };
        for found in uses {
            b.set_operand(found.op, found.index, current);
        }
        let next = b
            .at(InsertPoint::Before(next_round.0))
            .binary(BinaryKind::Add, counter, step);
        b.set_operand(next_round.0, 1 + index, next);
        changed = true;
    }
    changed
}

/// What `next` adds to `counter`, and for a pointer the size of one such step.
fn step_of(m: &Module, counter: Value, next: Value) -> Option<(Value, Option<u64>)> {
    let op = m.defining_op(next).filter(|_| !m.ty(counter).is_vector())?;
    match (AnyOp::of(m, op), m.operands(op)) {
        (AnyOp::Offset(offset), &[base, step]) if base == counter => {
            Some((step, Some(offset.scale(m))))
        }
        (AnyOp::Binary(binary), &[a, b])
            if binary.kind(m) == BinaryKind::Add && (a == counter || b == counter) =>
        {
            Some((if a == counter { b } else { a }, None))
        }
        _ => None,
    }
}
