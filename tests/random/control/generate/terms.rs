//! Expressions of any integer or vector type, and the statements that keep them.

use super::Generator;
use crate::control::syntax::{Arithmetic, Expr, Form, Operator, Place, Record, Stmt, Term, Unary};
use crate::control::types::{Field, Shapes, Type};
use crate::random::Random;

fn random_type(random: &mut Random, lanes: &[usize]) -> Type {
    Type {
        bits: random.pick(&[8, 16, 32, 64]),
        signed: random.below(2) == 0,
        lanes: random.pick(lanes),
    }
}

const FEW_LANES: &[usize] = &[1, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4];
const ANY_LANES: &[usize] = &[1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 4, 8, 8, 16];

pub fn shapes(random: &mut Random) -> Shapes {
    let mut field = |lanes, lengths: &[usize]| Field {
        ty: random_type(random, lanes),
        len: random.pick(lengths),
    };
    // `{0}` clears a struct only if that starts with a scalar.
    let mut fields = vec![field(&[1], &[1])];
    fields.extend([(); 3].map(|()| field(FEW_LANES, &[1, 1, 1, 2, 3])));
    let array = field(FEW_LANES, &[2, 3, 8, 37]);
    fields.truncate(2 + random.below(3));
    let variables = [(); 3].map(|()| random_type(random, ANY_LANES));
    Shapes {
        variables,
        array,
        fields,
    }
}

