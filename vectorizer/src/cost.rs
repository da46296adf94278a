//! Estimates what a segment costs as scalar and as vector code.

use kiln_abi::cpu::Cpu;
use kiln_dialects::cir::{AnyOp, Binary, BinaryKind, If, Loop, Scope, is_sub_group_op};
use kiln_ir::{AddressSpace, Block, Module, Op, with_stack};

use crate::chains::{chases, may_wait, walks_row};
use crate::coarsen::comes_from_ids;
use crate::items::MAX_WIDTH;
use crate::row_loops::is_independent_row_loop;
use crate::shape::{Shape, Shapes};
use crate::structure::body_of;
use crate::templates::CallCost;
use crate::vectorize::{self, AccessPattern, Site};
use crate::{latency, scalar_arms};

/// A loop is taken to run this often.
pub const ROUNDS: f32 = 16.0;

/// The instructions that a core starts in a cycle.
const ISSUE_WIDTH: f32 = 2.5;
/// So many of the lanes are taken to be active under a test of data.
const ACTIVE_SHARE: f32 = 0.65;
/// An arm may run as scalar code if scattered accesses are this much of its vector code.
const SCATTERED_ARM: f32 = 0.7;
/// A loop over the active lanes ends where the processor cannot foresee.
const MISPREDICTION_COST: f32 = 30.0;
/// What it costs to find the next active lane, and its values.
const LANE_COST: f32 = 3.0;
/// What an access costs that takes one element from a new cache line in each round.
const MISS_COST: f32 = 8.0;

/// That of testing whether an access is one span, with a share of the vectors in which it is not.
const TEST_COST: f32 = 8.0;

/// Rows that are a power of two apart share a set of the cache, so lanes that each write a row,
/// an element at a time, evict each other's lines.
const EVICTION_FACTOR: f32 = 6.0;

/// Scalar code ends a loop over the work-items at an op of sub-groups, and saves all that is live.
const EXCHANGE_COST: f32 = 12.0;

#[derive(Clone, Default)]
pub struct CostEstimate {
    /// See [`scalar_arms`]. They take as long in a scalar segment, so no other figure counts them.
    pub scalar_arms: Vec<Block>,
    pub arm_cost: f32,
    /// An op that has no vector form.
    pub must_be_scalar: Option<Op>,
    /// Instructions for one work-item, and for one register's worth of them.
    pub scalar_cost: f32,
    pub vector_cost: f32,
    /// So many more could run while vector code waits for the results of others.
    pub stalls: f32,
    /// The part of `vector_cost` that is spent lane by lane.
    pub lane_by_lane_cost: f32,
    /// How many elements are accessed at a place for each lane, and the part of `vector_cost` for that.
    pub scattered_elements: u32,
    pub scattered_cost: f32,
    /// The part that is spent on lanes which lie whole pages apart, and so share a set of the cache.
    pub conflict_cost: f32,
    /// The part that is not scalar bookkeeping, and the part of that which all rows have in common.
    pub work: f32,
    pub shared_work: f32,
    pub vector_ops: u32,
    /// How many accesses are not one span. Their code grows with the lanes.
    pub split_accesses: u32,
    /// The most vectors that one loop carries.
    pub carried: usize,
    pub has_divergent_loop: bool,
    pub has_calls: bool,
    pub loop_accesses: bool,
    /// Some loop takes a vector's worth from each of many rows.
    pub walks_columns: bool,
    pub scatters: bool,
    /// Some loop loads, in each round, what decides where it loads in the next.
    pub chases: bool,
    /// The same, but perhaps under a mask.
    pub searches: bool,
    /// Each lane moves blocks from a place of its own.
    pub has_blocks: bool,
    /// Some loop divides varying integers, and lanes leave it at different times.
    pub divides_divergently: bool,
}

impl CostEstimate {
    /// Of vector code, with its scalar arms.
    pub fn total(&self) -> f32 {
        self.vector_cost + self.arm_cost
    }

    /// Whether more registers to a value would take little more time.
    pub fn waits(&self) -> bool {
        self.stalls > self.vector_cost / 4.0
    }

