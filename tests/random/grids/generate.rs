//! Makes kernels and launches. Most are well-defined, and the model weeds out the rest.

use super::syntax::Operator::*;
use super::syntax::*;
use crate::random::Random;

/// Enough for a sub-buffer to start there on any driver.
const OVERLAP_SHIFT: i64 = 128;

pub fn launch(random: &mut Random) -> Launch {
    let dimensions = random.pick(&[1, 1, 1, 2, 2, 3]);
    let locals: &[[usize; 3]] = match dimensions {
        1 => &[
            [1, 1, 1],
            [7, 1, 1],
            [64, 1, 1],
            [100, 1, 1],
            [128, 1, 1],
            [192, 1, 1],
            [256, 1, 1],
            [256, 1, 1],
        ],
        2 => &[
            [1, 1, 1],
            [1, 1, 1],
            [16, 16, 1],
            [8, 4, 1],
            [3, 5, 1],
            [128, 1, 1],
            [1, 72, 1],
            [2, 128, 1],
        ],
        _ => &[[1, 1, 1], [4, 4, 4], [1, 1, 32], [5, 3, 2], [16, 2, 1]],
    };
    let local = random.pick(locals);
    let items: f64 = random.pick(&[
        40.0, 300.0, 300.0, 600.0, 600.0, 1200.0, 1200.0, 3000.0, 70_000.0,
    ]);
    let side = items.powf(1.0 / dimensions as f64) as usize;
    let mut size = |d: usize| (side / 2 + random.below(side)).next_multiple_of(local[d]);
    let global = [0, 1, 2].map(|d| if d < dimensions { size(d) } else { 1 });
    let mut offset = [0; 3];
    if random.below(4) == 0 {
        offset[random.below(dimensions)] = random.pick(&[1, 5, 64]);
    }
    let items: usize = global.iter().product();
    let overlaps = random.below(3) == 0;
    Launch {
        dimensions,
        global,
        local: Some(local).filter(|&local| local != [1; 3]),
        offset,
        arguments: [
            (items * random.pick(&[1, 3, 16, 17, 20]) + random.below(items)) as i64,
            random.pick(&[3, 3, 4, 5, 7, 16, 19, 33]),
            random.pick(&[1, 3, 7, 16, 64, 100]),
            global[0].saturating_sub(random.below(20)).max(1) as i64,
            if overlaps {
                random.pick(&[0, OVERLAP_SHIFT])
            } else {
                0
            },
        ],
        overlaps,
        guards_ends: random.below(4) > 0,
    }
}

/// Only a device that `sees_host` can follow a pointer into the host's memory.
pub fn kernel(seed: u64, random: &mut Random, launch: &Launch, sees_host: bool) -> Kernel {
    use Integer::*;
    let mut generator = Generator {
        ty: random.pick(&[Int, Int, Int, Uint, Uint, Long, Ulong]),
        dimensions: launch.dimensions,
        uses_groups: launch.local.is_some() && random.below(3) > 0,
        follows_pointers: random.below(6) == 0 && sees_host,
        layouts: [(); 2].map(|()| {
            random.pick(&[
                Layout::Columns,
                Layout::Columns,
                Layout::Rows,
                Layout::Triples,
            ])
        }),
        is_transposed: random.below(4) == 0,
        atomics: random.pick(&[
            &[Atomic::Add, Atomic::Sub][..],
            &[Atomic::Add],
            &[Atomic::Max],
            &[Atomic::Min],
            &[Atomic::Xor],
        ]),
        loops: Vec::new(),
        random,
    };
    let mut body = generator.block(2, 4);
    for (buffer, variable) in [
        (Buffer::P, 0),
        (Buffer::P, 1),
        (Buffer::F, 2),
        (Buffer::F, 3),
    ] {
        let place = generator.own(buffer, number(variable as i64 % 2));
        body.push(Stmt::Store(place, Value::Variable(variable)));
    }
    let ty = generator.ty;
    Kernel { seed, ty, body }
}

