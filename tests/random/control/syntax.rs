//! A small language of well-defined kernels. An [`Expr`] is a `uint`, and steers the control flow
//! and the indices; a [`Term`] is of any integer or vector type. Neither has an effect.

use crate::control::types::{Shapes, Type};

pub const INPUT_LEN: u32 = 256;
pub const VARIABLES: usize = 5;
pub const ARRAY_LEN: u32 = 4;
/// Each work-item owns this many elements in each half of the output.
pub const SLOTS: u32 = 4;
/// The jumps that a work-item may make in one [`Stmt::Tangle`].
pub const FUEL: u32 = 4;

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
    /// Depends on every bit of the term.
    Digest(Box<Term>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// These two first make the divisor even, and not zero.
    Divide,
    Remainder,
    Less,
    Equal,
    Min,
    Max,
    AddSat,
    SubSat,
    HalfAdd,
    MulHigh,
    Rotate,
}

#[derive(Clone, Copy)]
pub enum Unary {
    Complement,
    Abs,
    LeadingZeros,
    Popcount,
}

/// A struct.
pub enum Record {
    /// One of two variables.
    Own(usize),
    /// One of an array of two.
    Listed(Expr),
    /// The one that the function's pointer points to.
    Pointed,
    /// The work-item's own, in global memory.
    Output,
}

/// Where a number or a vector is kept. Indices wrap around.
pub enum Place {
    Variable(usize),
    /// The work-item's own element of a buffer.
    Column,
    Element(Expr),
    /// It has an index if the member is an array.
    Field(Record, usize, Option<Expr>),
}

pub struct Term {
    pub ty: Type,
    pub form: Form,
}

pub enum Form {
    Literal(Vec<i128>),
    Read(Place),
    /// A scalar.
    Cast(Expr),
    /// From the bytes of the input.
    Input(Expr),
    Unary(Unary, Box<Term>),
    Binary(Arithmetic, Box<[Term; 2]>),
    /// `?:`, which on vectors goes by each lane's top bit.
    Choose(Box<[Term; 3]>),
    Convert(Box<Term>),
    Saturate(Box<Term>),
    Reinterpret(Box<Term>),
    Swizzle(Box<Term>, Vec<usize>),
    /// The lanes of all parts; or one scalar in every lane.
    Join(Vec<Term>),
    /// The lanes of the first that those of the second pick.
    Shuffle(Box<[Term; 2]>),
}

/// Loops and switches are numbered by their depth among those of their function.
pub enum Stmt {
    Assign(usize, Expr),
    SetElement(Expr, Expr),
    /// To the listed lanes, or to all if none is. With an operator, it is as `^=`.
    Store(Place, Vec<usize>, Option<Arithmetic>, Term),
    Copy(Record, Record),
    /// Aims the pointer at a struct in private memory.
    Point(Record),
    /// Neighbouring work-items write neighbouring elements.
    OutputByColumn(u32, Expr),
    OutputByRow(u32, Expr),
    OutputRow([Expr; SLOTS as usize]),
    /// Adds the second to the total that the first picks.
    Count(Expr, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Its counter goes from `start` by `step`, `rounds & 3` times.
    Loop {
        pragma: &'static str,
        start: Expr,
        step: u32,
        rounds: Expr,
        body: Vec<Stmt>,
    },
    /// On the low three bits.
    Switch(Expr, Vec<Arm>),
    /// Labelled steps with `goto`s among them, which may make loops with several entries.
    Tangle(Vec<Step>),
    Call(Call),
    Break,
    Continue,
    /// Leaves the loop or switch at this depth and all inside it.
    Leave(usize),
    Return,
    /// A barrier that only some work-items may reach. It is there only if `STRAY` is defined so.
    StrayBarrier,
    /// Each work-item offers `value`, and takes into a variable that of work-item `from`.
    Exchange {
        into: usize,
        value: Expr,
        from: Expr,
    },
}

pub struct Arm {
    /// `None` for `default`.
    pub case: Option<u32>,
    pub body: Vec<Stmt>,
    pub falls_through: bool,
}

/// After its body it goes to the step `target`, if `condition` holds and there is fuel left.
pub struct Step {
    pub body: Vec<Stmt>,
    pub condition: Expr,
    pub target: usize,
}

/// The arguments become the helper's first variable of each kind, and its pointer.
pub struct Call {
    pub helper: usize,
    pub word: Expr,
    pub term: Term,
    pub record: Record,
    pub pointed: Record,
}

/// Which of its first variables a helper returns, and its caller sets.
#[derive(Clone, Copy)]
pub enum Returned {
    Word,
    Term,
    Record,
}

/// A function. It has variables of its own, like the kernel's.
pub struct Helper {
    pub body: Vec<Stmt>,
    pub returns: Returned,
    /// It exchanges values, so the whole group must call it together.
    pub needs_group: bool,
}

pub struct Kernel {
    /// It makes the names of kernels in one program differ.
    pub seed: u64,
    pub shapes: Shapes,
    pub helpers: Vec<Helper>,
    pub body: Vec<Stmt>,
    pub uses_groups: bool,
}

impl Kernel {
    /// Removes the statements with these numbers, which leaves the kernel well-defined.
    /// Gives how many there were. Each has a lower number than those in it.
    pub fn remove(&mut self, numbers: &[usize]) -> usize {
        let mut count = 0;
        let helpers = self.helpers.iter_mut().rev().map(|helper| &mut helper.body);
        for body in [&mut self.body].into_iter().chain(helpers) {
            remove_from(body, numbers, &mut count);
        }
        count
    }
}

fn remove_from(block: &mut Vec<Stmt>, numbers: &[usize], count: &mut usize) {
    block.retain_mut(|statement| {
        let stays = !numbers.contains(count);
        *count += 1;
        let inner = match statement {
            Stmt::If(_, yes, no) => vec![yes, no],
            Stmt::Loop { body, .. } => vec![body],
            Stmt::Switch(_, arms) => arms.iter_mut().map(|arm| &mut arm.body).collect(),
            Stmt::Tangle(steps) => steps.iter_mut().map(|step| &mut step.body).collect(),
            _ => Vec::new(),
        };
        for block in inner {
            remove_from(block, numbers, count);
        }
        stays
    });
}
