//! Makes kernels from a seed.

use crate::syntax::{Expr, Kernel, Operator, Read, SLOTS, Stmt, VARIABLES};

/// SplitMix64, so that a seed means the same kernel for ever.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.word() as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

struct Generator<'r> {
    random: &'r mut Random,
    uses_groups: bool,
    /// For each enclosing loop, whether the whole group goes round it together.
    loops: Vec<bool>,
    /// Whether the whole group gets here together, so that it may exchange values.
    together: bool,
    has_returned: bool,
}

pub fn kernel(random: &mut Random) -> Kernel {
    let uses_groups = random.below(2) == 0;
    let mut generator = Generator {
        random,
        uses_groups,
        loops: Vec::new(),
        together: true,
        has_returned: false,
    };
    let mut body: Vec<Stmt> = (0..VARIABLES)
        .map(|number| Stmt::Assign(number, generator.linear()))
        .collect();
    // A few are long enough to be planned as large kernels.
    let blocks = if generator.random.below(40) == 0 {
        20
    } else {
        1
    };
    body.extend((0..blocks).flat_map(|_| generator.block(3, 6)));
    body.extend((0..SLOTS).map(|slot| Stmt::OutputByColumn(slot, Expr::Variable(slot as usize))));
    Kernel { body, uses_groups }
}

fn binary(operator: Operator, a: Expr, b: Expr) -> Expr {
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
    fn shared(&mut self) -> Expr {
        let counters: Vec<usize> = (0..self.loops.len())
            .filter(|&depth| self.loops[depth])
            .collect();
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

    fn linear(&mut self) -> Expr {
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

    fn expr(&mut self, depth: u32) -> Expr {
        use Operator::*;
        let operand = |generator: &mut Self| generator.expr(depth - 1);
        match self.random.below(if depth == 0 { 5 } else { 14 }) {
            0 => self.linear(),
            1 if !self.loops.is_empty() => Expr::Counter(self.random.below(self.loops.len())),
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

    fn condition(&mut self) -> Expr {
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

    fn block(&mut self, depth: u32, longest: usize) -> Vec<Stmt> {
        (0..=self.random.below(longest))
            .map(|_| self.statement(depth))
            .collect()
    }

    fn statement(&mut self, depth: u32) -> Stmt {
        let (variable, slot) = (
            self.random.below(VARIABLES),
            self.random.below(SLOTS as usize) as u32,
        );
        match self.random.below(if depth == 0 { 14 } else { 24 }) {
            0 => Stmt::SetElement(self.expr(0), self.expr(1)),
            1 => Stmt::OutputByRow(slot, self.expr(2)),
            2 => match self.random.below(3) {
                0 => Stmt::OutputRow([(); SLOTS as usize].map(|()| self.expr(0))),
                1 => Stmt::Count(self.linear(), self.expr(1)),
                _ => Stmt::OutputByColumn(slot, self.expr(1)),
            },
            3..6 if self.uses_groups && self.together && !self.has_returned => Stmt::Exchange {
                into: variable,
                value: self.expr(1),
                from: self.expr(1),
            },
            // Kiln lets work-items skip a barrier that they do not rely on.
            3 if self.uses_groups => Stmt::Barrier,
            6 | 7 => Stmt::Assign(
                variable,
                binary(Operator::Add, Expr::Variable(variable), self.shared()),
            ),
            14..20 => self.branch(depth),
            20.. => self.repeat(depth),
            _ => Stmt::Assign(variable, self.expr(2)),
        }
    }

    fn branch(&mut self, depth: u32) -> Stmt {
        let (together, is_shared) = (self.together, self.random.below(3) == 0);
        let condition = match is_shared {
            true => binary(
                Operator::And,
                self.shared(),
                Expr::Number(self.random.pick(&[1, 2, 3])),
            ),
            false => self.condition(),
        };
        self.together &= is_shared;
        let [yes, no] = [(); 2].map(|()| {
            let mut arm = if self.random.below(3) == 0 {
                Vec::new()
            } else {
                self.block(depth - 1, 3)
            };
            arm.extend(self.exit());
            arm
        });
        self.together = together;
        Stmt::If(condition, yes, no)
    }

    /// Sometimes an exit, though never one that would part a group that must stay together.
    fn exit(&mut self) -> Option<Stmt> {
        let innermost = self.loops.len().checked_sub(1);
        let (exit, outermost_left) = match self.random.below(12) {
            0 => (Stmt::Return, 0),
            1 | 2 => (Stmt::Break, innermost?),
            3 => (Stmt::Continue, innermost?),
            4 => {
                let depth = self.random.below(innermost? + 1);
                (Stmt::Leave(depth), depth)
            }
            _ => return None,
        };
        if !self.together && self.loops[outermost_left..].contains(&true) {
            return None;
        }
        self.has_returned |= !self.together && matches!(exit, Stmt::Return);
        Some(exit)
    }

    fn repeat(&mut self, depth: u32) -> Stmt {
        let together = self.together;
        self.together &= self.random.below(2) == 0;
        let start = if self.together {
            self.shared()
        } else {
            self.linear()
        };
        let rounds = if self.together || self.random.below(2) == 0 {
            self.shared()
        } else {
            self.expr(1)
        };
        self.loops.push(self.together);
        let body = self.block(depth - 1, 4);
        self.loops.pop();
        self.together = together;
        Stmt::Loop {
            depth: self.loops.len(),
            start,
            step: self.random.pick(&[1, 1, 16]),
            rounds,
            body,
        }
    }
}