/// Where the elements lie that are one work-item's own.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Columns,
    Rows,
    /// As members of a struct.
    Triples,
}

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// Its counter is below [`Argument::Rounds`].
    Rounds,
    /// It strides by the launch, from the work-item's number if `is_own`.
    Strides { is_own: bool },
}

struct Generator<'r> {
    random: &'r mut Random,
    ty: Integer,
    dimensions: usize,
    uses_groups: bool,
    follows_pointers: bool,
    /// Of the words, and of the floats.
    layouts: [Layout; 2],
    is_transposed: bool,
    atomics: &'static [Atomic],
    /// Those around this point.
    loops: Vec<Walk>,
}

fn number(number: i64) -> Index {
    Index::Number(number)
}

fn binary(operator: Operator, a: Index, b: Index) -> Index {
    Index::Binary(operator, [a, b].into())
}

fn id(dimension: usize) -> Index {
    Index::Query(Query::GlobalId, dimension)
}

fn size(dimension: usize) -> Index {
    Index::Query(Query::GlobalSize, dimension)
}

/// Indices.
impl Generator<'_> {
    /// It differs between any two work-items, by less than their count.
    fn item(&self) -> Index {
        let mut order: Vec<usize> = (0..self.dimensions).rev().collect();
        order.rotate_left(self.is_transposed.into());
        let inner = |outer, &d: &usize| binary(Add, binary(Mul, outer, size(d)), id(d));
        order[1..].iter().fold(id(order[0]), inner)
    }

    fn items(&self) -> Index {
        (1..self.dimensions).fold(size(0), |count, d| binary(Mul, count, size(d)))
    }

    fn any_id(&mut self) -> Index {
        let d = self.random.below(2) * self.random.below(self.dimensions);
        match self.random.below(8) {
            0..4 if self.uses_groups => Index::Query(Query::LocalId, d),
            4 if self.uses_groups => {
                let [group, size] = [Query::GroupId, Query::LocalSize].map(|q| Index::Query(q, d));
                binary(Mul, group, size)
            }
            5 => self.item(),
            _ => id(d),
        }
    }

    /// What kernels written for warps and wavefronts do to an id.
    fn lane(&mut self) -> Index {
        let (id, width) = (
            self.any_id(),
            self.random.pick(&[2, 4, 16, 32, 32, 64, 64, 64, 64, 128]),
        );
        let (operator, operand) = match self.random.below(12) {
            0..4 => (Rem, number(width)),
            4..6 => (And, number(width - 1)),
            6 => (And, number(-width)),
            7 => (ShiftRight, number(width.ilog2().into())),
            8 => (Div, number(width)),
            9 => (Xor, number(width / 2)),
            _ => (
                self.random.pick(&[Div, Rem]),
                Index::Argument(Argument::Divisor),
            ),
        };
        binary(operator, id, operand)
    }

    fn shared(&mut self) -> Index {
        let arguments = [Argument::Rounds, Argument::Divisor, Argument::Edge];
        match self.random.below(3) {
            0 => number(self.random.pick(&[1, 2, 3, 16, 40])),
            _ => Index::Argument(self.random.pick(&arguments)),
        }
    }

    fn counter(&mut self) -> Option<Index> {
        let innermost = self.loops.len().checked_sub(1)?;
        Some(Index::Counter(
            innermost - self.random.below(2) * self.random.below(innermost + 1),
        ))
    }

    /// An id, moved about by its lane.
    fn shuffled(&mut self) -> Index {
        let id = if self.random.below(4) == 0 {
            self.any_id()
        } else {
            id(0)
        };
        let spread = binary(Mul, id, number(self.random.pick(&[1, 2, 2, 3, 4])));
        binary(self.random.pick(&[Add, Sub, Sub]), spread, self.lane())
    }

    /// Where to read: it may be anywhere, as buffers grow to fit.
    fn position(&mut self, depth: u32) -> Index {
        let inner = |g: &mut Self| g.position(depth - 1);
        match (
            self.random.below(if depth == 0 { 6 } else { 14 }),
            self.counter(),
        ) {
            (0..3, Some(counter)) => counter,
            (3, _) => self.lane(),
            (4, _) => self.shuffled(),
            (0..6, _) => self.any_id(),
            (6, _) => Index::Lookup(inner(self).into()),
            (7, _) => {
                let moved = binary(Sub, inner(self), number(self.random.pick(&[1, 2, -1])));
                binary(
                    Min,
                    binary(Max, moved, number(0)),
                    Index::Argument(Argument::Edge),
                )
            }
            // A row or a column of a matrix.
            (8..11, Some(counter)) if self.loops.last() == Some(&Walk::Rounds) => {
                let d = self.random.below(self.dimensions);
                match self.random.below(2) {
                    0 => binary(Add, binary(Mul, counter, size(d)), id(d)),
                    _ => binary(
                        Add,
                        binary(Mul, id(d), Index::Argument(Argument::Rounds)),
                        counter,
                    ),
                }
            }
            (11, _) => binary(
                self.random.pick(&[Add, Mul, Rem]),
                inner(self),
                self.shared(),
            ),
            _ => binary(Add, inner(self), inner(self)),
        }
    }

    fn test(&mut self) -> Index {
        match self.random.below(6) {
            0 | 1 => binary(Less, id(0), Index::Argument(Argument::Edge)),
            2 => binary(Equal, self.lane(), number(0)),
            3 => binary(Less, self.shared(), self.position(1)),
            4 => binary(Less, self.position(0), self.position(0)),
            _ => binary(Less, self.position(1), self.shared()),
        }
    }
}

