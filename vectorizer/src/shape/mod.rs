//! How values differ between the work-items that run together, and where those part ways.
//!
//! A shape describes only the work-items that reach the value's definition together. So the
//! counter of a loop that they leave at different times is uniform, but its result is not.

pub mod pattern;
pub mod speculation;
pub mod speculation_sites;

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    self, AnyOp, Binary, BinaryKind, CallBuiltin, Cast, CastKind, Compare, Continue, Func, Loop,
    Offset, element_bits,
};
use kiln_ir::{Attr, Block, Effect, Module, Op, Trait, Type, Value, with_stack};
use rustc_hash::{FxHashMap, FxHashSet};

use self::pattern::{Pattern, Pieces};
use self::speculation::Speculation;
use crate::structure::{body_of, is_id, local_id_dimension};
use crate::{items, private, sub_groups};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Lane `n` holds lane 0's value plus `n` times this, wrapping. Pointers count bytes.
    Linear(i64),
    Varying,
}

impl Shape {
    pub const UNIFORM: Shape = Shape::Linear(0);

    pub fn stride(self) -> Option<i64> {
        match self {
            Shape::Linear(stride) => Some(stride),
            Shape::Varying => None,
        }
    }
}

/// The work-items that shapes compare. A shape says nothing of any wider set, so whoever decides
/// for a set must ask about that set.
#[derive(Clone, Copy)]
pub enum LaneSet {
    /// All of a group. A value is uniform or varying.
    Group,
    /// All of a group that differ only along this dimension.
    Line(usize),
    /// A vector or a tile: a power of two of neighbours along a dimension, at most
    /// [`MAX_WIDTH`](items::MAX_WIDTH), whose first local id is a multiple of their number.
    /// `fits_30_bits` is the launch fact of that name.
    Lanes {
        dimension: usize,
        fits_30_bits: bool,
    },
}

pub struct Shapes {
    lane_set: LaneSet,
    values: FxHashMap<Value, Shape>,
    /// The constructs whose exits work-items do not all take together.
    divergent: FxHashSet<Op>,
    /// The constructs that only some work-items may leave for a target further out.
    leaky: FxHashSet<Op>,
    /// The exits that all work-items which take them take at one time.
    sole_exits: FxHashSet<Op>,
    speculations: FxHashMap<Op, Speculation>,
    patterns: FxHashMap<Value, Pattern>,
    /// See [`Shapes::likely`].
    is_guess: bool,
    changed: bool,
}

impl Shapes {
    /// `root` is a scope or a kernel, and values from outside it are uniform.
    /// Ops in `candidates` may be given a [`Speculation`].
    pub fn of(module: &Module, root: Op, lane_set: LaneSet, candidates: &FxHashSet<Op>) -> Shapes {
        Shapes::solve(
            module,
            root,
            lane_set,
            candidates,
            FxHashMap::default(),
            false,
        )
    }

    /// The shapes that most vectors have: any op may be speculated on, and an id that is mended at
    /// the edge of the data, by a branch or a loop, still counts up. Whoever uses one must test it.
    pub fn likely(m: &Module, root: Op, lane_set: LaneSet) -> Shapes {
        let sites = speculation_sites::ops(m, root, true);
        Shapes::solve(m, root, lane_set, &sites, FxHashMap::default(), true)
    }

    /// With no speculation, and these shapes for values from outside.
    pub fn seeded(
        m: &Module,
        root: Op,
        lane_set: LaneSet,
        seeds: impl Iterator<Item = (Value, Shape)>,
    ) -> Shapes {
        Shapes::solve(
            m,
            root,
            lane_set,
            &FxHashSet::default(),
            seeds.collect(),
            false,
        )
    }

    fn solve(
        module: &Module,
        root: Op,
        lane_set: LaneSet,
        candidates: &FxHashSet<Op>,
        values: FxHashMap<Value, Shape>,
        is_guess: bool,
    ) -> Shapes {
        let mut shapes = Shapes {
            lane_set,
            values,
            divergent: FxHashSet::default(),
            leaky: FxHashSet::default(),
            sole_exits: FxHashSet::default(),
            speculations: FxHashMap::default(),
            patterns: FxHashMap::default(),
            is_guess,
            changed: true,
        };
        shapes.find_sole_exits(module, root);
        while std::mem::take(&mut shapes.changed) {
            shapes.visit(module, body_of(module, root), candidates);
        }
        shapes
    }

