//! Comparisons, selects and bitwise ops. C keeps truth in integers; these rewrites keep it in `i1`.
//!
//! `select a, b, false` does not become `and`, which would let through poison that `a` hides.

use kiln_dialects::cir::{
    Binary, BinaryKind, Build, Cast, CastKind, Compare, Predicate, Select, Splat, element_bits,
    sign_extend, splat_constant, splat_int, zero_extend,
};
use kiln_ir::{Attr, Builder, Module, Type, Value};

/// `x`, where `value` is `x` with every bit flipped.
pub(super) fn negated(m: &Module, value: Value) -> Option<Value> {
    let op = m.defined_by::<Binary>(value)?;
    (op.kind(m) == BinaryKind::Xor && splat_int(m, op.rhs(m)) == Some(-1)).then(|| op.lhs(m))
}

/// The sign or zero extension that `value` is the result of.
fn extension(m: &Module, value: Value) -> Option<Cast> {
    m.defined_by::<Cast>(value).filter(|cast| {
        let widens = || element_bits(m, m.ty(cast.input(m))) < element_bits(m, m.ty(value));
        matches!(cast.kind(m), CastKind::SExt | CastKind::ZExt) && widens()
    })
}

fn extended_bit(m: &Module, value: Value) -> Option<Cast> {
    extension(m, value).filter(|cast| m.ty(cast.input(m)).element() == Type::I1)
}

/// What would give `value` if it went through a cast like `like`.
fn unextended(b: &mut Builder, value: Value, like: Cast) -> Option<Value> {
    let (kind, narrow) = (like.kind(b), b.ty(like.input(b)));
    if let Some(cast) = extension(b, value) {
        return Some(cast.input(b)).filter(|&input| cast.kind(b) == kind && b.ty(input) == narrow);
    }
    let (number, bits) = (splat_int(b, value)?, element_bits(b, narrow));
    let extended = match kind {
        CastKind::SExt => sign_extend(number, bits),
        _ => zero_extend(number, bits) as i64,
    };
    (extended == number).then(|| b.int(number, narrow))
}

pub(super) fn bitwise(b: &mut Builder, op: Binary) -> Option<Value> {
    let kind = op.kind(b);
    if !matches!(kind, BinaryKind::And | BinaryKind::Or | BinaryKind::Xor) {
        return None;
    }
    if let Some(test) = negated(b, op.result(b)).and_then(|input| b.defined_by::<Compare>(input)) {
        return Some(b.compare(test.predicate(b).inverse()?, test.lhs(b), test.rhs(b)));
    }
    let cast = extended_bit(b, op.lhs(b))?;
    let rhs = unextended(b, op.rhs(b), cast)?;
    let bit = b.binary(kind, cast.input(b), rhs);
    Some(b.convert(cast.kind(b), bit, b.ty(op.result(b))))
}

pub(super) fn compare(b: &mut Builder, op: Compare) -> Option<Value> {
    let (predicate, lhs, rhs) = (op.predicate(b), op.lhs(b), op.rhs(b));
    match splat_constant(b, rhs) {
        None if splat_constant(b, lhs).is_some() => Some(b.compare(predicate.swapped(), rhs, lhs)),
        number => number
            .and_then(|number| compare_choice(b, op, number))
            .or_else(|| compare_unextended(b, op)),
    }
}

/// The condition and the two constants that `value` is a choice between.
fn choice(m: &Module, value: Value) -> Option<(Value, Attr, Attr)> {
    let ty = m.ty(value).element();
    let between = |bit, if_true| Some((bit, Attr::int(if_true, ty), Attr::int(0, ty)));
    if ty == Type::I1 {
        return between(value, 1);
    }
    if let Some(cast) = extended_bit(m, value) {
        return between(
            cast.input(m),
            if cast.kind(m) == CastKind::SExt {
                -1
            } else {
                1
            },
        );
    }
    let select = m.defined_by::<Select>(value)?;
    let if_true = splat_constant(m, select.if_true(m))?;
    Some((
        select.condition(m),
        if_true,
        splat_constant(m, select.if_false(m))?,
    ))
}

