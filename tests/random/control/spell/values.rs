//! Expressions in OpenCL C. Whatever could overflow is done on unsigned numbers.

use std::fmt::{self, Display, Formatter};

use crate::control::syntax::{
    ARRAY_LEN, Arithmetic, Expr, Form, INPUT_LEN, Operator, Place, Read, Record, Term, Unary,
};
use crate::control::types::Type;

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Expr::Number(value) => write!(f, "{value}u"),
            Expr::Argument => write!(f, "u"),
            Expr::GlobalId(dimension) => write!(f, "(uint)get_global_id({dimension})"),
            Expr::LocalId(dimension) => write!(f, "(uint)get_local_id({dimension})"),
            Expr::GroupId => write!(f, "(uint)get_group_id(0)"),
            Expr::Variable(number) => write!(f, "v{number}"),
            Expr::Counter(depth) => write!(f, "i{depth}"),
            Expr::Element(index) => write!(f, "array[{index} % {ARRAY_LEN}]"),
            Expr::Input(Read::Word, index) => write!(f, "word(in, {index})"),
            Expr::Input(Read::SignedWord, index) => write!(f, "signed_word(in, {index})"),
            Expr::Input(Read::Byte, index) => write!(f, "byte(in, {index})"),
            Expr::Input(Read::Component(part), index) => write!(f, "quad(in, {index}).s{part}"),
            Expr::Digest(term) => {
                let wide = Type {
                    bits: 64,
                    signed: false,
                    ..term.ty
                };
                write!(f, "digest_{wide}(convert_{wide}({term}))")
            }
            Expr::Choose(condition, yes, no) => write!(f, "({condition} ? {yes} : {no})"),
            Expr::Binary(operator, a, b) => match operator {
                Operator::Add => write!(f, "({a} + {b})"),
                Operator::Sub => write!(f, "({a} - {b})"),
                Operator::Mul => write!(f, "({a} * {b})"),
                Operator::And => write!(f, "({a} & {b})"),
                Operator::Or => write!(f, "({a} | {b})"),
                Operator::Xor => write!(f, "({a} ^ {b})"),
                Operator::ShiftRight => write!(f, "({a} >> {b})"),
                Operator::SignedShiftRight => write!(f, "(uint)((int){a} >> {b})"),
                Operator::Divide => write!(f, "({a} / max({b}, 1u))"),
                Operator::Remainder => write!(f, "({a} % max({b}, 1u))"),
                Operator::SignedRemainder => write!(f, "(uint)((int){a} % max((int){b}, 1))"),
                Operator::Min => write!(f, "min({a}, {b})"),
                Operator::Max => write!(f, "max({a}, {b})"),
                Operator::SignedMin => write!(f, "(uint)min((int){a}, (int){b})"),
                Operator::SignedMax => write!(f, "(uint)max((int){a}, (int){b})"),
                Operator::Less => write!(f, "(uint)({a} < {b})"),
                Operator::SignedLess => write!(f, "(uint)((int){a} < (int){b})"),
                Operator::Equal => write!(f, "(uint)({a} == {b})"),
                Operator::Both => write!(f, "(uint)({a} && {b})"),
                Operator::Either => write!(f, "(uint)({a} || {b})"),
            },
        }
    }
}

impl Display for Record {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Record::Own(number) => write!(f, "s{number}"),
            Record::Listed(index) => write!(f, "list[{index} & 1]"),
            Record::Pointed => write!(f, "(*p)"),
            Record::Output => write!(f, "records[me]"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Place::Variable(number) => write!(f, "t{number}"),
            Place::Column => write!(f, "column[me]"),
            Place::Element(index) => write!(f, "AT(table, {index})"),
            Place::Field(record, field, None) => write!(f, "{record}.f{field}"),
            Place::Field(record, field, Some(index)) => write!(f, "AT({record}.f{field}, {index})"),
        }
    }
}

pub fn swizzle(lanes: &[usize]) -> String {
    let digits = lanes.iter().map(|lane| format!("{lane:x}"));
    format!(".s{}", digits.collect::<String>())
}

