//! clang's `__builtin_*` functions on the bits of an integer. All of them fold.

use kiln_dialects::builtin::{self, Builtin};
use kiln_ir::Span;

use super::Sema;
use crate::constant::Constant;
use crate::operator::{Arithmetic, Comparison, Operator};
use crate::token::Punct;
use crate::tree::ExprId;
use crate::types::Scalar;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    /// `clz`, `ctz` or `popcount`.
    Count(Builtin),
    FirstSet,
    Parity,
    RedundantSignBits,
    Magnitude,
    Reverse,
}

#[derive(Clone, Copy)]
pub struct BitFunction {
    operation: Operation,
    /// `None` if it takes any width, as `__builtin_clzg` does.
    width: Option<u32>,
}

impl BitFunction {
    /// `name` is what follows `__builtin_`.
    pub fn named(name: &str) -> Option<BitFunction> {
        let stems = [
            ("clz", Operation::Count(Builtin::Clz)),
            ("ctz", Operation::Count(Builtin::Ctz)),
            ("popcount", Operation::Count(Builtin::Popcount)),
            ("ffs", Operation::FirstSet),
            ("parity", Operation::Parity),
            ("clrsb", Operation::RedundantSignBits),
            ("bitreverse", Operation::Reverse),
        ];
        let by_stem = |(stem, operation)| Some((operation, name.strip_prefix(stem)?));
        let (operation, suffix) = match name.strip_suffix("abs") {
            Some(prefix) => (Operation::Magnitude, prefix),
            None => stems.into_iter().find_map(by_stem)?,
        };
        let width = match (operation, suffix) {
            (Operation::Reverse, "8" | "16" | "32" | "64") => suffix.parse().ok(),
            (Operation::Reverse, _) => return None,
            (Operation::Count(_), "g") => None,
            (Operation::Count(_), "s") => Some(16),
            (_, "") => Some(32),
            (_, "l") => Some(64),
            (_, "ll") => Some(128),
            _ => return None,
        };
        Some(BitFunction { operation, width })
    }
}

impl Sema<'_> {
    /// `if_zero` is the second argument that a count of any width may have.
    pub(super) fn call_on_bits(
        &mut self,
        BitFunction { operation, width }: BitFunction,
        value: ExprId,
        if_zero: Option<ExprId>,
        span: Span,
    ) -> ExprId {
        let given = self.ty(value);
        let Some(scalar) = given
            .scalar()
            .filter(|_| width.is_some() || given.is_integer())
        else {
            return self.type_error(self.span(value), given, "this built-in cannot take {}");
        };
        if width.is_some() && if_zero.is_some() {
            return self.error(span, "this built-in takes one argument");
        }
        let width = width.unwrap_or(self.tree.types.fixed(scalar).fixed_bits());
        let is_signed = matches!(
            operation,
            Operation::FirstSet | Operation::RedundantSignBits | Operation::Magnitude
        );
        let value = self.convert(value, Scalar::integer(width, is_signed).into());
        let (keep, value) = self.first_and_later(value);
        let mut result = self.on_bits(operation, value, width, span);
        if let Some(if_zero) = if_zero {
            let if_zero = self.assigned(if_zero, Scalar::Int.into());
            result = self.conditional(value, result, if_zero, span);
        }
        let result = self.after_effects(&[keep], result);
        self.folded(result)
    }

    /// `value` may be read more than once.
    fn on_bits(&mut self, operation: Operation, value: ExprId, width: u32, span: Span) -> ExprId {
        let value = self.value(value);
        match operation {
            Operation::Count(builtin) => self.count_bits(builtin, value, span),
            Operation::FirstSet => {
                let below = self.count_bits(Builtin::Ctz, value, span);
                let position = self.with_number(Arithmetic::Add, below, 1);
                let none = self.integer(0, Scalar::Int, span);
                self.conditional(value, position, none, span)
            }
            Operation::Parity => {
                let ones = self.count_bits(Builtin::Popcount, value, span);
                self.with_number(Arithmetic::And, ones, 1)
            }
            Operation::RedundantSignBits => {
                let signs = self.with_number(Arithmetic::ShiftRight, value, (width - 1).into());
                let positive = self.arithmetic(Arithmetic::Xor, value, signs, span);
                let zeros = self.count_bits(Builtin::Clz, positive, span);
                self.with_number(Arithmetic::Subtract, zeros, 1)
            }
            Operation::Magnitude => {
                let zero = self.integer(0, Scalar::Int, span);
                let is_negative =
                    self.binary(Operator::Comparison(Comparison::Less), value, zero, span);
                let unsigned = self.convert(value, Scalar::integer(width, false).into());
                let negated = self.unary(Punct::Minus, unsigned, span);
                let negated = self.convert(negated, self.ty(value));
                self.conditional(is_negative, negated, value, span)
            }
            Operation::Reverse => self.reversed(value, width, span),
        }
    }

    /// `value` beside a number of its own type.
    fn with_number(&mut self, operator: Arithmetic, value: ExprId, bits: u128) -> ExprId {
        let (scalar, span) = (
            self.ty(value).scalar().unwrap_or(Scalar::Int),
            self.span(value),
        );
        let number = self.add_constant(Constant::from_bits(scalar, bits), scalar, span);
        self.arithmetic(operator, value, number, span)
    }

    fn count_bits(&mut self, builtin: Builtin, value: ExprId, span: Span) -> ExprId {
        if !self.ty(value).is_wide() {
            let count = self.call_builtin(builtin::Name::plain(builtin), &[value], span);
            return self.convert(count, Scalar::Int.into());
        }
        let high = self.with_number(Arithmetic::ShiftRight, value, 64);
        let words = if builtin == Builtin::Clz {
            [high, value]
        } else {
            [value, high]
        };
        let words = words.map(|word| self.convert(word, Scalar::ULong.into()));
        let [first, second] = words.map(|word| self.count_bits(builtin, word, span));
        let both = self.arithmetic(Arithmetic::Add, first, second, span);
        match builtin {
            Builtin::Popcount => both,
            _ => self.conditional(words[0], first, both, span),
        }
    }

    /// Swaps neighbouring bits, then pairs of bits, and so on.
    fn reversed(&mut self, mut value: ExprId, width: u32, span: Span) -> ExprId {
        let (ty, mut steps) = (self.ty(value), Vec::new());
        for distance in (0..width.ilog2()).map(|step| 1 << step) {
            let mask = u128::MAX / ((1 << distance) + 1);
            let lower = self.with_number(Arithmetic::And, value, mask);
            let up = self.with_number(Arithmetic::ShiftLeft, lower, distance);
            let down = self.with_number(Arithmetic::ShiftRight, value, distance);
            let down = self.with_number(Arithmetic::And, down, mask);
            let swapped = self.arithmetic(Arithmetic::Or, up, down, span);
            let swapped = self.convert(swapped, ty);
            let (keep, kept) = self.first_and_later(swapped);
            steps.push(keep);
            value = self.value(kept);
        }
        self.after_effects(&steps, value)
    }
}
