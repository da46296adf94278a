//! What expressions come to. A lane is held as the number that it stands for.

use super::{Group, Lanes, OUTPUT_RECORD};
use crate::control::syntax::{
    ARRAY_LEN, Arithmetic, Expr, Form, INPUT_LEN, Operator, Place, Read, Record, Term, Unary,
};
use crate::control::types::Type;

fn apply(operator: Operator, a: u32, b: u32) -> u32 {
    let (signed_a, signed_b) = (a as i32, b as i32);
    match operator {
        Operator::Add => a.wrapping_add(b),
        Operator::Sub => a.wrapping_sub(b),
        Operator::Mul => a.wrapping_mul(b),
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::ShiftRight => a.wrapping_shr(b),
        Operator::SignedShiftRight => signed_a.wrapping_shr(b) as u32,
        Operator::Divide => a / b.max(1),
        Operator::Remainder => a % b.max(1),
        Operator::SignedRemainder => (signed_a % signed_b.max(1)) as u32,
        Operator::Min => a.min(b),
        Operator::Max => a.max(b),
        Operator::SignedMin => signed_a.min(signed_b) as u32,
        Operator::SignedMax => signed_a.max(signed_b) as u32,
        Operator::Less => (a < b).into(),
        Operator::SignedLess => (signed_a < signed_b).into(),
        Operator::Equal => (a == b).into(),
        Operator::Both => (a != 0 && b != 0).into(),
        Operator::Either => (a != 0 || b != 0).into(),
    }
}

/// The result is yet to be wrapped.
pub fn arithmetic(operator: Arithmetic, ty: Type, a: i128, b: i128) -> i128 {
    let count = b as u32 % if ty.is_promoted() { 32 } else { ty.bits };
    let truth = |holds: bool| i128::from(holds) * if ty.lanes > 1 { -1 } else { 1 };
    match operator {
        Arithmetic::Add => a + b,
        Arithmetic::Sub => a - b,
        Arithmetic::Mul => a.wrapping_mul(b),
        Arithmetic::And => a & b,
        Arithmetic::Or => a | b,
        Arithmetic::Xor => a ^ b,
        Arithmetic::ShiftLeft => a << count,
        Arithmetic::ShiftRight => a >> count,
        Arithmetic::Divide => a / ((b | 2) & !1),
        Arithmetic::Remainder => a % ((b | 2) & !1),
        Arithmetic::Less => truth(a < b),
        Arithmetic::Equal => truth(a == b),
        Arithmetic::Min => a.min(b),
        Arithmetic::Max => a.max(b),
        Arithmetic::AddSat => ty.saturate(a + b),
        Arithmetic::SubSat => ty.saturate(a - b),
        Arithmetic::HalfAdd => (a + b) >> 1,
        Arithmetic::MulHigh => a.wrapping_mul(b) >> ty.bits,
        Arithmetic::Rotate => {
            let (bits, count) = (ty.with_sign(false).wrap(a), count % ty.bits);
            bits << count | bits >> (ty.bits - count)
        }
    }
}

fn unary(operator: Unary, ty: Type, a: i128) -> i128 {
    let bits = ty.with_sign(false).wrap(a);
    match operator {
        Unary::Complement => !a,
        Unary::Abs => (a | 1).abs(),
        Unary::LeadingZeros => (bits.leading_zeros() + ty.bits - 128).into(),
        Unary::Popcount => bits.count_ones().into(),
    }
}

/// As the functions of the prelude do it.
fn digest(lanes: &[i128]) -> u32 {
    let sum = |first: usize, distance: usize, factor: i128| {
        lanes[first] + lanes[first + distance] * factor
    };
    let shorter: Lanes = match lanes.len() {
        1 => return (lanes[0] + (lanes[0] >> 32) * 3) as u32,
        2 => vec![sum(0, 1, 5)],
        3 => vec![sum(0, 1, 5) + lanes[2] * 25],
        4 => (0..2).map(|lane| sum(lane, 2, 25)).collect(),
        8 => (0..4).map(|lane| sum(2 * lane, 1, 5)).collect(),
        _ => (0..8).map(|lane| sum(lane, 8, 7)).collect(),
    };
    digest(&shorter)
}

/// A [`Place`] with its indices worked out.
#[derive(Clone, Copy)]
pub enum Cell {
    Variable(usize),
    Column,
    Element(usize),
    Field(usize, usize),
}

