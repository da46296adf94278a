//! What is known of a varying value that comes from the bits of an id, as `id >> 3` and `id & 7` do.
//! An access at such an address falls into a few contiguous *pieces*.

use kiln_dialects::cir::{AnyOp, BinaryKind, CastKind};
use kiln_ir::{Attr, Module, Op, Type, Value};
use kiln_optimizer::constructs::only_computes;

use super::{Shape, Shapes, widened_int};
use crate::items::MAX_WIDTH;
use crate::structure::local_id_dimension;

/// Of a lane's number.
const BITS: usize = MAX_WIDTH.ilog2() as usize;

/// The scalar ops that the address of a piece may take.
const MAX_OPS: u32 = 48;

/// With larger steps, a 32-bit index might wrap between lanes.
const MAX_NARROW_STEP: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// What setting each bit of the lane's number adds to the value, if that is a constant.
    steps: [Option<i64>; BITS],
    /// Each step sets a bit of its own that is clear in lane 0, so there are no carries.
    is_bits: bool,
    /// A linear value that must be a multiple of the width in lane 0, for the steps to hold.
    pub aligned: Option<Value>,
    ops: u32,
}

impl Pattern {
    fn linear(stride: i64) -> Pattern {
        Pattern {
            steps: std::array::from_fn(|bit| Some(stride.wrapping_shl(bit as u32))),
            is_bits: false,
            aligned: None,
            ops: 0,
        }
    }

    fn map(self, step: impl Fn(i64) -> Option<i64>) -> Pattern {
        Pattern {
            steps: self.steps.map(|known| step(known?)),
            is_bits: false,
            ..self
        }
    }

    fn map_bits(self, step: impl Fn(i64) -> i64) -> Pattern {
        Pattern {
            is_bits: true,
            ..self.map(|known| Some(step(known)))
        }
    }

    fn join(self, other: Pattern, step: impl Fn(i64, i64) -> Option<i64>) -> Option<Pattern> {
        let agree = self.aligned.zip(other.aligned).is_none_or(|(a, b)| a == b);
        agree.then(|| Pattern {
            steps: std::array::from_fn(|bit| step(self.steps[bit]?, other.steps[bit]?)),
            is_bits: false,
            aligned: self.aligned.or(other.aligned),
            ops: self.ops + other.ops,
        })
    }

    fn is_gentle(self) -> bool {
        (self.steps.iter().flatten()).all(|step| step.unsigned_abs() <= MAX_NARROW_STEP)
    }
}

/// The pattern of `op`'s result, which is varying.
pub fn of(m: &Module, op: Op, shapes: &Shapes) -> Option<Pattern> {
    let ty = m.ty(m.result(op));
    if !only_computes(m, op) || ty.is_vector() || ty.is_float() {
        return None;
    }
    let get = |value| match shapes.get(value) {
        Shape::Linear(stride) => Some(Pattern::linear(stride)),
        Shape::Varying => shapes.pattern(value),
    };
    let bits = |value| match shapes.get(value) {
        Shape::Linear(1) => Some(Pattern {
            is_bits: true,
            aligned: Some(value).filter(|_| !is_local_id(m, value)),
            ..Pattern::linear(1)
        }),
        _ => get(value).filter(|pattern| pattern.is_bits),
    };
    let operands = m.operands(op);
    let constant = operands.get(1).and_then(|&rhs| m.constant_int(rhs));
    let is_wide = |value| m.ty(value).element_bits(64) >= 32;
    let exact = || match (AnyOp::of(m, op), operands) {
        _ if !is_wide(m.result(op)) || !operands.iter().copied().all(is_wide) => None,
        (AnyOp::Cast(cast), &[input]) => match cast.kind(m) {
            CastKind::Trunc | CastKind::AddressSpace => get(input),
            CastKind::SExt | CastKind::ZExt => bits(input).filter(|it| it.is_gentle()),
            _ => None,
        },
        (AnyOp::Offset(offset), &[base, index]) => {
            let narrow = widened_int(m, index).filter(|_| shapes.fits_30_bits());
            let index =
                (narrow.and_then(get).filter(|it| it.is_gentle())).or_else(|| get(index))?;
            let scale = offset.scale(m) as i64;
            get(base)?.join(index, |a, b| Some(a.wrapping_add(b.wrapping_mul(scale))))
        }
        (AnyOp::Binary(binary), &[lhs, rhs]) => {
            let shift = constant.filter(|count| (0..16).contains(count));
            let power = constant.filter(|&it| it > 0 && (it as u64).is_power_of_two());
            let gentle = || bits(lhs).filter(|it| it.is_gentle());
            match binary.kind(m) {
                BinaryKind::Add => get(lhs)?.join(get(rhs)?, |a, b| Some(a.wrapping_add(b))),
                BinaryKind::Sub => get(lhs)?.join(get(rhs)?, |a, b| Some(a.wrapping_sub(b))),
                BinaryKind::Mul => {
                    constant.and_then(|by| Some(get(lhs)?.map(|it| Some(it.wrapping_mul(by)))))
                }
                BinaryKind::Shl => {
                    shift.and_then(|by| Some(get(lhs)?.map(|it| Some(it.wrapping_shl(by as u32)))))
                }
                BinaryKind::And => {
                    constant.and_then(|mask| Some(gentle()?.map_bits(|it| it & mask)))
                }
                BinaryKind::AShr | BinaryKind::LShr => {
                    shift.and_then(|by| Some(gentle()?.map_bits(|it| it >> by)))
                }
                BinaryKind::UDiv => power.and_then(|by| Some(gentle()?.map_bits(|it| it / by))),
                BinaryKind::URem => power.and_then(|by| Some(gentle()?.map_bits(|it| it % by))),
                _ => None,
            }
        }
        _ => None,
    };
    // Whatever the op is, its result depends on no bit that none of its operands depends on.
    let any = || {
        let mut operands = operands.iter();
        operands.try_fold(Pattern::linear(0), |all, &operand| {
            all.join(get(operand)?, |a, b| (a == 0 && b == 0).then_some(0))
        })
    };
    let mut pattern = exact().or_else(any)?;
    if !ty.is_pointer() {
        pattern.steps = pattern.steps.map(|step| Attr::int(step?, ty).as_int());
    }
    pattern.ops += 1;
    (pattern.ops <= MAX_OPS && pattern.steps.iter().any(Option::is_some)).then_some(pattern)
}

