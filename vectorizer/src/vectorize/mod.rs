//! Makes a copy of a segment that runs one vector of work-items.
//!
//! A linear value becomes a scalar, that of lane 0, and a varying one becomes a vector. Only
//! divergent constructs need a mask. Code runs only while some lane is active, so what is uniform
//! runs unmasked.

mod access;
mod bundles;
mod calls;
mod checks;
mod contiguity;
mod control;
mod gathers;
mod memory;
mod packs;
mod peeling;
mod pieces;
mod prefetch;
mod serial;
mod slabs;
mod spans;
mod tables;
mod transpose;
mod unmasking;
mod values;
mod windows;

use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::{AnyOp, Build, Offset, Predicate, Scope, Select, Splat, is_sub_group_op};
use kiln_ir::{Block, Builder, Effect, Module, Op, OpState, Trait, Type, Value, with_stack};
use rustc_hash::FxHashMap;

pub use self::access::{AccessPattern, Site};
pub use self::calls::VectorForms;
pub use self::prefetch::Lead;
pub use self::tables::may_be_table;
pub use self::transpose::{BLOCK_SIZE, has_blocks};
use self::values::Lanes;
pub use self::windows::repays_windows;
use crate::packing::Pack;
use crate::shape::speculation::Check;
use crate::shape::{Shape, Shapes};
use crate::storage::Storage;
use crate::structure::{allow_wrapping, local_id_dimension, prints};
use crate::sub_groups;
use crate::templates::CallCost;
use kiln_optimizer::constructs::is_construct;

/// One vector of work-items.
pub struct LaneBlock {
    /// The local ids of lane 0.
    pub ids: [Value; 3],
    /// The one that the lanes lie along.
    pub dimension: usize,
    pub width: u32,
    /// How many work-items are left, if that may be fewer than `width`.
    pub count: Option<Value>,
    /// Where to break to when a speculation fails.
    pub give_up: Option<Value>,
    /// Most work-items run here, so more code is worth some speed.
    pub is_hot: bool,
    /// See [`repays_windows`].
    pub tries_windows: bool,
    pub isa: VectorIsa,
    /// The launch fact of that name.
    pub fits_30_bits: bool,
    /// See [`Shapes::likely`].
    pub likely_shapes: Option<Shapes>,
    /// The accesses that fetch ahead.
    pub leaders: FxHashMap<Op, Lead>,
    /// By loop.
    pub packs: FxHashMap<Op, Pack>,
}

pub fn emit(
    b: &mut Builder,
    segment: Scope,
    shapes: &Shapes,
    lane_block: &LaneBlock,
    storage: &mut Storage,
    forms: &mut VectorForms,
) {
    let mut vectorizer = Vectorizer::new(b.at(b.point), shapes, lane_block, storage, forms);
    vectorizer.mask = lane_block.count.map(|count| vectorizer.first_lanes(count));
    vectorizer.construct(segment.0);
}

/// Whether [`emit`] can take `op`. A vector of the source's own may vary only on its way between
/// memory and its scalar components.
pub fn supports(m: &Module, op: Op, shapes: &Shapes) -> bool {
    let is_unusual = |&value: &Value| {
        (m.ty(value).is_vector() || m.ty(value).is_compound()) && !shapes.is_uniform(value)
    };
    let involves_unusual = m.operands(op).iter().chain(m.results(op)).any(is_unusual);
    let mixes_shapes = || {
        m.operands(op).iter().any(|&value| m.ty(value).is_vector())
            && !m.results(op).iter().all(|&v| shapes.is_uniform(v))
    };
    match AnyOp::of(m, op) {
        AnyOp::Load(load) => !m.ty(load.result(m)).is_compound() || !involves_unusual,
        AnyOp::Store(store) => !m.ty(store.value(m)).is_compound(),
        AnyOp::Vector(_) | AnyOp::Splat(_) => true,
        AnyOp::Call(_) => CallCost::of(m, op).is_some(),
        // A line that one work-item prints with several calls should come out in one piece.
        _ if prints(m, op) => false,
        AnyOp::Extract(extract) if m.constant_int(extract.lane(m)).is_some() => true,
        AnyOp::Loop(repeat) if repeat.carried(m).iter().any(is_unusual) => false,
        _ => !involves_unusual && !mixes_shapes(),
    }
}

