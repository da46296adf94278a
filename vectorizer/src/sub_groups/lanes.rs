//! The ops of a sub-group, as code on vectors that hold one whole sub-group.

use kiln_dialects::builtin::{Extent, Operation};
use kiln_dialects::cir::{
    AnyOp, BinaryKind, Build, CastKind, Extract, Predicate, Shuffle, Splat, Vector,
};
use kiln_ir::{Attr, Builder, Module, Op, Type, Value};

/// Whether `op` gives all lanes of a sub-group one result.
pub fn is_uniform(m: &Module, op: Op, is_uniform: impl Fn(Value) -> bool) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::SubGroupShuffle(shuffle) => is_uniform(shuffle.lane(m)),
        AnyOp::SubGroupCombine(combine) => combine.extent(m) == Extent::Reduce,
        _ => true,
    }
}

/// Among the operands and the result, a scalar stands for the same in all lanes. Lanes that are
/// not `active` may hold poison.
pub fn emit(
    b: &mut Builder,
    op: Op,
    operands: &[Value],
    active: Option<Value>,
    width: u32,
) -> Option<Value> {
    let kind = AnyOp::of(b, op);
    let mut lanes = Lanes { b, active, width };
    Some(match kind {
        AnyOp::SubGroupShuffle(_) => lanes.shuffle(operands[0], operands[1]),
        AnyOp::SubGroupBallot(_) => lanes.ballot(operands[0]),
        AnyOp::SubGroupCombine(op) => {
            let how = Combiner {
                operation: op.operation(lanes.b),
                unsigned: op.unsigned(lanes.b),
            };
            match op.extent(lanes.b) {
                Extent::Reduce => lanes.reduce(how, operands[0]),
                Extent::Clustered => lanes.clusters(how, operands[0], operands[1]),
                extent => lanes.scan(how, operands[0], extent == Extent::Exclusive),
            }
        }
        // Lanes run in step, so a barrier has nothing to do.
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct Combiner {
    operation: Operation,
    unsigned: bool,
}

impl Combiner {
    fn identity(self, b: &mut Builder, ty: Type) -> Value {
        if ty.is_float() {
            let value = match self.operation {
                Operation::Mul => 1.0,
                Operation::Min => f64::INFINITY,
                Operation::Max => f64::NEG_INFINITY,
                _ => 0.0,
            };
            return b.number(Attr::float(value, ty.element()), ty);
        }
        let greatest = i64::MAX >> (64 - ty.element_bits(64));
        let value = match (self.operation, self.unsigned) {
            (Operation::Mul, _) => 1,
            (Operation::And, _) | (Operation::Min, true) => -1,
            (Operation::Min, false) => greatest,
            (Operation::Max, false) => !greatest,
            _ => 0,
        };
        b.int(value, ty)
    }

    fn apply(self, b: &mut Builder, lhs: Value, rhs: Value) -> Value {
        let is_float = b.ty(lhs).is_float();
        let kind = match self.operation {
            Operation::Add if is_float => BinaryKind::FAdd,
            Operation::Mul if is_float => BinaryKind::FMul,
            Operation::Add => BinaryKind::Add,
            Operation::Mul => BinaryKind::Mul,
            Operation::And => BinaryKind::And,
            Operation::Or => BinaryKind::Or,
            Operation::Xor => BinaryKind::Xor,
            Operation::Min => return self.choose(b, [lhs, rhs], [rhs, lhs]),
            Operation::Max => return self.choose(b, [lhs, rhs], [lhs, rhs]),
        };
        b.binary(kind, lhs, rhs)
    }

    /// `rhs` if `low` is less than `high`. As in `fmin`, a number wins over NaN.
    fn choose(self, b: &mut Builder, [lhs, rhs]: [Value; 2], [low, high]: [Value; 2]) -> Value {
        let takes_rhs = if b.ty(lhs).is_float() {
            let is_less = b.compare(Predicate::Olt, low, high);
            let is_nan = b.compare(Predicate::Uno, lhs, lhs);
            b.binary(BinaryKind::Or, is_less, is_nan)
        } else if self.unsigned {
            b.compare(Predicate::Ult, low, high)
        } else {
            b.compare(Predicate::Slt, low, high)
        };
        b.select(takes_rhs, rhs, lhs)
    }
}

struct Lanes<'a, 'b> {
    b: &'a mut Builder<'b>,
    active: Option<Value>,
    width: u32,
}

impl Lanes<'_, '_> {
    /// All lanes of `value`, with `otherwise` in those that are not active.
    fn filled(&mut self, value: Value, otherwise: impl Fn(&mut Builder, Type) -> Value) -> Value {
        let ty = self.b.ty(value).element().vector(self.width);
        let value = match self.b.ty(value).is_vector() {
            true => value,
            false => Splat::build(self.b, value, ty),
        };
        self.active.map_or(value, |active| {
            let otherwise = otherwise(self.b, ty);
            self.b.select(active, value, otherwise)
        })
    }

    fn pick(&mut self, first: Value, second: Value, picks: impl Iterator<Item = u32>) -> Value {
        Shuffle::build(self.b, first, second, &Vec::from_iter(picks.map(i64::from)))
    }

    fn shuffle(&mut self, value: Value, lanes: Value) -> Value {
        let (value, b) = (self.filled(value, |b, ty| b.zero(ty)), &mut *self.b);
        let lanes = b.binary_int(BinaryKind::And, lanes, (self.width - 1).into());
        if !b.ty(lanes).is_vector() {
            return Extract::build(b, value, lanes);
        }
        // LLVM makes one permutation of these.
        let parts = Vec::from_iter((0..self.width).map(|lane| {
            let source = b.lane(lanes, lane);
            Extract::build(b, value, source)
        }));
        let ty = b.ty(value);
        Vector::build(b, &parts, ty)
    }

    fn ballot(&mut self, votes: Value) -> Value {
        let votes = self.filled(votes, |b, ty| b.zero(ty));
        let bits = (self.b).convert(CastKind::Bitcast, votes, Type::int(self.width));
        self.b.resize(bits, Type::I64, false)
    }

    fn reduce(&mut self, how: Combiner, value: Value) -> Value {
        let mut terms = self.filled(value, |b, ty| how.identity(b, ty));
        for half in (1..self.width.ilog2()).rev().map(|level| 1 << level) {
            let low = self.pick(terms, terms, 0..half);
            let high = self.pick(terms, terms, half..2 * half);
            terms = how.apply(self.b, low, high);
        }
        let [low, high] = [0, 1].map(|lane| self.b.lane(terms, lane));
        how.apply(self.b, low, high)
    }

    fn clusters(&mut self, how: Combiner, value: Value, mut size: Value) -> Value {
        if self.b.ty(size).is_vector() {
            let greatest = Combiner {
                operation: Operation::Max,
                unsigned: true,
            };
            size = self.reduce(greatest, size);
        }
        let mut terms = self.filled(value, |b, ty| how.identity(b, ty));
        for distance in (0..self.width.ilog2()).map(|level| 1 << level) {
            let others = self.pick(terms, terms, (0..self.width).map(|lane| lane ^ distance));
            let is_within = self.b.compare_int(Predicate::Ugt, size, distance.into());
            let combined = how.apply(self.b, terms, others);
            terms = self.b.select(is_within, combined, terms);
        }
        terms
    }

    fn scan(&mut self, how: Combiner, value: Value, is_exclusive: bool) -> Value {
        let mut terms = self.filled(value, |b, ty| how.identity(b, ty));
        let (ty, width) = (self.b.ty(terms), self.width);
        let identity = how.identity(self.b, ty);
        let moved_up = |this: &mut Self, terms, distance| {
            let picks = (0..width).map(|lane| lane.checked_sub(distance).unwrap_or(width));
            this.pick(terms, identity, picks)
        };
        if is_exclusive {
            terms = moved_up(self, terms, 1);
        }
        for distance in (0..width.ilog2()).map(|level| 1 << level) {
            let earlier = moved_up(self, terms, distance);
            terms = how.apply(self.b, earlier, terms);
        }
        terms
    }
}
