//! Tells a kernel's author what became of it, for `kiln explain`.
//!
//! Remarks are taken while the group function is built, from the plans that it is built by and the
//! analyses that the vectoriser asks.

mod causes;
mod segment;

use kiln_abi::host::LaunchFacts;
use kiln_dialects::cir::{AnyOp, Barrier, Func, Load, Loop, Store};
use kiln_ir::{AddressSpace, Module, Op, Span};
use rustc_hash::FxHashSet;

pub(super) use self::segment::describe_segment;
use crate::plan::Goal;
use crate::strips;
use kiln_optimizer::constructs::is_outside;
use kiln_optimizer::remark::{self, Remark, RemarkKind};

#[derive(Default)]
pub struct Remarks {
    list: Vec<Remark>,
    kernel: Span,
    /// The launch's dimension that has traded places with the first.
    turned: usize,
    has_barriers: bool,
    /// Where the source has branches and loops. Splitting at barriers adds others.
    constructs: FxHashSet<Span>,
}

impl Remarks {
    pub fn finish(self) -> Vec<Remark> {
        remark::in_order(self.list, self.kernel)
    }

    fn add(&mut self, span: Span, kind: RemarkKind, message: impl Into<String>) -> &mut Remark {
        self.list.push_mut(Remark::new(span, kind, message))
    }

    /// `kernel` has been optimised for the launch, but still describes one work-item.
    pub(super) fn of_kernel(
        &mut self,
        m: &Module,
        kernel: Func,
        facts: &LaunchFacts,
        goal: Option<Goal>,
    ) {
        (self.kernel, self.turned) = (m.span(kernel.0), facts.lane_dimension);
        if goal.is_none() {
            self.add(self.kernel, RemarkKind::Scalar, "not optimised")
                .advise("leave out -cl-opt-disable");
            return;
        }
        self.facts(m, kernel, facts);
        let ops = m.nested_ops(kernel.0);
        let barriers = ops.iter().filter(|&&op| m.is::<Barrier>(op));
        let around_barriers: FxHashSet<Op> = barriers.flat_map(|&op| m.ancestors(op)).collect();
        self.has_barriers = !around_barriers.is_empty();
        if self.has_barriers {
            let items: u32 = facts.local_size.iter().product();
            let message = format!(
                "cut at its barriers; each part runs for all {items} work-items of a group"
            );
            self.add(self.kernel, RemarkKind::Fact, message);
        }
        for op in ops {
            match AnyOp::of(m, op) {
                // Those of a built-in's body are not the author's to change.
                AnyOp::If(_) | AnyOp::Loop(_) if is_call(m, m.span(op)) => {}
                AnyOp::If(_) | AnyOp::Loop(_) => _ = self.constructs.insert(m.span(op)),
                AnyOp::Alloca(_) if !strips::is_own_array(m, op) => {
                    self.list.push(Remark::in_memory(m.span(op)))
                }
                AnyOp::Store(store) if updates_in_every_round(m, store, &around_barriers) => self
                    .add(
                        m.span(op),
                        RemarkKind::Missed,
                        "this goes through memory in every round of the loop",
                    )
                    .advise("keep the value in a private variable, and store it after the loop"),
                _ => {}
            }
        }
    }

    fn facts(&mut self, m: &Module, kernel: Func, facts: &LaunchFacts) {
        let signature = kernel.signature(m).expect("a kernel has a signature");
        for &(position, value) in &facts.scalars {
            let name = &signature.args[position].name;
            self.add(
                self.kernel,
                RemarkKind::Fact,
                format!("`{name}` is compiled in as the constant {value}"),
            );
        }
        if facts.lockstep {
            let message =
                "a loop that takes long strides gets a barrier, to go through memory in order";
            self.add(self.kernel, RemarkKind::Fact, message);
        }
        if !facts.disjoint {
            self.add(
                self.kernel,
                RemarkKind::Missed,
                "buffers overlap, so no load may move past a store",
            )
            .advise("give each argument a buffer of its own");
        }
        if !facts.fits_30_bits {
            self.add(
                self.kernel,
                RemarkKind::Missed,
                "a size is above 2^30, so `int` indices may wrap",
            )
            .advise("index with `size_t`, or split the launch");
        }
    }
}

fn is_private(m: &Module, access: Op) -> bool {
    m.ty(m.operands(access)[0]).address_space() == Some(AddressSpace::Private)
}

/// Whether the source has a name and a parenthesis there. A statement's span is only its keyword.
fn is_call(m: &Module, span: Span) -> bool {
    let parts = m
        .sources
        .text(span)
        .and_then(|text| text.strip_suffix(')')?.split_once('('));
    parts.is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

/// Whether the innermost loop around `store` both reads and writes one fixed place, with no
/// barrier that would show it to others.
fn updates_in_every_round(m: &Module, store: Store, around_barriers: &FxHashSet<Op>) -> bool {
    let innermost_loop = |op| m.ancestors(op).find(|&outer| m.is::<Loop>(outer));
    let (Some(repeat), address) = (innermost_loop(store.0), store.address(m)) else {
        return false;
    };
    let is_read_there = |user| m.is::<Load>(user) && innermost_loop(user) == Some(repeat);
    is_outside(m, address, repeat)
        && !around_barriers.contains(&repeat)
        && !is_private(m, store.0)
        && m.users(address).any(is_read_there)
}
