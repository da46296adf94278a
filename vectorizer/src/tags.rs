//! Lets generic pointers in host code say which address space they point into.

use kiln_dialects::cir::{BinaryKind, Build, CastKind, Func, Narrow, Predicate};
use kiln_ir::{AddressSpace, Builder, Module, Type, Use, Value};

use kiln_optimizer::spaces::{GENERIC, is_address, space_cast};

/// No address on the host has these bits.
const TAG_SHIFT: i64 = 60;

fn tag_of(ty: Type) -> i64 {
    match ty.address_space() {
        Some(AddressSpace::Local) => 1 << TAG_SHIFT,
        Some(AddressSpace::Private) => 2 << TAG_SHIFT,
        _ => 0,
    }
}

/// Where on the host `pointer` points, as a number.
pub(crate) fn untagged_address(b: &mut Builder, pointer: Value) -> Value {
    let bits = b.convert(CastKind::PointerToIndex, pointer, Type::INDEX);
    b.binary_int(BinaryKind::And, bits, (1 << TAG_SHIFT) - 1)
}

/// On the host all memory looks alike. So if one of `functions` still asks where a generic pointer
/// points, their generic pointers carry the answer in their top bits.
pub(crate) fn tag_generic_pointers(m: &mut Module, functions: &[Func]) {
    use BinaryKind::{And, Or};
    let ops = Vec::from_iter(
        functions
            .iter()
            .flat_map(|function| m.nested_ops(function.0)),
    );
    if !ops.iter().any(|&op| m.is::<Narrow>(op)) {
        return;
    }
    let number =
        |b: &mut Builder, pointer| b.convert(CastKind::PointerToIndex, pointer, Type::INDEX);
    let untagged = |b: &mut Builder, pointer, ty| {
        let address = untagged_address(b, pointer);
        b.convert(CastKind::IndexToPointer, address, ty)
    };
    for op in ops {
        let b = &mut Builder::before(m, op);
        if !b.is::<Narrow>(op) && space_cast(b, op).is_none() {
            for (index, pointer) in (0..).zip(b.operands(op).to_vec()) {
                if b.ty(pointer) == GENERIC && is_address(b, Use { op, index }) {
                    let address = untagged(b, pointer, GENERIC);
                    b.set_operand(op, index, address);
                }
            }
            continue;
        }
        let (pointer, ty) = (b.operands(op)[0], b.ty(b.result(op)));
        let (bits, null) = (number(b, pointer), b.zero(ty));
        let (is_valid, converted) = if ty == GENERIC {
            let tagged = b.binary_int(Or, bits, tag_of(b.ty(pointer)));
            (
                b.compare_int(Predicate::Ne, bits, 0),
                b.convert(CastKind::IndexToPointer, tagged, ty),
            )
        } else {
            let tag = b.binary_int(And, bits, -1 << TAG_SHIFT);
            (
                b.compare_int(Predicate::Eq, tag, tag_of(ty)),
                untagged(b, pointer, ty),
            )
        };
        let answer = b.select(is_valid, converted, null);
        m.replace_op(op, &[answer]);
    }
}
