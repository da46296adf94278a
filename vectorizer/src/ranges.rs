//! Simplifies arithmetic on ids by the ranges that a launch gives them: `lid / 32` needs no care
//! for the sign, and `lid < 64` no test in a group of 64.

use kiln_abi::host::{LIMIT_30_BITS, LaunchFacts};
use kiln_dialects::cir::{
    AnyOp, Binary, BinaryKind, Build, CastKind, Compare, Func, Predicate, Query, Select,
    element_bits,
};
use kiln_ir::{Builder, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::shape::speculation;

/// Two vectors of the usual width.
const SHORT_ROW: i64 = 32;

/// The least and the greatest value. Neither is negative, so signs make no difference.
type Range = (i64, i64);

/// `kernel` must have been specialised. Says whether it changed anything.
pub fn simplify_by_ranges(m: &mut Module, kernel: Func, facts: &LaunchFacts) -> bool {
    let (mut ranges, mut changed) = (Ranges::default(), false);
    for op in m.nested_ops(kernel.0) {
        let &[result] = m.results(op) else { continue };
        let range = ranges.of_op(m, op, facts);
        let b = &mut Builder::before(m, op);
        let simpler = match AnyOp::of(b, op) {
            AnyOp::Binary(binary) => ranges.simplify_binary(b, binary),
            AnyOp::Compare(compare) => {
                if ranges.splits_short_row(b, compare) {
                    speculation::forbid(b, op);
                }
                ranges.decide(b, compare)
            }
            _ => None,
        };
        if let Some(simpler) = simpler {
            m.replace_op(op, &[simpler]);
            changed = true;
        }
        if let Some(range) = range {
            ranges.0.entry(simpler.unwrap_or(result)).or_insert(range);
        }
    }
    changed
}

#[derive(Default)]
struct Ranges(FxHashMap<Value, Range>);

impl Ranges {
    fn get(&self, m: &Module, value: Value) -> Option<Range> {
        match m.constant_int(value) {
            Some(number) => (number >= 0).then_some((number, number)),
            None => self.0.get(&value).copied(),
        }
    }

    fn of_op(&self, m: &Module, op: Op, facts: &LaunchFacts) -> Option<Range> {
        let ty = Some(m.ty(m.result(op))).filter(|ty| ty.is_integer() && !ty.is_vector())?;
        let (least, greatest) = match AnyOp::of(m, op) {
            AnyOp::WorkItem(item) if item.query(m) == Query::LocalId => {
                let dimension = m.constant_int(item.dimension(m))?;
                let dimension = if facts.any_size { 0 } else { dimension };
                (0, i64::from(facts.local_size[dimension as usize]) - 1)
            }
            AnyOp::WorkItem(item) if item.query(m) == Query::SubGroupLocalId => {
                let kernel = m.ancestors(op).find_map(|op| m.cast::<Func>(op))?;
                (0, i64::from(kernel.signature(m)?.host_sub_group_size()) - 1)
            }
            AnyOp::WorkItem(_) if facts.fits_30_bits => (0, LIMIT_30_BITS as i64),
            AnyOp::Cast(cast) => match cast.kind(m) {
                CastKind::SExt | CastKind::ZExt | CastKind::Trunc => self.get(m, cast.input(m))?,
                _ => return None,
            },
            AnyOp::Binary(binary) => self.of_binary(m, binary)?,
            _ => return None,
        };
        let limit = i64::MAX >> (64 - element_bits(m, ty).min(64));
        (least >= 0 && greatest <= limit).then_some((least, greatest))
    }

    fn of_binary(&self, m: &Module, op: Binary) -> Option<Range> {
        use BinaryKind::*;
        let (c, d) = self.get(m, op.rhs(m))?;
        let Some((a, b)) = self.get(m, op.lhs(m)) else {
            return (op.kind(m) == And).then_some((0, d));
        };
        let is_short_shift = d < i64::from(element_bits(m, m.ty(op.lhs(m))).min(63));
        Some(match op.kind(m) {
            Add => (a.checked_add(c)?, b.checked_add(d)?),
            Sub => (a - d, b - c),
            Mul => (a.checked_mul(c)?, b.checked_mul(d)?),
            Shl if is_short_shift => (a.checked_mul(1 << c)?, b.checked_mul(1 << d)?),
            AShr | LShr if is_short_shift => (a >> d, b >> c),
            SDiv | UDiv if c > 0 => (a / d, b / c),
            SRem | URem if c > 0 => (0, b.min(d - 1)),
            And => (0, b.min(d)),
            _ => return None,
        })
    }

    fn simplify_binary(&self, b: &mut Builder, op: Binary) -> Option<Value> {
        use BinaryKind::*;
        let (lhs, rhs) = (op.lhs(b), op.rhs(b));
        let (_, greatest) = self.get(b, lhs)?;
        let number = b.constant_int(rhs).filter(|&number| number > 0)?;
        let is_low_mask = (number as u64 + 1).is_power_of_two();
        Some(match op.kind(b) {
            SRem | URem if greatest < number => lhs,
            And if is_low_mask && greatest <= number => lhs,
            SDiv | UDiv if greatest < number => b.int(0, b.ty(lhs)),
            AShr | LShr if number < 63 && greatest >> number == 0 => b.int(0, b.ty(lhs)),
            SDiv => b.binary(UDiv, lhs, rhs),
            SRem => b.binary(URem, lhs, rhs),
            _ => return None,
        })
    }

    /// Whether `op` is a test such as `lid > 0`, which the lanes of most vectors would disagree on.
    /// One that picks an index is still worth a speculation, as that may spare a gather.
    fn splits_short_row(&self, m: &Module, op: Compare) -> bool {
        let is_short = |&operand: &Value| {
            let range = self.get(m, operand);
            range.is_some_and(|(least, greatest)| (1..SHORT_ROW).contains(&(greatest - least)))
        };
        let picks_number = |user| m.is::<Select>(user) && m.ty(m.result(user)) != Type::I1;
        m.operands(op.0).iter().any(is_short) && !m.users(op.result(m)).any(picks_number)
    }

    fn decide(&self, b: &mut Builder, op: Compare) -> Option<Value> {
        use Predicate::*;
        let (lhs, rhs) = (self.get(b, op.lhs(b))?, self.get(b, op.rhs(b))?);
        let is_less = |(a, b): Range, (c, d): Range| (b < c || a >= d).then_some(b < c);
        let truth = match op.predicate(b) {
            Slt | Ult => is_less(lhs, rhs)?,
            Sgt | Ugt => is_less(rhs, lhs)?,
            Sge | Uge => !is_less(lhs, rhs)?,
            Sle | Ule => !is_less(rhs, lhs)?,
            _ => return None,
        };
        Some(b.int(truth.into(), Type::I1))
    }
}