    /// The shapes that a whole kernel is likely to have under `fits_30_bits`. Nothing checks their
    /// speculations, so they may only choose between two ways that are both right.
    pub fn of_kernel(m: &Module, kernel: Func, dimension: usize) -> Shapes {
        let (candidates, fits_30_bits) = (speculation_sites::candidates(m, kernel.0, true), true);
        Shapes::of(
            m,
            kernel.0,
            LaneSet::Lanes {
                dimension,
                fits_30_bits,
            },
            &candidates,
        )
    }

    pub fn lane_set(&self) -> LaneSet {
        self.lane_set
    }

    pub fn get(&self, value: Value) -> Shape {
        self.values.get(&value).copied().unwrap_or(Shape::UNIFORM)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.get(value) == Shape::UNIFORM
    }

    pub fn is_divergent(&self, construct: Op) -> bool {
        self.divergent.contains(&construct)
    }

    pub fn is_leaky(&self, construct: Op) -> bool {
        self.leaky.contains(&construct)
    }

    pub fn is_sole_exit(&self, exit: Op) -> bool {
        self.sole_exits.contains(&exit)
    }

    /// What must be checked before the shape of `op`'s result may be trusted.
    pub fn speculation(&self, op: Op) -> Option<Speculation> {
        self.speculations.get(&op).copied()
    }

    pub fn pattern(&self, value: Value) -> Option<Pattern> {
        (self.patterns.get(&value).copied()).filter(|_| self.get(value) == Shape::Varying)
    }

    /// How an access of `width` lanes at `address` falls into contiguous pieces, if it does.
    pub fn pieces(&self, address: Value, ty: Type, is_store: bool, width: u32) -> Option<Pieces> {
        Pieces::of(self.pattern(address)?, ty, is_store, width)
    }

    fn fits_30_bits(&self) -> bool {
        matches!(
            self.lane_set,
            LaneSet::Lanes {
                fits_30_bits: true,
                ..
            }
        )
    }

    /// The most lanes that its speculations can hold for, where a constant says so.
    pub fn longest_speculation(&self) -> Option<u32> {
        self.speculations.values().filter_map(|it| it.period).min()
    }

    pub fn speculates(&self) -> bool {
        !self.speculations.is_empty()
    }

    /// The 32-bit value that `offset`'s index is widened from, if that may stand for the index.
    ///
    /// Under the fact `fits_30_bits`, the lanes that use the address have indices below 2^30 in
    /// size, so none wraps between them and lane 0, active or not, and sign extension is right for
    /// them all.
    pub fn narrow_index(&self, m: &Module, offset: Offset) -> Option<Value> {
        let narrow = widened_int(m, offset.index(m)).filter(|_| self.fits_30_bits())?;
        let stride = self.get(narrow).stride()?;
        (stride != 0 && stride.abs() <= 1 << 20).then_some(narrow)
    }

    fn find_sole_exits(&mut self, m: &Module, root: Op) {
        let mut groups: FxHashMap<(Op, bool), Vec<Op>> = FxHashMap::default();
        for op in m.nested_ops(root) {
            if let Some((target, _)) = cir::exit_of(m, op) {
                groups
                    .entry((target, m.is::<Continue>(op)))
                    .or_default()
                    .push(op);
            }
        }
        for ((target, continues), exits) in groups {
            let repeats = |exit| {
                m.ancestors(exit)
                    .take_while(|&op| op != target)
                    .any(|op| m.is::<Loop>(op))
            };
            if let [exit] = exits[..]
                && (continues || !m.is::<Loop>(target))
                && !repeats(exit)
            {
                self.sole_exits.insert(exit);
            }
        }
    }

