//! Turns `i = id; … i += step` around a barrier into `t = 0; … t += step` with `i = id + t`.
//!
//! Carried as it is, `i` would go through an array and lose its stride. `t` is uniform, and `i` is
//! then cheap to compute again in each segment.

use kiln_dialects::cir::{AnyOp, BinaryKind, Build, Loop, Offset};
use kiln_ir::{Builder, InsertPoint, Module, Type, Value};

use crate::shape::Shapes;

/// How many additions a round's step may be made of.
const MAX_STEPS: usize = 64;

/// Says whether it changed anything, which leaves `shapes` out of date.
pub fn make_uniform(b: &mut Builder, repeat: Loop, shapes: &Shapes) -> bool {
    let [next_round] = repeat.continues(b)[..] else {
        return false;
    };
    let steps_of = |index: usize| {
        let counter = repeat.carried(b)[index];
        let is_varying = !shapes.is_uniform(counter) && !b.ty(counter).is_vector();
        is_varying.then(|| steps(b, counter, next_round.values(b)[index], shapes))?
    };
    let all = Vec::from_iter((0..repeat.carried(b).len()).map(steps_of));
    for (index, steps) in all.iter().enumerate() {
        let Some(steps) = steps else { continue };
        let (counter, init) = (repeat.carried(b)[index], repeat.inits(b)[index]);
        let is_pointer = b.ty(counter).is_pointer();
        let ty = if is_pointer {
            Type::INDEX
        } else {
            b.ty(counter)
        };
        // Accesses that count whole elements make better gathers.
        let unit = steps.iter().map(|step| step.1).min().unwrap_or(1);
        let unit = if steps.iter().all(|step| step.1.is_multiple_of(unit)) {
            unit.max(1)
        } else {
            1
        };
        let uses: Vec<_> = b.uses(counter).collect();
        b.set_type(counter, ty);
        let zero = b.at(InsertPoint::Before(repeat.0)).int(0, ty);
        b.set_operand(repeat.0, index, zero);

        b.point = b.start_of(repeat.block(b));
        let current = match is_pointer {
            true => Offset::build(b, init, counter, unit),
            false => b.binary(BinaryKind::Add, init, counter),
        };
        for found in uses {
            b.set_operand(found.op, found.index, current);
        }
        b.point = InsertPoint::Before(next_round.0);
        let next = steps.iter().fold(counter, |sum, &(step, scale)| {
            let step = match scale / unit {
                1 => step,
                factor => b.binary_int(BinaryKind::Mul, step, factor as i64),
            };
            b.binary(BinaryKind::Add, sum, step)
        });
        b.set_operand(next_round.0, 1 + index, next);
    }
    all.iter().any(Option::is_some)
}

/// The uniform terms, each with its scale, that lead from `counter` to `next`.
fn steps(
    m: &Module,
    counter: Value,
    mut next: Value,
    shapes: &Shapes,
) -> Option<Vec<(Value, u64)>> {
    let mut steps = Vec::new();
    while next != counter {
        let op = m.defining_op(next).filter(|_| steps.len() < MAX_STEPS)?;
        let (rest, step, scale) = match (AnyOp::of(m, op), m.operands(op)) {
            (AnyOp::Offset(offset), &[base, step]) => (base, step, offset.scale(m)),
            (AnyOp::Binary(sum), &[a, b]) if sum.kind(m) == BinaryKind::Add => {
                match shapes.is_uniform(a) {
                    true => (b, a, 1),
                    false => (a, b, 1),
                }
            }
            _ => return None,
        };
        steps.push(shapes.is_uniform(step).then_some((step, scale))?);
        next = rest;
    }
    Some(steps).filter(|steps| !steps.is_empty())
}
