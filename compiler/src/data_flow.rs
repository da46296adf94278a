//! Follows what a kernel reads from memory, to see whether that decides anything.
//!
//! If it does not, the sizes and arguments of a launch fix every path and address, so one run on
//! any data tries them all.

use std::collections::HashSet;

use kiln_dialects::cir::{self, AnyOp, BinaryKind, Func};
use kiln_ir::{AddressSpace, Effect, Module, Op, Value};
use kiln_optimizer::constructs::destinations;

/// All calls in `kernel` have been inlined.
pub fn is_steered_by_data(m: &Module, kernel: Func) -> bool {
    let ops = m.nested_ops(kernel.0).into_iter();
    let reads = ops.filter(|&op| reads_data(m, op));
    let mut pending: Vec<Value> = reads.flat_map(|op| m.results(op)).copied().collect();
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        for user in m.users(value) {
            if steers(m, user, value) {
                return true;
            }
            pending.extend(destinations(m, user, value));
        }
    }
    false
}

fn reads_data(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Load(load) => !is_fixed(m, load.address(m)),
        AnyOp::Alloca(_) | AnyOp::If(_) | AnyOp::Scope(_) | AnyOp::Loop(_) => false,
        _ => m.effect(op) > Effect::NoMemoryEffect,
    }
}

/// Whether `address` is in a constant of the program, or in a struct argument that is only read.
fn is_fixed(m: &Module, address: Value) -> bool {
    let address = kiln_optimizer::address::base(m, address);
    let is_parameter = || {
        let owner = m
            .defining_block(address)
            .and_then(|block| m.block_owner(block));
        m.defining_op(address).is_none() && owner.is_some_and(|owner| m.is::<Func>(owner))
    };
    match m.ty(address).address_space() {
        Some(AddressSpace::Constant) => m.defined_by::<cir::AddressOf>(address).is_some(),
        Some(AddressSpace::Private) => is_parameter() && is_only_loaded(m, address),
        _ => false,
    }
}

fn is_only_loaded(m: &Module, address: Value) -> bool {
    m.users(address).all(|user| match AnyOp::of(m, user) {
        AnyOp::Offset(offset) => kiln_ir::with_stack(|| is_only_loaded(m, offset.result(m))),
        other => matches!(other, AnyOp::Load(_)),
    })
}

fn steers(m: &Module, user: Op, value: Value) -> bool {
    use BinaryKind::{SDiv, SRem, UDiv, URem};
    match AnyOp::of(m, user) {
        _ if m.ty(value).is_pointer() => true,
        AnyOp::Compare(_) | AnyOp::If(_) | AnyOp::Offset(_) => true,
        AnyOp::Select(select) => select.condition(m) == value,
        // As in `n / STEP * STEP`, which is right for some `n` only.
        AnyOp::Binary(binary) => matches!(binary.kind(m), SDiv | UDiv | SRem | URem),
        // An index, a count or a coordinate, unless it is a number to be stored.
        AnyOp::CallBuiltin(_) => {
            let is_stored = m.results(user).is_empty() && m.ty(value).is_float();
            m.effect(user) > Effect::NoMemoryEffect && !is_stored
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use kiln_abi::target::AddressBits;

    use crate::{Options, Program};

    #[test]
    fn data_steers_through_tests_addresses_and_memory_but_not_through_arithmetic() {
        for (body, is_steered) in [
            (
                "for (int j = 0; j < n; j++) x[i] += sqrt(x[j]) * p[j];",
                false,
            ),
            ("for (int j = 0; j < s.n; j++) x[table[j]] += 1;", false),
            ("vstore4(vload4(i, x) * 2, i, x);", false),
            ("for (int j = 0; j < *p; j++) x[i] += 1;", true),
            ("for (int j = 0; j < (int)*x; j++) p[i] += 1;", true),
            ("x[i] = x[p[i]];", true),
            ("vstore4(vload4(*p, x), i, x);", true),
            ("x[i] = *p / 3 * 3;", true),
            (
                "int a = 0; for (int j = 0; j < n; j++) { x[a] = j; a = p[j]; }",
                true,
            ),
            ("int a[99]; a[i] = *p; x[a[n]] = 1;", true),
            ("s.all[n] = *p; x[s.all[i]] = 1;", true),
            ("x[atomic_inc(p)] = 1;", true),
        ] {
            let source = format!(
                "typedef struct {{ int n, all[9]; }} S; constant int table[] = {{3, 1, 2}};
                kernel void k(global float *x, global int *p, int n, S s) {{
                    int i = get_global_id(0); {body}
                }}"
            );
            let program =
                Program::compile("k.cl", &source, &Options::default(), AddressBits::Bits64);
            let found = program.unwrap().is_steered_by_data("k").unwrap();
            assert_eq!(found, is_steered, "{body}");
        }
    }
}
