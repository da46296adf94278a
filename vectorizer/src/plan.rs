//! Chooses how to run a segment: how many work-items a vector holds, and in what order.

use kiln_abi::host::{Lean, MIN_PACKING_ROWS};
use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::{AnyOp, Func, Scope, is_sub_group_op};
use kiln_ir::{Block, Module, Op};
use rustc_hash::FxHashSet;

use crate::choices::Choices;
use crate::coarsen::Rows;
use crate::cost::CostEstimate;
use crate::items::{Items, MAX_WIDTH};
use crate::pressure::most_live;
use crate::shape::speculation_sites;
use crate::shape::{LaneSet, Shapes};
use crate::sub_groups;

/// With more vector ops than this, a segment has work enough to hide latency by itself.
const LONG_SEGMENT: u32 = 600;

/// See [`is_large`].
const LARGE_KERNEL: usize = 4000;

/// With fewer, more copies of it cost little time to compile.
const SHORT_SEGMENT: u32 = 150;

/// With fewer, it waits for its own results unless it has several registers to a value.
const LIGHT_SEGMENT: u32 = 40;

/// With more, they wait for each other no longer, and further registers only cost compile time.
const MANY_SPLIT_ACCESSES: u32 = 4;

/// Longer rows of a group gain more from running together as a tile than from sharing a register.
const NARROW_ROW: u32 = 4;
/// Rows run together if they have this much of their work in common.
const MIN_SHARED_WORK: f32 = 0.2;
/// With this much, they do even where registers run short.
const MOSTLY_SHARED_WORK: f32 = 0.5;

/// The cost of vectors over that of scalar code: from where the model may be wrong, and from where not.
const UNSURE_SHARE: f32 = 0.5;
const HOPELESS_SHARE: f32 = 2.5;

/// From these on, scattered accesses are most of a segment's time, and of its compile time.
const SCATTERED_SHARE: f32 = 0.8;
const MANY_SCATTERED: u32 = 40;

/// One copy of a segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LoopVersion {
    pub width: u32,
    /// It speculates, and gives work-items up to the next version when a check fails.
    pub speculates: bool,
    /// It can take fewer work-items than it has lanes.
    pub masked: bool,
}

/// Several rows of work-items at once, each a vector wide. With a width of 1 they lie along the lanes.
pub struct Tile {
    pub rows: Rows,
    pub height: u32,
    pub width: u32,
}

pub struct Plan {
    /// Tried before the versions, which take the rows that it gives up one by one.
    pub tile: Option<Tile>,
    /// From the fastest to the most general. Each width is a multiple of the next.
    pub versions: Vec<LoopVersion>,
    /// The lanes' loop goes outside the others, so that the rows of a group share their columns.
    pub columns_first: bool,
    /// So many rows follow each other in one column that they repay packs.
    pub packs: bool,
    /// See [`crate::scalar_arms`].
    pub scalar_arms: Vec<Block>,
    pub lane_set: LaneSet,
    pub goal: Goal,
}

impl Plan {
    /// Whether each vector is one whole row.
    pub fn runs_by_row(&self, items: &Items) -> bool {
        let mut widths = self.versions.iter().map(|version| version.width);
        self.tile.is_none() && widths.all(|width| Some(width) == items.known_extent(0))
    }

    /// Its tile then holds neighbours, which are [interleaved](crate::interleave).
    pub fn is_scalar(&self) -> bool {
        self.widest() == 1
    }

    /// How many neighbouring work-items run together.
    pub fn neighbours(&self) -> u32 {
        match &self.tile {
            Some(tile) if self.is_scalar() => tile.height,
            _ => self.widest(),
        }
    }

    pub fn widest(&self) -> u32 {
        self.tile
            .as_ref()
            .map_or(self.versions[0].width, |tile| tile.width)
    }
}

/// What all segments of a kernel are planned for.
#[derive(Clone, Copy)]
pub struct Goal {
    pub isa: VectorIsa,
    /// The launch fact of that name.
    pub fits_30_bits: bool,
    pub choices: Choices,
    /// The kernel is so large that each segment gets at most one vector copy.
    pub is_large: bool,
    pub keeps_own_vectors: bool,
    /// The launch fact of that name.
    pub few_lanes: bool,
}

impl Goal {
    pub fn lane_set(self, items: &Items) -> LaneSet {
        LaneSet::Lanes {
            dimension: items.lane_dimension(),
            fits_30_bits: self.fits_30_bits,
        }
    }

    /// There are none where testing accesses against them would be wrong, or too much code.
    pub fn likely_shapes(self, m: &Module, segment: Scope, items: &Items) -> Option<Shapes> {
        (self.fits_30_bits && !self.is_large)
            .then(|| Shapes::likely(m, segment.0, self.lane_set(items)))
    }

