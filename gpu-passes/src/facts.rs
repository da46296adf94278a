//! Puts what is known about its launches into a kernel that a device's own compiler will finish.

use kiln_abi::host::LaunchFacts;
use kiln_abi::signature::KernelSignature;
use kiln_dialects::cir::{AnyOp, BinaryKind, Build, Func, Loop, Query, WorkItem};
use kiln_ir::{AddressSpace, Builder, Module, Type, Value};
use kiln_optimizer::alias::assume_disjoint;
use kiln_optimizer::constructs::{destinations, speculation_cost};
use kiln_optimizer::induction::Counted;
use kiln_optimizer::{fix_scalars, hoist, simplify};
use rustc_hash::FxHashSet;

use crate::Usage;

/// `kernel` is the module's only function.
pub fn assume_facts(m: &mut Module, kernel: Func, facts: &LaunchFacts) {
    fix_scalars(m, kernel, &facts.scalars);
    if facts.local_size != LaunchFacts::ANY_LOCAL_SIZE {
        // The driver is told too, as it gives out registers by the size of a group.
        edit_signature(m, kernel, |signature| {
            signature.required_local_size = Some(facts.local_size)
        });
    }
    fix_sizes(m, kernel, facts);
    if facts.disjoint {
        assume_disjoint(m, kernel);
    }
    simplify(m, kernel);
    hoist(m, kernel);
    describe_buffers(m, kernel, facts);
}

/// `facts`, without the arguments and sizes that may reach an operation that a device approximates.
/// A compiler would work that out exactly, and so change the result.
pub fn harmless_facts(m: &Module, kernel: Func, facts: &LaunchFacts) -> LaunchFacts {
    let params = m.args(kernel.block(m).expect("a kernel has a body"));
    let mut harmless = facts.clone();
    (harmless.scalars).retain(|&(position, _)| !reaches_approximation(m, params[position]));
    // A kernel that never asks for it is spared a variant for each size.
    let asked = Vec::from_iter(m.nested_ops(kernel.0).into_iter().filter(|&op| {
        (m.cast::<WorkItem>(op))
            .is_some_and(|it| matches!(it.query(m), Query::GlobalSize | Query::NumGroups))
    }));
    if asked.is_empty() || (asked.iter()).any(|&op| reaches_approximation(m, m.result(op))) {
        harmless.global_size = None;
    }
    harmless
}

pub(crate) fn reaches_approximation(m: &Module, param: Value) -> bool {
    let (mut pending, mut seen) = (vec![param], FxHashSet::default());
    while let Some(value) = pending.pop() {
        for user in m.users(value).filter(|_| !seen.contains(&value)) {
            match AnyOp::of(m, user) {
                AnyOp::Binary(op) if op.kind(m) == BinaryKind::FDiv => return true,
                AnyOp::CallBuiltin(_)
                    if m.ty(value).is_float() && speculation_cost(m, user).is_none() =>
                {
                    return true;
                }
                AnyOp::Offset(_) => {}
                // A loop whose end is known may be unrolled.
                AnyOp::If(_) => {
                    let around = m.parent_op(user).and_then(|op| m.cast::<Loop>(op));
                    let counted = around.and_then(|lp| Counted::of(m, lp).ok());
                    pending.extend(counted.filter(|it| it.guard == user).map(|it| it.counter));
                    pending.extend(m.results(user));
                }
                _ => pending.extend(destinations(m, user, value)),
            }
        }
        seen.insert(value);
    }
    false
}

pub(crate) fn edit_signature(
    m: &mut Module,
    kernel: Func,
    edit: impl FnOnce(&mut KernelSignature),
) {
    let mut signature = kernel.signature(m).expect("a kernel has a signature");
    edit(&mut signature);
    signature.attach(m, kernel.0);
}

/// A back end learns of them from the signature. It then reads a buffer that is `restrict` and
/// `const` through the cache for read-only data, and joins neighbouring accesses that are aligned.
fn describe_buffers(m: &mut Module, kernel: Func, facts: &LaunchFacts) {
    let usage = Usage::of(m, kernel);
    edit_signature(m, kernel, |signature| {
        for (arg, is_written) in signature.args.iter_mut().zip(usage.written) {
            if !matches!(
                arg.address_space,
                AddressSpace::Global | AddressSpace::Constant
            ) || !arg.type_name.ends_with('*')
            {
                continue;
            }
            if facts.aligned {
                arg.align = arg.align.max(LaunchFacts::BUFFER_ALIGN);
            }
            if facts.disjoint && !usage.has_other_effects {
                arg.type_qualifiers = if is_written {
                    "restrict"
                } else {
                    "restrict const"
                }
                .into();
            }
        }
    });
}

fn fix_sizes(m: &mut Module, kernel: Func, facts: &LaunchFacts) {
    for op in m.nested_ops(kernel.0) {
        let known = m.cast::<WorkItem>(op).and_then(|item| {
            let d = m.constant_int(item.dimension(m))? as usize;
            let local = Some(*facts.local_size.get(d)? as usize).filter(|&side| side > 0);
            let global = facts.global_size.map(|size| size[d]);
            match item.query(m) {
                Query::LocalSize | Query::EnqueuedLocalSize => local,
                Query::LocalId if local == Some(1) => Some(0),
                Query::GlobalSize => global,
                Query::NumGroups => Some(global? / local?),
                _ => None,
            }
        });
        if let Some(known) = known {
            let constant = Builder::before(m, op).int(known as i64, Type::INDEX);
            m.replace_op(op, &[constant]);
        }
    }
}
