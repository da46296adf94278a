//! Ops that come to a constant, or to a value that is already there.

use kiln_ir::{Attr, Folded, Module, Type, Value};

use super::{
    Binary, BinaryKind, Cast, CastKind, Compare, Extract, Flags, Insert, Negate, Offset, Poison,
    Predicate, Select, Shuffle, Splat, Vector, element_bits, splat_constant, splat_int,
};

pub fn is_poison(m: &Module, value: Value) -> bool {
    m.defined_by::<Poison>(value).is_some()
}

pub(super) fn binary(op: Binary, m: &Module) -> Option<Folded> {
    let (kind, lhs, rhs) = (op.kind(m), op.lhs(m), op.rhs(m));
    match (splat_constant(m, lhs), splat_constant(m, rhs)) {
        (Some(a), Some(b)) => kind.evaluate(m, a, b).map(Folded::Constant),
        (_, Some(Attr::Int(number, _))) => integer_identity(op, m, number),
        (_, Some(number)) => float_identity(op, m, number.as_float()?),
        _ if lhs == rhs => match kind {
            BinaryKind::And | BinaryKind::Or => Some(Folded::Value(lhs)),
            BinaryKind::Sub | BinaryKind::Xor => Some(zero_like(m, lhs)),
            _ => None,
        },
        _ if kind == BinaryKind::Sub => other_addend(m, lhs, rhs).map(Folded::Value),
        _ => None,
    }
}

fn zero_like(m: &Module, value: Value) -> Folded {
    Folded::Constant(Attr::int(0, m.ty(value).element()))
}

/// `b`, where `sum` is `a + b`.
fn other_addend(m: &Module, sum: Value, a: Value) -> Option<Value> {
    let sum = m.defined_by::<Binary>(sum)?;
    match (sum.kind(m), sum.lhs(m), sum.rhs(m)) {
        (BinaryKind::Add, first, second) if first == a => Some(second),
        (BinaryKind::Add, first, second) if second == a => Some(first),
        _ => None,
    }
}

fn integer_identity(op: Binary, m: &Module, rhs: i64) -> Option<Folded> {
    use BinaryKind::*;
    match (op.kind(m), rhs) {
        (Add | Sub | Or | Xor | Shl | AShr | LShr, 0) | (Mul | SDiv | UDiv, 1) | (And, -1) => {
            Some(Folded::Value(op.lhs(m)))
        }
        (Mul | And, 0) | (Or, -1) => Some(Folded::Value(op.rhs(m))),
        (SRem | URem, 1) => Some(zero_like(m, op.lhs(m))),
        _ => None,
    }
}

fn float_identity(op: Binary, m: &Module, rhs: f64) -> Option<Folded> {
    let flags = op.flags(m);
    let keeps_lhs = match op.kind(m) {
        // Adding +0 would turn -0 into +0.
        BinaryKind::FAdd => rhs == 0.0 && (rhs.is_sign_negative() || flags.contains(Flags::NSZ)),
        BinaryKind::FSub => rhs == 0.0 && (rhs.is_sign_positive() || flags.contains(Flags::NSZ)),
        BinaryKind::FMul if rhs == 0.0 && flags.contains(Flags::NNAN | Flags::NSZ) => {
            return Some(Folded::Value(op.rhs(m)));
        }
        _ => rhs == 1.0,
    };
    keeps_lhs.then(|| Folded::Value(op.lhs(m)))
}

pub(super) fn negate(op: Negate, m: &Module) -> Option<Folded> {
    if let Some(Attr::Float(bits, ty)) = splat_constant(m, op.input(m)) {
        let sign = 1 << (element_bits(m, ty) - 1);
        return Some(Folded::Constant(Attr::Float(bits ^ sign, ty)));
    }
    Some(Folded::Value(m.defined_by::<Negate>(op.input(m))?.input(m)))
}

pub(super) fn compare(op: Compare, m: &Module) -> Option<Folded> {
    let (predicate, lhs, rhs) = (op.predicate(m), op.lhs(m), op.rhs(m));
    let zero = Attr::int(0, Type::I32);
    let holds = match (splat_constant(m, lhs), splat_constant(m, rhs), predicate) {
        (Some(a), Some(b), _) => predicate.evaluate(a, b)?,
        (_, Some(Attr::Int(0, _)), Predicate::Ult) => false,
        (_, Some(Attr::Int(0, _)), Predicate::Uge) => true,
        _ if lhs == rhs && !predicate.is_float() => predicate.evaluate(zero, zero)?,
        _ => return None,
    };
    Some(Folded::Constant(Attr::bool(holds)))
}

pub(super) fn cast(op: Cast, m: &Module) -> Option<Folded> {
    let (kind, input, to) = (op.kind(m), op.input(m), m.ty(op.result(m)));
    if kind == CastKind::Bitcast && m.ty(input) == to {
        return Some(Folded::Value(input));
    }
    let number = splat_constant(m, input)?;
    let is_zero = matches!(number, Attr::Int(0, _) | Attr::Float(0, _));
    if m.ty(input).lanes() != to.lanes() && !is_zero {
        return None;
    }
    kind.evaluate(m, number, to.element()).map(Folded::Constant)
}

pub(super) fn select(op: Select, m: &Module) -> Option<Folded> {
    let (if_true, if_false) = (op.if_true(m), op.if_false(m));
    let chosen = match splat_int(m, op.condition(m)) {
        Some(0) => if_false,
        Some(_) => if_true,
        None if if_true == if_false || is_poison(m, if_false) => if_true,
        None if is_poison(m, if_true) => if_false,
        None => return None,
    };
    Some(Folded::Value(chosen))
}

pub(super) fn offset(op: Offset, m: &Module) -> Option<Folded> {
    let stays = op.scale(m) == 0 || splat_int(m, op.index(m)) == Some(0);
    (stays && m.ty(op.base(m)) == m.ty(op.result(m))).then(|| Folded::Value(op.base(m)))
}

pub(super) fn extract(op: Extract, m: &Module) -> Option<Folded> {
    let source = m.defining_op(op.vector(m))?;
    if let Some(splat) = m.cast::<Splat>(source) {
        return Some(Folded::Value(splat.input(m)));
    }
    if let Some(insert) = m.cast::<Insert>(source) {
        return (insert.lane(m) == op.lane(m)).then(|| Folded::Value(insert.value(m)));
    }
    let lane = usize::try_from(m.constant_int(op.lane(m))?).ok()?;
    let lanes = m.cast::<Vector>(source)?.lanes(m);
    lanes.get(lane).copied().map(Folded::Value)
}

pub(super) fn shuffle(op: Shuffle, m: &Module) -> Option<Folded> {
    let (picks, ty) = (op.picks(m), m.ty(op.first(m)));
    let counts_from = |start| (start..).zip(picks).all(|(lane, &pick)| pick == lane);
    if ty != m.ty(op.result(m)) {
        None
    } else if counts_from(0) {
        Some(Folded::Value(op.first(m)))
    } else {
        counts_from(ty.lanes().into()).then(|| Folded::Value(op.second(m)))
    }
}