/// A vector starts at a local id that is a multiple of its width.
fn is_local_id(m: &Module, value: Value) -> bool {
    m.defining_op(value)
        .is_some_and(|op| match AnyOp::of(m, op) {
            AnyOp::Cast(cast) => m.ty(value) == Type::I32 && is_local_id(m, cast.input(m)),
            _ => local_id_dimension(m, op).is_some(),
        })
}

/// How the lanes of one access lie in memory. Each field is a set of bits of a lane's number.
#[derive(Clone, Debug)]
pub struct Pieces {
    /// Lanes that differ only in these have one address.
    pub repeating: Vec<u32>,
    /// These count through a piece, from the least significant.
    pub within: Vec<u32>,
    pub between: Vec<u32>,
}

impl Pieces {
    /// `None` unless there are so few that they beat an access for each lane.
    pub fn of(address: Pattern, ty: Type, is_store: bool, width: u32) -> Option<Pieces> {
        let mut between = Vec::from_iter(0..width.ilog2());
        let step = |bit: u32| address.steps[bit as usize];
        let repeating = Vec::from_iter(between.extract_if(.., |&mut bit| step(bit) == Some(0)));
        let (mut within, size) = (
            Vec::new(),
            ty.element().store_size(64) as i64 * i64::from(ty.lanes()),
        );
        while let Some(at) =
            (between.iter()).position(|&bit| step(bit) == Some(size << within.len()))
        {
            within.push(between.remove(at));
        }
        let lanes_each = 1 << (repeating.len() + within.len());
        let is_plain = ty.lanes().is_power_of_two() && !ty.is_pointer() && ty.lanes() <= 4;
        (lanes_each >= 4 && is_plain && (!is_store || repeating.is_empty())).then_some(Pieces {
            repeating,
            within,
            between,
        })
    }

    pub fn count(&self) -> u32 {
        1 << self.between.len()
    }

    /// The piece of a lane, and its place there.
    pub fn place(&self, lane: u32) -> (u32, u32) {
        let gather = |bits: &[u32]| {
            (0..)
                .zip(bits)
                .map(|(to, from)| (lane >> from & 1) << to)
                .sum()
        };
        (gather(&self.between), gather(&self.within))
    }

    /// The first lane at that place.
    pub fn lane(&self, piece: u32, place: u32) -> u32 {
        let spread = |number: u32, bits: &[u32]| -> u32 {
            (0..)
                .zip(bits)
                .map(|(from, to)| (number >> from & 1) << to)
                .sum()
        };
        spread(piece, &self.between) + spread(place, &self.within)
    }
}
