//! Vectorises a work-item's own loops, with a round in each lane, where there are too few work-items
//! to fill a vector, or each has its own stretch of memory.
//!
//! A loop before the given one takes a *strip* of rounds at a time, and is distributed into two:
//!
//! ```text
//! for (i = 0; i < n; i++) ahead[i] = exp(x[first + i]);  // a lane loop, which becomes vector code
//! for (i = 0; i < n; i++) sum += ahead[i];               // the rest, in the order of the source
//! ```
//!
//! Each op keeps its operands, so the bits are those of the plain loop.

mod copies;
pub mod lane_loops;
mod loads;
mod parts;

use kiln_abi::host::Lean;
use kiln_dialects::cir::{Alloca, Build, Continue, Func, Loop, Predicate, Scope};
use kiln_dialects::llvm::Unroll;
use kiln_ir::{AddressSpace, Builder, Module, Op, Type, Value, ValueMap, with_stack};
use kiln_optimizer::address::Sum;
use kiln_optimizer::alias::Aliases;
use kiln_optimizer::induction::{Counted, trip_count};

use self::copies::{lane_loop, rest_loop};
use self::parts::Parts;
use crate::coarsen::comes_from_ids;
use crate::cost::{CostEstimate, ROUNDS};
use crate::plan::{Goal, has_room};
use crate::row_loops::{is_independent_row_loop, sure_rounds, with_fixed_bound};
use crate::shape::Shapes;
use crate::structure::{accessed, break_with_if};
use crate::{latency, merge, scalar_arms, slots};

/// The arrays of so many rounds stay in the first level of the cache, and the processor overlaps the
/// rest of one strip with the next.
const LONGEST_STRIP: u32 = 2 * WIDEST;
const WIDEST: u32 = 32;

/// The ops that may be copied for one kernel.
const BUDGET: usize = 6000;
/// Each load of a loop is compared with each of its stores.
const MAX_OPS: usize = 2000;

/// Vectors must save so many instructions in each round, and this share of all.
const LEAST_SAVING: f32 = 8.0;
const LEAST_SHARE: f32 = 0.3;
/// Vectors of work-items need no long loops, so strips must be this much faster.
const CLEAR_GAIN: f32 = 1.25;
/// Scalar code overlaps scattered accesses better. So those beyond this share of the vector code count
/// so many times more.
const MOST_SCATTERED: f32 = 0.6;
const EXCESS_FACTOR: f32 = 8.0;

/// Says whether it changed anything.
pub fn distribute(m: &mut Module, kernel: Func, goal: Goal) -> bool {
    are_allowed(goal) && distribute_and_count(m, kernel, goal, |_, _| true) > 0.0
}

/// Whether work-items that run one at a time, in strips, are faster than vectors of them.
pub fn beat_lanes(m: &Module, kernel: Func, goal: Goal) -> bool {
    if !are_allowed(goal) || goal.choices.leans(Lean::Vector) {
        return false;
    }
    let shapes = Shapes::of_kernel(m, kernel, 0);
    let estimate = CostEstimate::of(m, kernel.0, &shapes, None, None, goal.isa.cpu());
    let scalar = instructions(m, kernel.0);
    let in_lanes = match estimate.must_be_scalar {
        None if !goal.choices.leans(Lean::Scalar) => estimate.total() / goal.native_width() as f32,
        _ => scalar,
    };
    let is_long = |m: &Module, counted| walks_own_stretch(m, kernel, counted, &shapes);
    let in_strips = || scalar - distribute_and_count(&mut m.clone(), kernel, goal, is_long);
    estimate.scatters && CLEAR_GAIN * in_strips() < in_lanes.min(scalar)
}

