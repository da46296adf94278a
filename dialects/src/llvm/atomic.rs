//! Atomic updates and fences.

use kiln_ir::def::EnumAttr;
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, Module, Name, Op, OpState, Symbol, Type, TypeData};

use super::{DIALECT, Data, OpIndex, Pointer, Scalar};
use crate::checks::{require, require_types, second_operand_type, verify_align};

kiln_ir::enum_attr! {
    #[derive(Default, PartialOrd, Ord)]
    pub enum AtomicOrdering("") {
        #[default]
        NotAtomic = "not_atomic",
        Unordered = "unordered",
        /// C's `memory_order_relaxed`.
        Monotonic = "monotonic",
        Acquire(4) = "acquire", Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
    }

    pub enum AtomicKind("") {
        Xchg = "xchg", Add = "add", Sub = "sub",
        And = "_and", Nand = "nand", Or = "_or", Xor = "_xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
    }
}

kiln_ir::ops! {
    /// Combines `value` into memory as one step, and gives what was there.
    AtomicRmw = "llvm.atomicrmw" {
        operands: { address: Pointer, value: Scalar },
        attributes: { kind as "bin_op": AtomicKind, ordering: AtomicOrdering },
        extras: { alignment: Option<u64>, syncscope: Option<Symbol>, volatile as "volatile_": bool },
        result: Scalar = second_operand_type,
        format: "( `volatile` $volatile_^ )? $bin_op $address `,` $value \
            ( `syncscope` `(` $syncscope^ `)` )? $ordering attr-dict `:` type($address) `,` type($value)",
        verify: verify_update,
    }

    /// As one step, writes `replacement` if memory holds `expected`. The result is a struct of
    /// what was there and an `i1` that tells whether it wrote.
    CmpXchg = "llvm.cmpxchg" {
        operands: { address: Pointer, expected: Scalar, replacement: Scalar },
        attributes: { success_ordering: AtomicOrdering, failure_ordering: AtomicOrdering },
        extras: { alignment: Option<u64>, syncscope: Option<Symbol>, volatile as "volatile_": bool, weak: bool },
        result: Data,
        custom: (print_exchange, parse_exchange),
        verify: verify_exchange,
    }

    /// Orders the accesses before it against those after it.
    Fence = "llvm.fence" {
        attributes: { ordering: AtomicOrdering },
        extras: { syncscope: Option<Symbol> },
        format: "( `syncscope` `(` $syncscope^ `)` )? $ordering attr-dict",
        verify: verify_fence,
    }
}

const WEAK: Name = Name("weak");
const VOLATILE: Name = Name("volatile_");
const SYNCSCOPE: Name = Name("syncscope");
const SUCCESS: Name = Name("success_ordering");
const FAILURE: Name = Name("failure_ordering");

/// What a `llvm.cmpxchg` of a `ty` gives.
pub(super) fn exchange_type(ty: Type) -> TypeData {
    TypeData::Struct {
        name: None,
        fields: vec![ty, Type::I1],
        packed: false,
    }
}

/// `weak volatile %0, %1, %2 syncscope("x") acq_rel monotonic : !llvm.ptr, i32`
fn print_exchange(p: &mut Printer, op: Op) {
    let (m, exchange) = (p.module, CmpXchg(op));
    p.write(if exchange.weak(m) { " weak" } else { "" });
    p.write(if exchange.volatile(m) {
        " volatile "
    } else {
        " "
    });
    p.values(m.operands(op));
    if let Some(scope) = exchange.syncscope(m) {
        p.write(" syncscope(");
        p.attr(Attr::String(scope));
        p.write(")");
    }
    for ordering in [exchange.success_ordering(m), exchange.failure_ordering(m)] {
        p.display(format_args!(" {}", ordering.keyword()));
    }
    p.attr_dict(op, &[WEAK, VOLATILE, SYNCSCOPE, SUCCESS, FAILURE], false);
    p.write(" : ");
    p.types_of(&m.operands(op)[..2]);
}

fn parse_exchange(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    for (keyword, name) in [("weak", WEAK), ("volatile", VOLATILE)] {
        if p.eat(keyword) {
            state.attrs.push((name, Attr::Unit));
        }
    }
    let Ok(operands @ [address, expected, _]) = <[_; 3]>::try_from(p.operands()?) else {
        return p.error("expected three operands before this");
    };
    state.operands.extend(operands);
    if p.eat("syncscope") {
        p.expect("(")?;
        state.attrs.push((SYNCSCOPE, p.attr()?));
        p.expect(")")?;
    }
    for name in [SUCCESS, FAILURE] {
        state.attrs.push((name, p.enum_case(AtomicOrdering::DEF)?));
    }
    p.attr_dict(state, false)?;
    p.expect(":")?;
    p.types_of(&[address, expected])?;
    let result = exchange_type(p.module.ty(expected));
    state.result_types.push(p.module.intern_type(result));
    Ok(())
}

fn verify_ordering(ordering: AtomicOrdering, weakest: AtomicOrdering) -> Result<(), String> {
    if ordering >= weakest {
        Ok(())
    } else {
        Err(format!(
            "needs an ordering of at least '{}'",
            weakest.keyword()
        ))
    }
}

fn verify_update(op: AtomicRmw, m: &Module) -> Result<(), String> {
    let ty = m.ty(op.value(m));
    let fits = match op.kind(m) {
        AtomicKind::Xchg => true,
        AtomicKind::FAdd | AtomicKind::FSub | AtomicKind::FMax | AtomicKind::FMin => ty.is_float(),
        _ => ty.is_integer(),
    };
    require(fits, "has a kind that is not for this type")?;
    verify_ordering(op.ordering(m), AtomicOrdering::Monotonic)?;
    op.alignment(m).map_or(Ok(()), verify_align)
}

fn verify_exchange(op: CmpXchg, m: &Module) -> Result<(), String> {
    let (ty, failure) = (m.ty(op.expected(m)), op.failure_ordering(m));
    require(!ty.is_float(), "needs integers or pointers")?;
    require_types(m, &[op.replacement(m)], &[ty], "the replacement")?;
    require(
        m.type_data(m.ty(op.result(m))) == Some(&exchange_type(ty)),
        "must give a struct of the old value and an i1",
    )?;
    verify_ordering(
        op.success_ordering(m).min(failure),
        AtomicOrdering::Monotonic,
    )?;
    require(
        !matches!(failure, AtomicOrdering::Release | AtomicOrdering::AcqRel),
        "cannot release when it fails",
    )?;
    op.alignment(m).map_or(Ok(()), verify_align)
}

fn verify_fence(op: Fence, m: &Module) -> Result<(), String> {
    verify_ordering(op.ordering(m), AtomicOrdering::Acquire)
}
