//! Finds the values that count up with a local id.

use kiln_dialects::cir::{AnyOp, BinaryKind, CastKind, Scope};
use kiln_ir::{Module, Value};
use kiln_optimizer::constructs::{is_outside, only_computes};

use crate::structure::local_id_dimension;

/// How many ops a value is followed through.
const MAX_OPS: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Across {
    /// The other local ids are fixed, and each step is exact.
    Row,
    /// The other ids vary. A count may be extended: if it wraps before that, the result leaps.
    Group,
}

#[derive(Clone, Copy)]
pub struct Counting {
    pub segment: Scope,
    pub dimension: usize,
    pub across: Across,
}

impl Counting {
    /// Whether `value` is the id plus what all work-items share, wrapping, or else only the latter.
    /// `None` if it is neither. Otherwise it can be [computed ahead](crate::structure::compute_ahead).
    pub fn counts_up(self, m: &Module, value: Value) -> Option<bool> {
        self.follow(m, value, &mut { MAX_OPS })
    }

    fn follow(self, m: &Module, value: Value, budget: &mut u32) -> Option<bool> {
        use BinaryKind::{Add, Sub};
        if is_outside(m, value, self.segment.0) {
            return Some(false);
        }
        let op = m.defining_op(value).filter(|&op| only_computes(m, op))?;
        *budget = budget.checked_sub(1)?;
        if let Some(along) = local_id_dimension(m, op) {
            return Some(along == self.dimension)
                .filter(|&counts| counts || self.across == Across::Row);
        }
        let counting = (m.operands(op).iter()).map(|&operand| self.follow(m, operand, budget));
        let counting = counting.collect::<Option<Vec<bool>>>()?;
        let counts = match (AnyOp::of(m, op), &counting[..]) {
            _ if !counting.contains(&true) => return Some(false),
            (AnyOp::Cast(cast), _) => match cast.kind(m) {
                CastKind::SExt | CastKind::ZExt => self.across == Across::Group,
                kind => kind == CastKind::Trunc && m.ty(value).element_bits(64) >= 32,
            },
            (AnyOp::Binary(binary), [true, false]) => matches!(binary.kind(m), Add | Sub),
            (AnyOp::Binary(binary), [false, true]) => binary.kind(m) == Add,
            _ => false,
        };
        counts.then_some(true)
    }
}
