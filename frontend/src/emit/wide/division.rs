//! Quotients and remainders of `long long`. Dividing by zero gives some value, and ends.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{BinaryKind, Break, Build, Continue, Loop, Predicate};
use kiln_ir::Value;

use super::{Emitter, Halves, WORD};
use crate::tree::{ExprId, ExprKind};
use crate::types::Scalar;

pub(super) struct Division {
    pub quotient: Halves,
    pub remainder: Halves,
}

fn pairs<const N: usize>(words: &[Value]) -> [Halves; N] {
    std::array::from_fn(|at| Halves {
        low: words[2 * at],
        high: words[2 * at + 1],
    })
}

fn flattened(pairs: &[Halves]) -> Vec<Value> {
    pairs
        .iter()
        .flat_map(|pair| [pair.low, pair.high])
        .collect()
}

impl Emitter<'_> {
    /// `values` are those of `operands`.
    pub(super) fn divided(
        &mut self,
        operands: [ExprId; 2],
        values: [Halves; 2],
        is_signed: bool,
    ) -> Division {
        let [(a_is_negative, a), (b_is_negative, b)] =
            values.map(|value| self.sign_and_magnitude(value, is_signed));
        // `x % 10ULL` is common, and should cost no loop.
        let [quotient, remainder] = match operands.iter().all(|&operand| self.fits_word(operand)) {
            true => self.divide_words(a.low, b.low),
            false => self.divide_magnitudes(a, b),
        };
        let signs_differ = self.b.binary(BinaryKind::Xor, a_is_negative, b_is_negative);
        Division {
            quotient: self.negated_if(signs_differ, quotient),
            remainder: self.negated_if(a_is_negative, remainder),
        }
    }

    /// Whether the magnitude is plainly below 2^64.
    fn fits_word(&self, expr: ExprId) -> bool {
        let is_signed = self.tree.ty(expr).scalar() == Some(Scalar::LongLong);
        match self.tree.exprs[expr].kind {
            ExprKind::Constant(value) if is_signed => value.integer().unsigned_abs() >> 64 == 0,
            ExprKind::Constant(value) => value.bits() >> 64 == 0,
            ExprKind::Convert(inner) => self.tree.ty(inner).scalar().is_some_and(|from| {
                !from.is_float() && !from.is_wide() && (is_signed || !from.is_signed())
            }),
            _ => false,
        }
    }

    fn divide_words(&mut self, a: Value, b: Value) -> [Halves; 2] {
        [BinaryKind::UDiv, BinaryKind::URem].map(|kind| {
            let word = self.b.binary(kind, a, b);
            self.extended(word, false)
        })
    }

    /// Long division, with one round for each bit that the quotient can have.
    fn divide_magnitudes(&mut self, a: Halves, b: Halves) -> [Halves; 2] {
        let (zero, one) = (self.b.zero(WORD), self.b.int(1, WORD));
        let [above_a, above_b] = [a, b].map(|value| self.leading_zeros(value));
        let gap = self.b.binary(BinaryKind::Sub, above_b, above_a);
        let has_gap = self.b.compare_int(Predicate::Sgt, gap, 0);
        let gap = self.b.select(has_gap, gap, zero);
        let start = [self.extended(zero, false), a, self.shifted_left(b, gap)];
        let start = [flattened(&start), vec![gap]].concat();

        let rounds = Loop::create(&mut self.b, &start, &[WORD; 4]);
        let (label, carried) = (rounds.label(&self.b), rounds.carried(&self.b).to_vec());
        self.enter(rounds.block(&self.b));
        let highs = self.b.binary(BinaryKind::Or, a.high, b.high);
        let are_words = self.b.compare_int(Predicate::Eq, highs, 0);
        self.when(are_words, true, |this| {
            let results = this.divide_words(a.low, b.low);
            Break::build(&mut this.b, label, &flattened(&results));
        });
        let ([quotient, rest, divisor], to_come) = (pairs(&carried), carried[6]);
        let goes_in = self.compare_words(Predicate::Uge, rest, divisor);
        let reduced = self.difference(rest, divisor);
        let rest = self.select_words(goes_in, reduced, rest);
        let mut quotient = self.shifted_left(quotient, one);
        let digit = self.b.resize(goes_in, WORD, false);
        quotient.low = self.b.binary(BinaryKind::Or, quotient.low, digit);
        let is_last = self.b.compare_int(Predicate::Eq, to_come, 0);
        self.when(is_last, true, |this| {
            Break::build(&mut this.b, label, &flattened(&[quotient, rest]));
        });
        let mut next = flattened(&[quotient, rest, self.shifted_right(divisor, one, false)]);
        next.push(self.b.binary(BinaryKind::Sub, to_come, one));
        self.leave(|b| _ = Continue::build(b, label, &next));
        pairs(rounds.results(&self.b))
    }

    fn leading_zeros(&mut self, value: Halves) -> Value {
        let [low, high] = [value.low, value.high].map(|word| self.on_words(Builtin::Clz, &[word]));
        let in_low = self.b.binary_int(BinaryKind::Add, low, 64);
        let is_word = self.b.compare_int(Predicate::Eq, value.high, 0);
        self.b.select(is_word, in_low, high)
    }
}
