//! Memory: private variables, addresses, accesses and atomics.

use kiln_ir::def::Maybe;
use kiln_ir::{AddressSpace, Effect, Module, OpState, Type, Value};

use super::{Bits, DIALECT, Data, Indices, Integer, OpIndex, Pointer, Pointers, Scalar};
use crate::checks::{
    first_operand_type, require, require_types, second_operand_type, verify_align,
};

kiln_ir::enum_attr! {
    pub enum AtomicKind("#cir.atomic<") {
        Add = "add", Sub = "sub", Exchange = "exchange",
        And = "and", Or = "or", Xor = "xor",
        SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax",
    }
}

kiln_ir::ops! {
    /// `size` bytes of private memory that hold poison, and live until the enclosing block ends.
    /// Wherever the op stands, one run of its function needs only one such piece.
    Alloca = "cir.alloca" {
        attributes: { size: u64, align: u64 },
        result: Pointer = private_pointer,
        // So that it may be erased, but neither shared nor hoisted.
        traits: [Reads],
        format: "$size `align` $align attr-dict",
        verify: verify_alloca,
    }

    /// `base` plus `index` times `scale` bytes, in the same object as `base`. If either operand
    /// is a vector, so is the result.
    Offset = "cir.offset" {
        operands: { base: Pointers, index: Indices },
        attributes: { scale: u64 },
        result: Pointers = offset_type,
        traits: [Pure],
        format: "$base `[` $index `*` $scale `]` attr-dict `:` type($base)",
        verify: verify_offset,
        fold: super::fold::offset,
    }

    /// A generic pointer as one of the result's address space, or null if it points elsewhere.
    Narrow = "cir.narrow" {
        operands: { pointer: Pointer },
        result: Pointer,
        traits: [Pure],
        format: "$pointer attr-dict `:` type($result)",
        verify: verify_narrow,
    }

    /// Reads a value; with a vector of addresses, one lane from each. Lanes that `mask` turns off
    /// touch no memory and are zero. Memory holds no `i1`.
    Load = "cir.load" {
        operands: { address: Pointers, mask: Maybe<Bits> },
        attributes: { align: u64, volatile: bool },
        result: Data,
        format: "$volatile $address ( `mask` $mask^ )? `align` $align attr-dict `:` type($result)",
        verify: verify_load,
        effect: load_effect,
    }

    /// Writes a value; with a vector of addresses, one lane to each, from the first lane to the
    /// last. Lanes that `mask` turns off touch no memory.
    Store = "cir.store" {
        operands: { address: Pointers, value: Data, mask: Maybe<Bits> },
        attributes: { align: u64, volatile: bool },
        format: "$volatile $address `,` $value ( `mask` $mask^ )? `align` $align attr-dict `:` type($value)",
        verify: verify_store,
    }

    /// Copies `size` bytes between places that are the same or do not overlap.
    CopyBytes = "cir.copy" {
        operands: { destination: Pointer, source: Pointer },
        attributes: { size: u64, align: u64 },
        format: "$destination `,` $source `,` $size `align` $align attr-dict",
        verify: verify_copy,
    }

    /// Sets `size` bytes to zero.
    Fill = "cir.fill" {
        operands: { destination: Pointer },
        attributes: { size: u64, align: u64 },
        format: "$destination `,` $size `align` $align attr-dict",
        verify: verify_fill,
    }

    /// Asks that the cache line at `address`, which may be any, be brought near the processor.
    Prefetch = "cir.prefetch" {
        operands: { address: Pointer },
        format: "$address attr-dict",
    }

    /// Combines `value` into memory as one step, and gives what was there. It orders no other
    /// access. Only an exchange may be of a float.
    Atomic = "cir.atomic" {
        operands: { address: Pointer, value: Scalar },
        attributes: { kind: AtomicKind },
        result: Scalar = second_operand_type,
        format: "$kind $address `,` $value attr-dict `:` type($value)",
        verify: verify_atomic,
    }

    /// As one step, writes `replacement` if memory holds `expected`, and gives what was there.
    CompareExchange = "cir.compare_exchange" {
        operands: { address: Pointer, expected: Integer, replacement: Integer },
        result: Integer = second_operand_type,
        format: "$address `,` $expected `,` $replacement attr-dict `:` type($expected)",
        verify: verify_compare_exchange,
    }
}

fn private_pointer(_: &Module, _: &OpState) -> Type {
    Type::ptr(AddressSpace::Private)
}

fn offset_type(module: &Module, state: &OpState) -> Type {
    let base = first_operand_type(module, state);
    if base.is_vector() || !base.is_pointer() {
        base
    } else {
        second_operand_type(module, state).with_element(base)
    }
}

fn load_effect(op: Load, m: &Module) -> Effect {
    if op.volatile(m) {
        Effect::Writes
    } else {
        Effect::Reads
    }
}

fn verify_alloca(op: Alloca, m: &Module) -> Result<(), String> {
    verify_align(op.align(m))
}

fn verify_offset(op: Offset, m: &Module) -> Result<(), String> {
    let index = m.ty(op.index(m));
    require(
        !index.is_vector() || index.lanes() == m.ty(op.result(m)).lanes(),
        "needs an index for each base",
    )
}

fn verify_narrow(op: Narrow, m: &Module) -> Result<(), String> {
    use AddressSpace::{Generic, Global, Local, Private};
    let spaces = [op.pointer(m), op.result(m)].map(|pointer| m.ty(pointer).address_space());
    require(
        matches!(spaces, [Some(Generic), Some(Global | Local | Private)]),
        "goes from a generic pointer to a global, local or private one",
    )
}

fn verify_access(
    m: &Module,
    address: Value,
    ty: Type,
    mask: Option<Value>,
    align: u64,
) -> Result<(), String> {
    let has_lanes_of_value =
        |other: Type| ty.is_vector() && other.is_vector() && ty.lanes() == other.lanes();
    require(ty.element() != Type::I1, "cannot keep an i1 in memory")?;
    require(
        !m.ty(address).is_vector() || has_lanes_of_value(m.ty(address)),
        "needs an address for each lane",
    )?;
    require(
        mask.is_none_or(|mask| has_lanes_of_value(m.ty(mask))),
        "needs a mask bit for each lane",
    )?;
    verify_align(align)
}

fn verify_load(op: Load, m: &Module) -> Result<(), String> {
    verify_access(
        m,
        op.address(m),
        m.ty(op.result(m)),
        op.mask(m),
        op.align(m),
    )
}

fn verify_store(op: Store, m: &Module) -> Result<(), String> {
    verify_access(m, op.address(m), m.ty(op.value(m)), op.mask(m), op.align(m))
}

fn verify_copy(op: CopyBytes, m: &Module) -> Result<(), String> {
    verify_align(op.align(m))
}

fn verify_fill(op: Fill, m: &Module) -> Result<(), String> {
    verify_align(op.align(m))
}

fn verify_atomic(op: Atomic, m: &Module) -> Result<(), String> {
    require(
        op.kind(m) == AtomicKind::Exchange || m.ty(op.value(m)).is_integer(),
        "needs an integer",
    )
}

fn verify_compare_exchange(op: CompareExchange, m: &Module) -> Result<(), String> {
    require_types(
        m,
        &[op.replacement(m)],
        &[m.ty(op.expected(m))],
        "the replacement",
    )
}
