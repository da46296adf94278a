//! What a kernel does with its arguments and its work-groups. Its calls have been inlined.

use kiln_dialects::builtin::{Builtin, Effects};
use kiln_dialects::cir::{self, AnyOp, CastKind, Func, Loop, Query};
use kiln_ir::{AddressSpace, Effect, Module, Op, Value};
use kiln_optimizer::constructs::destinations;
use rustc_hash::FxHashSet;

pub struct Usage {
    /// For each argument, whether the kernel may write what it leads to.
    pub written: Vec<bool>,
    /// It prints, or reaches memory through a pointer that it finds or makes.
    pub has_other_effects: bool,
    /// What it leaves may depend on the order of its atomics.
    pub depends_on_order: bool,
    /// Its results may depend on how its work-items are grouped.
    pub observes_groups: bool,
    /// Why one thread cannot run several of its work-items. It completes "the kernel …".
    pub obstacle: Option<&'static str>,
}

impl Usage {
    pub fn of(m: &Module, kernel: Func) -> Usage {
        let params = m.args(kernel.block(m).expect("a kernel has a body"));
        let ops = m.nested_ops(kernel.0);
        let written = Vec::from_iter(params.iter().map(|&param| is_written(m, param)));
        let changes_struct = (params.iter().zip(&written))
            .any(|(&param, &is_written)| is_written && is_in(m, param, AddressSpace::Private));
        let obstacle = ops.iter().find_map(|&op| obstacle(m, op));
        Usage {
            written,
            has_other_effects: ops.iter().any(|&op| has_other_effect(m, op)),
            depends_on_order: ops.iter().any(|&op| takes_turns(m, op)),
            observes_groups: params.iter().any(|&p| is_in(m, p, AddressSpace::Local))
                || ops.iter().any(|&op| observes_groups(m, op)),
            obstacle: obstacle
                .or(changes_struct.then_some("changes a struct that is its argument")),
        }
    }
}

pub(crate) fn is_in(m: &Module, pointer: Value, space: AddressSpace) -> bool {
    m.ty(pointer).address_space() == Some(space)
}

fn is_written(m: &Module, param: Value) -> bool {
    let is_number = |value| m.ty(value).is_integer() || m.ty(value).is_float();
    let (mut pending, mut seen) = (vec![param], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if is_number(value) || !seen.insert(value) {
            continue;
        }
        for user in m.users(value) {
            match AnyOp::of(m, user) {
                AnyOp::Load(load) if !load.volatile(m) => {}
                AnyOp::CopyBytes(copy) if copy.destination(m) != value => {}
                AnyOp::CallBuiltin(call) if only_reads(call.builtin(m)) => {}
                AnyOp::Cast(cast) if cast.kind(m) == CastKind::PointerToIndex => {}
                AnyOp::Loop(_) | AnyOp::Yield(_) | AnyOp::Break(_) | AnyOp::Continue(_) => {
                    pending.extend(destinations(m, user, value));
                }
                _ if m.effect(user) < Effect::Reads => pending.extend(m.results(user)),
                _ => return true,
            }
        }
    }
    false
}

fn only_reads(builtin: Option<Builtin>) -> bool {
    builtin.is_some_and(|builtin| builtin.effects() == Effects::Reads)
}

fn has_other_effect(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::CallBuiltin(call) => call.builtin(m) == Some(Builtin::Printf),
        AnyOp::Cast(cast) => cast.kind(m) == CastKind::IndexToPointer,
        AnyOp::Load(load) => [AddressSpace::Global, AddressSpace::Generic]
            .into_iter()
            .any(|space| is_in(m, load.result(m), space)),
        AnyOp::Call(_) => true,
        _ => false,
    }
}

/// Whether it reads what another work-item may be changing.
fn takes_turns(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Load(load) => load.volatile(m) && !is_in(m, load.address(m), AddressSpace::Private),
        AnyOp::Atomic(_) | AnyOp::CompareExchange(_) => m.is_used(m.result(op)),
        _ => false,
    }
}

/// Such as `get_local_linear_id`, which gets its body later.
fn hides_query(m: &Module, op: Op) -> bool {
    m.is::<cir::CallBuiltin>(op) && m.operands(op).is_empty()
}

fn observes_groups(m: &Module, op: Op) -> bool {
    use Query::{GlobalId, GlobalOffset, GlobalSize, WorkDim};
    match AnyOp::of(m, op) {
        AnyOp::WorkItem(item) => !matches!(
            item.query(m),
            GlobalId | GlobalSize | GlobalOffset | WorkDim
        ),
        AnyOp::AddressOf(address) => is_in(m, address.result(m), AddressSpace::Local),
        _ => cir::is_convergent(m, op) || hides_query(m, op),
    }
}

fn obstacle(m: &Module, op: Op) -> Option<&'static str> {
    let is_in_loop = || m.ancestors(op).any(|op| m.is::<Loop>(op));
    Some(match AnyOp::of(m, op) {
        AnyOp::Barrier(_) => return None,
        AnyOp::WorkItem(item) if m.constant_int(item.dimension(m)).is_none() => {
            "asks about a dimension that is not a constant"
        }
        AnyOp::WorkItem(item) if item.query(m).is_of_sub_group() => "has sub-groups",
        _ if cir::is_convergent(m, op) || hides_query(m, op) => {
            "calls a function of work-groups or sub-groups"
        }
        // The lanes of a warp run in step, and programs count on that with `volatile`.
        AnyOp::Load(_) if takes_turns(m, op) => "reads `volatile` memory",
        _ if takes_turns(m, op) && is_in_loop() => "may wait for another work-item",
        _ => return None,
    })
}
