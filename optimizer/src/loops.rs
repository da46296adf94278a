//! The parts of a loop: its guards and its latch.

use kiln_dialects::cir::{Continue, If, Loop};
use kiln_ir::{Block, Module, Op};

use crate::constructs::{end_of, is_bare, yields};

/// An `if` that either does nothing or does not come back.
#[derive(Clone, Copy)]
pub struct Guard {
    pub op: If,
    pub leaving: Block,
    pub stays_if: bool,
}

impl Guard {
    pub fn of(m: &Module, op: Op) -> Option<Guard> {
        let op = m.cast::<If>(op).filter(|op| op.results(m).is_empty())?;
        let (first, second) = (op.then_block(m), op.else_block(m));
        let stays_if = yields(m, first);
        let (staying, leaving) = if stays_if {
            (first, second)
        } else {
            (second, first)
        };
        (is_bare(m, staying) && yields(m, staying) && !yields(m, leaving)).then_some(Guard {
            op,
            leaving,
            stays_if,
        })
    }
}

/// The loop's only `continue`, if that is its last op.
pub fn latch(m: &Module, lp: Loop) -> Option<Continue> {
    match lp.continues(m)[..] {
        [only] if only.0 == end_of(m, lp.block(m)) => Some(only),
        _ => None,
    }
}

/// The guards that are directly in the loop's body.
pub(crate) fn guards(m: &Module, lp: Loop) -> impl Iterator<Item = Guard> {
    m.ops(lp.block(m)).filter_map(|op| Guard::of(m, op))
}