impl Group<'_> {
    pub fn eval(&self, expr: &Expr, who: usize) -> u32 {
        let (item, input) = (&self.items[who], &self.memory.input);
        match expr {
            Expr::Number(value) => *value,
            Expr::Argument => self.launch.argument,
            Expr::GlobalId(d) => (self.position(who, *d) + self.launch.offset[*d]) as u32,
            Expr::LocalId(d) => item.local[*d] as u32,
            Expr::GroupId => item.group[0] as u32,
            Expr::Variable(number) => item.frame.variables[*number],
            Expr::Counter(depth) => item.frame.counters[*depth].0,
            Expr::Element(index) => item.frame.array[(self.eval(index, who) % ARRAY_LEN) as usize],
            Expr::Input(read, index) => match (read, self.eval(index, who)) {
                (Read::Word | Read::SignedWord, i) if i < INPUT_LEN => input[i as usize],
                (Read::Byte, i) if i < 4 * INPUT_LEN => input[i as usize / 4] >> (i % 4 * 8) & 0xff,
                (Read::Component(part), i) if i < INPUT_LEN / 4 => input[(4 * i + part) as usize],
                _ => 7,
            },
            Expr::Binary(operator, a, b) => apply(*operator, self.eval(a, who), self.eval(b, who)),
            Expr::Digest(term) => digest(&self.term(term, who)),
            Expr::Choose(condition, yes, no) => self.eval(
                if self.eval(condition, who) != 0 {
                    yes
                } else {
                    no
                },
                who,
            ),
        }
    }

    /// Its position among the work-item's records.
    pub fn record(&self, record: &Record, who: usize) -> usize {
        let frame = &self.items[who].frame;
        match record {
            Record::Own(number) => frame.first_record + number,
            Record::Listed(index) => frame.first_record + 2 + (self.eval(index, who) & 1) as usize,
            Record::Pointed => frame.pointer,
            Record::Output => OUTPUT_RECORD,
        }
    }

    pub fn cell(&self, place: &Place, who: usize) -> Cell {
        let (shapes, index) = (&self.kernel.shapes, |index| self.eval(index, who) as usize);
        match place {
            Place::Variable(number) => Cell::Variable(*number),
            Place::Column => Cell::Column,
            Place::Element(at) => Cell::Element(index(at) % shapes.array.len),
            Place::Field(record, field, at) => {
                let before: usize = shapes.fields[..*field].iter().map(|field| field.len).sum();
                let at = at.as_ref().map_or(0, index) % shapes.fields[*field].len;
                Cell::Field(self.record(record, who), before + at)
            }
        }
    }

    pub fn term(&self, term: &Term, who: usize) -> Lanes {
        let (ty, of) = (term.ty, |term: &Term| self.term(term, who));
        let mut lanes = match &term.form {
            Form::Literal(lanes) => lanes.clone(),
            Form::Read(place) => self.items[who].read(self.cell(place, who)),
            Form::Cast(value) => vec![self.eval(value, who).into()],
            Form::Input(index) => {
                let (input, size) = (&self.memory.input, ty.lanes * ty.lane_size());
                let start = self.eval(index, who) as usize % (4 * input.len() / ty.size()) * size;
                let bytes = (start..start + size).map(|at| input[at / 4].to_le_bytes()[at % 4]);
                ty.decode(&bytes.collect::<Vec<_>>())
            }
            Form::Unary(operator, a) => {
                of(a).into_iter().map(|a| unary(*operator, ty, a)).collect()
            }
            Form::Binary(operator, parts) => {
                let pairs = of(&parts[0]).into_iter().zip(of(&parts[1]));
                pairs
                    .map(|(a, b)| arithmetic(*operator, ty, a, b))
                    .collect()
            }
            Form::Choose(parts) => {
                let [test, yes, no] = parts.each_ref().map(of);
                let holds = |lane: usize| match ty.lanes {
                    1 => test[0] != 0,
                    _ => ty.with_sign(true).wrap(test[lane]) < 0,
                };
                (0..ty.lanes)
                    .map(|lane| if holds(lane) { yes[lane] } else { no[lane] })
                    .collect()
            }
            Form::Convert(a) => of(a),
            Form::Saturate(a) => of(a).into_iter().map(|a| ty.saturate(a)).collect(),
            Form::Reinterpret(a) => ty.decode(&a.ty.encode(&of(a))),
            Form::Swizzle(a, picks) => {
                let lanes = of(a);
                picks.iter().map(|&pick| lanes[pick]).collect()
            }
            Form::Join(parts) if parts.len() == 1 => of(&parts[0]).repeat(ty.lanes),
            Form::Join(parts) => parts.iter().flat_map(of).collect(),
            Form::Shuffle(parts) => {
                let [lanes, mask] = parts.each_ref().map(of);
                mask.iter()
                    .map(|&pick| lanes[pick as usize % ty.lanes])
                    .collect()
            }
        };
        lanes.iter_mut().for_each(|lane| *lane = ty.wrap(*lane));
        lanes
    }
}
