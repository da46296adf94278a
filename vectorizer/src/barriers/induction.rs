//! Turns `i = id; … i += step` around a barrier into `t = 0; … t += step` with `i = id + t`.
//!
//! Carried as it is, `i` would go through an array and lose its stride. `t` is uniform, and `i` is
//! then cheap to compute again in each segment.

use kiln_dialects::cir::{BinaryKind, Build, Loop, Offset};
use kiln_ir::{Builder, InsertPoint};
use kiln_optimizer::induction::Induction;

use crate::shape::Shapes;

/// Says whether it changed anything, which leaves `shapes` out of date.
pub fn make_uniform(b: &mut Builder, repeat: Loop, shapes: &Shapes) -> bool {
    let [next_round] = repeat.continues(b)[..] else {
        return false;
    };
    let mut changed = false;
    for index in 0..repeat.carried(b).len() {
        let gains =
            |found: &Induction| shapes.is_uniform(found.step) && !shapes.is_uniform(found.value);
        let Some(induction) = Induction::of(b, repeat, next_round, index).filter(gains) else {
            continue;
        };
        let (counter, init, step) = (induction.value, induction.start, induction.step);
        let ty = b.ty(step);
        let uses: Vec<_> = b.uses(counter).collect();
        b.set_type(counter, ty);
        let zero = b.at(InsertPoint::Before(repeat.0)).int(0, ty);
        b.set_operand(repeat.0, index, zero);

        b.point = b.start_of(repeat.block(b));
        let current = match induction.scale {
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