fn compare_choice(b: &mut Builder, op: Compare, number: Attr) -> Option<Value> {
    let (predicate, ty) = (op.predicate(b), b.ty(op.result(b)));
    let (bit, if_true, if_false) = choice(b, op.lhs(b)).filter(|choice| b.ty(choice.0) == ty)?;
    Some(
        match (
            predicate.evaluate(if_true, number)?,
            predicate.evaluate(if_false, number)?,
        ) {
            (true, false) => bit,
            (false, true) => b.not(bit),
            (both, _) => b.int(both.into(), ty),
        },
    )
}

/// Extension keeps order, but after zero extension both sides are positive.
fn compare_unextended(b: &mut Builder, op: Compare) -> Option<Value> {
    let cast = extension(b, op.lhs(b))?;
    if extended_bit(b, op.lhs(b)).is_some() {
        return compare_bits(b, op, cast);
    }
    let rhs = unextended(b, op.rhs(b), cast)?;
    let predicate = match cast.kind(b) {
        CastKind::SExt => op.predicate(b),
        _ => op.predicate(b).unsigned(),
    };
    Some(b.compare(predicate, cast.input(b), rhs))
}

/// SPIR-V has no order on truth values, so only equality is narrowed.
fn compare_bits(b: &mut Builder, op: Compare, cast: Cast) -> Option<Value> {
    let predicate = op.predicate(b);
    if !matches!(predicate, Predicate::Eq | Predicate::Ne) {
        return None;
    }
    let rhs = unextended(b, op.rhs(b), cast)?;
    let differ = b.binary(BinaryKind::Xor, cast.input(b), rhs);
    Some(if predicate == Predicate::Eq {
        b.not(differ)
    } else {
        differ
    })
}

pub(super) fn select(b: &mut Builder, op: Select) -> Option<Value> {
    let (condition, if_true, if_false) = (op.condition(b), op.if_true(b), op.if_false(b));
    if let Some(opposite) = negated(b, condition) {
        return Some(b.select(opposite, if_false, if_true));
    }
    if let Some(splat) = b.defined_by::<Splat>(condition) {
        return Some(b.select(splat.input(b), if_true, if_false));
    }
    let decided = |arm| {
        b.defined_by::<Select>(arm)
            .filter(|inner| inner.condition(b) == condition)
    };
    let when_true = decided(if_true).map_or(if_true, |inner| inner.if_true(b));
    let when_false = decided(if_false).map_or(if_false, |inner| inner.if_false(b));
    if (when_true, when_false) != (if_true, if_false) {
        return Some(b.select(condition, when_true, when_false));
    }
    select_of_truth(b, op).or_else(|| select_unextended(b, op))
}

/// A choice between zero and one or -1 is an extension of the condition.
fn select_of_truth(b: &mut Builder, op: Select) -> Option<Value> {
    let (condition, ty) = (op.condition(b), b.ty(op.result(b)));
    let numbers = (splat_int(b, op.if_true(b))?, splat_int(b, op.if_false(b))?);
    let (bit, truth) = match numbers {
        _ if b.ty(condition) != ty.with_element(Type::I1) => return None,
        (truth @ (1 | -1), 0) => (condition, truth),
        (0, truth @ (1 | -1)) => (b.not(condition), truth),
        _ => return None,
    };
    Some(b.resize(bit, ty, truth < 0))
}

fn select_unextended(b: &mut Builder, op: Select) -> Option<Value> {
    let cast = extended_bit(b, op.if_true(b)).or_else(|| extended_bit(b, op.if_false(b)))?;
    let (if_true, if_false) = if op.if_true(b) == cast.result(b) {
        (cast.input(b), unextended(b, op.if_false(b), cast)?)
    } else {
        (unextended(b, op.if_true(b), cast)?, cast.input(b))
    };
    let bit = b.select(op.condition(b), if_true, if_false);
    Some(b.convert(cast.kind(b), bit, b.ty(op.result(b))))
}