    fn visit(&mut self, m: &Module, block: Block, candidates: &FxHashSet<Op>) {
        for op in m.ops(block) {
            if m.has_trait(op, Trait::Terminator) {
                self.visit_exit(m, op);
            } else if !m.regions(op).is_empty() {
                match AnyOp::of(m, op) {
                    AnyOp::If(branch) if !self.is_uniform(branch.condition(m)) => self.diverge(op),
                    AnyOp::Loop(repeat) => self.arrive(repeat.carried(m), repeat.inits(m), true),
                    _ => {}
                }
                for block in m.inner_blocks(op) {
                    with_stack(|| self.visit(m, block, candidates));
                }
            } else if let &[result] = m.results(op) {
                let mut shape = self.transfer(m, op);
                self.speculations.remove(&op);
                if shape == Shape::Varying
                    && candidates.contains(&op)
                    && let Some(speculation) = speculation::of(m, op, self)
                {
                    shape = Shape::Linear(speculation.stride);
                    self.speculations.insert(op, speculation);
                }
                self.values.insert(result, shape);
                if shape == Shape::Varying && matches!(self.lane_set, LaneSet::Lanes { .. }) {
                    match pattern::of(m, op, self) {
                        Some(pattern) => self.patterns.insert(result, pattern),
                        None => self.patterns.remove(&result),
                    };
                }
            }
        }
    }

    fn diverge(&mut self, construct: Op) {
        self.changed |= self.divergent.insert(construct);
    }

    fn visit_exit(&mut self, m: &Module, exit: Op) {
        let Some((target, values)) = cir::exit_of(m, exit) else {
            return;
        };
        let between = m.ancestors(exit).take_while(|&op| op != target);
        let left_by_some: Vec<Op> = between.skip_while(|&op| !self.is_divergent(op)).collect();
        if !left_by_some.is_empty() {
            self.diverge(target);
            self.leaky.extend(left_by_some);
        }
        let together = !self.is_divergent(target) || self.is_sole_exit(exit);
        let receivers = cir::receivers_of(m, exit, target);
        self.arrive(receivers, values, together);
    }