    /// The longest rows of a group that are better put together in one vector. `waits` tells whether
    /// a single register would [wait](CostEstimate::waits).
    pub fn narrow_row(self, waits: impl FnOnce() -> bool) -> u32 {
        match self.native_width() {
            _ if self.keeps_own_vectors || self.choices.coarsening.is_some() => 0,
            _ if self.choices.leans(Lean::Narrow) => 0,
            native if self.choices.leans(Lean::Wide) || waits() => native,
            native => (native / 2).min(NARROW_ROW),
        }
    }

    /// The registers to a value, where the model would take `usual`.
    pub fn leaning(self, usual: u32) -> u32 {
        match usual {
            _ if self.choices.leans(Lean::Narrow) => usual.div_ceil(2),
            _ if self.choices.leans(Lean::Wide) => 2 * usual,
            _ => usual,
        }
    }

    /// The lanes of 32 bits in a register.
    pub fn native_width(self) -> u32 {
        self.isa.cpu().register_bits / 32
    }

    fn registers(self) -> usize {
        self.isa.cpu().registers
    }
}

/// LLVM takes more than linear time, so further copies of such a kernel would cost seconds.
pub fn is_large(m: &Module, kernel: Func) -> bool {
    let code_size = |op| match AnyOp::of(m, op) {
        AnyOp::Barrier(_) => 30,
        _ if is_sub_group_op(m, op) => 10,
        AnyOp::Load(_) | AnyOp::Store(_) | AnyOp::If(_) | AnyOp::Loop(_) => 5,
        _ => 1,
    };
    m.nested_ops(kernel.0)
        .into_iter()
        .map(code_size)
        .sum::<usize>()
        > LARGE_KERNEL
}

/// Why a segment is best, or only right, as scalar code.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Op(Op),
    OneLane,
    /// The source's vectors have been kept.
    OwnVectors,
    /// Each lane would need a copy of them.
    LargeArrays,
    /// Vectors would cost more.
    Loses,
}

pub fn choose(m: &Module, segment: Scope, items: &Items, goal: Goal) -> Result<Plan, Obstacle> {
    if goal.keeps_own_vectors {
        return Err(Obstacle::OwnVectors);
    }
    let (dimension, native, chosen) = (
        items.lane_dimension(),
        goal.native_width(),
        goal.choices.vector_width,
    );
    let lane_set = goal.lane_set(items);
    let candidates = speculation_sites::candidates(m, segment.0, goal.fits_30_bits);
    let shapes = Shapes::of(m, segment.0, lane_set, &candidates);
    let rows = (dimension == 0 && items.size[1].is_multiple_of(2))
        .then(|| Rows::of(m, segment, &shapes, &candidates));
    let rows = rows.filter(|rows| !rows.shapes.is_divergent(segment.0));
    let likely = goal.likely_shapes(m, segment, items);
    let mut estimate = CostEstimate::of(
        m,
        segment.0,
        &shapes,
        rows.as_ref().map(|rows| &rows.shapes),
        likely.as_ref(),
        goal.isa.cpu(),
    );

    if estimate.vector_ops > LONG_SEGMENT {
        estimate.add_stalls_of_whole(m, segment);
    }

    if sub_groups::has_ops(m, segment.0) {
        let speculates = shapes.speculates() && goal.choices.may_speculate && !goal.is_large;
        let version = |speculates| LoopVersion {
            width: items.size[0],
            speculates,
            masked: false,
        };
        let versions = speculates.then(|| version(true)).into_iter();
        return estimate.must_be_scalar.map(Obstacle::Op).map_or(
            Ok(Plan {
                tile: None,
                versions: versions.chain([version(false)]).collect(),
                columns_first: false,
                packs: false,
                scalar_arms: estimate.scalar_arms,
                lane_set,
                goal,
            }),
            Err,
        );
    }
    let extent = items.known_extent(dimension);
    let longest = extent
        .map_or(MAX_WIDTH, u32::next_power_of_two)
        .min(chosen.unwrap_or(MAX_WIDTH));
    let narrow = native.min(longest);
    let loses = chosen.is_none() && loses(&estimate, narrow, goal);
    match estimate.must_be_scalar {
        _ if narrow == 1 || goal.few_lanes && chosen.is_none() => return Err(Obstacle::OneLane),
        Some(op) => return Err(Obstacle::Op(op)),
        None if loses => return Err(Obstacle::Loses),
        None => {}
    }
    let fused = items.is_fused;
    let columns_first = fused && (estimate.loop_accesses || estimate.scatters);
    let plan = |tile, versions, fastest: &CostEstimate| {
        Ok(Plan {
            tile,
            versions,
            columns_first,
            packs: columns_first && items.size[1] >= MIN_PACKING_ROWS,
            scalar_arms: fastest.scalar_arms.clone(),
            lane_set,
            goal,
        })
    };
    let is_large = goal.is_large || estimate.has_calls;
    if !goal.choices.may_speculate && !is_large {
        return plan(None, vec![general_version(narrow, extent)], &estimate);
    }
    let unspeculated = || {
        let shapes = Shapes::of(m, segment.0, lane_set, &FxHashSet::default());
        CostEstimate::of(m, segment.0, &shapes, None, None, goal.isa.cpu())
    };
    if is_large && chosen.is_none() {
        let unmasked = |width| LoopVersion {
            width,
            speculates: false,
            masked: false,
        };
        let has_rest = extent.is_none_or(|extent| extent % narrow != 0);
        let versions = [unmasked(narrow)]
            .into_iter()
            .chain(has_rest.then(|| unmasked(1)));
        let unspeculated = unspeculated();
        let repays = unspeculated.lane_by_lane_cost + unspeculated.arm_cost
            < unspeculated.total() / 2.0
            || goal.choices.leans(Lean::Vector);
        return match repays {
            true => plan(None, versions.collect(), &unspeculated),
            false => Err(Obstacle::Loses),
        };
    }
    let live = most_live(m, segment.0, &shapes);
    let registers = goal.leaning(registers_per_value(&estimate, live, goal, fused));
    let mut wide = chosen.unwrap_or(native * registers).min(longest);
    if let Some(period) = shapes.longest_speculation().filter(|_| chosen.is_none()) {
        wide = wide.min(narrow.max(1 << period.max(1).ilog2()));
    }
    while wide > narrow && extent.is_some_and(|extent| extent % wide != 0 && extent < 4 * wide) {
        wide /= 2;
    }
    let unspeculated = shapes.speculates().then(unspeculated);
    let gain = (unspeculated.as_ref()).map(|other| other.total() / estimate.total().max(1.0));
    let general = unspeculated.as_ref().unwrap_or(&estimate);
    // A loop that waits for its own results takes two registers in the time of one.
    let is_waiting =
        general.carried > 0 && general.lane_by_lane_cost == 0.0 && has_room(general, goal);
    // So does a long segment that waits, whose general version is its only one.
    let is_waiting = is_waiting || general.vector_ops > LONG_SEGMENT && registers > 1;
    let last = if is_waiting {
        wide.min(2 * narrow)
    } else {
        narrow
    };
    let versions = versions(&estimate, [wide, last], extent, gain);
    let tile = rows
        .filter(|_| !versions[0].masked)
        .and_then(|rows| tile(&estimate, rows, [wide, narrow], items, goal));
    match tile {
        Some(_) => plan(tile, vec![general_version(narrow, extent)], &estimate),
        None if versions[0].speculates => plan(None, versions, &estimate),
        None => plan(None, versions, general),
    }
}

