//! Chooses how to run a segment: how many work-items a vector holds, and in what order.

use kiln_dialects::cir::{AnyOp, Loop, Scope};
use kiln_dialects::host::LaunchFacts;
use kiln_dialects::target::VectorIsa;
use kiln_ir::{AddressSpace, Block, Effect, Module, Op, Type, with_stack};
use rustc_hash::FxHashSet;

use super::Items;
use super::shape::{Shape, Shapes, Together};
use super::speculation;
use super::vectorize::{self, Access};

/// The most lanes that a vector of work-items has.
pub const MAX_WIDTH: u32 = 64;

/// A loop is taken to run this often.
const ROUNDS: f32 = 16.0;

/// With more vector ops than this, a segment has work enough to hide latency by itself.
const LONG_SEGMENT: u32 = 600;

/// With fewer, more copies of it cost little time to compile.
const SHORT_SEGMENT: u32 = 150;

/// What an access costs that takes one element from a new cache line in each round.
const MISS_COST: f32 = 8.0;

/// One copy of a segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tier {
    pub width: u32,
    /// It makes guesses, and gives work-items up to the next tier when one fails.
    pub guesses: bool,
    /// It can take fewer work-items than it has lanes.
    pub masked: bool,
}

pub struct Plan {
    /// From the fastest to the most general. Each width is a multiple of the next.
    pub tiers: Vec<Tier>,
    /// The lanes' loop goes outside the others, so that the rows of a group share their columns.
    pub columns_first: bool,
    pub together: Together,
    pub isa: VectorIsa,
    pub candidates: FxHashSet<Op>,
}

impl Plan {
    pub fn widest(&self) -> u32 {
        self.tiers[0].width
    }
}

/// `None` if the segment is best, or only right, as scalar code.
pub fn choose(
    m: &Module,
    segment: Scope,
    items: &Items,
    isa: VectorIsa,
    facts: &LaunchFacts,
) -> Option<Plan> {
    let dimension = items.lane_dimension();
    let together = Together::Lanes {
        dimension,
        small: facts.small,
    };
    let candidates = speculation::candidates(m, segment, facts.small);
    let shapes = Shapes::of(m, segment, together, &candidates);
    let native = isa.register_bits() / 32;
    let found = Findings::of(m, segment, &shapes, native);

    let extent = items.known_extent(dimension);
    let longest = extent.map_or(MAX_WIDTH, u32::next_power_of_two);
    let narrow = native.min(longest);
    if found.must_be_scalar || narrow == 1 || found.vector_cost > found.scalar_cost * narrow as f32
    {
        return None;
    }
    let fused = extent.is_none();
    let mut wide = (native * found.registers_per_value(isa, fused)).min(longest);
    while wide > narrow && extent.is_some_and(|extent| extent % wide != 0 && extent < 4 * wide) {
        wide /= 2;
    }
    let unguessed = Shapes::of(m, segment, together, &FxHashSet::default());
    let gain =
        Findings::of(m, segment, &unguessed, native).vector_cost / found.vector_cost.max(1.0);
    let tiers = tiers(
        &found,
        [wide, narrow],
        extent,
        shapes.has_guesses().then_some(gain),
    );
    let columns_first = fused && (found.loop_accesses || found.scatters);
    Some(Plan {
        tiers,
        columns_first,
        together,
        isa,
        candidates,
    })
}

/// `gain` is how many times faster guesses make the segment, if it has any.
fn tiers(
    found: &Findings,
    [wide, narrow]: [u32; 2],
    extent: Option<u32>,
    gain: Option<f32>,
) -> Vec<Tier> {
    let leaves_rest = |width| extent.is_none_or(|extent| extent % width != 0);
    let whole = |width| Tier {
        width,
        guesses: gain.is_some(),
        masked: false,
    };
    let general = Tier {
        width: narrow,
        guesses: false,
        masked: leaves_rest(narrow),
    };
    // A second copy of a long segment must win more than a few masks, to repay its compilation.
    let one_copy_serves = found.vector_ops > LONG_SEGMENT && gain.is_none_or(|gain| gain < 1.1);
    if one_copy_serves || extent.is_some_and(|extent| extent < wide) {
        vec![general]
    } else if gain.is_none() && !leaves_rest(wide) {
        vec![whole(wide)]
    } else if wide > narrow
        && found.vector_ops < SHORT_SEGMENT
        && gain.is_some_and(|gain| gain > 2.0)
    {
        vec![whole(wide), whole(narrow), general]
    } else {
        vec![whole(wide), general]
    }
}

#[derive(Default)]
struct Findings {
    must_be_scalar: bool,
    /// Instructions for one work-item, and for one register's worth of them.
    scalar_cost: f32,
    vector_cost: f32,
    /// The part of `vector_cost` that is spent lane by lane.
    lane_by_lane_cost: f32,
    vector_ops: u32,
    /// The most vectors that one loop carries.
    carried: usize,
    has_divergent_loop: bool,
    loop_accesses: bool,
    scatters: bool,
}

