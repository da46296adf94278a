//! Kernels that can tell in which order work-items run.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{AnyOp, AtomicKind, Call, Func, Loop};
use kiln_ir::{AddressSpace, Module, Op};

/// How what the module's one kernel leaves may show that order, if it may.
pub fn shows_order(m: &Module) -> Option<&'static str> {
    const ATOMICS: &str = "its results may depend on the order of atomics";
    let shows = |op: Op| match AnyOp::of(m, op) {
        AnyOp::Atomic(atomic) if atomic.kind(m) == AtomicKind::Exchange => Some(ATOMICS),
        AnyOp::Atomic(atomic) if m.is_used(atomic.result(m)) => Some(ATOMICS),
        AnyOp::CompareExchange(_) => Some(ATOMICS),
        AnyOp::CallBuiltin(call) if call.builtin(m) == Some(Builtin::Printf) => Some("it prints"),
        _ => None,
    };
    m.nested_ops(m.root()).into_iter().find_map(shows)
}

/// Whether a loop of `kernel` may read memory in `spaces` that others may change meanwhile. It may
/// then be waiting for them, and nothing that they need in order to answer may be held back.
pub fn polls(m: &Module, kernel: Func, spaces: &[AddressSpace]) -> bool {
    let is_poll = |op: Op| {
        let sees_others = match AnyOp::of(m, op) {
            AnyOp::Load(load) => load.volatile(m),
            other => matches!(other, AnyOp::Atomic(_) | AnyOp::CompareExchange(_)),
        };
        let is_shared = |space| space == AddressSpace::Generic || spaces.contains(&space);
        sees_others
            && m.is_used(m.result(op))
            && (m.ty(m.operands(op)[0]).address_space()).is_some_and(is_shared)
            && m.ancestors(op).any(|outer| m.is::<Loop>(outer))
    };
    let may_poll = |op| is_poll(op) || m.is::<Call>(op);
    m.nested_ops(kernel.0).into_iter().any(may_poll)
}
