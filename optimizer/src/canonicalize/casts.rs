//! Casts that undo each other, in a row or around a sum.

use kiln_dialects::cir::{Binary, BinaryKind, Build, Cast, CastKind, element_bits};
use kiln_ir::{Builder, Value};

pub(super) fn merge_casts(b: &mut Builder, outer: Cast) -> Option<Value> {
    use CastKind::*;
    let inner = b.defined_by::<Cast>(outer.input(b))?;
    let (source, to) = (inner.input(b), b.ty(outer.result(b)));
    let [first, middle, last] =
        [b.ty(source), b.ty(outer.input(b)), to].map(|ty| element_bits(b, ty));
    match (inner.kind(b), outer.kind(b)) {
        (Trunc | SExt | ZExt, Trunc | SExt | ZExt) => {
            // Between `index` and the integer of its width, `sext` changes no bit.
            let deciding = match (inner.kind(b), outer.kind(b)) {
                (_, kind) if first == middle => kind,
                (kind, _) if last <= middle => kind,
                (ZExt, _) => ZExt,
                (SExt, SExt) => SExt,
                _ => return None,
            };
            Some(b.resize(source, to, deciding == SExt))
        }
        (Bitcast, Bitcast) => Some(b.convert(Bitcast, source, to)),
        (FloatToFloat, FloatToFloat) if first < middle => Some(b.convert(FloatToFloat, source, to)),
        (PointerToIndex, IndexToPointer)
        | (IndexToPointer, PointerToIndex)
        | (AddressSpace, AddressSpace) => (b.ty(source) == to).then_some(source),
        _ => None,
    }
}

/// With an `int i`, `i += get_global_size(0)` widens, adds and narrows. The low bits need none of
/// that, and a plain sum keeps its stride.
pub(super) fn narrow_sum(b: &mut Builder, outer: Cast) -> Option<Value> {
    let (input, to) = (outer.input(b), b.ty(outer.result(b)));
    let sum = b.defined_by::<Binary>(input)?;
    let (kind, operands) = (sum.kind(b), [sum.lhs(b), sum.rhs(b)]);
    let is_widened = |&operand: &Value| {
        b.defined_by::<Cast>(operand).is_some_and(|cast| {
            matches!(cast.kind(b), CastKind::SExt | CastKind::ZExt) && b.ty(cast.input(b)) == to
        })
    };
    let applies = outer.kind(b) == CastKind::Trunc
        && element_bits(b, to) == 32
        && matches!(kind, BinaryKind::Add | BinaryKind::Sub | BinaryKind::Mul)
        && b.users(input).nth(1).is_none()
        && operands.iter().any(is_widened);
    applies.then(|| {
        let [lhs, rhs] = operands.map(|operand| b.convert(CastKind::Trunc, operand, to));
        b.binary(kind, lhs, rhs)
    })
}