/// Whether `op` must run once for each lane.
pub fn is_serial(m: &Module, op: Op) -> bool {
    m.effect(op) >= Effect::Reads
        && !is_construct(m, op)
        && !m.has_trait(op, Trait::Terminator)
        && !is_sub_group_op(m, op)
        && !matches!(
            AnyOp::of(m, op),
            AnyOp::Load(_) | AnyOp::Store(_) | AnyOp::Fence(_) | AnyOp::Alloca(_) | AnyOp::Call(_)
        )
}

struct Vectorizer<'a> {
    b: Builder<'a>,
    shapes: &'a Shapes,
    lane_block: &'a LaneBlock,
    storage: &'a mut Storage,
    forms: &'a mut VectorForms,
    /// What each value of the segment has become.
    lanes: FxHashMap<Value, Lanes>,
    /// The active lanes; `None` if all are.
    mask: Option<Value>,
    /// The label to break to once no lane is left: the end of the innermost divergent part.
    region: Option<Value>,
    targets: FxHashMap<Op, control::Target>,
    reader: Option<packs::Reader<'a>>,
    /// An index, and the vector that stands for it in an address, as they agree in the active lanes.
    assumed_index: Option<(Value, Value)>,
    /// The block of each lane that a square of components was made from.
    blocks: FxHashMap<Vec<Value>, Vec<Value>>,
    /// The same for slabs.
    loaded_slabs: FxHashMap<Vec<Value>, Value>,
}

