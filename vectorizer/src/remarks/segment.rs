//! The remarks on one segment: how it runs, and what its accesses and branches have become in the
//! copy that most work-items take.

use kiln_dialects::cir::{AnyOp, BinaryKind, Scope};
use kiln_ir::{Module, Op, Span, Type};
use rustc_hash::FxHashSet;

use super::{RemarkKind, Remarks, causes, is_private};
use crate::items::Items;
use crate::items::MAX_WIDTH;
use crate::packing;
use crate::plan::{Goal, Obstacle, Plan};
use crate::row_loops::is_independent_row_loop;
use crate::scalar_arms;
use crate::shape::{Shapes, speculation_sites};
use crate::strips::lane_loops;
use crate::structure::ends_loop;
use crate::vectorize::{self, AccessPattern, Site};

struct Describer<'a> {
    remarks: &'a mut Remarks,
    m: &'a Module,
    shapes: Shapes,
    goal: Goal,
    /// The launch's dimension that lanes run along.
    dimension: usize,
    packed: FxHashSet<Op>,
    /// The ops in loops that are left to LLVM.
    in_row_loops: FxHashSet<Op>,
}

pub(crate) fn describe_segment(
    remarks: &mut Remarks,
    m: &Module,
    segment: Scope,
    items: &Items,
    goal: Goal,
    plan: Result<&Plan, Obstacle>,
    neighbours: u32,
) {
    let ops = m.nested_ops(segment.0);
    let work = ops
        .iter()
        .filter(|&&op| is_work(m, op))
        .map(|&op| m.span(op));
    // What the kernel calls stands before it in the source.
    let place = match work.min_by_key(|span| (span.start < remarks.kernel.start, span.start)) {
        _ if !remarks.has_barriers => remarks.kernel,
        Some(first) => Span::new(first.start, first.start),
        None => return,
    };
    let (dimension, fits_30_bits) = (items.lane_dimension(), goal.fits_30_bits);
    let speculates = match plan {
        Ok(plan) => plan.tile.is_some() || plan.versions[0].speculates,
        Err(_) => !goal.is_large,
    };
    let candidates = speculates.then(|| speculation_sites::candidates(m, segment.0, fits_30_bits));
    let lane_set = goal.lane_set(items);
    let shapes = Shapes::of(m, segment.0, lane_set, &candidates.unwrap_or_default());
    let packs = plan
        .as_ref()
        .is_ok_and(|plan| plan.packs)
        .then(|| packing::find(m, segment, &shapes));
    let packs = packs.unwrap_or_default().into_values();
    let arms = plan.as_ref().map_or(&[][..], |plan| &plan.scalar_arms);
    let in_arms = FxHashSet::from_iter(arms.iter().flat_map(|&arm| scalar_arms::ops(m, arm)));
    let branches = FxHashSet::from_iter(arms.iter().filter_map(|&arm| m.block_owner(arm)));
    let mut describer = Describer {
        dimension: match dimension {
            0 => remarks.turned,
            _ if dimension == remarks.turned => 0,
            _ => dimension,
        },
        remarks,
        m,
        shapes,
        goal,
        packed: packs.flat_map(|pack| pack.loads).collect(),
        in_row_loops: FxHashSet::default(),
    };
    match plan {
        Ok(plan) => describer.vectorised(place, plan),
        Err(_) if ops.iter().any(|&op| lane_loops::width_of(m, op).is_some()) => {
            let message = "work-items run one at a time, as their own loops fill the vectors";
            describer.remarks.add(place, RemarkKind::Fact, message);
        }
        Err(obstacle) => describer.scalar(place, obstacle, goal),
    }
    if plan.is_err() && neighbours > 1 {
        let message =
            format!("{neighbours} work-items are interleaved, as each waits for its own results");
        describer.remarks.add(place, RemarkKind::Fact, message);
    }
    for op in ops {
        match plan {
            Err(_) if let Some(width) = lane_loops::width_of(m, op) => {
                let message = format!("this loop is vectorised, {width} rounds at a time");
                describer.remarks.add(m.span(op), RemarkKind::Fact, message);
            }
            Ok(_) if in_arms.contains(&op) => {}
            Ok(_) if branches.contains(&op) => {
                let message =
                    "divergent branch: a side runs as scalar code, for each lane that takes it";
                describer
                    .remarks
                    .add(m.span(op), RemarkKind::Divergent, message);
            }
            Ok(_) => describer.op(op),
            Err(Obstacle::Loses) if describer.is_left_to_llvm(op) => {}
            Err(Obstacle::Loses) => describer.lane_by_lane(op),
            Err(_) => {}
        }
    }
}

