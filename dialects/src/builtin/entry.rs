//! The columns of the table.

use super::host::{Host, Intrinsic};
use super::signature::Signature;
use super::spirv::Spirv;
use super::{Builtin, Name};

/// What a call does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// Nothing, and it never traps: the call may be removed, shared or speculated.
    None,
    Reads,
    Writes,
    ReadsAndWrites,
}

/// What the frontend turns a call into, once each argument has its parameter's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// `cir.builtin`, named by [`Overload::op_name`](super::Overload::op_name).
    Builtin,
    /// `cir.work_item`; the [`Builtin`] says which.
    WorkItem,
    Barrier,
    Fence,
    Atomic(AtomicKind),
    /// The conversion that C would make, in each lane.
    Cast,
    /// The same bits as another type. A vector of three takes the room of four.
    Reinterpret,
    /// `(offset, p)`: `n` elements from `p + offset * n`, aligned only as one element is.
    VectorLoad,
    /// `(value, offset, p)`: the store that matches [`Emit::VectorLoad`].
    VectorStore,
}

/// Each returns the old value. `Min` and `Max` go by the overload's signedness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicKind {
    Add,
    Sub,
    Exchange,
    Increment,
    Decrement,
    /// `(p, expected, new)`
    CompareExchange,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub signatures: &'static [Signature],
    pub spirv: Spirv,
    pub host: Host,
    pub emit: Emit,
    pub effects: Effects,
    pub elementwise: bool,
    pub convergent: bool,
    pub since_2_0: bool,
}

/// A function without effects that takes its vectors whole.
pub(super) const fn whole(signatures: &'static [Signature], spirv: Spirv) -> Entry {
    Entry {
        signatures,
        spirv,
        host: Host::Body,
        emit: Emit::Builtin,
        effects: Effects::None,
        elementwise: false,
        convergent: false,
        since_2_0: false,
    }
}

/// A function without effects that treats each lane as it treats a scalar.
pub(super) const fn each(signatures: &'static [Signature], spirv: Spirv) -> Entry {
    Entry {
        elementwise: true,
        ..whole(signatures, spirv)
    }
}

impl Entry {
    pub const fn emits(self, emit: Emit) -> Entry {
        Entry { emit, ..self }
    }

    pub const fn with(self, effects: Effects) -> Entry {
        Entry { effects, ..self }
    }

    pub const fn since_2_0(self) -> Entry {
        Entry {
            since_2_0: true,
            ..self
        }
    }

    /// The work-items of a group, or of a sub-group, make the call together.
    pub const fn collective(self) -> Entry {
        Entry {
            convergent: true,
            effects: Effects::ReadsAndWrites,
            ..self
        }
    }

    pub const fn out_of_line(self) -> Entry {
        Entry {
            host: Host::OutOfLine,
            ..self
        }
    }

    pub const fn float(self, intrinsic: Intrinsic) -> Entry {
        Entry {
            host: Host::Float(intrinsic),
            ..self
        }
    }

    pub const fn integer(self, signed: Intrinsic, unsigned: Intrinsic) -> Entry {
        Entry {
            host: Host::Integer(Some(signed), Some(unsigned)),
            ..self
        }
    }

    pub const fn signed(self, signed: Intrinsic) -> Entry {
        Entry {
            host: Host::Integer(Some(signed), None),
            ..self
        }
    }
}

impl Builtin {
    /// The entry for any spelling that [`Name::parse`] takes.
    pub fn from_name(name: &str) -> Option<Builtin> {
        Name::parse(name).map(|name| name.builtin)
    }

    /// Those of `args` that the signature describes: all, but for what follows a format.
    pub fn fixed_arguments<T>(self, args: &[T]) -> &[T] {
        match self {
            Builtin::Printf => args.get(..1).unwrap_or(args),
            _ => args,
        }
    }

    /// The position in [`Builtin::ALL`].
    pub const fn index(self) -> usize {
        self as usize
    }

    pub const fn effects(self) -> Effects {
        self.entry().effects
    }

    /// Whether OpenCL C 1.2 lacks it.
    pub const fn is_since_2_0(self) -> bool {
        self.entry().since_2_0
    }

    /// Whether it has a body on every target, so that no back end meets it.
    pub const fn is_derived(self) -> bool {
        matches!(self.entry().spirv, Spirv::Derived)
    }

    /// Whether it matters which work-items reach the call together.
    pub const fn is_convergent(self) -> bool {
        self.entry().convergent
    }

    /// Whether a call on vectors equals a call for each lane, with the same name and flag.
    /// Then the operands and the result have equal lane counts, and there are no effects.
    pub const fn is_elementwise(self) -> bool {
        self.entry().elementwise
    }
}