    fn arrive(&mut self, receivers: &[Value], values: &[Value], together: bool) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            let arriving = match self.get(value) {
                shape if together => shape,
                // A loop that mirrors an id at the edge may mirror every other one twice.
                Shape::Linear(stride) if self.is_guess && stride != 0 => {
                    Shape::Linear(stride.wrapping_abs())
                }
                _ => Shape::Varying,
            };
            let known = self.values.get(&receiver).copied();
            let joined = known.map_or(arriving, |known| self.join(known, arriving));
            self.changed |= known.unwrap_or(Shape::UNIFORM) != joined;
            self.values.insert(receiver, joined);
        }
    }

    fn join(&self, a: Shape, b: Shape) -> Shape {
        match (a, b) {
            _ if a == b => a,
            // The edge's own value, or a mirror image.
            (Shape::Linear(a), Shape::Linear(b)) if self.is_guess && (a == 0 || b == 0) => {
                Shape::Linear(a | b)
            }
            (Shape::Linear(a), Shape::Linear(b)) if self.is_guess && a == b.wrapping_neg() => {
                Shape::Linear(a.max(b))
            }
            _ => Shape::Varying,
        }
    }

    fn transfer(&self, m: &Module, op: Op) -> Shape {
        let kind = AnyOp::of(m, op);
        match (kind, self.lane_set) {
            (
                AnyOp::WorkItem(item),
                LaneSet::Lanes { dimension, .. } | LaneSet::Line(dimension),
            ) => {
                let is_along = local_id_dimension(m, op) == Some(dimension);
                return Shape::Linear((is_along && is_id(m, item)).into());
            }
            (AnyOp::Alloca(alloca), LaneSet::Lanes { .. }) => {
                return Shape::Linear(private::lane_stride(m, alloca).max(1) as i64);
            }
            (AnyOp::WorkItem(_) | AnyOp::Alloca(_), _) => return Shape::Varying,
            // Where there are such ops, a vector along x holds one sub-group.
            (_, LaneSet::Lanes { dimension: 0, .. })
                if cir::is_sub_group_op(m, op)
                    && sub_groups::lanes::is_uniform(m, op, |value| self.is_uniform(value)) =>
            {
                return Shape::UNIFORM;
            }
            _ => {}
        }
        // Lanes may make a volatile read all at one instant, but each has its own atomic.
        let shareable = m.effect(op) <= Effect::Reads || matches!(kind, AnyOp::Load(_));
        if shareable
            && m.operands(op)
                .iter()
                .all(|&operand| self.is_uniform(operand))
        {
            return Shape::UNIFORM;
        }
        let ty = m.ty(m.result(op));
        let stride = match kind {
            _ if ty.is_vector() => None,
            AnyOp::Binary(binary) => self.binary_stride(m, binary),
            AnyOp::Cast(cast) if keeps_stride(m, cast) => self.get(cast.input(m)).stride(),
            AnyOp::Offset(offset) => self.offset_stride(m, offset),
            AnyOp::Select(select) if self.is_decided_alike(m, select.condition(m)) => {
                let [a, b] = [select.if_true(m), select.if_false(m)].map(|arm| self.get(arm));
                self.join(a, b).stride()
            }
            AnyOp::CallBuiltin(call) if self.is_guess => self.mirrored_stride(m, call),
            _ => None,
        };
        let wrapped =
            |stride| Attr::int(stride, if ty.is_pointer() { Type::I64 } else { ty }).as_int();
        stride
            .and_then(wrapped)
            .map_or(Shape::Varying, Shape::Linear)
    }

    /// Whether all lanes take one side. A guess takes that of any comparison of ids.
    fn is_decided_alike(&self, m: &Module, condition: Value) -> bool {
        let is_linear = |&operand: &Value| self.get(operand) != Shape::Varying;
        let compares_ids = |compare: Compare| m.operands(compare.0).iter().all(is_linear);
        self.is_uniform(condition)
            || self.is_guess && m.defined_by(condition).is_some_and(compares_ids)
    }

    /// A guess at `abs(x)`, `max(x, -x)` and the like.
    fn mirrored_stride(&self, m: &Module, call: CallBuiltin) -> Option<i64> {
        match (call.builtin(m)?, m.operands(call.0)) {
            (Builtin::Abs, &[x]) => self.get(x).stride().map(i64::wrapping_abs),
            (Builtin::Min | Builtin::Max, &[x, y]) => self.join(self.get(x), self.get(y)).stride(),
            _ => None,
        }
    }

    fn binary_stride(&self, m: &Module, op: Binary) -> Option<i64> {
        let (lhs, rhs) = (op.lhs(m), op.rhs(m));
        let (stride, constant) = (self.get(lhs).stride()?, m.constant_int(rhs));
        // The bits below the stride's lowest are the same in all lanes.
        let high_bits = constant.map(|bits| bits >> stride.trailing_zeros().min(63));
        match op.kind(m) {
            BinaryKind::And if high_bits == Some(-1) => Some(stride),
            BinaryKind::And if high_bits == Some(0) => Some(0),
            BinaryKind::Or | BinaryKind::Xor if high_bits == Some(0) => Some(stride),
            BinaryKind::Add => Some(stride.wrapping_add(self.get(rhs).stride()?)),
            BinaryKind::Sub => Some(stride.wrapping_sub(self.get(rhs).stride()?)),
            BinaryKind::Mul => Some(stride.wrapping_mul(constant?)),
            BinaryKind::Shl => Some(stride.wrapping_shl(constant? as u32)),
            BinaryKind::Xor if constant == Some(-1) => Some(stride.wrapping_neg()),
            // A vector starts at a multiple of its width, so it never crosses this modulus.
            BinaryKind::And
                if constant == Some(i64::from(items::MAX_WIDTH) - 1)
                    && matches!(self.lane_set, LaneSet::Lanes { .. }) =>
            {
                let id = m.defining_op(lhs)?;
                local_id_dimension(m, id).map(|_| stride)
            }
            _ => None,
        }
    }

    fn offset_stride(&self, m: &Module, op: Offset) -> Option<i64> {
        let index = self
            .get(self.narrow_index(m, op).unwrap_or(op.index(m)))
            .stride()?;
        Some(
            self.get(op.base(m))
                .stride()?
                .wrapping_add(index.wrapping_mul(op.scale(m) as i64)),
        )
    }
}

/// The `int` or `uint` that `value` is an extension of.
pub fn widened_int(m: &Module, value: Value) -> Option<Value> {
    let cast = m.defined_by::<Cast>(value)?;
    let extends = matches!(cast.kind(m), CastKind::SExt | CastKind::ZExt);
    Some(cast.input(m)).filter(|&input| extends && m.ty(input) == Type::I32)
}

fn keeps_stride(m: &Module, cast: Cast) -> bool {
    match cast.kind(m) {
        CastKind::Trunc => m.ty(cast.result(m)) != Type::I1,
        CastKind::SExt => {
            element_bits(m, m.ty(cast.input(m))) == element_bits(m, m.ty(cast.result(m)))
        }
        CastKind::PointerToIndex | CastKind::IndexToPointer | CastKind::AddressSpace => true,
        _ => false,
    }
}