/// Accesses, values and statements.
impl Generator<'_> {
    fn access(&mut self, buffer: Buffer, index: Index) -> Access {
        let ty = self
            .random
            .pick(&[self.ty, self.ty, self.ty, Integer::Int, Integer::Uint]);
        let base = match buffer {
            Buffer::P | Buffer::F => Index::Argument(Argument::Shift),
            Buffer::X if self.random.below(4) == 0 => self.position(0),
            _ => number(0),
        };
        Access {
            buffer,
            base,
            ty,
            index,
        }
    }

    fn layout(&self, buffer: Buffer) -> Layout {
        self.layouts[usize::from(matches!(buffer, Buffer::F | Buffer::G))]
    }

    fn own(&mut self, buffer: Buffer, slot: Index) -> Access {
        let index = match self.layout(buffer) {
            Layout::Columns => binary(Add, binary(Mul, slot, self.items()), self.item()),
            Layout::Rows => binary(
                Add,
                binary(Mul, self.item(), Index::Argument(Argument::Rounds)),
                slot,
            ),
            Layout::Triples => binary(Add, binary(Mul, self.item(), number(3)), slot),
        };
        self.access(buffer, index)
    }

    /// An element that no other work-item uses.
    fn any_own(&mut self, buffers: [Buffer; 2]) -> Access {
        let buffer = self.random.pick(&buffers);
        let (counter, layout) = (
            Index::Counter(self.loops.len().max(1) - 1),
            self.layout(buffer),
        );
        match self.loops.last() {
            Some(Walk::Rounds) if layout != Layout::Triples && self.random.below(4) > 0 => {
                self.own(buffer, counter)
            }
            Some(Walk::Strides { is_own: true }) if layout == Layout::Columns => {
                self.access(buffer, counter)
            }
            _ => {
                let slot = self.random.pick(&[0, 1, 2, 2, 2]);
                self.own(buffer, number(slot))
            }
        }
    }

    fn input(&mut self) -> Value {
        let is_far = self.follows_pointers && self.random.below(2) == 0;
        let index = self.position(1);
        Value::Load(self.access(if is_far { Buffer::Far } else { Buffer::X }, index))
    }

    fn real(&mut self, depth: u32) -> Value {
        use Function::*;
        match self.random.below(if depth == 0 { 8 } else { 16 }) {
            0 => Value::Constant(self.random.pick(&[0.0, -0.0, 1.0, 0.1, -3.7, 4.0])),
            1 => Value::Real(self.shared()),
            2 => Value::Real(self.position(0)),
            3 => Value::Variable(WORDS + self.random.below(WORDS)),
            4 => Value::Load(self.any_own([Buffer::F, Buffer::G])),
            5..8 => self.input(),
            _ => {
                let (function, count) = self.random.pick(&[
                    (Add, 2),
                    (Sub, 2),
                    (Mul, 2),
                    (Div, 2),
                    (MulAdd, 3),
                    (MulAdd, 3),
                    (MulAdd, 3),
                    (MulSub, 3),
                    (Fma, 3),
                    (Min, 2),
                    (Max, 2),
                    (Root, 1),
                    (Floor, 1),
                    (Lesser, 3),
                ]);
                Value::Apply(function, (0..count).map(|_| self.real(depth - 1)).collect())
            }
        }
    }

    fn word(&mut self, depth: u32) -> Value {
        use Function::*;
        match self.random.below(if depth == 0 { 4 } else { 7 }) {
            0 | 1 => Value::Word(self.position(1)),
            2 => Value::Variable(self.random.below(WORDS)),
            3 => Value::Load(self.any_own([Buffer::P, Buffer::Q])),
            4 => Value::Apply(Round, vec![self.real(depth - 1)]),
            _ => {
                let function = self.random.pick(&[WordSum, WordProduct, WordXor]);
                Value::Apply(function, vec![self.word(depth - 1), self.word(depth - 1)])
            }
        }
    }

    fn block(&mut self, depth: u32, longest: usize) -> Vec<Stmt> {
        (0..=self.random.below(longest))
            .map(|_| self.statement(depth))
            .collect()
    }

    fn statement(&mut self, depth: u32) -> Stmt {
        let variable = self.random.below(WORDS);
        match self.random.below(if depth == 0 {
            8
        } else {
            10 + 3 * depth as usize
        }) {
            0 => {
                let terms = vec![Value::Variable(variable), self.word(1)];
                Stmt::Assign(variable, Value::Apply(Function::WordSum, terms))
            }
            1 | 2 => {
                let terms = vec![
                    self.real(0),
                    self.real(0),
                    Value::Variable(WORDS + variable),
                ];
                Stmt::Assign(WORDS + variable, Value::Apply(Function::MulAdd, terms))
            }
            3 => Stmt::Assign(WORDS + variable, self.real(2)),
            4 => Stmt::Store(self.any_own([Buffer::P, Buffer::Q]), self.word(1)),
            5 | 6 => Stmt::Store(self.any_own([Buffer::F, Buffer::G]), self.real(1)),
            7 => {
                let (kind, index) = (self.random.pick(self.atomics), self.position(1));
                Stmt::Atomic(kind, self.access(Buffer::Sums, index), self.word(0))
            }
            8 if self.random.below(3) == 0 => Stmt::ReturnUnless(self.test()),
            8 | 9 => Stmt::If(self.test(), self.block(depth - 1, 3)),
            _ => self.repeat(depth),
        }
    }

    fn repeat(&mut self, depth: u32) -> Stmt {
        let [length, rounds] = [Argument::Length, Argument::Rounds].map(Index::Argument);
        let (walk, range) = match self.random.below(if self.loops.is_empty() { 9 } else { 4 }) {
            0 => (
                Walk::Rounds,
                [number(0), binary(Min, self.position(1), rounds), number(1)],
            ),
            1 => (Walk::Rounds, [number(0), number(3), number(1)]),
            2 | 3 => (Walk::Rounds, [number(0), rounds, number(1)]),
            4 | 5 => (
                Walk::Strides { is_own: true },
                [self.item(), length, self.items()],
            ),
            _ => {
                let step = binary(Mul, self.items(), number(self.random.pick(&[1, 2])));
                (
                    Walk::Strides { is_own: false },
                    [self.shuffled(), length, step],
                )
            }
        };
        self.loops.push(walk);
        let inner_depth = (depth - 1) * self.random.below(2) as u32;
        let body = self.block(inner_depth, 2);
        self.loops.pop();
        Stmt::Loop(range, body)
    }
}