    /// With no loop inside, `segment` is itself a round: of the loop over the work-items.
    pub fn add_stalls_of_whole(&mut self, m: &Module, segment: Scope) {
        let least = ISSUE_WIDTH * latency::Round::of(m, segment.0).least();
        self.stalls += (least - self.vector_cost).max(0.0);
    }

    /// `root` is a scope or a kernel. `rows` are the shapes along y, and `likely` those that accesses
    /// will test for.
    pub fn of(
        module: &Module,
        root: Op,
        shapes: &Shapes,
        rows: Option<&Shapes>,
        likely: Option<&Shapes>,
        cpu: &'static Cpu,
    ) -> CostEstimate {
        let mut estimator = Estimator {
            module,
            root,
            shapes,
            rows,
            likely,
            cpu,
            native: (cpu.register_bits / 32) as f32,
            is_searching: false,
            loops: Vec::new(),
            estimate: CostEstimate::default(),
        };
        estimator.block(body_of(module, root), 1.0, false);
        estimator.estimate
    }
}

struct Estimator<'a> {
    module: &'a Module,
    root: Op,
    shapes: &'a Shapes,
    /// `None` inside a construct that rows would not run together.
    rows: Option<&'a Shapes>,
    likely: Option<&'a Shapes>,
    cpu: &'static Cpu,
    /// The lanes of 32 bits in a register.
    native: f32,
    /// In a loop that lanes leave one by one and whose rounds do not wait for each other. Few lanes
    /// stay long, and scalar code overlaps its rounds.
    is_searching: bool,
    /// The loops around the op at hand, the innermost last.
    loops: Vec<Loop>,
    estimate: CostEstimate,
}

