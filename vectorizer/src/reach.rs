//! Whether a kernel stays within the objects that its launch names. Only their sizes are known.

use kiln_dialects::cir::{Alloca, AnyOp, CastKind, Func};
use kiln_ir::{AddressSpace, Module, Op, Value};
use rustc_hash::FxHashMap;

use crate::calls::callees_first;
use crate::structure::{all_users, base_op};

/// Whether `kernel`, or what it calls, reads a pointer from memory, or makes one of a number, that may lead to any
/// object. Its images must not have been linked yet, as their code does so too.
pub fn follows_pointers(m: &Module, kernel: Func) -> bool {
    let leads_anywhere = |&value: &Value| {
        let space = m.ty(value).address_space();
        space.is_some_and(|space| !matches!(space, AddressSpace::Private | AddressSpace::Local))
    };
    let mut tables = FxHashMap::default();
    let follows = |op: Op| match AnyOp::of(m, op) {
        _ if !m.results(op).iter().any(leads_anywhere) => false,
        AnyOp::Cast(cast) => cast.kind(m) != CastKind::AddressSpace,
        AnyOp::Load(load) => {
            let base = base_op(m, load.address(m)).and_then(|base| m.cast::<Alloca>(base));
            !base.is_some_and(|base| {
                *(tables.entry(base.0)).or_insert_with(|| holds_only_pointers(m, base))
            })
        }
        _ => false,
    };
    let functions = callees_first(m, kernel).into_iter();
    functions
        .flat_map(|function| m.nested_ops(function.0))
        .any(follows)
}

/// Whether all that is put in a variable are the kernel's own pointers.
fn holds_only_pointers(m: &Module, variable: Alloca) -> bool {
    let is_harmless = |user| match AnyOp::of(m, user) {
        AnyOp::Offset(_) | AnyOp::Load(_) | AnyOp::Fill(_) => true,
        AnyOp::Store(store) => m.ty(store.value(m)).is_pointer(),
        _ => false,
    };
    all_users(m, variable.result(m)).is_some_and(|users| users.into_iter().all(is_harmless))
}
