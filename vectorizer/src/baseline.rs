//! Prepares the *baseline tier* of a huge kernel: host code that is scalar and keeps its calls.
//!
//! The vectoriser needs everything inlined, which can make a kernel a hundred times as large as its
//! source and cost LLVM many seconds. Baseline code costs time in proportion to the source.

use kiln_dialects::cir::{AnyOp, Func, Narrow};
use kiln_ir::{AddressSpace, Effect, Module, Report};

use kiln_optimizer::{Callee, inline_where};
use kiln_optimizer::{has_fast_math, scalarize, simplify};

/// The ops that all copies of one function may add.
const GROWTH: usize = 500;

/// A larger array goes to the arena, as only the kernel's own can.
const MAX_STACK_BYTES: u64 = 8 << 10;

/// Whether baseline code would give the same bits as the final code. What fast math fuses, and
/// whether generic pointers carry tags, is decided for the inlined kernel as a whole.
pub fn has_same_bits(m: &Module) -> bool {
    let mut ops = m.nested_ops(m.root()).into_iter();
    !has_fast_math(m) && !ops.any(|op| m.is::<Narrow>(op))
}

/// Like [`prepare_for_host`](crate::prepare_for_host), but for the calls that it leaves. Their
/// callees keep their vectors.
pub fn prepare(m: &mut Module, kernel: Func) -> Result<(), Report> {
    inline_where(m, kernel, simplify, &|m, callee| {
        is_cheap_to_copy(m, callee) || needs_the_kernel(m, callee.function)
    })?;
    scalarize(m, kernel);
    Ok(())
}

fn is_cheap_to_copy(m: &Module, callee: Callee) -> bool {
    // A call also costs the registers that it overwrites.
    let call_size = 12 + callee.function.param_types(m).len();
    callee.size.saturating_sub(call_size) * (callee.callers - 1) <= GROWTH
}

/// Whether `function` has an op that only the group function can give a meaning.
fn needs_the_kernel(m: &Module, function: Func) -> bool {
    m.nested_ops(function.0)
        .into_iter()
        .any(|op| match AnyOp::of(m, op) {
            AnyOp::WorkItem(_) | AnyOp::Barrier(_) => true,
            AnyOp::Alloca(alloca) => alloca.size(m) > MAX_STACK_BYTES,
            AnyOp::AddressOf(address) => {
                m.ty(address.result(m)).address_space() != Some(AddressSpace::Constant)
            }
            AnyOp::CallBuiltin(_) => m.effect(op) > Effect::NoMemoryEffect,
            _ => false,
        })
}
