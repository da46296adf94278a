//! Reading and writing memory: whole values, masked lanes and runs of bytes.

use kiln_ir::def::{AttrKind, AttrShape, AttrSyntax, Maybe, OrDefault};
use kiln_ir::text::GENERIC;
use kiln_ir::{Attr, Effect, Module, Op, Symbol, Type, Value};

use super::loop_annotation::verify_access_groups;
use super::params::verify_param_lists;
use super::{
    AnyVector, AtomicOrdering, Byte, DIALECT, Data, Integer, Mask, OpIndex, Pointer, PointerVector,
    verify_type,
};
use crate::checks::{require, require_types, verify_align};

const MASKED_LOAD_FORMAT: &str = "$address `,` $mask ( `,` $pass_thru^ )? attr-dict `:` \
    `(` type($address) `,` type($mask) ( `,` type($pass_thru)^ )? `)` `->` type($result)";
const MASKED_STORE_FORMAT: &str = "$value `,` $address `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($address)";

kiln_ir::ops! {
    /// Reads a value. With no `alignment`, that of its type is assumed.
    Load = "llvm.load" {
        operands: { address: Pointer },
        attributes: { alignment: Option<u64>, volatile as "volatile_": bool },
        extras: { ordering: OrDefault<AtomicOrdering>, syncscope: Option<Symbol>, invariant: bool, nontemporal: bool, access_groups: Option<Attr> },
        result: Data,
        format: "( `volatile` $volatile_^ )? $address \
            ( `atomic` ( `syncscope` `(` $syncscope^ `)` )? $ordering^ )? $invariant \
            attr-dict `:` type($address) `->` type($result)",
        verify: verify_load,
        effect: load_effect,
    }

    /// Writes a value.
    Store = "llvm.store" {
        operands: { value: Data, address: Pointer },
        attributes: { alignment: Option<u64>, volatile as "volatile_": bool },
        extras: { ordering: OrDefault<AtomicOrdering>, syncscope: Option<Symbol>, nontemporal: bool, access_groups: Option<Attr> },
        format: "( `volatile` $volatile_^ )? $value `,` $address \
            ( `atomic` ( `syncscope` `(` $syncscope^ `)` )? $ordering^ )? \
            attr-dict `:` type($value) `,` type($address)",
        verify: verify_store,
    }

    /// Reads the lanes that `mask` turns on. The others are those of `pass_thru`, or poison.
    MaskedLoad = "llvm.intr.masked.load" {
        operands: { address: Pointer, mask: Mask, pass_thru: Maybe<AnyVector> },
        attributes: { alignment: u32 },
        result: AnyVector,
        traits: [Reads],
        format: MASKED_LOAD_FORMAT,
        verify: verify_masked_load,
    }

    /// Writes the lanes that `mask` turns on.
    MaskedStore = "llvm.intr.masked.store" {
        operands: { value: AnyVector, address: Pointer, mask: Mask },
        attributes: { alignment: u32 },
        format: MASKED_STORE_FORMAT,
        verify: verify_masked_store,
    }

    /// A masked load with an address for each lane.
    Gather = "llvm.intr.masked.gather" {
        operands: { address: PointerVector, mask: Mask, pass_thru: Maybe<AnyVector> },
        attributes: { alignment: u32 },
        result: AnyVector,
        traits: [Reads],
        format: MASKED_LOAD_FORMAT,
        verify: verify_gather,
    }

    /// A masked store with an address for each lane, from the first lane to the last.
    Scatter = "llvm.intr.masked.scatter" {
        operands: { value: AnyVector, address: PointerVector, mask: Mask },
        attributes: { alignment: u32 },
        format: MASKED_STORE_FORMAT,
        verify: verify_scatter,
    }

    /// Copies `size` bytes between places that are the same or do not overlap. Alignments are
    /// among the operands' [`ParamAttrs`](super::ParamAttrs).
    Memcpy = "llvm.intr.memcpy" {
        operands: { destination: Pointer, source: Pointer, size: Integer },
        attributes: { volatile as "isVolatile": Boolean },
        extras: { arg_attrs: Option<Attr> },
        format: GENERIC,
        verify: verify_bytes,
    }

    /// Sets `size` bytes to `value`.
    Memset = "llvm.intr.memset" {
        operands: { destination: Pointer, value: Byte, size: Integer },
        attributes: { volatile as "isVolatile": Boolean },
        extras: { arg_attrs: Option<Attr> },
        format: GENERIC,
        verify: verify_bytes,
    }
}

/// An attribute that is `true` or `false`, and always there.
pub enum Boolean {}

impl AttrKind for Boolean {
    const SHAPE: AttrShape =
        AttrShape::required("true or false", AttrSyntax::Generic, |_, attr| {
            matches!(attr, Attr::Int(_, Type::I1))
        });
    type Value<'a> = bool;

    fn read(_: &Module, attr: Option<Attr>) -> bool {
        attr == Some(Attr::bool(true))
    }

    fn write(_: &mut Module, value: bool) -> Option<Attr> {
        Some(Attr::bool(value))
    }
}

fn load_effect(op: Load, m: &Module) -> Effect {
    if op.volatile(m) || op.ordering(m) != AtomicOrdering::NotAtomic {
        Effect::Writes
    } else {
        Effect::Reads
    }
}

fn verify_load(op: Load, m: &Module) -> Result<(), String> {
    verify_type(m, m.ty(op.result(m)))?;
    require(
        !matches!(
            op.ordering(m),
            AtomicOrdering::Release | AtomicOrdering::AcqRel
        ),
        "cannot release",
    )?;
    verify_access_groups(m, op.0)?;
    op.alignment(m).map_or(Ok(()), verify_align)
}

fn verify_store(op: Store, m: &Module) -> Result<(), String> {
    require(
        !matches!(
            op.ordering(m),
            AtomicOrdering::Acquire | AtomicOrdering::AcqRel
        ),
        "cannot acquire",
    )?;
    verify_access_groups(m, op.0)?;
    op.alignment(m).map_or(Ok(()), verify_align)
}

/// `data` is what is read or written, and `pass_thru` must have its type.
fn verify_masked(
    m: &Module,
    op: Op,
    data: Value,
    pass_thru: Option<Value>,
    alignment: u32,
) -> Result<(), String> {
    let ty = m.ty(data);
    let fits = |&value: &Value| !m.ty(value).is_vector() || m.ty(value).lanes() == ty.lanes();
    require(
        m.operands(op).iter().all(fits),
        "needs the same number of lanes in all its vectors",
    )?;
    require_types(
        m,
        &[pass_thru.unwrap_or(data)],
        &[ty],
        "the lanes that are off",
    )?;
    verify_align(alignment.into())
}

fn verify_masked_load(op: MaskedLoad, m: &Module) -> Result<(), String> {
    verify_masked(m, op.0, op.result(m), op.pass_thru(m), op.alignment(m))
}

fn verify_masked_store(op: MaskedStore, m: &Module) -> Result<(), String> {
    verify_masked(m, op.0, op.value(m), None, op.alignment(m))
}

fn verify_gather(op: Gather, m: &Module) -> Result<(), String> {
    verify_masked(m, op.0, op.result(m), op.pass_thru(m), op.alignment(m))
}

fn verify_scatter(op: Scatter, m: &Module) -> Result<(), String> {
    verify_masked(m, op.0, op.value(m), None, op.alignment(m))
}

fn verify_bytes(op: impl Into<Op>, m: &Module) -> Result<(), String> {
    verify_param_lists(m, op.into(), 3, 0)
}
