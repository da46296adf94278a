//! The forms of a value: lane 0 alone, one lane, or all lanes; and tests on masks.

use kiln_dialects::cir::{AnyOp, BinaryKind, Build, CastKind, Offset, Predicate, Splat, Vector};
use kiln_ir::{Op, Type, Value};

use super::Vectorizer;
use crate::shape::{Shape, widened_int};
use crate::structure::allow_wrapping;

/// How far [`Vectorizer::in_lane`] follows an address back.
pub(super) const MAX_SCALAR_STEPS: u32 = 6;

#[derive(Clone)]
pub enum Lanes {
    /// A linear value, as it is in lane 0.
    First(Value),
    Vector(Value),
    /// A varying `float4` or the like, as one vector for each component.
    Parts(Vec<Value>),
}

impl Lanes {
    /// A varying value of the type `ty`, from one vector for each component.
    pub fn of(ty: Type, parts: Vec<Value>) -> Lanes {
        if ty.is_vector() {
            Lanes::Parts(parts)
        } else {
            Lanes::Vector(parts[0])
        }
    }
}

impl Vectorizer<'_> {
    pub(super) fn wide(&self, ty: Type) -> Type {
        ty.vector(self.lane_block.width)
    }

    pub(super) fn lanes_of(&self, value: Value) -> Lanes {
        self.lanes
            .get(&value)
            .cloned()
            .unwrap_or(Lanes::First(value))
    }

    /// A linear value in lane 0.
    pub(super) fn first(&mut self, value: Value) -> Value {
        match self.lanes_of(value) {
            Lanes::First(first) => first,
            _ => unreachable!("the shapes say that {value} is linear"),
        }
    }

    /// A scalar of the source in all lanes.
    pub(super) fn vector(&mut self, value: Value) -> Value {
        let first = match self.lanes_of(value) {
            Lanes::Vector(vector) => return vector,
            Lanes::First(first) => first,
            Lanes::Parts(_) => unreachable!("{value} is a scalar"),
        };
        let ty = self.b.ty(first);
        match self.shapes.get(value).stride().unwrap_or(0) {
            0 => self.splat(first),
            stride if ty.is_pointer() => {
                let steps = self.steps(stride, Type::INDEX);
                Offset::build(&mut self.b, first, steps, 1)
            }
            stride => {
                let (first, steps) = (self.splat(first), self.steps(stride, ty));
                self.b.binary(BinaryKind::Add, first, steps)
            }
        }
    }

    /// One vector for each component of a value; a scalar has one.
    pub(super) fn parts(&mut self, value: Value) -> Vec<Value> {
        let ty = self.b.ty(value);
        match self.lanes_of(value) {
            Lanes::Parts(parts) => parts,
            Lanes::First(whole) if ty.is_vector() => (0..ty.lanes())
                .map(|component| {
                    let component = self.b.lane(whole, component);
                    self.splat(component)
                })
                .collect(),
            _ => vec![self.vector(value)],
        }
    }

    /// A scalar of the source in one lane.
    pub(super) fn in_lane(&mut self, value: Value, lane: u32) -> Value {
        self.recompute_in_lane(value, lane, MAX_SCALAR_STEPS)
    }

    /// Uniform terms are added after the extraction, which can then leave a loop that varies them.
    fn recompute_in_lane(&mut self, value: Value, lane: u32, steps: u32) -> Value {
        if let Shape::Linear(stride) = self.shapes.get(value) {
            let first = self.first(value);
            return self.advance(first, stride.wrapping_mul(lane.into()));
        }
        if let Some((_, vector)) = self.assumed_index.filter(|assumed| assumed.0 == value) {
            return self.b.lane(vector, lane);
        }
        match self.cheap_op(value).filter(|_| steps > 0) {
            // Lane 0 may have a small negative index, which only the lanes after it make up for.
            Some(op)
                if let Some(narrow) =
                    widened_int(&self.b, value).filter(|_| self.assumed_index.is_some()) =>
            {
                let (narrow, ty) = (
                    self.recompute_in_lane(narrow, lane, steps - 1),
                    self.b.ty(self.b.result(op)),
                );
                self.b.resize(narrow, ty, true)
            }
            Some(op) => {
                let copy = self.copy_with(op, |v, operand| {
                    v.recompute_in_lane(operand, lane, steps - 1)
                });
                if self.mask.is_some() {
                    allow_wrapping(&mut self.b, copy);
                }
                self.b.result(copy)
            }
            None => {
                let vector = self.vector(value);
                self.b.lane(vector, lane)
            }
        }
    }

    /// The op that defines `value`, if it is a step of an address with at most one varying operand.
    pub(super) fn cheap_op(&self, value: Value) -> Option<Op> {
        let (m, op) = (&self.b, self.b.defining_op(value)?);
        let is_cheap = match AnyOp::of(m, op) {
            AnyOp::Offset(_) => true,
            AnyOp::Cast(cast) => matches!(cast.kind(m), CastKind::SExt | CastKind::ZExt),
            AnyOp::Binary(binary) => binary.kind(m) == BinaryKind::Add,
            _ => false,
        };
        let is_varying = |&&operand: &&Value| self.shapes.get(operand) == Shape::Varying;
        (is_cheap && m.operands(op).iter().filter(is_varying).count() <= 1).then_some(op)
    }

    /// The one varying integer by which the lanes of `address` differ, if there is just one.
    pub(super) fn varying_index(&self, address: Value) -> Option<Value> {
        let mut index = address;
        for _ in 0..MAX_SCALAR_STEPS {
            let Some(op) = self.cheap_op(index) else {
                break;
            };
            let mut differing = self
                .b
                .operands(op)
                .iter()
                .filter(|&&v| !self.shapes.is_uniform(v));
            index = *differing.next().filter(|_| differing.next().is_none())?;
        }
        let ty = self.b.ty(index);
        let is_index = ty.is_integer() && ty != Type::I1;
        (is_index && self.shapes.get(index) == Shape::Varying).then_some(index)
    }

    /// An integer or pointer plus a constant.
    pub(super) fn advance(&mut self, value: Value, by: i64) -> Value {
        if by == 0 || self.b.ty(value).is_pointer() {
            self.b.offset_bytes(value, by)
        } else {
            self.b.binary_int(BinaryKind::Add, value, by)
        }
    }

    pub(super) fn splat(&mut self, scalar: Value) -> Value {
        let ty = self.wide(self.b.ty(scalar));
        Splat::build(&mut self.b, scalar, ty)
    }

    /// `0, stride, 2 * stride, …`
    pub(super) fn steps(&mut self, stride: i64, ty: Type) -> Value {
        let lanes: Vec<Value> = (0..self.lane_block.width)
            .map(|lane| self.b.int(stride.wrapping_mul(lane.into()), ty))
            .collect();
        let ty = self.wide(ty);
        Vector::build(&mut self.b, &lanes, ty)
    }

    /// The active lanes as a vector, even if all are.
    pub(super) fn active_lanes(&mut self) -> Value {
        let ty = self.wide(Type::I1);
        self.mask.unwrap_or_else(|| self.b.int(-1, ty))
    }

    /// The active lanes where `condition` holds. In other lanes it may be poison.
    pub(super) fn active_where(&mut self, condition: Value) -> Value {
        let Some(mask) = self.mask else {
            return condition;
        };
        let none = self.b.int(0, self.b.ty(mask));
        self.b.select(mask, condition, none)
    }

    /// An integer with one bit for each lane.
    pub(super) fn mask_bits(&mut self, mask: Value) -> Value {
        self.b
            .convert(CastKind::Bitcast, mask, Type::int(self.lane_block.width))
    }

    pub(super) fn is_active(&mut self, mask: Value, lane: u32) -> Value {
        let bits = self.mask_bits(mask);
        let bit = self.b.binary_int(BinaryKind::And, bits, 1 << lane);
        self.b.compare_int(Predicate::Ne, bit, 0)
    }

    pub(super) fn is_empty(&mut self, mask: Value) -> Value {
        let bits = self.mask_bits(mask);
        self.b.compare_int(Predicate::Eq, bits, 0)
    }

    pub(super) fn is_full(&mut self, mask: Value) -> Value {
        let bits = self.mask_bits(mask);
        self.b.compare_int(Predicate::Eq, bits, -1)
    }
}