fn commas(items: impl Iterator<Item = impl ToString>) -> String {
    items
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (ty, lane) = (self.ty, self.ty.with_lanes(1));
        match &self.form {
            Form::Literal(lanes) => {
                let numbers = lanes
                    .iter()
                    .map(|&value| format!("({lane}){:#x}ul", value as u64));
                write!(f, "(({ty})({}))", commas(numbers))
            }
            Form::Read(place) => write!(f, "{place}"),
            Form::Cast(value) => write!(f, "(({ty}){value})"),
            Form::Input(index) => {
                let index = format!("{index} % {}", 4 * INPUT_LEN as usize / ty.size());
                match ty.lanes {
                    1 => write!(f, "((global const {ty} *)in)[{index}]"),
                    lanes => write!(f, "vload{lanes}({index}, (global const {lane} *)in)"),
                }
            }
            Form::Unary(Unary::Complement, a) => write!(f, "(({ty})~{a})"),
            // The least number is left out, as some compilers take its magnitude for undefined.
            Form::Unary(Unary::Abs, a) => write!(f, "as_{ty}(abs(({ty})({a} | ({ty})1)))"),
            Form::Unary(Unary::LeadingZeros, a) => write!(f, "clz({a})"),
            Form::Unary(Unary::Popcount, a) => write!(f, "popcount({a})"),
            Form::Binary(operator, operands) => binary(f, *operator, operands),
            Form::Choose(parts) => {
                let ([test, yes, no], signed) = (&**parts, ty.with_sign(true));
                write!(f, "(({ty})(as_{signed}({test}) ? {yes} : {no}))")
            }
            Form::Convert(a) if ty.lanes == 1 => write!(f, "(({ty}){a})"),
            Form::Convert(a) => write!(f, "convert_{ty}({a})"),
            Form::Saturate(a) => write!(f, "convert_{ty}_sat({a})"),
            Form::Reinterpret(a) => write!(f, "as_{ty}({a})"),
            Form::Swizzle(a, lanes) => write!(f, "{a}{}", swizzle(lanes)),
            Form::Join(parts) => write!(f, "(({ty})({}))", commas(parts.iter())),
            Form::Shuffle(parts) => {
                let ([a, mask], unsigned) = (&**parts, ty.with_sign(false));
                write!(f, "shuffle({a}, as_{unsigned}({mask}))")
            }
        }
    }
}

/// An operator's sign, or a built-in's name.
pub fn symbol(operator: Arithmetic) -> &'static str {
    use Arithmetic::*;
    match operator {
        Add => "+",
        Sub => "-",
        Mul => "*",
        And => "&",
        Or => "|",
        Xor => "^",
        ShiftLeft => "<<",
        ShiftRight => ">>",
        Divide => "/",
        Remainder => "%",
        Less => "<",
        Equal => "==",
        Min => "min",
        Max => "max",
        AddSat => "add_sat",
        SubSat => "sub_sat",
        HalfAdd => "hadd",
        MulHigh => "mul_hi",
        Rotate => "rotate",
    }
}

fn binary(f: &mut Formatter, operator: Arithmetic, [a, b]: &[Term; 2]) -> fmt::Result {
    use Arithmetic::*;
    let (ty, sign, unsigned) = (a.ty, symbol(operator), a.ty.with_sign(false));
    match operator {
        Min | Max | AddSat | SubSat | HalfAdd | MulHigh | Rotate => write!(f, "{sign}({a}, {b})"),
        Mul | ShiftLeft if ty.is_promoted() => write!(f, "(({ty})((uint){a} {sign} {b}))"),
        Add | Sub | Mul | ShiftLeft if ty.signed && !ty.is_promoted() => {
            write!(f, "as_{ty}(as_{unsigned}({a}) {sign} as_{unsigned}({b}))")
        }
        Divide | Remainder => write!(f, "(({ty})({a} {sign} (({b} | ({ty})2) & ~({ty})1)))"),
        Less | Equal if ty.lanes > 1 => write!(f, "as_{ty}({a} {sign} {b})"),
        _ => write!(f, "(({ty})({a} {sign} {b}))"),
    }
}