/// Whether a segment with ops of sub-groups is to run with a sub-group in each vector.
pub fn suits_lanes(m: &Module, segment: Scope, items: &Items, goal: Goal) -> bool {
    let (width, lane_set) = (items.size[0], goal.lane_set(items));
    let estimate = |candidates: &FxHashSet<Op>| {
        let shapes = Shapes::of(m, segment.0, lane_set, candidates);
        CostEstimate::of(m, segment.0, &shapes, None, None, goal.isa.cpu())
    };
    let usual = estimate(&speculation_sites::candidates(
        m,
        segment.0,
        goal.fits_30_bits,
    ));
    let is_wanted = match goal.choices.vector_width {
        Some(chosen) => chosen == width,
        None if goal.choices.leans(Lean::Narrow) || goal.choices.leans(Lean::Wide) => false,
        None => !goal.few_lanes && !loses(&usual, width.min(goal.native_width()), goal),
    };
    is_wanted
        && !goal.keeps_own_vectors
        && estimate(&FxHashSet::default()).must_be_scalar.is_none()
        && usual.must_be_scalar.is_none()
}

/// Whether vectors of `width` lanes would be slower than scalar code.
fn loses(estimate: &CostEstimate, width: u32, goal: Goal) -> bool {
    let share = estimate.vector_cost / (estimate.scalar_cost * width as f32);
    // The model knows neither how many lanes are active, nor which rows share a cache's sets.
    if goal.choices.leans(Lean::Scalar) {
        return share > UNSURE_SHARE || estimate.scatters || estimate.has_divergent_loop;
    }
    // Where it is unsure, scalar code comes first. It is never far behind another compiler's, and
    // with no gathers LLVM takes ten times as long over many scattered accesses. But in a search it
    // waits for each.
    let is_long = estimate.scattered_elements > MANY_SCATTERED && !goal.isa.cpu().has_fast_gathers;
    let scattered = estimate.scattered_cost / estimate.vector_cost;
    let is_unsure =
        scattered > SCATTERED_SHARE && !estimate.searches && (share > UNSURE_SHARE || is_long);
    (share > 1.0 || is_unsure) && !(goal.choices.leans(Lean::Vector) && share < HOPELESS_SHARE)
}

