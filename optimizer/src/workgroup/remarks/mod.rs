//! Tells a kernel's author what became of it, for `kiln explain`.
//!
//! Remarks are taken while the group function is built, from the plans that it is built by and the
//! analyses that the vectoriser asks.

mod causes;
mod segment;

use kiln_dialects::cir::{AnyOp, Func, Load, Loop, Store};
use kiln_dialects::host::LaunchFacts;
use kiln_ir::{AddressSpace, Module, Op, Span};
use rustc_hash::FxHashSet;

pub(super) use self::segment::describe_segment;
use super::plan::Goal;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub span: Span,
    pub kind: RemarkKind,
    pub message: String,
    /// What to change, if this costs speed.
    pub advice: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    /// `rows` of work-items run together, each a vector of `width`.
    Vectorised {
        width: u32,
        rows: u32,
    },
    Scalar,
    /// What the code assumes of the launch.
    Fact,
    /// An optimisation that was not made.
    Missed,
    Guess,
    Divergent,
    Uniform,
    Contiguous,
    Strided,
    Packed,
    Gather,
    Scatter,
    Serial,
}

impl RemarkKind {
    pub const fn name(self) -> &'static str {
        match self {
            RemarkKind::Vectorised { .. } => "vectorised",
            RemarkKind::Scalar => "scalar",
            RemarkKind::Fact => "fact",
            RemarkKind::Missed => "missed",
            RemarkKind::Guess => "guess",
            RemarkKind::Divergent => "divergent",
            RemarkKind::Uniform => "uniform",
            RemarkKind::Contiguous => "contiguous",
            RemarkKind::Strided => "strided",
            RemarkKind::Packed => "packed",
            RemarkKind::Gather => "gather",
            RemarkKind::Scatter => "scatter",
            RemarkKind::Serial => "serial",
        }
    }
}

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
    /// In the order of the source, with copies of one op taken as one.
    pub fn finish(mut self) -> Vec<Remark> {
        self.list.sort();
        self.list.dedup();
        self.list
    }

    fn add(&mut self, span: Span, kind: RemarkKind, message: impl Into<String>) -> &mut Remark {
        self.list.push_mut(Remark {
            span: if span == Span::UNKNOWN {
                self.kernel
            } else {
                span
            },
            kind,
            message: message.into(),
            advice: None,
        })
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
        for op in m.nested_ops(kernel.0) {
            match AnyOp::of(m, op) {
                AnyOp::Barrier(_) => self.has_barriers = true,
                AnyOp::If(_) | AnyOp::Loop(_) => _ = self.constructs.insert(m.span(op)),
                AnyOp::Alloca(_) => self
                    .add(
                        m.span(op),
                        RemarkKind::Missed,
                        "this variable stays in memory, not in registers",
                    )
                    .advise(
                        "index it only by constants, or in loops that are short enough to unroll",
                    ),
                AnyOp::Store(store) if updates_in_every_round(m, store) => self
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
        if !facts.disjoint {
            self.add(
                self.kernel,
                RemarkKind::Missed,
                "buffers overlap, so no load may move past a store",
            )
            .advise("give each argument a buffer of its own");
        }
        if !facts.small {
            self.add(
                self.kernel,
                RemarkKind::Missed,
                "a size is above 2^30, so `int` indices may wrap",
            )
            .advise("index with `size_t`, or split the launch");
        }
    }
}

impl Remark {
    fn advise(&mut self, advice: impl Into<String>) {
        self.advice = Some(advice.into());
    }
}

fn is_private(m: &Module, access: Op) -> bool {
    m.ty(m.operands(access)[0]).address_space() == Some(AddressSpace::Private)
}

/// Whether the innermost loop around `store` both reads and writes one fixed place.
fn updates_in_every_round(m: &Module, store: Store) -> bool {
    let innermost_loop = |op| m.ancestors(op).find(|&outer| m.is::<Loop>(outer));
    let (Some(repeat), address) = (innermost_loop(store.0), store.address(m)) else {
        return false;
    };
    let owner = m
        .defining_block(address)
        .and_then(|block| m.block_owner(block));
    let varies =
        owner.is_some_and(|owner| owner == repeat || m.ancestors(owner).any(|op| op == repeat));
    let is_read_there = |user| m.is::<Load>(user) && innermost_loop(user) == Some(repeat);
    !varies && !is_private(m, store.0) && m.users(address).any(is_read_there)
}
