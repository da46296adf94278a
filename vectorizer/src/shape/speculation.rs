//! Speculation assumes what holds for most vectors of work-items: that `i < n` is the same in all
//! lanes, that `clamp` changes no lane, that `i % n` does not wrap around.
//!
//! The fast copy of a segment checks each speculation with a few scalar instructions. If one fails,
//! it gives the work-items up to a more general copy, which starts them afresh.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    self, AnyOp, Binary, BinaryKind, CastKind, Predicate, Select, element_bits,
};
use kiln_ir::{Attr, Module, Name, Op, Value};

use super::Shapes;

/// With a larger stride the lanes are too far apart for a speculation to be likely.
pub const MAX_STRIDE: i64 = 1 << 12;

/// `x / 3` and `x % 3` change within every vector.
const MIN_PERIOD: u64 = 16;

/// That an op's result is linear.
#[derive(Clone, Copy, Debug)]
pub struct Speculation {
    pub stride: i64,
    /// In this order the op's linear operands must not wrap from the first lane to the last.
    pub signed: bool,
    pub check: Check,
    /// It fails once in so many lanes, if a constant says so.
    pub period: Option<u32>,
}

/// What must hold besides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Nothing,
    /// The results in the first and last lane are as the stride says. For a function that is
    /// monotonic, or whose steps never exceed the stride, that settles the lanes between.
    Ends,
    /// As `Ends`, and the right operand is a power of two less one, which makes `&` a remainder.
    EndsAndLowMask,
    /// The difference of the operands is not zero in any lane.
    NeverEqual,
    /// Both operands are multiples of the width, so `^` moves the vector as a whole.
    Aligned,
    /// The condition of a select is this, which chooses the linear operand over a uniform one.
    Condition(bool),
    /// The varying result of a [usual](mark_usual) comparison is true in every lane.
    AllTrue,
}

const USUAL: Name = Name("kiln.usual");
const EDGE: Name = Name("kiln.edge");
const FORBIDDEN: Name = Name("kiln.not_speculated");

/// Says that a speculation about `op` would fail too often.
pub fn forbid(m: &mut Module, op: Op) {
    m.set_attr(op, FORBIDDEN, Attr::Unit);
}

pub fn is_forbidden(m: &Module, op: Op) -> bool {
    m.attr(op, FORBIDDEN).is_some()
}

/// Says that a comparison holds for nearly all work-items, whatever its operands look like.
pub fn mark_usual(m: &mut Module, test: Value) {
    if let Some(op) = m.defining_op(test) {
        m.set_attr(op, USUAL, Attr::Unit);
    }
}

/// Says that a uniform comparison stands for a test of ids, and so may be a clamp's.
pub fn mark_edge(m: &mut Module, test: Value) {
    if let Some(op) = m.defining_op(test) {
        m.set_attr(op, EDGE, Attr::Unit);
    }
}

/// The speculation for an op whose result would otherwise be varying.
pub fn of(m: &Module, op: Op, shapes: &Shapes) -> Option<Speculation> {
    if let Some(select) = m.cast::<Select>(op) {
        return select_speculation(m, select, shapes);
    }
    if is_forbidden(m, op) {
        return None;
    }
    if m.attr(op, USUAL).is_some() {
        return Some(Speculation {
            stride: 0,
            signed: false,
            check: Check::AllTrue,
            period: None,
        });
    }
    let operands = m.operands(op);
    let ty = m.ty(*operands.first()?);
    if !ty.is_integer() || ty.is_vector() || element_bits(m, ty) < 32 {
        return None;
    }
    let stride_of = |value| {
        shapes
            .get(value)
            .stride()
            .filter(|stride| stride.unsigned_abs() <= MAX_STRIDE as u64)
    };
    let (left, right) = (
        stride_of(operands[0])?,
        operands.get(1).map_or(Some(0), |&rhs| stride_of(rhs))?,
    );
    let speculation = |stride, signed, check| {
        Some(Speculation {
            stride,
            signed,
            check,
            period: None,
        })
    };
    match AnyOp::of(m, op) {
        AnyOp::Cast(cast) if matches!(cast.kind(m), CastKind::SExt | CastKind::ZExt) => {
            speculation(left, cast.kind(m) == CastKind::SExt, Check::Nothing)
        }
        AnyOp::Compare(compare) => match compare.predicate(m) {
            Predicate::Eq | Predicate::Ne => speculation(0, true, Check::NeverEqual),
            Predicate::Slt | Predicate::Sle | Predicate::Sgt | Predicate::Sge => {
                speculation(0, true, Check::Ends)
            }
            _ => speculation(0, false, Check::Ends),
        },
        AnyOp::CallBuiltin(call) if is_min_or_max(m, op) && (left == 0 || right == 0) => {
            speculation(left + right, !call.unsigned(m), Check::Ends)
        }
        AnyOp::Binary(binary) if right == 0 && left > 0 => binary_speculation(m, binary, left),
        _ => None,
    }
}

