//! Folds: what an op comes to without making another.

use std::ops::RangeInclusive;

use kiln_ir::{Attr, Folded, Module, Op, Type, Value};

use super::evaluate::{at_both_widths, full_range, number};
use super::{Arithmetic, CastS, Cmp, Predicate};

/// The op that defines `value`, and its operands.
pub(super) fn arithmetic_of(m: &Module, value: Value) -> Option<(Arithmetic, Value, Value)> {
    let op = m.defining_op(value)?;
    Some((Arithmetic::of(m, op)?, m.operands(op)[0], m.operands(op)[1]))
}

pub(super) fn arithmetic(op: impl Into<Op>, m: &Module) -> Option<Folded> {
    use Arithmetic::*;
    let (kind, lhs, rhs) = arithmetic_of(m, m.result(op.into()))?;
    let constant = |value| Folded::Constant(Attr::int(value, Type::INDEX));
    match (kind, m.constant_int(lhs), m.constant_int(rhs)) {
        (_, Some(lhs), Some(rhs)) => kind.evaluate(lhs, rhs).map(constant),
        (Add | Sub | Or | Xor | Shl | ShrS | ShrU | MaxU, _, Some(0))
        | (Mul | DivS | DivU | CeilDivS | CeilDivU | FloorDivS, _, Some(1))
        | (And | MinU, _, Some(-1)) => Some(Folded::Value(lhs)),
        (Mul | And | MinU, _, Some(0)) | (Or | MaxU, _, Some(-1)) => Some(Folded::Value(rhs)),
        (RemS | RemU, _, Some(1)) => Some(constant(0)),
        (Sub | Xor, ..) if lhs == rhs => Some(constant(0)),
        (And | Or | MaxS | MaxU | MinS | MinU, ..) if lhs == rhs => Some(Folded::Value(lhs)),
        _ => None,
    }
}

pub(super) fn cast(op: impl Into<Op>, m: &Module) -> Option<Folded> {
    let op = op.into();
    let (input, to, signed) = (m.operands(op)[0], m.ty(m.result(op)), m.is::<CastS>(op));
    let (value, from) = (m.constant_int(input)?, m.ty(input));
    // An attribute holds no more than 64 bits.
    if from.element_bits(64).max(to.element_bits(64)) > 64 {
        return None;
    }
    let at = |bits| {
        Some(Attr::int(
            number(value, from.element_bits(bits), signed) as i64,
            to,
        ))
    };
    at_both_widths(at).map(Folded::Constant)
}

pub(super) fn compare(op: Cmp, m: &Module) -> Option<Folded> {
    let (predicate, lhs, rhs) = (op.pred(m), op.lhs(m), op.rhs(m));
    let answer = if lhs == rhs {
        predicate.decide(0..=0, 0)
    } else if let Some(rhs) = m.constant_int(rhs) {
        compare_with_constant(m, predicate, lhs, rhs)
    } else {
        compare_with_constant(m, predicate.swapped(), rhs, m.constant_int(lhs)?)
    };
    answer.map(|answer| Folded::Constant(Attr::bool(answer)))
}

fn compare_with_constant(m: &Module, predicate: Predicate, lhs: Value, rhs: i64) -> Option<bool> {
    at_both_widths(|bits| {
        let decide =
            |&signed| predicate.decide(range(m, lhs, bits, signed), number(rhs, bits, signed));
        predicate.signs().iter().find_map(decide)
    })
}

/// The numbers that `value` may stand for: a constant, or what a minimum or maximum allows.
fn range(m: &Module, value: Value, bits: u32, signed: bool) -> RangeInclusive<i128> {
    let read = |value: i128| number(value as i64, bits, signed);
    if let Some(constant) = m.constant_int(value) {
        return read(constant.into())..=read(constant.into());
    }
    // Bounds that change places when read with the other sign lie around the point of wrapping.
    bounds(m, value, bits)
        .map(|(least, greatest)| read(least)..=read(greatest))
        .filter(|range| !range.is_empty())
        .unwrap_or(full_range(bits, signed))
}

/// The least and the greatest result of a minimum or maximum with a constant, in its own sign.
fn bounds(m: &Module, value: Value, bits: u32) -> Option<(i128, i128)> {
    let (kind, lhs, rhs) = arithmetic_of(m, value)?;
    let limit = m.constant_int(rhs).or(m.constant_int(lhs))?;
    let limit = number(limit, bits, kind.is_signed());
    let (least, greatest) = full_range(bits, kind.is_signed()).into_inner();
    match kind {
        Arithmetic::MinS | Arithmetic::MinU => Some((least, limit)),
        Arithmetic::MaxS | Arithmetic::MaxU => Some((limit, greatest)),
        _ => None,
    }
}
