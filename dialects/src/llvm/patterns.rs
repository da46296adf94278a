//! What `canonicalize` does to llvm ops. It is what MLIR's does and no more, so that a script
//! leaves the same text under both; optimising at this level is LLVM's work.

use kiln_ir::{Op, Rewriter, Trait, Value};

use super::pointer::CONSTANT_LIMIT;
use super::{
    Binary, BinaryKind, Build, Cast, CastKind, ExtractValue, Flags, GepIndex, GetElementPtr, ICmp,
    InsertValue, Instruction, IntPredicate,
};
use crate::bits::zero_extend;

/// The dialect's [`Pattern`](kiln_ir::Pattern).
pub fn canonicalize(rw: &mut Rewriter, op: Op) -> bool {
    let replacement = match Instruction::of(rw, op) {
        Instruction::Binary(op) => binary(rw, op),
        Instruction::Cast(op) => cast(rw, op),
        Instruction::ICmp(op) => compare(rw, op),
        Instruction::GetElementPtr(op) => address(rw, op),
        Instruction::ExtractValue(op) => extract(rw, op),
        _ => None,
    };
    replacement
        .map(|value| rw.replace_op(op, &[value]))
        .is_some()
}

fn binary(rw: &mut Rewriter, op: Binary) -> Option<Value> {
    let (lhs, rhs) = (op.lhs(rw), op.rhs(rw));
    if rw.has_trait(op.op, Trait::Commutative) {
        let flags = Flags::of(rw, op.op);
        return (rw.constant(lhs).is_some() && rw.constant(rhs).is_none())
            .then(|| Binary::build(rw, op.kind, rhs, lhs, flags));
    }
    let (left, right, ty) = (rw.constant_int(lhs)?, rw.constant_int(rhs)?, rw.ty(lhs));
    let bits = i64::from(ty.element_bits(0));
    let value = match op.kind {
        BinaryKind::Or => left | right,
        BinaryKind::Shl if bits <= 64 && (0..bits).contains(&right) => left << right,
        _ => return None,
    };
    Some(rw.int(value, ty))
}

fn cast(rw: &mut Rewriter, op: Cast) -> Option<Value> {
    let (input, ty) = (op.input(rw), rw.ty(op.result(rw)));
    match op.kind {
        CastKind::ZExt if ty.element_bits(0) <= 64 => {
            let value = zero_extend(rw.constant_int(input)?, rw.ty(input).element_bits(0));
            Some(rw.int(value as i64, ty))
        }
        CastKind::Bitcast if rw.ty(input) == ty => Some(input),
        CastKind::Bitcast | CastKind::AddrSpaceCast => {
            let earlier = rw.defining_op(input)?;
            let original =
                std::ptr::eq(rw.def(earlier), op.kind.def()).then(|| rw.operands(earlier)[0])?;
            Some(rw.convert(op.kind, original, ty))
        }
        _ => None,
    }
}

fn compare(rw: &mut Rewriter, op: ICmp) -> Option<Value> {
    let holds = match op.predicate(rw) {
        IntPredicate::Eq => true,
        IntPredicate::Ne => false,
        _ => return None,
    };
    let ty = rw.ty(op.result(rw));
    (op.lhs(rw) == op.rhs(rw)).then(|| rw.int(holds.into(), ty))
}

/// Constant operands become constant indices, and a single step of zero goes nowhere.
fn address(rw: &mut Rewriter, op: GetElementPtr) -> Option<Value> {
    let plain = |index: GepIndex| {
        let number = index
            .constant(rw)
            .and_then(|number| i32::try_from(number).ok());
        let number = number.filter(|number| (-CONSTANT_LIMIT..CONSTANT_LIMIT).contains(number));
        number.map_or(index, GepIndex::Constant)
    };
    let (base, indices) = (op.base(rw), op.indices(rw).map(plain).collect::<Vec<_>>());
    if indices == [GepIndex::Constant(0)] {
        return Some(base);
    }
    let (element, no_wrap) = (op.elem_type(rw), op.no_wrap(rw));
    let differs = !op.indices(rw).eq(indices.iter().copied());
    differs.then(|| GetElementPtr::with_indices(rw, base, &indices, element, no_wrap))
}

/// Looks through an insertion, at the same place or at one apart from it.
fn extract(rw: &mut Rewriter, op: ExtractValue) -> Option<Value> {
    let insertion = rw.defined_by::<InsertValue>(op.container(rw))?;
    let (wanted, written) = (op.position(rw).to_vec(), insertion.position(rw));
    if wanted == written {
        return Some(insertion.value(rw));
    }
    let (is_apart, container) = (
        wanted.iter().zip(written).any(|(a, b)| a != b),
        insertion.container(rw),
    );
    is_apart.then(|| ExtractValue::build(rw, container, &wanted))
}