impl<'a> Vectorizer<'a> {
    fn new(
        b: Builder<'a>,
        shapes: &'a Shapes,
        lane_block: &'a LaneBlock,
        storage: &'a mut Storage,
        forms: &'a mut VectorForms,
    ) -> Vectorizer<'a> {
        Vectorizer {
            b,
            shapes,
            lane_block,
            storage,
            forms,
            lanes: FxHashMap::default(),
            mask: None,
            region: None,
            targets: FxHashMap::default(),
            reader: None,
            assumed_index: None,
            blocks: FxHashMap::default(),
            loaded_slabs: FxHashMap::default(),
        }
    }

    fn block(&mut self, block: Block) {
        for op in self.b.op_list(block) {
            self.op(op);
        }
    }

    fn op(&mut self, op: Op) {
        self.b.location = self.b.span(op);
        if self.b.has_trait(op, Trait::Terminator) {
            self.terminator(op);
        } else if is_construct(&self.b, op) {
            with_stack(|| self.construct(op));
        } else if let Some(lanes) = self.simple_op(op) {
            self.lanes.insert(self.b.result(op), lanes);
        }
    }

    /// Gives what the op's result has become, if it has one.
    fn simple_op(&mut self, op: Op) -> Option<Lanes> {
        let m: &Module = &self.b;
        let shape = m.results(op).first().map(|&result| self.shapes.get(result));
        if let Some(dimension) = local_id_dimension(m, op) {
            return Some(Lanes::First(self.lane_block.ids[dimension]));
        }
        if let Some(&lead) = self.lane_block.leaders.get(&op) {
            self.fetch_ahead(op, lead);
        }
        let m: &Module = &self.b;
        match (AnyOp::of(m, op), shape) {
            _ if is_sub_group_op(m, op) => self.sub_group_op(op),
            (_, Some(Shape::Linear(_))) => Some(Lanes::First(self.linear_op(op))),
            (AnyOp::Load(load), _) => self.read_from_pack(op).or_else(|| Some(self.load(load))),
            (AnyOp::Store(store), _) => {
                self.store(store);
                None
            }
            (AnyOp::Call(call), _) => self.call(call),
            (AnyOp::Fence(_), _) => {
                self.copy_with(op, Self::first);
                None
            }
            _ if is_serial(m, op) => self.serial(op).pop().map(Lanes::Vector),
            (_, None) => None,
            (AnyOp::Extract(extract), _) => {
                let (vector, lane) = (extract.vector(m), m.constant_int(extract.lane(m)));
                let parts = self.parts(vector);
                Some(Lanes::Vector(
                    parts[lane.unwrap_or(0) as usize % parts.len()],
                ))
            }
            (AnyOp::Vector(_) | AnyOp::Splat(_), _) => {
                let scalars = m.operands(op).repeat(if m.is::<Splat>(op) {
                    m.ty(m.result(op)).lanes() as usize
                } else {
                    1
                });
                Some(Lanes::Parts(
                    scalars
                        .into_iter()
                        .map(|scalar| self.vector(scalar))
                        .collect(),
                ))
            }
            _ => Some(Lanes::Vector(self.varying_op(op))),
        }
    }

    fn sub_group_op(&mut self, op: Op) -> Option<Lanes> {
        let operands = self.b.operands(op).to_vec().into_iter();
        let operands = Vec::from_iter(operands.map(
            |operand| match self.shapes.is_uniform(operand) {
                true => self.first(operand),
                false => self.vector(operand),
            },
        ));
        let width = self.lane_block.width;
        let result = sub_groups::lanes::emit(&mut self.b, op, &operands, self.mask, width)?;
        Some(match self.b.ty(result).is_vector() {
            true => Lanes::Vector(result),
            false => Lanes::First(result),
        })
    }

    fn linear_op(&mut self, op: Op) -> Value {
        if (self.shapes.speculation(op))
            .is_some_and(|speculation| speculation.check == Check::AllTrue)
        {
            return self.check_all_true(op);
        }
        if let Some(offset) = self.b.cast::<Offset>(op)
            && let Some(narrow) = self.shapes.narrow_index(&self.b, offset)
        {
            let (base, narrow, scale) = (
                self.first(offset.base(&self.b)),
                self.first(narrow),
                offset.scale(&self.b),
            );
            let index = self.b.resize(narrow, Type::INDEX, true);
            return Offset::build(&mut self.b, base, index, scale);
        }
        let copy = self.copy_with(op, Self::first);
        // Lane 0 may be inactive, and then the source promises nothing about it.
        if self.mask.is_some() && !self.shapes.is_uniform(self.b.result(op)) {
            allow_wrapping(&mut self.b, copy);
        }
        let first = self.b.result(copy);
        if let Some(speculation) = self.shapes.speculation(op) {
            self.check(op, first, speculation);
        }
        first
    }

    fn varying_op(&mut self, op: Op) -> Value {
        let mut state = OpState::like(&self.b, op);
        for (index, operand) in state.operands.iter_mut().enumerate() {
            let may_be_scalar = self.b.is::<Offset>(op) || (self.b.is::<Select>(op) && index == 0);
            let stays_scalar = may_be_scalar && self.shapes.is_uniform(*operand);
            *operand = if stays_scalar {
                self.first(*operand)
            } else {
                self.vector(*operand)
            };
        }
        state.result_types[0] = self.wide(state.result_types[0]);
        let copy = self.b.insert(state);
        if self.mask.is_some() {
            allow_wrapping(&mut self.b, copy);
        }
        self.b.result(copy)
    }

    /// A copy of `op` with the same types, and with what `operand` gives for each operand.
    fn copy_with(&mut self, op: Op, mut operand: impl FnMut(&mut Self, Value) -> Value) -> Op {
        let mut state = OpState::like(&self.b, op);
        for value in &mut state.operands {
            *value = operand(self, *value);
        }
        self.b.insert(state)
    }

    /// The mask of the first `count` lanes.
    fn first_lanes(&mut self, count: Value) -> Value {
        let width = self.b.int(self.lane_block.width.into(), Type::INDEX);
        let is_fewer = self.b.compare(Predicate::Ult, count, width);
        let count = self.b.select(is_fewer, count, width);
        let count = self.b.resize(count, Type::I32, false);
        let (numbers, count) = (self.steps(1, Type::I32), self.splat(count));
        self.b.compare(Predicate::Slt, numbers, count)
    }
}