/// Whether a loop is one of those that the fact `long_loops` speaks for. Another may well be too short
/// for a strip. `shapes` are those across work-items.
fn walks_own_stretch(m: &Module, kernel: Func, counted: Counted, shapes: &Shapes) -> bool {
    let is_own = |(address, _): (Value, Type)| {
        m.ty(address).address_space() == Some(AddressSpace::Global)
            && !shapes.is_uniform(address)
            && (Sum::modulo_32(m, address).terms.iter())
                .any(|term| counted.lp.carried(m).contains(&term.0))
    };
    let mut accesses = m
        .nested_ops(counted.lp.0)
        .into_iter()
        .filter_map(|op| accessed(m, op));
    trip_count(m, counted.lp, LONGEST_STRIP as usize).is_none()
        && comes_from_ids(m, kernel.0, counted.bound)
        && accesses.any(is_own)
}

/// Not in code that is to be quick to make, or whose width a schedule gives.
fn are_allowed(goal: Goal) -> bool {
    goal.fits_30_bits && goal.choices.may_speculate && goal.choices.vector_width.is_none()
}

/// Gives the instructions that it saves a work-item in the loops that `counts` takes, which are weighed
/// as in a [`CostEstimate`].
fn distribute_and_count(
    m: &mut Module,
    kernel: Func,
    goal: Goal,
    counts: impl Fn(&Module, Counted) -> bool,
) -> f32 {
    let (aliases, mut budget, mut saving) = (Aliases::of(m, kernel), BUDGET, 0.0);
    // An outer loop comes first, as its lanes also take the sums of those within.
    let mut pending = outermost_loops(m, kernel.0, ROUNDS);
    while let Some((lp, weight)) = pending.pop() {
        let size = m.nested_ops(lp.0).len();
        let parts = with_fixed_bound(m, lp)
            .filter(|_| size <= budget.min(MAX_OPS) && !is_independent_row_loop(m, lp.0))
            .and_then(|counted| Parts::of(m, counted, &aliases))
            .filter(|parts| !parts.handed.is_empty());
        let outcome = parts.and_then(|parts| {
            budget -= size;
            let is_counted = counts(m, parts.counted);
            let (rest, in_round) =
                run_ahead(&mut Builder::before(m, lp.0), &parts, &aliases, goal)?;
            Some((rest, if is_counted { in_round } else { 0.0 }))
        });
        // The given loop is then left with what is too short for one vector.
        let left = if outcome.is_some() {
            0.0
        } else {
            weight * ROUNDS
        };
        pending.extend(outermost_loops(m, lp.0, left));
        if let Some((rest, in_round)) = outcome {
            pending.extend(outermost_loops(m, rest.0, weight * ROUNDS));
            saving += weight * in_round;
        }
    }
    saving
}

/// Whether `alloca` hands values from a lane loop to the rest, and is no variable of the source.
pub fn is_own_array(m: &Module, alloca: Op) -> bool {
    let is_lane_loop = |op| lane_loops::width_of(m, op).is_some();
    std::iter::successors(Some(alloca), |&op| m.next_op(op)).any(is_lane_loop)
}

fn outermost_loops(m: &Module, root: Op, weight: f32) -> Vec<(Loop, f32)> {
    let within = |op| match m.cast::<Loop>(op) {
        Some(lp) => vec![(lp, weight)],
        None => with_stack(|| outermost_loops(m, op, weight)),
    };
    m.children(root).flat_map(within).collect()
}

