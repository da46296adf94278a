//! Sees through a private `volatile` integer that is set once.
//!
//! Kernels for GPUs hide an index in this way, so that it is not kept in a register. Nothing can
//! observe such a variable, and here it would turn contiguous accesses into gathers.

use kiln_dialects::cir::{Alloca, Func, Load, Loop, Store};
use kiln_ir::{Module, Op};

use crate::structure::{accessed, all_users};

pub fn forget(m: &mut Module, kernel: Func) {
    for op in m.nested_ops(kernel.0) {
        let users = m
            .cast::<Alloca>(op)
            .and_then(|alloca| all_users(m, alloca.result(m)));
        for user in users
            .filter(|users| is_set_once(m, users))
            .unwrap_or_default()
        {
            if let Some(load) = m.cast::<Load>(user) {
                load.set_volatile(m, false);
            } else if let Some(store) = m.cast::<Store>(user) {
                store.set_volatile(m, false);
            }
        }
    }
}

/// One that is set again and again may be there to take time.
fn is_set_once(m: &Module, users: &[Op]) -> bool {
    let mut others = users.iter().filter(|&&user| !m.is::<Load>(user));
    let (Some(&store), None) = (others.next(), others.next()) else {
        return false;
    };
    accessed(m, store).is_some_and(|(_, ty)| ty.is_integer())
        && !m.ancestors(store).any(|outer| m.is::<Loop>(outer))
}
