//! Makes kernels from a seed. This file makes their statements, and keeps barriers where the whole
//! group comes to them.

mod terms;
mod words;

use words::binary;

use crate::control::syntax::{
    Arm, Call, Expr, Helper, Kernel, Operator, Returned, SLOTS, Step, Stmt, VARIABLES,
};
use crate::control::types::Shapes;
use crate::random::Random;

/// A loop or a switch.
struct Level {
    is_loop: bool,
    /// Whether the whole group goes through it together.
    together: bool,
}

struct Generator<'r> {
    random: &'r mut Random,
    shapes: Shapes,
    helpers: Vec<Helper>,
    uses_groups: bool,
    /// Whether it has other types than `uint`.
    has_terms: bool,
    /// Whether it has switches, tangles and calls.
    has_jumps: bool,
    /// Those around this point, in this function.
    levels: Vec<Level>,
    /// Whether the whole group gets here together, so that it may exchange values.
    together: bool,
    /// Whether it is in a tangle that the whole group goes through together.
    in_shared_tangle: bool,
    has_returned: bool,
    exchanges: usize,
}

/// Many kernels lack some features, as only plain ones let the vectoriser use all its tricks.
pub fn kernel(seed: u64, random: &mut Random) -> Kernel {
    let mut generator = Generator {
        shapes: terms::shapes(random),
        helpers: Vec::new(),
        uses_groups: random.below(2) == 0,
        has_terms: random.below(3) > 0,
        has_jumps: random.below(3) > 0,
        random,
        levels: Vec::new(),
        together: true,
        in_shared_tangle: false,
        has_returned: false,
        exchanges: 0,
    };
    let body = generator.kernel_body();
    let Generator {
        shapes,
        helpers,
        uses_groups,
        ..
    } = generator;
    Kernel {
        seed,
        shapes,
        helpers,
        body,
        uses_groups,
    }
}