/// Whether `op` is more than the bookkeeping that splitting at barriers adds.
fn is_work(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Load(_) | AnyOp::Store(_) => !is_private(m, op),
        AnyOp::Binary(binary) => binary.kind(m).is_float(),
        AnyOp::Loop(_) | AnyOp::CallBuiltin(_) => true,
        _ => vectorize::is_serial(m, op),
    }
}

impl Describer<'_> {
    fn extent(&self) -> &'static str {
        match self.remarks.has_barriers {
            true => " from here to the next barrier",
            false => "",
        }
    }

    fn vectorised(&mut self, place: Span, plan: &Plan) {
        let (width, rows) = (
            plan.widest(),
            plan.tile.as_ref().map_or(1, |tile| tile.height),
        );
        let (extent, dimension) = (self.extent(), self.dimension);
        let mut message =
            format!("vectorised{extent}: {width} work-items at a time along dimension {dimension}");
        if rows > 1 {
            message += &format!(", in {rows} rows that share their loads");
        }
        let kind = RemarkKind::Vectorised { width, rows };
        self.remarks.add(place, kind, message);
        if plan.goal.is_large && plan.goal.choices.vector_width.is_none() {
            let message =
                "the kernel is too large for wider vectors and for a fast path without masks";
            (self
                .remarks
                .add(self.remarks.kernel, RemarkKind::Missed, message))
            .advise("unroll less, or split the kernel");
        }
    }

    fn scalar(&mut self, place: Span, obstacle: Obstacle, goal: Goal) {
        let (place, reason, advice) = match obstacle {
            Obstacle::Op(op) => {
                let (reason, advice) = causes::of_scalar_op(self.m, op);
                (self.m.span(op), reason, advice)
            }
            Obstacle::OneLane if goal.choices.vector_width == Some(1) => (
                place,
                "the schedule asks for width 1",
                "take that out of the schedule",
            ),
            Obstacle::OneLane => (
                place,
                "a work-group has one work-item",
                "use a local size of 16 or more",
            ),
            Obstacle::LargeArrays => (
                place,
                "the private arrays are too large to copy for each lane",
                "keep that data in a buffer",
            ),
            Obstacle::OwnVectors => {
                let message = "work-items run one at a time, as their own vectors fill a register";
                self.remarks.add(place, RemarkKind::Fact, message);
                return;
            }
            Obstacle::Loses => (
                place,
                "vectors would be slower, as too much goes lane by lane",
                "remove any gathers, scatters and serial operations that are marked",
            ),
        };
        let message = format!("not vectorised{}: {reason}", self.extent());
        (self.remarks.add(place, RemarkKind::Scalar, message)).advise(advice);
    }

    /// Whether `op` is in a loop that is better vectorised across its rounds than across lanes.
    fn is_left_to_llvm(&mut self, op: Op) -> bool {
        let m = self.m;
        if is_independent_row_loop(m, op) {
            let message = "its rounds are independent, so LLVM may vectorise this loop instead";
            self.remarks.add(m.span(op), RemarkKind::Fact, message);
            self.in_row_loops.extend(m.nested_ops(op));
        }
        self.in_row_loops.contains(&op)
    }

    fn op(&mut self, op: Op) {
        let (m, span) = (self.m, self.m.span(op));
        if let Some((access, ty, verb)) = self.access(op) {
            let (kind, message) = match access {
                _ if self.packed.contains(&op) => (
                    RemarkKind::Packed,
                    "load from a contiguous copy that the rows share".into(),
                ),
                AccessPattern::PerLane => return self.lane_by_lane(op),
                _ if is_private(m, op) => return,
                AccessPattern::Uniform => (
                    RemarkKind::Uniform,
                    format!("uniform {verb}: one place for all lanes"),
                ),
                AccessPattern::Span { step } if step.unsigned_abs() == u64::from(ty.lanes()) => {
                    let order = if step < 0 { ", backwards" } else { "" };
                    (RemarkKind::Contiguous, format!("contiguous {verb}{order}"))
                }
                AccessPattern::Span { step } => (
                    RemarkKind::Strided,
                    format!("strided {verb}: lanes are {step} elements apart"),
                ),
            };
            self.remarks.add(span, kind, message);
        } else if self.shapes.speculation(op).is_some() {
            self.speculation(op);
        } else if self.shapes.is_divergent(op) && self.remarks.constructs.contains(&span) {
            self.divergent(op);
        } else {
            self.lane_by_lane(op);
        }
    }

    fn access(&self, op: Op) -> Option<(AccessPattern, Type, &'static str)> {
        let site = Site::of(self.m, op)?;
        let (cpu, width) = (self.goal.isa.cpu(), self.goal.native_width());
        let pattern = site.pattern(self.m, &self.shapes, cpu, width);
        Some((
            pattern,
            site.ty,
            if site.is_store { "store" } else { "load" },
        ))
    }

    fn lane_by_lane(&mut self, op: Op) {
        let (m, span) = (self.m, self.m.span(op));
        if let Some((AccessPattern::PerLane, ty, verb)) = self.access(op) {
            if self
                .shapes
                .pieces(m.operands(op)[0], ty, verb == "store", MAX_WIDTH)
                .is_some()
            {
                let message = format!("{verb} in a few contiguous pieces");
                self.remarks
                    .add(m.span(op), RemarkKind::Contiguous, message);
                return;
            }
            let kind = match m.results(op) {
                [] => RemarkKind::Scatter,
                _ => RemarkKind::Gather,
            };
            let (cause, advice) =
                causes::of_gather(m, m.operands(op)[0], &self.shapes, self.dimension);
            (self
                .remarks
                .add(span, kind, format!("{}: {cause}", kind.name())))
            .advise(advice);
        } else if vectorize::is_serial(m, op) {
            let what = match AnyOp::of(m, op) {
                AnyOp::Atomic(_) | AnyOp::CompareExchange(_) => "atomic",
                AnyOp::CopyBytes(_) | AnyOp::Fill(_) => "struct or array copy",
                _ => "call",
            };
            (self.remarks).add(
                span,
                RemarkKind::Serial,
                format!("{what}, with no vector form"),
            );
        }
    }

    fn speculation(&mut self, op: Op) {
        use BinaryKind::{And, SRem, URem, Xor};
        let m = self.m;
        let claim = match AnyOp::of(m, op) {
            AnyOp::CallBuiltin(_) | AnyOp::Select(_) => "leaves its value unclamped",
            AnyOp::Binary(binary) if binary.kind(m) == Xor => {
                "keeps neighbouring work-items in order"
            }
            AnyOp::Binary(binary)
                if matches!(binary.kind(m), SRem | URem | And)
                    && !self.shapes.is_uniform(m.result(op)) =>
            {
                "does not wrap within a vector"
            }
            AnyOp::Cast(_) => "does not overflow within a vector",
            _ => "is the same for all work-items of a vector",
        };
        let message = format!(
            "the fast path assumes that this {claim}; other vectors run slower code, so keep them rare"
        );
        self.remarks
            .add(m.span(op), RemarkKind::Speculation, message);
    }

    fn divergent(&mut self, op: Op) {
        let (m, span) = (self.m, self.m.span(op));
        match AnyOp::of(m, op) {
            AnyOp::Loop(_) => {
                let message = "divergent loop: a vector goes on until its last lane is done";
                self.remarks.add(span, RemarkKind::Divergent, message);
            }
            AnyOp::If(branch)
                if !self.shapes.is_uniform(branch.condition(m)) && !ends_loop(m, op) =>
            {
                let message = "divergent branch: each side that any lane takes runs, with masks";
                let remark = self.remarks.add(span, RemarkKind::Divergent, message);
                if causes::is_missed_speculation(m, branch.condition(m), &self.shapes) {
                    remark.advise(causes::SPECULATE_SOONER);
                }
            }
            _ => {}
        }
    }
}
