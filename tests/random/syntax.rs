//! A small language of well-defined kernels over `uint`, and its spelling in OpenCL C.

use std::fmt::{self, Display, Formatter};

pub const INPUT_LEN: u32 = 256;
pub const VARIABLES: usize = 5;
pub const ARRAY_LEN: u32 = 4;
/// Each work-item owns this many elements in each half of the output.
pub const SLOTS: u32 = 4;

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    And,
    Or,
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
    Less,
    SignedLess,
    Equal,
    Both,
    Either,
}

#[derive(Clone, Copy)]
pub enum Read {
    /// `in[i]`, if `i` is in range.
    Word,
    /// The same through an `int` index.
    SignedWord,
    Byte,
    /// One component of the `uint4` at `i`.
    Component(u32),
}

pub enum Expr {
    Number(u32),
    Argument,
    GlobalId(usize),
    LocalId(usize),
    GroupId,
    Variable(usize),
    Counter(usize),
    Element(Box<Expr>),
    Input(Read, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Choose(Box<Expr>, Box<Expr>, Box<Expr>),
}

pub enum Stmt {
    Assign(usize, Expr),
    SetElement(Expr, Expr),
    /// Neighbouring work-items write neighbouring elements.
    OutputByColumn(u32, Expr),
    OutputByRow(u32, Expr),
    OutputRow([Expr; SLOTS as usize]),
    /// Adds the second to the total that the first picks.
    Count(Expr, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Counter number `depth` goes from `start` by `step`, `rounds & 3` times.
    Loop {
        depth: usize,
        start: Expr,
        step: u32,
        rounds: Expr,
        body: Vec<Stmt>,
    },
    Break,
    Continue,
    /// Leaves the loop at this depth and all inside it.
    Leave(usize),
    Return,
    Barrier,
    /// Each work-item offers `value`, and takes into a variable that of work-item `from`.
    Exchange {
        into: usize,
        value: Expr,
        from: Expr,
    },
}

pub struct Kernel {
    pub body: Vec<Stmt>,
    pub uses_groups: bool,
}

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

/// Gives each loop a label of its own, for [`Stmt::Leave`].
#[derive(Default)]
struct Labels {
    count: usize,
    enclosing: Vec<usize>,
}

fn write_block(f: &mut Formatter, block: &[Stmt], labels: &mut Labels) -> fmt::Result {
    const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
    writeln!(f, "{{")?;
    for statement in block {
        match statement {
            Stmt::Assign(number, value) => writeln!(f, "v{number} = {value};")?,
            Stmt::SetElement(index, value) => {
                writeln!(f, "array[{index} % {ARRAY_LEN}] = {value};")?
            }
            Stmt::OutputByColumn(slot, value) => {
                writeln!(f, "out[({SLOTS} + {slot}) * all + me] = {value};")?
            }
            Stmt::OutputByRow(slot, value) => writeln!(f, "out[me * {SLOTS} + {slot}] = {value};")?,
            Stmt::OutputRow([a, b, c, d]) => {
                writeln!(f, "vstore4((uint4)({a}, {b}, {c}, {d}), me, out);")?
            }
            Stmt::Count(which, value) => writeln!(f, "atomic_add(&total[{which} & 1], {value});")?,
            Stmt::If(condition, yes, no) => {
                write!(f, "if ({condition}) ")?;
                write_block(f, yes, labels)?;
                write!(f, "else ")?;
                write_block(f, no, labels)?;
            }
            Stmt::Loop {
                depth,
                start,
                step,
                rounds,
                body,
            } => {
                let (i, label) = (format!("i{depth}"), labels.count);
                write!(
                    f,
                    "for (uint {i} = {start}, end = {i} + ({rounds} & 3) * {step}; {i} != end; {i} += {step}) "
                )?;
                labels.count += 1;
                labels.enclosing.push(label);
                write_block(f, body, labels)?;
                labels.enclosing.pop();
                writeln!(f, "after{label}:;")?;
            }
            Stmt::Break => writeln!(f, "break;")?,
            Stmt::Continue => writeln!(f, "continue;")?,
            Stmt::Leave(depth) => writeln!(f, "goto after{};", labels.enclosing[*depth])?,
            Stmt::Return => writeln!(f, "return;")?,
            Stmt::Barrier => writeln!(f, "{BARRIER}")?,
            Stmt::Exchange { into, value, from } => {
                writeln!(
                    f,
                    "box[place] = {value}; {BARRIER} v{into} = box[{from} % group]; {BARRIER}"
                )?;
            }
        }
    }
    writeln!(f, "}}")
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let last_byte = 4 * INPUT_LEN;
        let last_quad = INPUT_LEN / 4;
        writeln!(
            f,
            "uint word(global const uint *in, uint i) {{ return i < {INPUT_LEN} ? in[i] : 7; }}
uint signed_word(global const uint *in, int i) {{ return i >= 0 && i < {INPUT_LEN} ? in[i] : 7; }}
uint byte(global const uint *in, uint i) {{ return i < {last_byte} ? ((global const uchar *)in)[i] : 7; }}
uint4 quad(global const uint *in, uint i) {{ return i < {last_quad} ? ((global const uint4 *)in)[i] : 7; }}
kernel void k(global const uint *in, global uint *out, global uint *total, uint u) {{
const int all = get_global_size(0) * get_global_size(1);
const int me = (get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) - get_global_offset(0);
uint v0 = 0, v1 = 0, v2 = 0, v3 = 0, v4 = 0, array[{ARRAY_LEN}] = {{0}};"
        )?;
        if self.uses_groups {
            writeln!(
                f,
                "local uint box[256];
const uint group = get_local_size(0) * get_local_size(1);
const uint place = get_local_id(1) * get_local_size(0) + get_local_id(0);"
            )?;
        }
        write_block(f, &self.body, &mut Labels::default())?;
        writeln!(f, "}}")
    }
}
