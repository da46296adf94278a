//! Values that steps keep in memory of their own.

use kiln_dialects::cir::{Alloca, Build, CastKind, Predicate, Store};
use kiln_ir::{Builder, Type, Value};

/// Memory for one value of `ty`, which promotion turns into SSA values afterwards.
pub fn slot(b: &mut Builder, ty: Type) -> Value {
    let size = ty.store_size(64);
    Alloca::build(b, size, slot_align(ty))
}

pub fn slot_align(ty: Type) -> u64 {
    ty.store_size(64).next_power_of_two().min(64)
}

/// Memory holds no `i1`.
pub fn stored_type(ty: Type) -> Type {
    if ty.element() == Type::I1 {
        ty.with_element(Type::I32)
    } else {
        ty
    }
}

pub fn variable(b: &mut Builder, ty: Type) -> Value {
    slot(b, stored_type(ty))
}

pub fn write(b: &mut Builder, address: Value, value: Value) {
    store(b, address, value, false);
}

fn store(b: &mut Builder, address: Value, value: Value, volatile: bool) {
    let ty = stored_type(b.ty(value));
    let value = b.convert(CastKind::SExt, value, ty);
    Store::build(b, address, value, None, slot_align(ty.element()), volatile);
}

/// Memory that holds `vector`, for its lanes to be read one by one. Unless the store is volatile,
/// LLVM takes them from the register instead, and accesses that wait for those are several times slower.
pub fn array_of(b: &mut Builder, vector: Value) -> Value {
    let array = variable(b, b.ty(vector));
    store(b, array, vector, true);
    array
}

pub fn read(b: &mut Builder, address: Value, ty: Type) -> Value {
    let value = b.load(
        address,
        stored_type(ty),
        slot_align(stored_type(ty).element()),
    );
    if stored_type(ty) == ty {
        value
    } else {
        b.compare_int(Predicate::Slt, value, 0)
    }
}
