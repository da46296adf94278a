//! The ops that addresses are computed with, read as operations on whole numbers.

use kiln_dialects::cir::{AnyOp, BinaryKind, CastKind, Flags};
use kiln_ir::{Module, Value};

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Offset {
        base: Value,
        index: Value,
        scale: u64,
    },
    Add(Value, Value),
    Subtract(Value, Value),
    Multiply(Value, Value),
    /// By a constant below 64.
    ShiftLeft(Value, u32),
    SignExtend(Value),
    ZeroExtend(Value),
    Truncate(Value),
}

/// How a value is computed. It is the result of `operation`, modulo two to the power of its width.
#[derive(Clone, Copy)]
pub(crate) struct Arithmetic {
    pub operation: Operation,
    flags: Flags,
}

impl Arithmetic {
    pub fn of(m: &Module, value: Value) -> Option<Arithmetic> {
        let mut flags = Flags::NONE;
        let operation = match AnyOp::of(m, m.defining_op(value)?) {
            AnyOp::Offset(op) => Operation::Offset {
                base: op.base(m),
                index: op.index(m),
                scale: op.scale(m),
            },
            AnyOp::Cast(op) => match op.kind(m) {
                CastKind::SExt => Operation::SignExtend(op.input(m)),
                CastKind::ZExt => Operation::ZeroExtend(op.input(m)),
                CastKind::Trunc => Operation::Truncate(op.input(m)),
                _ => return None,
            },
            AnyOp::Binary(op) => {
                let (lhs, rhs) = (op.lhs(m), op.rhs(m));
                flags = op.flags(m);
                match op.kind(m) {
                    BinaryKind::Add => Operation::Add(lhs, rhs),
                    BinaryKind::Sub => Operation::Subtract(lhs, rhs),
                    BinaryKind::Mul => Operation::Multiply(lhs, rhs),
                    BinaryKind::Shl => match m.constant_int(rhs)? {
                        count @ 0..64 => Operation::ShiftLeft(lhs, count as u32),
                        _ => return None,
                    },
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Arithmetic { operation, flags })
    }

    /// Whether the value, read as signed or unsigned, is the operation's result with nothing cut
    /// off. Only then may an extension of the value be moved to the operands.
    pub fn is_exact(self, signed: bool) -> bool {
        match self.operation {
            Operation::SignExtend(_) => signed,
            Operation::ZeroExtend(_) => true,
            Operation::Truncate(_) | Operation::Offset { .. } => false,
            _ if signed => self.flags.contains(Flags::NSW),
            _ => self.flags.contains(Flags::NUW),
        }
    }
}
