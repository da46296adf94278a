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
use kiln_optimizer::constructs::is_outside;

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
    Speculation,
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
            RemarkKind::Speculation => "guess",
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
            .sort_by_key(|remark| (remark.span.start, remark.kind));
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
                AnyOp::Alloca(_) => self
                    .add(
                        m.span(op),
                        RemarkKind::Missed,
                        "this variable stays in memory, not in registers",
                    )
                    .advise(
                        "index it only by constants, or in loops that are short enough to unroll",
                    ),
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

impl Remark {
    fn advise(&mut self, advice: impl Into<String>) {
        self.advice = Some(advice.into());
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