impl Generator<'_> {
    fn kernel_body(&mut self) -> Vec<Stmt> {
        let mut body: Vec<Stmt> = (0..VARIABLES)
            .map(|number| Stmt::Assign(number, self.linear()))
            .collect();
        if self.has_terms {
            body.extend(self.first_terms());
        }
        // A few are long enough to be planned as large kernels.
        let is_long = !self.has_terms && self.random.below(100) == 0;
        // Short ones get the widest vectors and tiles, and many can be tried.
        let depth = if is_long {
            3
        } else {
            self.random.pick(&[1, 1, 2, 2, 2, 3])
        };
        for _ in 0..if is_long { 12 } else { 1 } {
            body.extend(self.block(depth, 3 + depth as usize));
        }
        if self.has_terms {
            body.extend(self.last_terms());
        }
        body.extend(
            (0..SLOTS).map(|slot| Stmt::OutputByColumn(slot, Expr::Variable(slot as usize))),
        );
        body
    }

    /// The depths of the loops around this point.
    fn loops(&self) -> Vec<usize> {
        (0..self.levels.len())
            .filter(|&depth| self.levels[depth].is_loop)
            .collect()
    }

    fn may_exchange(&self) -> bool {
        self.uses_groups && self.together && !self.has_returned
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
            3..6 if self.may_exchange() => {
                self.exchanges += 1;
                Stmt::Exchange {
                    into: variable,
                    value: self.expr(1),
                    from: self.expr(1),
                }
            }
            3 if self.uses_groups => Stmt::StrayBarrier,
            6 | 7 => Stmt::Assign(
                variable,
                binary(Operator::Add, Expr::Variable(variable), self.shared()),
            ),
            8..=12 if self.has_terms => self.typed_statement(),
            14 if self.has_jumps => self.switch(depth),
            15 if self.has_jumps => self.tangle(depth),
            16 | 20 if self.has_jumps => self.call(depth),
            14..20 => self.branch(depth),
            20.. => self.repeat(depth),
            _ => Stmt::Assign(variable, self.expr(2)),
        }
    }

    /// Makes a construct whose tests are, by chance, the same for the whole group or not.
    fn construct(&mut self, one_in: usize, make: impl FnOnce(&mut Self, bool) -> Stmt) -> Stmt {
        let (together, is_shared) = (self.together, self.random.below(one_in) == 0);
        self.together &= is_shared;
        let statement = make(self, is_shared);
        self.together = together;
        statement
    }

    fn within<T>(&mut self, is_loop: bool, make: impl FnOnce(&mut Self) -> T) -> T {
        let together = self.together;
        self.levels.push(Level { is_loop, together });
        let made = make(self);
        self.levels.pop();
        made
    }

    fn test(&mut self, is_shared: bool) -> Expr {
        if !is_shared {
            return self.condition();
        }
        let mask = Expr::Number(self.random.pick(&[1, 2, 3]));
        binary(Operator::And, self.shared(), mask)
    }

    fn arm(&mut self, depth: u32, longest: usize) -> Vec<Stmt> {
        let mut arm = match self.random.below(3) {
            0 => Vec::new(),
            _ => self.block(depth - 1, longest),
        };
        arm.extend(self.exit());
        arm
    }

    fn branch(&mut self, depth: u32) -> Stmt {
        self.construct(3, |g, is_shared| {
            Stmt::If(g.test(is_shared), g.arm(depth, 3), g.arm(depth, 3))
        })
    }

    /// Sometimes an exit, though never one that would part a group that must stay together.
    fn exit(&mut self) -> Option<Stmt> {
        let innermost = self.levels.len().checked_sub(1);
        let (exit, outermost_left) = match self.random.below(12) {
            0 => (Stmt::Return, 0),
            1 | 2 => (Stmt::Break, innermost?),
            3 => (Stmt::Continue, self.loops().pop()?),
            4 => {
                let depth = self.random.below(innermost? + 1);
                (Stmt::Leave(depth), depth)
            }
            _ => return None,
        };
        let parts_group = self.levels[outermost_left..]
            .iter()
            .any(|level| level.together);
        let returns = matches!(exit, Stmt::Return);
        if !self.together && (parts_group || (returns && self.in_shared_tangle)) {
            return None;
        }
        self.has_returned |= !self.together && returns;
        Some(exit)
    }

    fn repeat(&mut self, depth: u32) -> Stmt {
        self.construct(2, |g, _| {
            let start = if g.together { g.shared() } else { g.linear() };
            let rounds = if g.together || g.random.below(2) == 0 {
                g.shared()
            } else {
                g.expr(1)
            };
            Stmt::Loop {
                pragma: g.random.pick(&[
                    "",
                    "",
                    "",
                    "",
                    "",
                    "",
                    "#pragma unroll 2\n",
                    "#pragma nounroll\n",
                ]),
                start,
                step: g.random.pick(&[1, 1, 16]),
                rounds,
                body: g.within(true, |g| g.block(depth - 1, 4)),
            }
        })
    }

    fn switch(&mut self, depth: u32) -> Stmt {
        self.construct(3, |g, is_shared| {
            let value = if is_shared { g.shared() } else { g.expr(1) };
            let mut cases = vec![None, Some(0), Some(1), Some(2), Some(3), Some(5), Some(7)];
            let arm = |g: &mut Self| Arm {
                case: cases.swap_remove(g.random.below(cases.len())),
                body: g.arm(depth, 2),
                falls_through: g.random.below(3) == 0,
            };
            Stmt::Switch(value, g.within(false, |g| g.several(arm)))
        })
    }

    fn several<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..2 + self.random.below(3)).map(|_| make(self)).collect()
    }

    fn tangle(&mut self, depth: u32) -> Stmt {
        self.construct(3, |g, is_shared| {
            let outer = g.in_shared_tangle;
            g.in_shared_tangle |= g.together;
            let mut steps = g.several(|g| Step {
                body: g.block(depth - 1, 1),
                condition: g.test(is_shared),
                target: g.random.below(12),
            });
            let count = steps.len();
            steps.iter_mut().for_each(|step| step.target %= count);
            g.in_shared_tangle = outer;
            Stmt::Tangle(steps)
        })
    }

    fn call(&mut self, depth: u32) -> Stmt {
        let mut known: Vec<usize> = (0..self.helpers.len()).collect();
        known.retain(|&helper| self.may_exchange() || !self.helpers[helper].needs_group);
        let helper = match self.random.below(2) {
            0 if !known.is_empty() => self.random.pick(&known),
            _ => self.new_helper(depth),
        };
        self.exchanges += usize::from(self.helpers[helper].needs_group);
        Stmt::Call(Call {
            helper,
            word: self.expr(1),
            term: self.term(self.shapes.variables[0], 0),
            record: self.record(),
            pointed: self.private_record(),
        })
    }

    /// Its counters are its own, and work-items that return from it meet again at the call.
    fn new_helper(&mut self, depth: u32) -> usize {
        let outer = (
            std::mem::take(&mut self.levels),
            std::mem::take(&mut self.in_shared_tangle),
            self.has_returned,
        );
        let exchanges = self.exchanges;
        let mut body = vec![Stmt::Assign(1, self.linear())];
        body.extend(self.block(depth - 1, 4));
        body.push(Stmt::Assign(
            0,
            binary(Operator::Add, Expr::Variable(0), self.expr(1)),
        ));
        (self.levels, self.in_shared_tangle, self.has_returned) = outer;
        let kinds = [Returned::Word, Returned::Term, Returned::Record];
        self.helpers.push(Helper {
            body,
            returns: self
                .random
                .pick(&kinds[..if self.has_terms { 3 } else { 1 }]),
            needs_group: self.exchanges > exchanges,
        });
        self.helpers.len() - 1
    }
}