impl Findings {
    fn of(module: &Module, segment: Scope, shapes: &Shapes, native: u32) -> Findings {
        let mut survey = Survey {
            module,
            shapes,
            native: native as f32,
            found: Findings::default(),
        };
        survey.block(segment.block(module), 1.0, false);
        survey.found
    }

    /// Several registers to a value hide the latency of dependent instructions and share the
    /// scalar work, until they spill, or too many lanes idle or fail a guess together.
    fn registers_per_value(&self, isa: VectorIsa, fused: bool) -> u32 {
        let registers = if isa == VectorIsa::Avx512 { 32 } else { 16 };
        let mostly_scalar = self.lane_by_lane_cost > self.vector_cost / 2.0;
        if mostly_scalar || self.vector_ops > LONG_SEGMENT || self.carried > registers / 2 {
            return 1;
        }
        let has_room = self.carried <= registers / 8 && self.vector_ops < SHORT_SEGMENT;
        // The edges of a fused launch fail guesses, and take a whole vector with them.
        if has_room && !self.has_divergent_loop && (self.carried > 0 || !fused) {
            4
        } else {
            2
        }
    }
}

struct Survey<'a> {
    module: &'a Module,
    shapes: &'a Shapes,
    native: f32,
    found: Findings,
}

impl Survey<'_> {
    fn block(&mut self, block: Block, weight: f32, masked: bool) {
        let m = self.module;
        for op in m.ops(block) {
            self.found.must_be_scalar |= !vectorize::supports(m, op, self.shapes);
            if m.regions(op).is_empty() {
                self.simple_op(op, weight, masked);
                continue;
            }
            let divergent = self.shapes.is_divergent(op);
            let mut weight = weight;
            if let Some(repeat) = m.cast::<Loop>(op) {
                self.repeat(repeat, divergent);
                weight = (weight * ROUNDS).min(ROUNDS.powi(4));
            }
            self.found.vector_cost += if divergent { 3.0 * weight } else { 0.0 };
            for inner in m.inner_blocks(op) {
                with_stack(|| self.block(inner, weight, masked || divergent));
            }
        }
    }

    fn repeat(&mut self, repeat: Loop, divergent: bool) {
        let m = self.module;
        let varying = repeat
            .carried(m)
            .iter()
            .filter(|&&value| self.shapes.get(value) == Shape::Varying);
        self.found.carried = self.found.carried.max(varying.count());
        self.found.has_divergent_loop |= divergent;
        // A work-item that waits for another must not hold that one back in the same vector.
        let may_wait = |op| {
            m.effect(op) == Effect::Writes
                && m.regions(op).is_empty()
                && m.results(op).iter().any(|&v| m.is_used(v))
        };
        let ends_on_memory = || m.nested_ops(repeat.0).into_iter().any(may_wait);
        self.found.must_be_scalar |= divergent && ends_on_memory();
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
            AnyOp::Load(load) => self.access(op, m.ty(load.result(m)), weight, masked),
            AnyOp::Store(store) => self.access(op, m.ty(store.value(m)), weight, masked),
            _ if vectorize::is_serial(m, op) => {
                self.found.lane_by_lane_cost += 4.0 * self.native * weight;
                (3.0, 4.0 * self.native)
            }
            _ => match m.results(op) {
                &[result] if self.shapes.get(result) == Shape::Varying => {
                    self.found.vector_ops += 1;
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
        self.found.scalar_cost += scalar * weight;
        self.found.vector_cost += vector * weight;
    }

    fn access(&mut self, op: Op, ty: Type, weight: f32, masked: bool) -> (f32, f32) {
        let m = self.module;
        let parts = ty.lanes() as f32;
        let is_store = m.results(op).is_empty();
        self.found.loop_accesses |= weight > 1.0;
        let address = m.operands(op)[0];
        let access = Access::of(self.shapes.get(address), ty, is_store);
        let is_global = m.ty(address).address_space() == Some(AddressSpace::Global);
        // Neighbouring work-items share the line, so only vectors use all of it.
        let walks_column = weight > 1.0 && is_global && matches!(access, Access::Span { .. });

        let vector = match access {
            Access::Uniform => parts,
            Access::Span { step } => (step * step).min(3 * step.abs()) as f32,
            Access::PerLane => {
                let cost = self.native * (if masked { 4.0 } else { 2.0 } + parts / 2.0);
                self.found.lane_by_lane_cost += cost * weight;
                self.found.scatters = true;
                cost
            }
        };
        (if walks_column { MISS_COST } else { 1.0 }, vector)
    }
}
