//! Tells a kernel's author how its warps would use memory and where they would diverge.

mod tally;
mod values;
mod warp;

use kiln_dialects::cir::{Alloca, Func};
use kiln_ir::Module;
use kiln_optimizer::remark::{Remark, RemarkKind};

use self::tally::Tally;
use self::values::WARP;
use self::warp::Warp;

/// Of each group that is followed.
const MOST_WARPS: u64 = 8;

/// No size is zero.
#[derive(Clone, Copy)]
pub struct Launch {
    pub dimensions: u64,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
}

impl Launch {
    pub fn group_size(&self) -> u64 {
        self.local.iter().product()
    }
}

/// It follows the warps of the first group and of the middle one. The kernel's calls have been
/// inlined, and its integer arguments fixed.
pub fn explain(m: &Module, kernel: Func, launch: &Launch) -> Vec<Remark> {
    let middle = [0, 1, 2].map(|d| launch.global[d].div_ceil(launch.local[d]) / 2);
    let mut groups = vec![[0; 3], middle];
    groups.dedup();
    let mut tally = Tally::default();
    for group in groups {
        for number in 0..launch.group_size().div_ceil(WARP as u64).min(MOST_WARPS) {
            Warp::follow(m, kernel, launch, (group, number), &mut tally);
        }
    }
    let mut remarks = Vec::from_iter(tally.remarks());
    for op in m.nested_ops(kernel.0) {
        if m.is::<Alloca>(op) {
            remarks.push(Remark::in_memory(m.span(op)));
        }
    }
    let idle = launch.group_size().next_multiple_of(WARP as u64) - launch.group_size();
    if idle > 0 {
        let message = format!("each group leaves {idle} lanes of a warp idle");
        (remarks.push_mut(Remark::new(m.span(kernel.0), RemarkKind::Missed, message)))
            .advise(format!("make the local size a multiple of {WARP}"));
    }
    remarks
}
