//! Expressions of type `uint`, with many that are the same across a group or linear in an id.

use super::Generator;
use crate::control::syntax::{Expr, Operator, Read, VARIABLES};

pub fn binary(operator: Operator, a: Expr, b: Expr) -> Expr {
    Expr::Binary(operator, a.into(), b.into())
}

impl Generator<'_> {
    fn number(&mut self) -> Expr {
        let numbers = [
            0,
            1,
            2,
            3,
            5,
            15,
            16,
            31,
            40,
            63,
            64,
            100,
            255,
            !0,
            !2,
            !31,
            0x7fff_fff0,
        ];
        Expr::Number(self.random.pick(&numbers))
    }

    /// The same for the whole group.
    pub fn shared(&mut self) -> Expr {
        let mut counters = self.loops();
        counters.retain(|&depth| self.levels[depth].together);
        match self.random.below(6) {
            0 => self.number(),
            1 if self.uses_groups => Expr::GroupId,
            2 | 3 if !counters.is_empty() => Expr::Counter(self.random.pick(&counters)),
            // Zero, though not visibly.
            4 => binary(
                Operator::Add,
                binary(Operator::ShiftRight, Expr::GlobalId(0), Expr::Number(20)),
                self.shared(),
            ),
            _ => Expr::Argument,
        }
    }

    pub fn linear(&mut self) -> Expr {
        match self.random.below(10) {
            0 => self.shared(),
            1 => binary(Operator::Add, self.linear(), self.shared()),
            2 => binary(Operator::Sub, self.linear(), self.number()),
            3 => binary(Operator::Sub, self.number(), self.linear()),
            4 => binary(
                Operator::Mul,
                self.linear(),
                Expr::Number(self.random.pick(&[2, 3, 4, 9])),
            ),
            5 | 6 if self.uses_groups => Expr::LocalId(self.random.pick(&[0, 0, 0, 1])),
            _ => Expr::GlobalId(self.random.pick(&[0, 0, 0, 0, 1])),
        }
    }

    pub fn expr(&mut self, depth: u32) -> Expr {
        use Operator::*;
        let counters = self.loops();
        let operand = |generator: &mut Self| generator.expr(depth - 1);
        match self.random.below(if depth == 0 { 5 } else { 14 }) {
            0 => self.linear(),
            1 if !counters.is_empty() => Expr::Counter(self.random.pick(&counters)),
            2 if self.has_terms && self.random.below(2) == 0 => {
                let ty = self.any_type();
                Expr::Digest(self.near_term(ty, depth).into())
            }
            1..5 => Expr::Variable(self.random.below(VARIABLES)),
            5 => Expr::Element(operand(self).into()),
            6..9 => {
                let read = self.random.pick(&[
                    Read::Word,
                    Read::SignedWord,
                    Read::Byte,
                    Read::Component(0),
                    Read::Component(3),
                ]);
                Expr::Input(read, operand(self).into())
            }
            9 if self.random.below(2) == 0 => {
                let [test, linear] = [(); 2].map(|()| self.linear());
                let inside = binary(SignedLess, test, self.shared());
                Expr::Choose(inside.into(), linear.into(), self.shared().into())
            }
            9 => Expr::Choose(
                self.condition().into(),
                operand(self).into(),
                operand(self).into(),
            ),
            10 | 11 => binary(
                self.random
                    .pick(&[Add, Add, Sub, Mul, Or, Xor, Min, Remainder]),
                operand(self),
                operand(self),
            ),
            _ => {
                let operators = [
                    And,
                    Xor,
                    ShiftRight,
                    SignedShiftRight,
                    Divide,
                    Remainder,
                    SignedRemainder,
                    Min,
                    Max,
                    SignedMin,
                    SignedMax,
                ];
                binary(self.random.pick(&operators), operand(self), self.shared())
            }
        }
    }

    pub fn condition(&mut self) -> Expr {
        use Operator::*;
        let comparison = self.random.pick(&[Less, SignedLess, SignedLess, Equal]);
        match self.random.below(7) {
            0 => binary(
                self.random.pick(&[Both, Either]),
                self.condition(),
                self.condition(),
            ),
            1 | 2 => binary(And, self.expr(1), Expr::Number(self.random.pick(&[1, 6]))),
            3 => binary(comparison, self.shared(), self.expr(0)),
            4 => binary(comparison, self.linear(), self.linear()),
            _ => binary(comparison, self.expr(0), self.shared()),
        }
    }
}