/// `x < 0 ? 0 : x` is a clamp too.
fn select_speculation(m: &Module, op: Select, shapes: &Shapes) -> Option<Speculation> {
    let strides = (
        shapes.get(op.if_true(m)).stride()?,
        shapes.get(op.if_false(m)).stride()?,
    );
    let (stride, condition) = match strides {
        (stride, 0) => (stride, true),
        (0, stride) => (stride, false),
        _ => return None,
    };
    let speculation = Speculation {
        stride,
        signed: true,
        check: Check::Condition(condition),
        period: None,
    };
    let is_at_edge = m
        .defining_op(op.condition(m))
        .is_some_and(|test| shapes.speculation(test).is_some() || m.attr(test, EDGE).is_some());
    is_at_edge.then_some(speculation)
}

/// Forbids it for `x / 21` and the like, which would change within most vectors of `width` lanes.
pub fn forbid_short_periods(m: &mut Module, root: Op, width: u32) {
    use BinaryKind::*;
    let is_short = |period: i64| (MIN_PERIOD as i64 + 1..2 * i64::from(width)).contains(&period);
    for op in m.nested_ops(root) {
        if let Some(binary) = m.cast::<Binary>(op)
            && matches!(binary.kind(m), SDiv | UDiv | SRem | URem)
            && m.constant_int(binary.rhs(m)).is_some_and(is_short)
        {
            forbid(m, op);
        }
    }
}

fn binary_speculation(m: &Module, op: Binary, stride: i64) -> Option<Speculation> {
    let constant = m.constant_int(op.rhs(m));
    let is_long =
        |period: Option<u64>| period.is_none_or(|period| period >= MIN_PERIOD * stride as u64);
    let divides_slowly = is_long(constant.map(i64::unsigned_abs));
    let lowest_bit = constant.map(|bits| (bits & bits.wrapping_neg()) as u64);
    let (result_stride, signed, check) = match op.kind(m) {
        BinaryKind::SDiv if divides_slowly => (0, true, Check::Ends),
        BinaryKind::UDiv if divides_slowly => (0, false, Check::Ends),
        BinaryKind::SRem if divides_slowly => (stride, true, Check::Ends),
        BinaryKind::URem if divides_slowly => (stride, false, Check::Ends),
        kind @ (BinaryKind::AShr | BinaryKind::LShr)
            if is_long(constant.map(|bits| 1 << (bits & 63))) =>
        {
            (0, kind == BinaryKind::AShr, Check::Ends)
        }
        // A mask of all the high bits rounds down, which is monotonic.
        BinaryKind::And
            if constant.is_some_and(|mask| mask < 0 && mask.unsigned_abs().is_power_of_two()) =>
        {
            is_long(lowest_bit).then_some((0, true, Check::Ends))?
        }
        BinaryKind::And if constant.is_none_or(|mask| is_period(mask.wrapping_add(1), stride)) => {
            (stride, false, Check::EndsAndLowMask)
        }
        BinaryKind::Xor if stride == 1 && is_long(lowest_bit) => (1, false, Check::Aligned),
        _ => return None,
    };
    let period = constant.and_then(|constant| match op.kind(m) {
        BinaryKind::AShr | BinaryKind::LShr => Some(1 << (constant & 63)),
        BinaryKind::And if constant > 0 => Some(constant as u64 + 1),
        BinaryKind::And | BinaryKind::Xor => lowest_bit,
        _ => Some(constant.unsigned_abs()),
    });
    Some(Speculation {
        stride: result_stride,
        signed,
        check,
        period: period.and_then(|period| u32::try_from(period / stride as u64).ok()),
    })
}

fn is_period(period: i64, stride: i64) -> bool {
    (period as u64).is_power_of_two() && period >= MIN_PERIOD as i64 * stride
}

fn is_min_or_max(m: &Module, op: Op) -> bool {
    let builtin = m
        .cast::<cir::CallBuiltin>(op)
        .and_then(|call| call.builtin(m));
    matches!(builtin, Some(Builtin::Min | Builtin::Max))
}
