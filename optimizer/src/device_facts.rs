//! Puts what is known about its launches into a kernel that a device's own compiler will finish.

use kiln_abi::host::LaunchFacts;
use kiln_dialects::cir::{Build, Func, Query, WorkItem};
use kiln_ir::{Builder, Module, Type};

use crate::alias::assume_disjoint;

/// `kernel` must be the module's only one. Later passes make use of the facts.
pub fn assume_device_facts(m: &mut Module, kernel: Func, facts: &LaunchFacts) {
    fix_scalars(m, kernel, &facts.scalars);
    if facts.disjoint {
        assume_disjoint(m, kernel);
    }
    if facts.local_size != LaunchFacts::ANY_LOCAL_SIZE {
        fix_local_size(m, kernel, facts.local_size);
    }
}

/// Gives integer parameters their values, by position. Those of other types are passed over.
pub fn fix_scalars(m: &mut Module, kernel: Func, scalars: &[(usize, i64)]) {
    let block = kernel.block(m).expect("a kernel has a body");
    for &(position, value) in scalars {
        let (parameter, start) = (m.args(block)[position], m.start_of(block));
        let ty = m.ty(parameter);
        if ty.is_integer() && !ty.is_vector() {
            let constant = Builder::before(m, kernel.0).at(start).int(value, ty);
            m.replace_all_uses(parameter, constant);
        }
    }
}

/// The driver is told too, as it gives out registers by the size of a group.
fn fix_local_size(m: &mut Module, kernel: Func, size: [u32; 3]) {
    let mut signature = kernel.signature(m).expect("a kernel has a signature");
    signature.required_local_size = Some(size);
    signature.attach(m, kernel.0);
    for op in m.nested_ops(m.root()) {
        let known = m.cast::<WorkItem>(op).and_then(|item| {
            let asks = matches!(item.query(m), Query::LocalSize | Query::EnqueuedLocalSize);
            size.get(m.constant_int(item.dimension(m))? as usize)
                .filter(|_| asks)
        });
        if let Some(&known) = known {
            let constant = Builder::before(m, op).int(known.into(), Type::INDEX);
            m.replace_op(op, &[constant]);
        }
    }
}