/// Several registers to a value hide the latency of dependent instructions and share the
/// scalar work, until they spill, or too many lanes idle or fail a speculation together.
fn registers_per_value(estimate: &CostEstimate, live: usize, goal: Goal, fused: bool) -> u32 {
    let mostly_scalar = estimate.lane_by_lane_cost > estimate.vector_cost / 2.0;
    // Each lane then streams through a cache line of its own, and many lines may share a set.
    let has_own_lines = estimate.has_blocks
        && (estimate.vector_ops > LIGHT_SEGMENT
            || estimate.scattered_elements as usize >= goal.registers()
            || estimate.loop_accesses && estimate.stalls == 0.0);
    // Two vectors overlap their cache misses, or use whole lines.
    let misses = (estimate.searches || estimate.walks_columns) && 2 * live <= goal.registers();
    if estimate.chases && has_room(estimate, goal) {
        return 2;
    }
    if mostly_scalar
        || has_own_lines
        || estimate.split_accesses > MANY_SPLIT_ACCESSES
        || estimate.divides_divergently
        || estimate.vector_ops > LONG_SEGMENT
        || estimate.carried > goal.registers() / 2
        || live > goal.registers()
    {
        return 1 + u32::from(misses || estimate.waits() && live <= goal.registers());
    }
    // The edges of a fused launch fail speculations, and take a whole vector with them.
    if has_room(estimate, goal) && (estimate.carried > 0 || !fused) && !estimate.has_blocks {
        4
    } else {
        2
    }
}

/// Whether the segment can take four times the work-items at once.
pub fn has_room(estimate: &CostEstimate, goal: Goal) -> bool {
    estimate.carried <= goal.registers() / 8
        && estimate.vector_ops < SHORT_SEGMENT
        && !estimate.has_divergent_loop
}

fn tile(
    estimate: &CostEstimate,
    rows: Rows,
    [wide, narrow]: [u32; 2],
    items: &Items,
    goal: Goal,
) -> Option<Tile> {
    let shares = |part: f32| estimate.shared_work >= part * estimate.work;
    let is_bearable = estimate.vector_ops < LONG_SEGMENT
        && estimate.carried <= goal.registers() / 4
        && !estimate.has_divergent_loop;
    let repays = estimate.vector_ops > 0
        && (shares(MIN_SHARED_WORK) && has_room(estimate, goal)
            || shares(MOSTLY_SHARED_WORK) && is_bearable);
    let wanted = goal.choices.coarsening.unwrap_or(match repays {
        _ if goal.choices.leans(Lean::Flat) => 1,
        true if goal.choices.leans(Lean::Tall) => 8,
        true => 4,
        false if goal.choices.leans(Lean::Tall) && estimate.shared_work > 0.0 => 2,
        false => 1,
    });
    let height = wanted.min(1 << items.size[1].trailing_zeros());
    // Half the registers hold what the loops carry.
    let room = (goal.registers() / 2 / estimate.carried.max(1)) as u32 / height;
    let fitting = if goal.choices.vector_width.is_some() {
        wide
    } else {
        narrow << room.max(1).ilog2()
    };
    (height > 1).then(|| Tile {
        rows,
        height,
        width: wide.min(fitting),
    })
}

fn general_version(width: u32, extent: Option<u32>) -> LoopVersion {
    LoopVersion {
        width,
        speculates: false,
        masked: extent.is_none_or(|extent| extent % width != 0),
    }
}

/// `gain` is how many times faster speculation makes the segment, if it has a site for that.
fn versions(
    estimate: &CostEstimate,
    [wide, narrow]: [u32; 2],
    extent: Option<u32>,
    gain: Option<f32>,
) -> Vec<LoopVersion> {
    let leaves_rest = |width| extent.is_none_or(|extent| extent % width != 0);
    let whole = |width| LoopVersion {
        width,
        speculates: gain.is_some(),
        masked: false,
    };
    let general = general_version(narrow, extent);
    // A second copy of a long segment must win more than a few masks, to repay its compilation.
    let one_copy_serves = estimate.vector_ops > LONG_SEGMENT && gain.is_none_or(|gain| gain < 1.1);
    if one_copy_serves || extent.is_some_and(|extent| extent < wide) {
        vec![general]
    } else if gain.is_none() && !leaves_rest(wide) {
        vec![whole(wide)]
    } else if wide > narrow
        && estimate.vector_ops < SHORT_SEGMENT
        && (estimate.loop_accesses || estimate.vector_ops > LIGHT_SEGMENT)
        && gain.is_some_and(|gain| gain > 2.0)
    {
        vec![whole(wide), whole(narrow), general]
    } else {
        vec![whole(wide), general]
    }
}
