//! Runs neighbouring work-items of a scalar segment together, op by op, so that one goes on while
//! another waits for its own results. They are the rows of a [tile](crate::coarsen) that is one lane wide.

use kiln_abi::host::Lean;
use kiln_dialects::cir::{AnyOp, Loop, Scope};
use kiln_ir::{Block, Module, with_stack};

use crate::chains::may_wait;
use crate::coarsen::Rows;
use crate::cost::ROUNDS;
use crate::items::Items;
use crate::latency;
use crate::plan::{Goal, LoopVersion, Plan, Tile};
use crate::row_loops::is_independent_row_loop;
use crate::shape::Shapes;
use crate::strips::lane_loops;
use crate::structure::prints;

const MAX_HEIGHT: u32 = 4;
/// Of all copies together. More would overflow the processor's cache of decoded instructions.
const MAX_OPS: usize = 6000;
/// Twice the work-items take twice as long to compile, and must be this much faster.
const LEAST_GAIN: f32 = 1.2;

/// The ops that a core ends in a cycle, if none waits.
const OPS_PER_CYCLE: f32 = 3.5;
/// That of a loop which LLVM vectorises.
const ROW_LOOP_GAIN: f32 = 4.0;

/// `None` if the work-items are best run one at a time.
pub fn plan(m: &Module, segment: Scope, items: &Items, goal: Goal) -> Option<Plan> {
    let (dimension, ops) = (items.lane_dimension(), m.nested_ops(segment.0));
    let fits = |height: u32| {
        height <= MAX_HEIGHT
            && height as usize * ops.len() <= MAX_OPS
            && items.has_whole_tiles(dimension, height)
    };
    let is_wanted =
        goal.choices.may_speculate && !goal.few_lanes && !goal.choices.leans(Lean::Flat);
    let has_loop = ops.iter().any(|&op| m.is::<Loop>(op));
    (is_wanted && has_loop && fits(2)).then_some(())?;
    let rows = Rows::of_items(m, segment, dimension);
    is_possible(m, segment, &rows.shapes).then_some(())?;

    let mut parts = Vec::new();
    collect_parts(m, segment.block(m), &rows.shapes, 1.0, &mut parts);
    let cycles = |height: u32| {
        let of_part = |part: &Part| part.busy.max(part.latency / height as f32);
        parts.iter().map(of_part).sum::<f32>()
    };
    let mut height = 1;
    while fits(2 * height) && cycles(height) > LEAST_GAIN * cycles(2 * height) {
        height *= 2;
    }
    if goal.choices.leans(Lean::Tall) && fits(2 * height) {
        height *= 2;
    }
    let scalar = LoopVersion {
        width: 1,
        speculates: false,
        masked: false,
    };
    (height > 1).then(|| Plan {
        tile: Some(Tile {
            rows,
            height,
            width: 1,
        }),
        versions: vec![scalar],
        columns_first: false,
        packs: false,
        scalar_arms: Vec::new(),
        lane_set: goal.lane_set(items),
        goal,
    })
}

/// `shapes` are those of its rows. No work-item may wait for one that is held back with it, and
/// what one prints must stay together. A lane loop has its vectors already.
pub fn is_possible(m: &Module, segment: Scope, shapes: &Shapes) -> bool {
    let is_obstacle = |op| match AnyOp::of(m, op) {
        AnyOp::Loop(lp) => {
            shapes.is_divergent(op) && may_wait(m, lp) || lane_loops::width_of(m, op).is_some()
        }
        AnyOp::Call(_) => true,
        _ => prints(m, op) || kiln_dialects::cir::is_convergent(m, op),
    };
    !shapes.is_divergent(segment.0) && !m.nested_ops(segment.0).into_iter().any(is_obstacle)
}

/// The cycles of a loop, or of the code outside loops: those of its ops, and those of their chains.
struct Part {
    busy: f32,
    latency: f32,
}

/// Gives the cycles of the ops in `block` that are in no further loop.
fn collect_parts(
    m: &Module,
    block: Block,
    shapes: &Shapes,
    weight: f32,
    parts: &mut Vec<Part>,
) -> f32 {
    let mut busy = 0.0;
    for op in m.ops(block) {
        let lp = m.cast::<Loop>(op);
        let inner_weight = if lp.is_some() {
            (weight * ROUNDS).min(ROUNDS.powi(4))
        } else {
            weight
        };
        let mut inside = 0.0;
        // An arm that only some take is mostly rare.
        for inner in m
            .inner_blocks(op)
            .filter(|_| lp.is_some() || !shapes.is_divergent(op))
        {
            inside += with_stack(|| collect_parts(m, inner, shapes, inner_weight, parts));
        }
        match lp {
            Some(_) if is_independent_row_loop(m, op) => parts.push(Part {
                busy: inside / ROW_LOOP_GAIN,
                latency: 0.0,
            }),
            Some(_) if shapes.is_divergent(op) => parts.push(Part {
                busy: inside,
                latency: 0.0,
            }),
            Some(_) => parts.push(Part {
                busy: inside,
                latency: latency::Round::of(m, op).least() * inner_weight,
            }),
            None => busy += inside + weight * latency::weight(m, op) / OPS_PER_CYCLE,
        }
    }
    busy
}
