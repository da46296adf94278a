//! Addresses as sums. Under the fact `fits_30_bits`, two places in one object are less than 2^30
//! bytes apart, so their distance can be worked out modulo 2^32, whatever the types and wrapping of
//! the indices.

use kiln_dialects::cir::{AnyOp, BinaryKind, CastKind};
use kiln_ir::{Module, Value};

/// The ops that one address may be followed through.
const MAX_STEPS: usize = 48;

/// An address modulo 2^32: the sum of each term times its factor, and an offset.
#[derive(Default, PartialEq, Eq)]
pub struct Sum {
    pub terms: Vec<(Value, i32)>,
    pub offset: i32,
}

impl Sum {
    pub fn of(m: &Module, address: Value) -> Sum {
        let (mut sum, mut pending) = (Sum::default(), vec![(address, 1i32)]);
        for step in 0.. {
            let Some((value, factor)) = pending.pop() else {
                break;
            };
            if let Some(number) = m.constant_int(value) {
                sum.offset = sum.offset.wrapping_add(factor.wrapping_mul(number as i32));
            } else if let Some(parts) = summands(m, value).filter(|_| step < MAX_STEPS) {
                let scaled = |(part, by): (Value, i32)| (part, factor.wrapping_mul(by));
                pending.extend(parts.into_iter().flatten().map(scaled));
            } else {
                sum.terms.push((value, factor));
            }
        }
        sum.terms.sort_unstable();
        sum
    }
}

fn summands(m: &Module, value: Value) -> Option<[Option<(Value, i32)>; 2]> {
    let one = |part, factor| Some([Some((part, factor)), None]);
    let two = |first, second, factor| Some([Some((first, 1)), Some((second, factor))]);
    match AnyOp::of(m, m.defining_op(value)?) {
        AnyOp::Offset(op) => two(op.base(m), op.index(m), op.scale(m) as i32),
        AnyOp::Cast(op) if m.ty(op.input(m)).element_bits(64) >= 32 => match op.kind(m) {
            CastKind::SExt | CastKind::ZExt | CastKind::Trunc => one(op.input(m), 1),
            _ => None,
        },
        AnyOp::Binary(op) => match (op.kind(m), m.constant_int(op.rhs(m))) {
            (BinaryKind::Add, _) => two(op.lhs(m), op.rhs(m), 1),
            (BinaryKind::Sub, _) => two(op.lhs(m), op.rhs(m), -1),
            (BinaryKind::Mul, Some(factor)) => one(op.lhs(m), factor as i32),
            (BinaryKind::Shl, Some(bits @ 0..31)) => one(op.lhs(m), 1 << bits),
            _ => None,
        },
        _ => None,
    }
}
