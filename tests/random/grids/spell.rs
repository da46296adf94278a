//! Kernels in OpenCL C.

use std::fmt::{self, Display, Formatter};

use super::syntax::*;

/// `same` keeps a product from being a constant, which a compiler need not contract, and `times`
/// keeps one out of the sum around it.
pub const PRELUDE: &str = "float same(float a) { return a; }
float times(float a, float b) { return a * b; }
float lesser(float a, float b, float c) { return a < b ? c : a; }
typedef struct { global const float *x; } Far;
";

const ARGUMENTS: [&str; 5] = ["length", "rounds", "divisor", "edge", "shift"];
pub const BUFFERS: [&str; 8] = ["x", "table", "p", "q", "f", "g", "sums", "far->x"];

impl Display for Integer {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(["int", "uint", "long", "ulong"][*self as usize])
    }
}

impl Display for Index {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Index::Number(number) => write!(f, "(T){number}"),
            Index::Argument(argument) => f.write_str(ARGUMENTS[*argument as usize]),
            Index::Query(query, dimension) => {
                let names = [
                    "global_id",
                    "global_size",
                    "local_id",
                    "local_size",
                    "group_id",
                ];
                write!(f, "(T)get_{}({dimension})", names[*query as usize])
            }
            Index::Counter(depth) => write!(f, "i{depth}"),
            Index::Lookup(index) => write!(f, "(T)table[{index}]"),
            Index::Binary(operator, operands) => {
                let [a, b] = &**operands;
                let symbols = [
                    "+", "-", "*", "/", "%", "&", "^", ">>", "min", "max", "<", "==",
                ];
                let symbol = symbols[*operator as usize];
                match operator {
                    // As in `int lane = get_local_id(0) % 64`, where the cast comes last.
                    Operator::Rem | Operator::ShiftRight if matches!(a, Index::Query(..)) => {
                        write!(f, "(T)({} {symbol} {b})", &a.to_string()["(T)".len()..])
                    }
                    Operator::Min | Operator::Max => write!(f, "{symbol}({a}, {b})"),
                    Operator::Less | Operator::Equal => write!(f, "(T)({a} {symbol} {b})"),
                    _ => write!(f, "({a} {symbol} {b})"),
                }
            }
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (name, index) = (BUFFERS[self.buffer as usize], &self.index);
        write!(f, "({name} + {})", self.base)?;
        match self.buffer {
            Buffer::Far => write!(f, "[{FAR}u + (uint){index}]"),
            _ => write!(f, "[({}){index}]", self.ty),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        use Function::*;
        let (function, operands) = match self {
            Value::Word(index) => return write!(f, "(uint){index}"),
            Value::Real(index) => return write!(f, "(float){index}"),
            Value::Constant(number) => return write!(f, "({number:?}f)"),
            Value::Variable(number) => return write!(f, "v{number}"),
            Value::Load(access) => return access.fmt(f),
            Value::Apply(function, operands) => (function, operands),
        };
        let [a, b, c] = [0, 1, 2].map(|number| &operands[number % operands.len()]);
        match function {
            WordSum | Add => write!(f, "({a} + {b})"),
            WordProduct => write!(f, "({a} * {b})"),
            WordXor => write!(f, "({a} ^ {b})"),
            Round => write!(f, "(uint)convert_int_sat({a})"),
            Sub => write!(f, "({a} - {b})"),
            Mul => write!(f, "times({a}, {b})"),
            Div => write!(f, "({a} / {b})"),
            MulAdd => write!(f, "(same({a}) * {b} + {c})"),
            MulSub => write!(f, "({c} - same({a}) * {b})"),
            Fma => write!(f, "fma({a}, {b}, {c})"),
            Min => write!(f, "fmin({a}, {b})"),
            Max => write!(f, "fmax({a}, {b})"),
            Root => write!(f, "sqrt(fabs({a}))"),
            Floor => write!(f, "floor({a})"),
            Lesser => write!(f, "lesser({a}, {b}, {c})"),
        }
    }
}

fn block(f: &mut Formatter, body: &[Stmt], depth: usize) -> fmt::Result {
    for statement in body {
        match statement {
            Stmt::Assign(variable, value) => writeln!(f, "v{variable} = {value};")?,
            Stmt::Store(access, value) => writeln!(f, "{access} = {value};")?,
            Stmt::Atomic(kind, access, value) => {
                let name = ["add", "sub", "max", "min", "xor"][*kind as usize];
                writeln!(f, "atomic_{name}(&{access}, {value});")?
            }
            Stmt::ReturnUnless(test) => writeln!(f, "if (!{test}) return;")?,
            Stmt::If(test, body) => {
                writeln!(f, "if ({test}) {{")?;
                block(f, body, depth)?
            }
            Stmt::Loop([start, end, step], body) => {
                let i = Index::Counter(depth);
                writeln!(f, "for (T {i} = {start}; {i} < {end}; {i} += {step}) {{")?;
                block(f, body, depth + 1)?
            }
        }
    }
    writeln!(f, "}}")
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Kernel { seed, ty, body } = self;
        writeln!(
            f,
            "#undef T
#define T {ty}
kernel void k{seed}(global const float *x, global const int *table, global uint *p, global uint *q,
    global float *f, global float *g, global uint *sums, global const ulong *address, T {}) {{
global const Far *far = (global const Far *)address;
uint v0 = 0, v1 = 1;
float v2 = 0, v3 = 1;",
            ARGUMENTS.join(", T ")
        )?;
        block(f, body, 0)
    }
}
