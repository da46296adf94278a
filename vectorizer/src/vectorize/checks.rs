//! Checks a [`Speculation`] mostly on the first and last lane, in scalar code.

use kiln_dialects::cir::{BinaryKind, Build, Compare, Predicate};
use kiln_ir::{Op, Type, Value};

use super::Vectorizer;
use crate::shape::speculation::{Check, MAX_STRIDE, Speculation};
use crate::structure::give_up_if;

impl Vectorizer<'_> {
    /// `first` is the result of `op` in lane 0.
    pub(super) fn check(&mut self, op: Op, first: Value, speculation: Speculation) {
        let operands = self.b.operands(op).to_vec();
        let mut failures = Vec::new();
        if !matches!(
            speculation.check,
            Check::NeverEqual | Check::Aligned | Check::Condition(_)
        ) {
            failures.extend(
                operands
                    .iter()
                    .filter_map(|&operand| self.wraps(operand, speculation.signed)),
            );
        }
        match speculation.check {
            Check::Nothing | Check::AllTrue => {}
            Check::Condition(wanted) => {
                let condition = self.first(operands[0]);
                failures.push(if wanted {
                    self.b.not(condition)
                } else {
                    condition
                });
            }
            Check::Ends => failures.push(self.ends_disagree(op, first, speculation.stride)),
            Check::EndsAndLowMask => {
                let mask = self.first(operands[1]);
                let above = self.b.binary_int(BinaryKind::Add, mask, 1);
                let shared = self.b.binary(BinaryKind::And, mask, above);
                failures.push(self.b.compare_int(Predicate::Ne, shared, 0));
                failures.push(self.ends_disagree(op, first, speculation.stride));
            }
            Check::NeverEqual => failures.push(self.may_meet(operands[0], operands[1])),
            Check::Aligned => {
                let (lhs, rhs) = (self.first(operands[0]), self.first(operands[1]));
                let either = self.b.binary(BinaryKind::Or, lhs, rhs);
                let low_bits = self.b.binary_int(BinaryKind::And, either, self.last_lane());
                failures.push(self.b.compare_int(Predicate::Ne, low_bits, 0));
            }
        }
        failures
            .into_iter()
            .for_each(|failure| self.give_up_if(failure));
    }

    /// Gives the result of `op`, which is assumed to be true in all lanes.
    pub(super) fn check_all_true(&mut self, op: Op) -> Value {
        let truths = self.varying_op(op);
        let all_hold = self.is_full(truths);
        let some_fail = self.b.not(all_hold);
        self.give_up_if(some_fail);
        self.b.int(1, Type::I1)
    }

    /// For an ordering of linear values, a scalar that holds if `test` is `truth` in any lane.
    pub(super) fn ends_may_be(&mut self, truth: bool, test: Value) -> Option<Value> {
        use Predicate::*;
        let compare = self.b.defined_by::<Compare>(test)?;
        let signed = match compare.predicate(&self.b) {
            Slt | Sle | Sgt | Sge => true,
            Ult | Ule | Ugt | Uge => false,
            _ => return None,
        };
        let operands = [compare.lhs(&self.b), compare.rhs(&self.b)];
        let is_gentle = |&operand: &Value| {
            let (ty, stride) = (self.b.ty(operand), self.shapes.get(operand).stride());
            let is_wide = ty.is_integer() && ty.element_bits(64) >= 32;
            is_wide && stride.is_some_and(|stride| stride.unsigned_abs() <= MAX_STRIDE as u64)
        };
        operands.iter().all(is_gentle).then_some(())?;
        let mut causes = [0, self.lane_block.width - 1]
            .map(|lane| {
                let copy = self.copy_with(compare.0, |v, operand| v.in_lane(operand, lane));
                let holds = self.b.result(copy);
                if truth { holds } else { self.b.not(holds) }
            })
            .to_vec();
        causes.extend(
            operands
                .map(|operand| self.wraps(operand, signed))
                .into_iter()
                .flatten(),
        );
        (causes.into_iter()).reduce(|either, cause| self.b.binary(BinaryKind::Or, either, cause))
    }

    fn give_up_if(&mut self, failure: Value) {
        let give_up =
            (self.lane_block.give_up).expect("a version that speculates has one after it");
        give_up_if(&mut self.b, failure, give_up);
    }

    fn last_lane(&self) -> i64 {
        i64::from(self.lane_block.width) - 1
    }

    fn stride(&self, value: Value) -> i64 {
        self.shapes
            .get(value)
            .stride()
            .expect("speculations are about linear operands")
    }

    fn wraps(&mut self, value: Value, signed: bool) -> Option<Value> {
        let predicate = match (self.stride(value).signum(), signed) {
            (0, _) => return None,
            (1, true) => Predicate::Slt,
            (1, false) => Predicate::Ult,
            (_, true) => Predicate::Sgt,
            (_, false) => Predicate::Ugt,
        };
        let (first, last) = (
            self.first(value),
            self.in_lane(value, self.lane_block.width - 1),
        );
        Some(self.b.compare(predicate, last, first))
    }

    fn ends_disagree(&mut self, op: Op, first: Value, stride: i64) -> Value {
        let last = self.copy_with(op, |v, operand| v.in_lane(operand, v.lane_block.width - 1));
        let (last, expected) = (
            self.b.result(last),
            self.advance(first, stride * self.last_lane()),
        );
        self.b.compare(Predicate::Ne, last, expected)
    }

    /// Whether the operand that grows faster catches up with the other within the vector.
    fn may_meet(&mut self, a: Value, b: Value) -> Value {
        let (fast, slow) = if self.stride(a) >= self.stride(b) {
            (a, b)
        } else {
            (b, a)
        };
        let gain = (self.stride(fast) - self.stride(slow)) * self.last_lane();
        let (fast, slow) = (self.first(fast), self.first(slow));
        let lead = self.b.binary(BinaryKind::Sub, slow, fast);
        self.b.compare_int(Predicate::Ule, lead, gain)
    }
}
