//! Constant offsets, constant masks, and loads from tables of constants.

use kiln_dialects::cir::{
    AddressOf, Build, Global, Load, Offset, Store, Vector, number_from_bits, splat_int, store_size,
};
use kiln_ir::{AddressSpace, Attr, Builder, Module, Rewriter, Value};

use crate::constructs::Values;

/// The base of `address`, and the constant number of bytes after it.
fn constant_offset(m: &Module, address: Value) -> Option<(Value, i64)> {
    let op = m.defined_by::<Offset>(address)?;
    Some((
        op.base(m),
        m.constant_int(op.index(m))?
            .checked_mul(op.scale(m) as i64)?,
    ))
}

pub(super) fn merge_offsets(b: &mut Builder, op: Offset) -> Option<Value> {
    let (middle, outer) = constant_offset(b, op.result(b))?;
    let (base, inner) = constant_offset(b, middle)?;
    Some(b.offset_bytes(base, inner.checked_add(outer)?))
}

pub(super) fn load(b: &mut Builder, op: Load) -> Option<Value> {
    if op.volatile(b) {
        return None;
    }
    let ty = b.ty(op.result(b));
    let Some(mask) = op.mask(b) else {
        let numbers = read_constant(b, op)?.into_iter();
        let lanes: Values = numbers
            .map(|number| b.number(number, ty.element()))
            .collect();
        return Some(if ty.is_vector() {
            Vector::build(b, &lanes, ty)
        } else {
            lanes[0]
        });
    };
    Some(match splat_int(b, mask)? {
        0 => b.zero(ty),
        _ => b.load(op.address(b), ty, op.align(b)),
    })
}

pub(super) fn store(rw: &mut Rewriter, op: Store) -> bool {
    let operands = [op.address(rw), op.value(rw)];
    match op.mask(rw).and_then(|mask| splat_int(rw, mask)) {
        Some(0) => rw.erase(op.0),
        Some(_) => rw.set_operands(op.0, &operands),
        None => return false,
    }
    true
}

/// What `load` gives in each lane, if it reads a known place in `constant` memory.
fn read_constant(m: &Module, load: Load) -> Option<Vec<Attr>> {
    let (address, ty) = (load.address(m), m.ty(load.result(m)));
    if m.ty(address).address_space() != Some(AddressSpace::Constant) {
        return None;
    }
    let (base, offset) = constant_offset(m, address).unwrap_or((address, 0));
    let name = m.defined_by::<AddressOf>(base)?.global(m);
    let global: Global = m.cast(m.named(name)?)?;
    let (start, size) = (u64::try_from(offset).ok()?, store_size(m, ty.element()));
    if global.relocations(m).is_some() || size > 8 || start + store_size(m, ty) > global.size(m) {
        return None;
    }
    let bytes = m.attr_bytes(global.bytes(m)?)?;
    let byte = |at: u64| u64::from(bytes.get(at as usize).copied().unwrap_or(0));
    let lane = |lane: u64| {
        let places = (0..size).rev().map(|at| start + lane * size + at);
        number_from_bits(
            m,
            places.fold(0, |bits, at| bits << 8 | byte(at)),
            ty.element(),
        )
    };
    (0..ty.lanes().into()).map(lane).collect()
}