impl Generator<'_> {
    pub fn any_type(&mut self) -> Type {
        random_type(self.random, FEW_LANES)
    }

    pub fn private_record(&mut self) -> Record {
        match self.random.below(6) {
            0 => Record::Listed(self.index()),
            1 | 2 => Record::Pointed,
            _ => Record::Own(self.random.below(2)),
        }
    }

    pub fn record(&mut self) -> Record {
        match self.random.below(5) {
            0 => Record::Output,
            _ => self.private_record(),
        }
    }

    fn index(&mut self) -> Expr {
        match self.random.below(3) {
            0 => self.shared(),
            _ => self.expr(0),
        }
    }

    fn place(&mut self) -> (Place, Type) {
        match self.random.below(10) {
            0 => (Place::Column, self.shapes.variables[0]),
            1 | 2 => (Place::Element(self.index()), self.shapes.array.ty),
            3..6 => {
                let number = self.random.below(self.shapes.fields.len());
                let Field { ty, len } = self.shapes.fields[number];
                let index = (len > 1).then(|| self.index());
                (Place::Field(self.record(), number, index), ty)
            }
            _ => {
                let number = self.random.below(3);
                (Place::Variable(number), self.shapes.variables[number])
            }
        }
    }

    fn literal(&mut self, ty: Type) -> Form {
        let lane = |_| {
            let any = i128::from(self.random.word()) << 32 | i128::from(self.random.word());
            let edges = [
                0,
                1,
                2,
                -1,
                7,
                8,
                31,
                32,
                255,
                ty.least(),
                ty.greatest(),
                any,
                any,
            ];
            ty.wrap(self.random.pick(&edges))
        };
        Form::Literal((0..ty.lanes).map(lane).collect())
    }

    /// Makes a `ty` of `term`, by picking or repeating lanes and then converting.
    fn adapt(&mut self, term: Term, ty: Type) -> Term {
        let shaped = term.ty.with_lanes(ty.lanes);
        let term = match term.ty.lanes {
            lanes if lanes == ty.lanes => term,
            1 => Term {
                ty: shaped,
                form: Form::Join(vec![term]),
            },
            lanes => {
                let picks = (0..ty.lanes).map(|_| self.random.below(lanes)).collect();
                Term {
                    ty: shaped,
                    form: Form::Swizzle(term.into(), picks),
                }
            }
        };
        let form = match self.random.below(5) {
            _ if shaped == ty => return term,
            0 => Form::Saturate(term.into()),
            _ => Form::Convert(term.into()),
        };
        Term { ty, form }
    }

    /// A term that is most often a place, in whatever type that has.
    pub fn near_term(&mut self, ty: Type, depth: u32) -> Term {
        if depth > 0 && self.random.below(2) == 0 {
            return self.term(ty, depth);
        }
        let (place, ty) = self.place();
        Term {
            ty,
            form: Form::Read(place),
        }
    }

    fn leaf(&mut self, ty: Type) -> Term {
        let term = match self.random.below(8) {
            0 => Term {
                ty,
                form: self.literal(ty),
            },
            1 | 2 => Term {
                ty,
                form: Form::Input(self.expr(0)),
            },
            3 => Term {
                ty: ty.with_lanes(1),
                form: Form::Cast(self.expr(0)),
            },
            _ => self.near_term(ty, 0),
        };
        self.adapt(term, ty)
    }

    pub fn term(&mut self, ty: Type, depth: u32) -> Term {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let is_even = ty.lanes != 3;
        let form = match self.random.below(16) {
            0 => {
                let all = [
                    Unary::Complement,
                    Unary::Abs,
                    Unary::LeadingZeros,
                    Unary::Popcount,
                ];
                Form::Unary(self.random.pick(&all), self.term(ty, depth).into())
            }
            1 => Form::Choose([(); 3].map(|()| self.term(ty, depth)).into()),
            2 | 3 => {
                let other = self.any_type();
                let term = self.term(other, depth);
                return self.adapt(term, ty);
            }
            4 if is_even => {
                let other = self.any_type();
                let other = match ty.size() / other.lane_size() {
                    lanes @ 1..=16 => other.with_lanes(lanes),
                    _ => ty.with_sign(!ty.signed),
                };
                Form::Reinterpret(self.term(other, depth).into())
            }
            5 if ty.lanes > 1 => {
                let lanes = [ty.lanes / 2, ty.lanes - ty.lanes / 2];
                Form::Join(
                    lanes
                        .map(|lanes| self.term(ty.with_lanes(lanes), depth))
                        .into(),
                )
            }
            6 if matches!(ty.lanes, 2 | 4) => {
                Form::Shuffle([(); 2].map(|()| self.term(ty, depth)).into())
            }
            7 | 8 => {
                let literal = Term {
                    ty,
                    form: self.literal(ty),
                };
                Form::Binary(self.arithmetic(), [self.term(ty, depth), literal].into())
            }
            _ => Form::Binary(
                self.arithmetic(),
                [(); 2].map(|()| self.term(ty, depth)).into(),
            ),
        };
        Term { ty, form }
    }

    fn arithmetic(&mut self) -> Arithmetic {
        use Arithmetic::*;
        self.random.pick(&[
            Add, Add, Add, Sub, Sub, Mul, Mul, And, Or, Xor, Xor, ShiftLeft, ShiftRight,
            ShiftRight, Divide, Remainder, Less, Equal, Min, Max, AddSat, SubSat, HalfAdd, MulHigh,
            Rotate,
        ])
    }

    pub fn typed_statement(&mut self) -> Stmt {
        match self.random.below(10) {
            0 => Stmt::Copy(self.record(), self.record()),
            1 => Stmt::Point(self.private_record()),
            _ => self.store(),
        }
    }

    fn store(&mut self) -> Stmt {
        let (place, mut ty) = self.place();
        let mut lanes = Vec::new();
        if ty.lanes > 1 && self.random.below(3) == 0 {
            let mut unused: Vec<usize> = (0..ty.lanes).collect();
            ty.lanes = 1 + self.random.below(ty.lanes.min(4));
            lanes
                .extend((0..ty.lanes).map(|_| unused.swap_remove(self.random.below(unused.len()))));
        }
        let wraps = !ty.signed || ty.is_promoted();
        let operator = match self.random.below(6) {
            0 if wraps => Some(self.random.pick(&[Arithmetic::Add, Arithmetic::Sub])),
            1 => Some(Arithmetic::Xor),
            _ => None,
        };
        let depth = 1 + self.random.below(2) as u32;
        Stmt::Store(place, lanes, operator, self.term(ty, depth))
    }

    /// Fills the variables from the input, so that few stay zero.
    pub fn first_terms(&mut self) -> Vec<Stmt> {
        let mut places: Vec<_> = (0..3)
            .map(|n| (Place::Variable(n), self.shapes.variables[n]))
            .collect();
        for (number, field) in self.shapes.fields.iter().enumerate() {
            let index = (field.len > 1).then_some(Expr::Number(1));
            places.push((Place::Field(Record::Own(0), number, index), field.ty));
        }
        let fill = |(place, ty)| {
            Stmt::Store(
                place,
                Vec::new(),
                None,
                Term {
                    ty,
                    form: Form::Input(self.linear()),
                },
            )
        };
        places.into_iter().map(fill).collect()
    }

    /// Lets the outputs show what the variables came to.
    pub fn last_terms(&mut self) -> Vec<Stmt> {
        let mut places: Vec<_> = (0..3)
            .map(|n| (Place::Variable(n), self.shapes.variables[n]))
            .collect();
        places.push((Place::Element(self.index()), self.shapes.array.ty));
        let mix = |(number, (place, ty))| {
            let digest = Expr::Digest(
                Term {
                    ty,
                    form: Form::Read(place),
                }
                .into(),
            );
            Stmt::Assign(
                number,
                Expr::Binary(Operator::Xor, Expr::Variable(number).into(), digest.into()),
            )
        };
        let mut statements: Vec<Stmt> = places.into_iter().enumerate().map(mix).collect();
        if self.random.below(3) > 0 {
            statements.push(Stmt::Copy(Record::Output, self.private_record()));
        }
        statements
    }
}
