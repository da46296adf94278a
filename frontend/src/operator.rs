//! C's operators with two operands, for both the parser and `#if`.

use crate::token::{Punct, Token, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logical {
    And,
    Or,
}

impl Logical {
    /// The value of the left operand that makes the right one irrelevant.
    pub fn decided_by(self) -> bool {
        self == Logical::Or
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Arithmetic(Arithmetic),
    Comparison(Comparison),
    Logical(Logical),
}

impl Operator {
    /// The operator that `token` spells, and how tightly it binds, from one upward.
    pub fn infix(token: Token) -> Option<(Operator, u8)> {
        let TokenKind::Punct(punct) = token.kind else {
            return None;
        };
        Some(match punct {
            Punct::PipePipe => (Self::Logical(Logical::Or), 1),
            Punct::AmpAmp => (Self::Logical(Logical::And), 2),
            Punct::Pipe => (Self::Arithmetic(Arithmetic::Or), 3),
            Punct::Caret => (Self::Arithmetic(Arithmetic::Xor), 4),
            Punct::Amp => (Self::Arithmetic(Arithmetic::And), 5),
            Punct::EqualEqual => (Self::Comparison(Comparison::Equal), 6),
            Punct::BangEqual => (Self::Comparison(Comparison::NotEqual), 6),
            Punct::Less => (Self::Comparison(Comparison::Less), 7),
            Punct::LessEqual => (Self::Comparison(Comparison::LessEqual), 7),
            Punct::Greater => (Self::Comparison(Comparison::Greater), 7),
            Punct::GreaterEqual => (Self::Comparison(Comparison::GreaterEqual), 7),
            Punct::ShiftLeft => (Self::Arithmetic(Arithmetic::ShiftLeft), 8),
            Punct::ShiftRight => (Self::Arithmetic(Arithmetic::ShiftRight), 8),
            Punct::Plus => (Self::Arithmetic(Arithmetic::Add), 9),
            Punct::Minus => (Self::Arithmetic(Arithmetic::Subtract), 9),
            Punct::Star => (Self::Arithmetic(Arithmetic::Multiply), 10),
            Punct::Slash => (Self::Arithmetic(Arithmetic::Divide), 10),
            Punct::Percent => (Self::Arithmetic(Arithmetic::Remainder), 10),
            _ => return None,
        })
    }
}

impl Arithmetic {
    /// The operator of a compound assignment such as `+=`.
    pub fn of_assignment(token: Token) -> Option<Arithmetic> {
        let TokenKind::Punct(punct) = token.kind else {
            return None;
        };
        Some(match punct {
            Punct::PlusEqual => Self::Add,
            Punct::MinusEqual => Self::Subtract,
            Punct::StarEqual => Self::Multiply,
            Punct::SlashEqual => Self::Divide,
            Punct::PercentEqual => Self::Remainder,
            Punct::ShiftLeftEqual => Self::ShiftLeft,
            Punct::ShiftRightEqual => Self::ShiftRight,
            Punct::AmpEqual => Self::And,
            Punct::PipeEqual => Self::Or,
            Punct::CaretEqual => Self::Xor,
            _ => return None,
        })
    }

    pub fn takes_floats(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Subtract | Self::Multiply | Self::Divide
        )
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }
}
