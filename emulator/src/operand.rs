//! What an instruction can name: registers, numbers and addresses.

#[derive(Clone, Copy)]
pub enum Special {
    Thread(usize),
    Threads(usize),
    Block(usize),
    Blocks(usize),
    Environment(usize),
    Lane,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(usize),
    /// A predicate with `!` before it.
    Negated(usize),
    Number(u64),
    /// The local address that lies so far into the function's frame.
    InFrame(u64),
    Special(Special),
    /// `_`
    Sink,
}

/// The register that stands for the carry flag.
pub const CARRY: Operand = Operand::Register(0);

/// An operand as it is written.
pub enum Argument {
    Value(Operand),
    /// `{a, b}` or `a|b`
    Vector(Vec<Operand>),
    /// `[a + 4]`
    Address(Operand, u64),
    /// `[texture, sampler, {x, y}]`
    Texel(Vec<Operand>, Vec<Operand>),
}
