//! What the lanes of a warp hold, as far as that can be known without the contents of memory.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{AnyOp, BinaryKind, CastKind};
use kiln_ir::{Attr, Module, Op, Type};

pub const WARP: usize = 32;

/// A bit for each lane.
pub type Mask = u32;

pub fn lanes_of(mask: Mask) -> impl Iterator<Item = usize> + Clone {
    (0..WARP).filter(move |lane| mask >> lane & 1 == 1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Exact,
    /// The lanes are this far apart, but data decides where they start.
    Relative,
    Unknown,
}

/// A pointer is its address.
#[derive(Clone)]
pub struct Lanes {
    pub certainty: Certainty,
    pub numbers: [Attr; WARP],
}

impl Lanes {
    pub fn all(number: Attr) -> Lanes {
        Lanes {
            certainty: Certainty::Exact,
            numbers: [number; WARP],
        }
    }

    pub fn index(number: impl Fn(usize) -> u64) -> Lanes {
        Lanes {
            certainty: Certainty::Exact,
            numbers: std::array::from_fn(|lane| Attr::Int(number(lane) as i64, Type::INDEX)),
        }
    }

    /// Data, which may or may not be the same in all lanes.
    pub fn data(ty: Type, is_uniform: bool) -> Lanes {
        let is_scalar_integer = ty.is_integer() && !ty.is_vector();
        let zero = Attr::Int(0, if is_scalar_integer { ty } else { Type::INDEX });
        Lanes::all(zero).at_best(match is_uniform {
            true => Certainty::Relative,
            false => Certainty::Unknown,
        })
    }

    pub fn at_best(mut self, certainty: Certainty) -> Lanes {
        self.certainty = self.certainty.max(certainty);
        self
    }

    pub fn is_uniform(&self, mask: Mask) -> bool {
        let mut numbers = lanes_of(mask).map(|lane| self.numbers[lane]);
        let first = numbers.next();
        self.certainty != Certainty::Unknown && numbers.all(|number| Some(number) == first)
    }

    pub fn integer(&self, lane: usize) -> i64 {
        self.numbers[lane].as_int().unwrap_or(0)
    }

    /// These lanes hold values already, and those of `others` come by another way. A lane may be in
    /// both, as it takes both ways where data decides.
    pub fn join(&mut self, own: Mask, other: &Lanes, others: Mask) {
        self.certainty = self.certainty.max(other.certainty);
        let shift = |lane| self.integer(lane).wrapping_sub(other.integer(lane));
        let both = lanes_of(own & others);
        if (both.clone()).any(|lane| self.numbers[lane] != other.numbers[lane]) {
            let first = both.clone().next().map(shift);
            let keeps_distances = both.clone().all(|lane| Some(shift(lane)) == first);
            self.certainty = self.certainty.max(match keeps_distances {
                true => Certainty::Relative,
                false => Certainty::Unknown,
            });
        }
        for lane in lanes_of(others & !own) {
            self.numbers[lane] = other.numbers[lane];
        }
    }
}

/// The result of an op that has one, and no regions.
pub fn compute(m: &Module, op: Op, operands: &[&Lanes], mask: Mask) -> Lanes {
    let ty = m.ty(m.result(op));
    let is_uniform = operands.iter().all(|operand| operand.is_uniform(mask));
    let mut result = Lanes::data(ty, is_uniform);
    let certainty = operands.iter().map(|operand| operand.certainty).max();
    let certainty = certainty.unwrap_or(Certainty::Exact);
    let is_followed = match certainty {
        Certainty::Exact => true,
        Certainty::Relative => is_uniform || keeps_distances(m, op, operands, mask),
        Certainty::Unknown => false,
    };
    if !is_followed || ty.is_vector() {
        return result;
    }
    let mut numbers = result.numbers;
    for lane in lanes_of(mask) {
        let operand = |position: usize| Some(operands.get(position)?.numbers[lane]);
        let Some(number) = evaluate(m, op, ty, operand) else {
            return result;
        };
        numbers[lane] = number;
    }
    (result.certainty, result.numbers) = (certainty, numbers);
    result
}

fn keeps_distances(m: &Module, op: Op, operands: &[&Lanes], mask: Mask) -> bool {
    let is_known =
        |at: usize| operands[at].certainty == Certainty::Exact && operands[at].is_uniform(mask);
    match AnyOp::of(m, op) {
        AnyOp::Binary(binary) => match binary.kind(m) {
            BinaryKind::Add | BinaryKind::Sub => true,
            BinaryKind::Mul => is_known(0) || is_known(1),
            BinaryKind::Shl => is_known(1),
            _ => false,
        },
        AnyOp::Cast(_) | AnyOp::Offset(_) => !m.ty(m.result(op)).is_float(),
        AnyOp::Select(_) => operands[0].is_uniform(mask),
        _ => false,
    }
}

fn evaluate(m: &Module, op: Op, ty: Type, operand: impl Fn(usize) -> Option<Attr>) -> Option<Attr> {
    let integer = |position| operand(position)?.as_int();
    let is_number = |position: usize| {
        let ty = m.ty(m.operands(op)[position]);
        operand(position).and_then(Attr::number_type) == Some(ty) || ty.is_pointer()
    };
    (0..m.operands(op).len()).all(is_number).then_some(())?;
    match AnyOp::of(m, op) {
        AnyOp::Constant(constant) => Some(constant.value(m)),
        AnyOp::Unlikely(_) | AnyOp::Narrow(_) => operand(0),
        AnyOp::Binary(binary) => binary.kind(m).evaluate(m, operand(0)?, operand(1)?),
        AnyOp::Compare(compare) => {
            let holds = compare.predicate(m).evaluate(operand(0)?, operand(1)?)?;
            Some(Attr::int(holds.into(), Type::I1))
        }
        AnyOp::Cast(cast) => match cast.kind(m) {
            CastKind::AddressSpace | CastKind::PointerToIndex | CastKind::IndexToPointer => {
                operand(0)
            }
            kind => kind.evaluate(m, operand(0)?, ty),
        },
        AnyOp::Select(_) => operand(if integer(0)? != 0 { 1 } else { 2 }),
        AnyOp::Offset(offset) => {
            let bytes = integer(1)?.wrapping_mul(offset.scale(m) as i64);
            Some(Attr::Int(integer(0)?.wrapping_add(bytes), Type::INDEX))
        }
        AnyOp::CallBuiltin(call) => {
            // Signed and unsigned overloads agree on these.
            let positive = |position| integer(position).filter(|&number| number >= 0);
            let is_unsigned = call.overload(m)?.is_unsigned();
            let ordered = |at| {
                if is_unsigned {
                    positive(at)
                } else {
                    integer(at)
                }
            };
            let product = || Some(integer(0)?.wrapping_mul(integer(1)?));
            let number = match call.builtin(m)? {
                Builtin::Min => ordered(0)?.min(ordered(1)?),
                Builtin::Max => ordered(0)?.max(ordered(1)?),
                Builtin::Clamp => ordered(0)?.max(ordered(1)?).min(ordered(2)?),
                Builtin::Abs => ordered(0)?.wrapping_abs(),
                Builtin::Mul24 => product()?,
                Builtin::Mad24 => product()?.wrapping_add(integer(2)?),
                _ => return None,
            };
            Some(Attr::int(number, ty))
        }
        _ => None,
    }
}