impl Estimator<'_> {
    fn block(&mut self, block: Block, weight: f32, masked: bool) {
        let m = self.module;
        for op in m.ops(block) {
            if !vectorize::supports(m, op, self.shapes) {
                self.estimate.must_be_scalar.get_or_insert(op);
            }
            if m.regions(op).is_empty() {
                self.simple_op(op, weight, masked);
                continue;
            }
            let divergent = self.shapes.is_divergent(op);
            let (mut weight, was_searching) = (weight, self.is_searching);
            if let Some(repeat) = m.cast::<Loop>(op) {
                self.repeat(repeat, divergent);
                self.loops.push(repeat);
                weight = (weight * ROUNDS).min(ROUNDS.powi(4));
            }
            self.estimate.vector_cost += if divergent { 3.0 * weight } else { 0.0 };
            let rows = self.rows;
            self.rows = rows.filter(|rows| !rows.is_divergent(op));
            let (scalar_cost, vector_cost) = (self.estimate.scalar_cost, self.estimate.vector_cost);
            for inner in m.inner_blocks(op) {
                with_stack(|| match m.cast::<If>(op).filter(|_| divergent) {
                    Some(branch) => self.arm(branch, inner, weight),
                    None => self.block(inner, weight, masked || divergent),
                });
            }
            (self.rows, self.is_searching) = (rows, was_searching);
            self.loops.pop_if(|inner| inner.0 == op);
            if is_independent_row_loop(m, op) {
                let inside = self.estimate.scalar_cost - scalar_cost;
                self.estimate.scalar_cost = scalar_cost + inside / (self.native / 2.0);
            } else if m.is::<Loop>(op) {
                let least = ISSUE_WIDTH * latency::Round::of(m, op).likely() * weight;
                let estimate = &mut self.estimate;
                estimate.scalar_cost = estimate.scalar_cost.max(scalar_cost + least);
                estimate.stalls += (vector_cost + least - estimate.vector_cost).max(0.0);
            }
        }
    }

    /// An arm of a divergent branch.
    fn arm(&mut self, branch: If, arm: Block, weight: f32) {
        let m = self.module;
        let mut arms = std::mem::take(&mut self.estimate.scalar_arms);
        let mut before = self.estimate.clone();
        self.block(arm, weight, true);
        let after = &mut self.estimate;
        let scalar = after.scalar_cost - before.scalar_cost;
        let vector = after.vector_cost - before.vector_cost;
        let scattered = after.scattered_cost - before.scattered_cost;

        let has_one_lane = scalar_arms::has_one_lane(m, branch, arm, self.shapes);
        let by_lanes = match has_one_lane {
            true => scalar,
            false => {
                ACTIVE_SHARE * self.native * (scalar + LANE_COST * weight)
                    + MISPREDICTION_COST * weight
            }
        };
        let repays = scalar > 0.0
            && by_lanes <= vector
            && (has_one_lane
                || scattered > SCATTERED_ARM * vector
                    && !comes_from_ids(m, self.root, branch.condition(m)));
        if repays && scalar_arms::is_possible(m, branch, arm) {
            before.arm_cost = after.arm_cost + by_lanes;
            before.must_be_scalar = after.must_be_scalar;
            before.scalar_arms = vec![arm];
            *after = before;
        }
        arms.append(&mut after.scalar_arms);
        after.scalar_arms = arms;
    }

    fn repeat(&mut self, repeat: Loop, divergent: bool) {
        let m = self.module;
        let varying = repeat
            .carried(m)
            .iter()
            .filter(|&&value| self.shapes.get(value) == Shape::Varying);
        let varying = varying.count();
        self.estimate.carried = self.estimate.carried.max(varying);
        self.is_searching = divergent && varying == 0;
        self.estimate.has_divergent_loop |= divergent;
        // A work-item that waits for another must not hold that one back in the same vector.
        if divergent && may_wait(m, repeat) {
            self.estimate.must_be_scalar.get_or_insert(repeat.0);
        }
    }

    fn simple_op(&mut self, op: Op, weight: f32, masked: bool) {
        let m = self.module;
        let kind = AnyOp::of(m, op);
        let (scalar, vector) = match kind {
            AnyOp::Constant(_)
            | AnyOp::Offset(_)
            | AnyOp::Extract(_)
            | AnyOp::Vector(_)
            | AnyOp::Yield(_) => return,
            _ if let Some(site) = Site::of(m, op) => self.access(op, site, weight, masked),
            AnyOp::Binary(binary) if self.is_slow_division(binary) => {
                self.estimate.vector_ops += 8;
                self.estimate.divides_divergently |= masked && weight > 1.0;
                (
                    8.0,
                    if self.is_searching {
                        16.0 * self.native
                    } else {
                        16.0
                    },
                )
            }
            _ if is_sub_group_op(m, op) => {
                self.estimate.vector_ops += 4;
                (EXCHANGE_COST, 4.0)
            }
            _ if let Some(cost) = CallCost::of(m, op) => {
                let estimate = &mut self.estimate;
                estimate.scattered_cost += cost.scattered * weight;
                estimate.scattered_elements = estimate
                    .scattered_elements
                    .saturating_add(cost.scattered_elements);
                estimate.has_calls = true;
                (cost.scalar, cost.vector)
            }
            _ if vectorize::is_serial(m, op) => {
                self.estimate.lane_by_lane_cost += 4.0 * self.native * weight;
                (3.0, 4.0 * self.native)
            }
            _ => match m.results(op) {
                &[result] if self.shapes.get(result) == Shape::Varying => {
                    self.estimate.vector_ops += 1;
                    let bits = m.ty(result).element_bits(64);
                    (
                        1.0,
                        if bits == 64 && m.ty(result).is_float() {
                            2.0
                        } else {
                            1.0
                        },
                    )
                }
                _ => (1.0, 1.0),
            },
        };
        self.estimate.scalar_cost += scalar * weight;
        self.estimate.vector_cost += vector * weight;
        let result = m.results(op).first().copied();
        let is_vector = result.is_some_and(|result| self.shapes.get(result) == Shape::Varying);
        if is_vector || matches!(kind, AnyOp::Load(_) | AnyOp::Store(_)) {
            let is_shared = result
                .zip(self.rows)
                .is_some_and(|(result, rows)| rows.is_uniform(result));
            self.estimate.work += vector * weight;
            self.estimate.shared_work += if is_shared && is_vector {
                vector * weight
            } else {
                0.0
            };
        }
    }

    fn is_slow_division(&self, op: Binary) -> bool {
        use BinaryKind::*;
        let m = self.module;
        matches!(op.kind(m), SDiv | UDiv | SRem | URem)
            && self.shapes.get(op.result(m)) == Shape::Varying
            && m.constant(op.rhs(m)).is_none()
    }

    fn access(&mut self, op: Op, site: Site, weight: f32, masked: bool) -> (f32, f32) {
        let (m, address, ty, is_store) = (self.module, site.address, site.ty, site.is_store);
        let parts = ty.lanes() as f32;
        self.estimate.loop_accesses |= weight > 1.0;
        let access = site.pattern(m, self.shapes, self.cpu, self.native as u32);
        let is_global = m.ty(address).address_space() == Some(AddressSpace::Global);
        // Neighbouring work-items share the line, so only vectors use all of it.
        let walks_column =
            weight > 1.0 && is_global && matches!(access, AccessPattern::Span { .. });

        self.estimate.walks_columns |= walks_column;
        self.estimate.split_accesses += u32::from(access == AccessPattern::PerLane);
        if let Some(pieces) = self
            .shapes
            .pieces(address, ty, is_store, self.native as u32)
        {
            return (
                1.0,
                pieces.count() as f32 * parts * if masked { 3.0 } else { 2.0 },
            );
        }
        if access == AccessPattern::PerLane && vectorize::may_be_table(m, self.cpu, address, ty) {
            // Between a look-up in registers and a gather.
            return (1.0, self.native / 2.0);
        }
        let likely =
            (self.likely).map(|shapes| AccessPattern::of(shapes.get(address), ty, is_store));
        if let (AccessPattern::PerLane, Some(AccessPattern::Span { step: 1.. })) = (access, likely)
        {
            return (1.0, TEST_COST + 2.0 * parts);
        }
        let lp = (self.loops.last())
            .filter(|_| is_store && is_global && access == AccessPattern::PerLane);
        let evicts = lp.is_some_and(|&lp| walks_row(m, address, lp));
        // Scalar code would wait for its own results there, which costs more than the evictions.
        let is_recurrence = lp.is_some_and(|lp| lp.carried(m).iter().any(|&v| m.ty(v).is_float()));
        let takes_blocks = !masked && (!evicts || is_recurrence);
        let vector = match access {
            AccessPattern::Uniform => parts,
            AccessPattern::Span { .. } if vectorize::has_blocks(ty, MAX_WIDTH) => 3.0 * parts,
            AccessPattern::Span { step } => (step * step).min(3 * step.abs()) as f32,
            AccessPattern::PerLane if takes_blocks && vectorize::has_blocks(ty, MAX_WIDTH) => {
                self.estimate.has_blocks = true;
                self.estimate.scatters = true;
                (self.native / 2.0 + 2.0) * parts / 2.0
            }
            AccessPattern::PerLane => {
                let cost = self.native * (if masked { 4.0 } else { 2.0 } + parts / 2.0);
                self.estimate.lane_by_lane_cost += cost * weight;
                self.estimate.scatters = true;
                if evicts { EVICTION_FACTOR * cost } else { cost }
            }
        };
        if access == AccessPattern::PerLane {
            self.estimate.scattered_elements =
                self.estimate.scattered_elements.saturating_add(ty.lanes());
            self.estimate.scattered_cost += vector * weight;
            let stride = self.shapes.get(address).stride();
            if stride.is_some_and(|stride| stride % i64::from(self.cpu.page_bytes) == 0) {
                self.estimate.conflict_cost += vector * weight;
            }
        }
        let chases = access == AccessPattern::PerLane
            && self.loops.last().is_some_and(|&lp| chases(m, op, lp));
        self.estimate.searches |= chases;
        self.estimate.chases |= chases && !masked;
        let waits = walks_column || chases;
        (if waits { MISS_COST } else { 1.0 }, vector)
    }
}
