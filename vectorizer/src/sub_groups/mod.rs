//! Sub-groups in host code.
//!
//! A kernel that uses them has its work-items laid out in rows of one sub-group each (`ids`). A
//! segment with their ops then runs a row at a time, in the lanes of one vector. Where that is not
//! possible or would be slower, it is cut at those ops as at barriers, and each op works on arrays.
//! Both ways use the same code for an op ([`lanes`]), so they give the same bits.

mod ids;
pub mod lanes;

use kiln_dialects::cir::{self, AnyOp, Build, Func, Query, WorkItem, is_convergent};
use kiln_ir::{Builder, Module, Op, Type};

pub use self::ids::Rows;

fn size_for(m: &Module, kernel: Func) -> Option<u32> {
    Some(kernel.signature(m)?.host_sub_group_size())
}

/// Makes the size of a whole sub-group a constant, in `kernel` and all that it calls.
pub fn fix_size(m: &mut Module, kernel: Func) {
    let asks = |&op: &Op| {
        let item = m.cast::<WorkItem>(op);
        item.is_some_and(|item| item.query(m) == Query::MaxSubGroupSize)
    };
    let queries = Vec::from_iter(m.nested_ops(m.root()).into_iter().filter(asks));
    let Some(size) = queries.first().and_then(|_| size_for(m, kernel)) else {
        return;
    };
    for op in queries {
        let size = Builder::before(m, op).int(size.into(), Type::INDEX);
        m.replace_op(op, &[size]);
    }
}

/// The size of its sub-groups, if `kernel` can tell them apart. It must have been prepared.
pub fn observed_size(m: &Module, kernel: Func) -> Option<u32> {
    let observes = |op| match AnyOp::of(m, op) {
        AnyOp::WorkItem(item) => item.query(m).is_of_sub_group(),
        // The block reads and writes of images have no bodies until the launch.
        other => is_convergent(m, op) && !matches!(other, AnyOp::Barrier(_)),
    };
    let is_observed = m.nested_ops(kernel.0).into_iter().any(observes);
    is_observed.then(|| size_for(m, kernel))?
}

pub fn has_ops(m: &Module, parent: Op) -> bool {
    let mut ops = m.nested_ops(parent).into_iter();
    ops.any(|op| cir::is_sub_group_op(m, op))
}
