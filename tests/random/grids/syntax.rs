//! A small language of kernels that walk through memory. An [`Index`] steers branches and
//! addresses; a [`Value`] steers neither, so rounding cannot change what is accessed.

/// The type in which a kernel works out its indices.
#[derive(Clone, Copy, PartialEq)]
pub enum Integer {
    Int,
    Uint,
    Long,
    Ulong,
}

#[derive(Clone, Copy)]
pub enum Query {
    GlobalId,
    GlobalSize,
    LocalId,
    LocalSize,
    GroupId,
}

/// The kernel's integer arguments, in order.
#[derive(Clone, Copy)]
pub enum Argument {
    /// Some times the number of work-items.
    Length,
    /// A few. It is also the length of a work-item's own row.
    Rounds,
    Divisor,
    /// A little less than the width of the launch.
    Edge,
    /// How many elements `q` and `g` start after `p` and `f`, if they overlap.
    Shift,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Xor,
    ShiftRight,
    Min,
    Max,
    Less,
    Equal,
}

#[derive(Clone)]
pub enum Index {
    Number(i64),
    Argument(Argument),
    Query(Query, usize),
    /// That of the loop at this depth.
    Counter(usize),
    Binary(Operator, Box<[Index; 2]>),
    /// An element of [`Buffer::Table`].
    Lookup(Box<Index>),
}

/// The kernel's pointer arguments, in order.
#[derive(Clone, Copy, PartialEq)]
pub enum Buffer {
    /// Floats that are only read.
    X,
    /// Small integers that are only read.
    Table,
    P,
    Q,
    F,
    G,
    /// Only atomics touch it.
    Sums,
    /// It holds a pointer, from which `X` starts [`FAR`] elements on.
    Far,
}

pub const FAR: usize = 1 << 31;

/// `(buffer + base)[(ty)index]`
#[derive(Clone)]
pub struct Access {
    pub buffer: Buffer,
    pub base: Index,
    pub ty: Integer,
    pub index: Index,
}

#[derive(Clone, Copy)]
pub enum Function {
    WordSum,
    WordProduct,
    WordXor,
    /// A float as a word, with saturation.
    Round,
    Add,
    Sub,
    Mul,
    Div,
    /// `a * b + c` and `c - a * b`, which may be contracted.
    MulAdd,
    MulSub,
    Fma,
    Min,
    Max,
    /// Of the absolute value.
    Root,
    Floor,
    /// `a < b ? c : a`
    Lesser,
}

/// A `uint` or a `float`.
pub enum Value {
    Word(Index),
    Real(Index),
    Constant(f32),
    Variable(usize),
    Load(Access),
    Apply(Function, Vec<Value>),
}

/// The variables below this are words, and as many more are floats.
pub const WORDS: usize = 2;

/// The order of atomics of one kind makes no difference, nor does that of sums and differences.
#[derive(Clone, Copy)]
pub enum Atomic {
    Add,
    Sub,
    Max,
    Min,
    Xor,
}

pub enum Stmt {
    Assign(usize, Value),
    Store(Access, Value),
    Atomic(Atomic, Access, Value),
    If(Index, Vec<Stmt>),
    ReturnUnless(Index),
    /// From the first while below the second, in steps of the third.
    Loop([Index; 3], Vec<Stmt>),
}

pub struct Kernel {
    /// It makes the names of kernels in one program differ.
    pub seed: u64,
    pub ty: Integer,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Launch {
    pub dimensions: usize,
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
    pub offset: [usize; 3],
    /// By [`Argument`].
    pub arguments: [i64; 5],
    pub overlaps: bool,
    /// Whether a buffer's guard page is at its end, or else at its start.
    pub guards_ends: bool,
}

/// Removes the statements with these numbers, and counts them all.
pub fn remove(block: &mut Vec<Stmt>, numbers: &[usize], count: &mut usize) {
    block.retain_mut(|statement| {
        let stays = !numbers.contains(count);
        *count += 1;
        if let Stmt::If(_, body) | Stmt::Loop(_, body) = statement {
            remove(body, numbers, count);
        }
        stays
    });
}
