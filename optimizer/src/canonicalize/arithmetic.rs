//! Arithmetic with a constant: it goes on the right, and meets the next constant there.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    Binary, BinaryKind, Build, CallBuiltin, Flags, Predicate, element_bits, sign_extend,
    splat_constant, splat_int, zero_extend,
};
use kiln_ir::{Attr, Builder, Type, Value};

use super::logic;

pub(super) fn binary(b: &mut Builder, op: Binary) -> Option<Value> {
    let (kind, lhs, rhs) = (op.kind(b), op.lhs(b), op.rhs(b));
    let improved = match splat_constant(b, rhs) {
        Some(Attr::Int(number, _)) => with_integer(b, op, number),
        Some(number) if kind == BinaryKind::FDiv => multiply_by_reciprocal(b, op, number),
        None if kind.is_commutative() && splat_constant(b, lhs).is_some() => {
            Some(Binary::build(b, rhs, lhs, kind, op.flags(b)))
        }
        _ => None,
    };
    improved.or_else(|| logic::bitwise(b, op))
}

fn with_integer(b: &mut Builder, op: Binary, number: i64) -> Option<Value> {
    use BinaryKind::*;
    let (lhs, ty) = (op.lhs(b), b.ty(op.lhs(b)));
    let bits = Some(element_bits(b, ty)).filter(|&bits| bits <= 64)?;
    let unsigned = zero_extend(number, bits);
    match op.kind(b) {
        Sub => {
            let negated = sign_extend(number.wrapping_neg(), bits);
            let kept = if negated == number {
                Flags::NONE
            } else {
                Flags::NSW
            };
            let rhs = b.int(negated, ty);
            Some(Binary::build(b, lhs, rhs, Add, op.flags(b) & kept))
        }
        UDiv if unsigned.is_power_of_two() => {
            Some(b.binary_int(LShr, lhs, unsigned.ilog2().into()))
        }
        URem if unsigned.is_power_of_two() => Some(b.binary_int(And, lhs, (unsigned - 1) as i64)),
        Add | Mul | And | Or | Xor => gather_constants(b, op, number, bits),
        _ => None,
    }
}

/// `(x ∘ c) ∘ d` is `x ∘ (c ∘ d)`, and overflows no sooner unless `c ∘ d` does.
fn gather_constants(b: &mut Builder, op: Binary, outer_number: i64, bits: u32) -> Option<Value> {
    let kind = op.kind(b);
    let inner = b
        .defined_by::<Binary>(op.lhs(b))
        .filter(|inner| inner.kind(b) == kind)?;
    let (c, d) = (
        i128::from(splat_int(b, inner.rhs(b))?),
        i128::from(outer_number),
    );
    let exact = match kind {
        BinaryKind::Add => c + d,
        BinaryKind::Mul => c * d,
        BinaryKind::And => c & d,
        BinaryKind::Or => c | d,
        _ => c ^ d,
    };
    let fits = i128::from(sign_extend(exact as i64, bits)) == exact;
    let flags = if fits {
        op.flags(b) & inner.flags(b)
    } else {
        Flags::NONE
    };
    let rhs = b.int(exact as i64, b.ty(op.lhs(b)));
    Some(Binary::build(b, inner.lhs(b), rhs, kind, flags))
}

/// The reciprocal of a power of two is exact; any other needs the flag `arcp`.
fn multiply_by_reciprocal(b: &mut Builder, op: Binary, divisor: Attr) -> Option<Value> {
    let ty = divisor.number_type()?;
    let reciprocal = BinaryKind::FDiv.evaluate(b, Attr::float(1.0, ty), divisor)?;
    let is_normal = |number: Attr| match number.as_float() {
        Some(value) if ty == Type::F32 => (value as f32).is_normal(),
        Some(value) => ty == Type::F64 && value.is_normal(),
        None => false,
    };
    let is_power_of_two = divisor.as_float()?.to_bits() << 12 == 0;
    let allowed = is_power_of_two || op.flags(b).contains(Flags::ARCP);
    (allowed && is_normal(divisor) && is_normal(reciprocal)).then(|| {
        let rhs = b.number(reciprocal, b.ty(op.lhs(b)));
        Binary::build(b, op.lhs(b), rhs, BinaryKind::FMul, op.flags(b))
    })
}

/// `min` and `max` of integer constants, which are often the bounds of loops.
pub(super) fn builtin(b: &mut Builder, op: CallBuiltin) -> Option<Value> {
    let &[first, second] = op.args(b) else {
        return None;
    };
    let (x, y) = (splat_constant(b, first)?, splat_constant(b, second)?);
    let less = if op.unsigned(b) {
        Predicate::Ult
    } else {
        Predicate::Slt
    };
    let takes_first = match op.builtin(b)? {
        Builtin::Min => less.evaluate(x, y)?,
        Builtin::Max => less.evaluate(y, x)?,
        _ => return None,
    };
    Some(if takes_first { first } else { second })
}