/// Puts the loop over the strips before that of `parts`, if that repays. Gives the loop of the rest, and
/// the instructions that each round saves.
fn run_ahead(b: &mut Builder, parts: &Parts, aliases: &Aliases, goal: Goal) -> Option<(Loop, f32)> {
    let (lp, counted) = (parts.counted.lp, parts.counted);
    let (inits, carried) = (lp.inits(b).to_vec(), lp.carried(b).to_vec());
    let types = b.types_of(&inits);
    b.location = b.span(lp.0);
    let strips = Loop::create(b, &inits, &types);
    let (block, label, firsts) = (strips.block(b), strips.label(b), strips.carried(b).to_vec());
    let first_round = ValueMap::from_iter(carried.iter().copied().zip(firsts.iter().copied()));

    let inside = &mut b.at_end(block);
    let arrays = ValueMap::from_iter(parts.handed.iter().map(|&value| {
        let size = slots::stored_type(inside.ty(value)).store_size(64);
        (
            value,
            Alloca::build(inside, size * u64::from(LONGEST_STRIP), size),
        )
    }));
    let left = sure_rounds(inside, counted, first_round[&counted.counter]);
    let left = inside.resize(left, Type::INDEX, false);
    // No last strip is shorter than a vector, unless it is the only one.
    let is_last = inside.compare_int(Predicate::Ule, left, LONGEST_STRIP.into());
    let usual = inside.int(WIDEST.into(), Type::INDEX);
    let count = inside.select(is_last, left, usual);

    let (lanes, scope) = lane_loop(inside, parts, &arrays, &first_round, count);
    let (rest, lasts) = rest_loop(inside, parts, &arrays, &firsts, count);
    Continue::build(inside, label, &lasts);

    let lane = lanes.carried(b)[0];
    let shapes = lane_loops::shapes(b, scope, lane);
    merge::merge_neighbours(b, scope.0, aliases, &shapes);
    let shapes = lane_loops::shapes(b, scope, lane);
    let estimate = CostEstimate::of(b, scope.0, &shapes, None, None, goal.isa.cpu());
    let Some((width, saving)) = width(b, scope, &estimate, parts, goal) else {
        b.erase(strips.0);
        return None;
    };
    scalar_arms::mark(b, &estimate.scalar_arms);
    lane_loops::mark(b, lanes, width);
    let before_lanes = &mut Builder::before(b, lanes.0);
    let is_short = before_lanes.compare_int(Predicate::Ult, count, width.into());
    break_with_if(before_lanes, is_short, label, &firsts);
    for (position, reached) in strips.results(b).to_vec().into_iter().enumerate() {
        b.set_operand(lp.0, position, reached);
    }
    Unroll::Disable.attach(b, lp.0);
    Some((rest, saving))
}

/// Gives it with the instructions that a round saves. `None` if vectors would not repay.
fn width(
    m: &Module,
    scope: Scope,
    estimate: &CostEstimate,
    parts: &Parts,
    goal: Goal,
) -> Option<(u32, f32)> {
    let (native, handed) = (goal.native_width(), parts.handed.len() as f32);
    let (saved, spent) = (
        instructions(m, scope.0) - handed - parts.repeated(m),
        estimate.total() / native as f32 + handed,
    );
    let round = instructions(m, parts.counted.lp.0);
    let excess = (estimate.scattered_cost - MOST_SCATTERED * estimate.vector_cost).max(0.0);
    let doubt = EXCESS_FACTOR * excess / native as f32;
    let repays = match goal.choices.leans(Lean::Vector) {
        true => saved > spent,
        false => saved - spent - doubt > LEAST_SAVING.max(LEAST_SHARE * round),
    };
    let registers = match estimate.waits() || estimate.carried > 0 {
        true if has_room(estimate, goal) && estimate.scattered_elements == 0 => 4,
        true => 2,
        false => 1,
    };
    let lanes = native * goal.leaning(registers);
    let most = match trip_count(m, parts.counted.lp, WIDEST as usize) {
        Some((rounds, _)) => rounds.saturating_sub(parts.counted.is_inclusive.into()) as u32,
        None => WIDEST,
    };
    let lanes = 1 << lanes.min(most).max(1).ilog2();
    (repays && lanes >= native && estimate.must_be_scalar.is_none())
        .then_some((lanes, saved - spent))
}

/// Of the code in `root`, run once.
fn instructions(m: &Module, root: Op) -> f32 {
    let of = |op| match with_stack(|| instructions(m, op)) {
        inside if m.is::<Loop>(op) => (ROUNDS * inside).min(ROUNDS.powi(8)),
        inside => inside + latency::weight(m, op),
    };
    m.children(root).map(of).sum()
}
