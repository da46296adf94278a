//! `long long`. No target has integers of 128 bits, so a value is a vector of two 64-bit words,
//! the low one first, and each operator works on those.

mod conversion;
mod division;

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{BinaryKind, Build, CallBuiltin, Predicate, Vector};
use kiln_ir::{Type as IrType, Value};

use super::Emitter;
use crate::operator::Arithmetic;
use crate::tree::ExprId;
use crate::types::Scalar;

const WORD: IrType = IrType::I64;

#[derive(Clone, Copy)]
struct Halves {
    low: Value,
    high: Value,
}

impl Emitter<'_> {
    pub(super) fn wide_constant(&mut self, bits: u128) -> Value {
        let [low, high] = [bits, bits >> 64].map(|bits| self.b.int(bits as i64, WORD));
        self.joined(Halves { low, high })
    }

    /// A word that is zero only if `value` is.
    pub(super) fn either_word(&mut self, value: Value) -> Value {
        let Halves { low, high } = self.words(value);
        self.b.binary(BinaryKind::Or, low, high)
    }

    pub(super) fn wide_negation(&mut self, value: Value) -> Value {
        let value = self.words(value);
        let negated = self.negated(value);
        self.joined(negated)
    }

    pub(super) fn wide_arithmetic(
        &mut self,
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        let is_signed = self.tree.ty(left).scalar() == Some(Scalar::LongLong);
        let (a, b) = self.operands(left, |this| this.value(right));
        let (a, b) = (self.words(a), self.words(b));
        let result = match operator {
            Arithmetic::Add => self.sum(a, b),
            Arithmetic::Subtract => self.difference(a, b),
            Arithmetic::Multiply => self.product(a, b),
            Arithmetic::Divide => self.divided([left, right], [a, b], is_signed).quotient,
            Arithmetic::Remainder => self.divided([left, right], [a, b], is_signed).remainder,
            Arithmetic::ShiftLeft => self.shifted_left(a, b.low),
            Arithmetic::ShiftRight => self.shifted_right(a, b.low, is_signed),
            Arithmetic::And => self.each_word(BinaryKind::And, a, b),
            Arithmetic::Or => self.each_word(BinaryKind::Or, a, b),
            Arithmetic::Xor => self.each_word(BinaryKind::Xor, a, b),
        };
        self.joined(result)
    }

    pub(super) fn wide_comparison(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let (a, b) = (self.words(a), self.words(b));
        self.compare_words(predicate, a, b)
    }

    fn words(&mut self, value: Value) -> Halves {
        let [low, high] = [0, 1].map(|lane| self.b.lane(value, lane));
        Halves { low, high }
    }

    fn joined(&mut self, Halves { low, high }: Halves) -> Value {
        Vector::build(&mut self.b, &[low, high], WORD.vector(2))
    }

    fn extended(&mut self, low: Value, is_signed: bool) -> Halves {
        let high = match is_signed {
            true => self.b.binary_int(BinaryKind::AShr, low, 63),
            false => self.b.zero(WORD),
        };
        Halves { low, high }
    }

    fn on_words(&mut self, builtin: Builtin, operands: &[Value]) -> Value {
        let name = self.b.symbol(builtin.name());
        CallBuiltin::build(&mut self.b, operands, name, true, &[WORD]).results(&self.b)[0]
    }

    fn each_word(&mut self, kind: BinaryKind, a: Halves, b: Halves) -> Halves {
        Halves {
            low: self.b.binary(kind, a.low, b.low),
            high: self.b.binary(kind, a.high, b.high),
        }
    }

    fn select_words(&mut self, condition: Value, then: Halves, otherwise: Halves) -> Halves {
        Halves {
            low: self.b.select(condition, then.low, otherwise.low),
            high: self.b.select(condition, then.high, otherwise.high),
        }
    }

    fn compare_words(&mut self, predicate: Predicate, a: Halves, b: Halves) -> Value {
        let is_tied = self.b.compare(Predicate::Eq, a.high, b.high);
        let by_low = self.b.compare(predicate.unsigned(), a.low, b.low);
        let by_high = self.b.compare(predicate, a.high, b.high);
        self.b.select(is_tied, by_low, by_high)
    }

    /// One if `a` is below `b`, and else zero.
    fn carry(&mut self, a: Value, b: Value) -> Value {
        let is_below = self.b.compare(Predicate::Ult, a, b);
        self.b.resize(is_below, WORD, false)
    }

    fn sum(&mut self, a: Halves, b: Halves) -> Halves {
        let Halves { low, high } = self.each_word(BinaryKind::Add, a, b);
        let carry = self.carry(low, a.low);
        let high = self.b.binary(BinaryKind::Add, high, carry);
        Halves { low, high }
    }

    fn difference(&mut self, a: Halves, b: Halves) -> Halves {
        let Halves { low, high } = self.each_word(BinaryKind::Sub, a, b);
        let borrow = self.carry(a.low, b.low);
        let high = self.b.binary(BinaryKind::Sub, high, borrow);
        Halves { low, high }
    }

    fn negated(&mut self, value: Halves) -> Halves {
        let low = self.b.zero(WORD);
        self.difference(Halves { low, high: low }, value)
    }

    fn negated_if(&mut self, condition: Value, value: Halves) -> Halves {
        let negated = self.negated(value);
        self.select_words(condition, negated, value)
    }

    /// Whether the value is negative, and its magnitude.
    fn sign_and_magnitude(&mut self, value: Halves, is_signed: bool) -> (Value, Halves) {
        if !is_signed {
            return (self.b.zero(IrType::I1), value);
        }
        let is_negative = self.b.compare_int(Predicate::Slt, value.high, 0);
        (is_negative, self.negated_if(is_negative, value))
    }

    fn product(&mut self, a: Halves, b: Halves) -> Halves {
        let low = self.b.binary(BinaryKind::Mul, a.low, b.low);
        let mut high = self.on_words(Builtin::MulHi, &[a.low, b.low]);
        for (x, y) in [(a.low, b.high), (a.high, b.low)] {
            let cross = self.b.binary(BinaryKind::Mul, x, y);
            high = self.b.binary(BinaryKind::Add, high, cross);
        }
        Halves { low, high }
    }

    /// A count modulo 128, as whether it passes a whole word and what is left.
    fn split_count(&mut self, count: Value) -> (Value, Value) {
        let whole = self.b.binary_int(BinaryKind::And, count, 64);
        let is_far = self.b.compare_int(Predicate::Ne, whole, 0);
        (is_far, self.b.binary_int(BinaryKind::And, count, 63))
    }

    /// `word` shifted by 64 less `count`. It takes two steps, as no shift may be by 64.
    fn spill(&mut self, kind: BinaryKind, word: Value, count: Value) -> Value {
        let once = self.b.binary_int(kind, word, 1);
        let rest = self.b.binary_int(BinaryKind::Xor, count, 63);
        self.b.binary(kind, once, rest)
    }

    fn shifted_left(&mut self, value: Halves, count: Value) -> Halves {
        let (is_far, count) = self.split_count(count);
        let [low, high] =
            [value.low, value.high].map(|word| self.b.binary(BinaryKind::Shl, word, count));
        let spill = self.spill(BinaryKind::LShr, value.low, count);
        let high = self.b.binary(BinaryKind::Or, high, spill);
        let far = Halves {
            low: self.b.zero(WORD),
            high: low,
        };
        self.select_words(is_far, far, Halves { low, high })
    }

    fn shifted_right(&mut self, value: Halves, count: Value, is_signed: bool) -> Halves {
        let (is_far, count) = self.split_count(count);
        let kind = if is_signed {
            BinaryKind::AShr
        } else {
            BinaryKind::LShr
        };
        let high = self.b.binary(kind, value.high, count);
        let low = self.b.binary(BinaryKind::LShr, value.low, count);
        let spill = self.spill(BinaryKind::Shl, value.high, count);
        let low = self.b.binary(BinaryKind::Or, low, spill);
        let far = self.extended(high, is_signed);
        self.select_words(is_far, far, Halves { low, high })
    }
}
