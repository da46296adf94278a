//! What `kiln explain` says of a place in the source.

use kiln_ir::Span;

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
    Occupancy,
    /// What the code assumes of the launch.
    Fact,
    Variant,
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
    /// Arithmetic that takes many instructions.
    Costly,
    Coalesced(Traffic),
    Uncoalesced(Traffic),
    ConflictFree(Traffic),
    Conflict(Traffic),
}

/// What the warps that were followed asked of a GPU's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Traffic {
    pub requests: u64,
    /// Sectors of global memory, or passes over the banks of local memory.
    pub transactions: u64,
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
            RemarkKind::Costly => "costly",
            RemarkKind::Occupancy => "occupancy",
            RemarkKind::Variant => "variant",
            RemarkKind::Coalesced(_) => "coalesced",
            RemarkKind::Uncoalesced(_) => "uncoalesced",
            RemarkKind::ConflictFree(_) => "conflict-free",
            RemarkKind::Conflict(_) => "conflict",
        }
    }

    pub const fn traffic(self) -> Option<Traffic> {
        match self {
            RemarkKind::Coalesced(traffic)
            | RemarkKind::Uncoalesced(traffic)
            | RemarkKind::ConflictFree(traffic)
            | RemarkKind::Conflict(traffic) => Some(traffic),
            _ => None,
        }
    }
}

impl Remark {
    pub fn new(span: Span, kind: RemarkKind, message: impl Into<String>) -> Remark {
        Remark {
            span,
            kind,
            message: message.into(),
            advice: None,
        }
    }

    /// For a variable that was not promoted.
    pub fn in_memory(span: Span) -> Remark {
        let message = "this variable stays in memory, not in registers";
        let mut remark = Remark::new(span, RemarkKind::Missed, message);
        remark.advise("index it only by constants, or in loops that are short enough to unroll");
        remark
    }

    pub fn advise(&mut self, advice: impl Into<String>) {
        self.advice = Some(advice.into());
    }
}

/// In the order of the source, with copies of one op taken as one. Those with no place get the
/// kernel's.
pub fn in_order(mut remarks: Vec<Remark>, kernel: Span) -> Vec<Remark> {
    for remark in remarks.iter_mut().filter(|it| it.span == Span::UNKNOWN) {
        remark.span = kernel;
    }
    remarks.sort();
    remarks.dedup();
    remarks.sort_by_key(|remark| (remark.span.start, remark.kind));
    remarks
}
