//! The expression of an `#if`, computed in the 128 bits of `long long`.

use kiln_ir::Span;

use super::Preprocessor;
use super::define::Binding;
use crate::constant::Constant;
use crate::keyword::Keyword;
use crate::limits;
use crate::literal::{self, Number};
use crate::operator::{Arithmetic, Operator};
use crate::token::{Punct, Token, TokenKind};
use crate::types::Scalar;

fn truth(value: bool) -> Constant {
    Constant::from_bits(Scalar::LongLong, value.into())
}

/// Both values in the type that they share.
fn unify(a: Constant, b: Constant) -> (Constant, Constant) {
    let scalar = if a.scalar == b.scalar {
        a.scalar
    } else {
        Scalar::ULongLong
    };
    (a.convert(scalar), b.convert(scalar))
}

impl Preprocessor<'_> {
    /// Reads the rest of the line. A faulty expression is reported, and counts as false.
    pub(super) fn condition(&mut self, span: Span) -> bool {
        let line = self.line();
        let base = self.pending.len();
        self.push_line(&line, span);
        let value = self.conditional_value(true).and_then(|value| {
            self.expect_in_line(TokenKind::End, "an operator")?;
            Some(value.is_true())
        });
        self.pending.truncate(base);
        value.unwrap_or(false)
    }

    fn expect_in_line(&mut self, kind: TokenKind, what: &str) -> Option<Token> {
        let token = self.next_unexpanded();
        if token.kind != kind {
            self.expected(what, token);
            return None;
        }
        Some(token)
    }

    fn expect_punct(&mut self, punct: Punct) -> Option<Token> {
        self.expect_in_line(TokenKind::Punct(punct), &format!("`{}`", punct.spelling()))
    }

    fn peek_expanded(&mut self) -> Token {
        let token = self.next_expanded();
        self.pending.push(token);
        token
    }

    /// `live` is false where the value is not used, and so may divide by zero.
    fn conditional_value(&mut self, live: bool) -> Option<Constant> {
        let test = self.binary_value(1, live)?;
        let question = self.peek_expanded();
        if !question.is(Punct::Question) {
            return Some(test);
        }
        self.next_unexpanded();
        self.nested(question, |this| {
            let then = this.conditional_value(live && test.is_true())?;
            this.expect_punct(Punct::Colon)?;
            let otherwise = this.conditional_value(live && !test.is_true())?;
            let (then, otherwise) = unify(then, otherwise);
            Some(if test.is_true() { then } else { otherwise })
        })
    }

    fn binary_value(&mut self, loosest: u8, live: bool) -> Option<Constant> {
        let token = self.next_expanded();
        let mut left = self.nested(token, |this| this.unary_value(token, live))?;
        while let Some((operator, precedence)) = Operator::infix(self.peek_expanded())
            && precedence >= loosest
        {
            let token = self.next_unexpanded();
            let decided = matches!(operator, Operator::Logical(logical) if logical.decided_by() == left.is_true());
            let right = self.binary_value(precedence + 1, live && !decided)?;
            let (a, b) = unify(left, right);
            left = match operator {
                Operator::Logical(_) => truth(if decided { left } else { right }.is_true()),
                Operator::Comparison(comparison) => truth(a.compare(comparison, b)),
                Operator::Arithmetic(shift) if shift.is_shift() => left.apply(shift, right)?,
                Operator::Arithmetic(arithmetic) => match a.apply(arithmetic, b) {
                    None if live => return self.fault(token, "division by zero in `#if`".into()),
                    result => result.unwrap_or(a),
                },
            };
        }
        Some(left)
    }

    fn nested(
        &mut self,
        token: Token,
        read: impl FnOnce(&mut Self) -> Option<Constant>,
    ) -> Option<Constant> {
        if self.nesting == limits::NESTING {
            self.refuse(token.span, "levels of nesting", limits::NESTING);
            return None;
        }
        self.nesting += 1;
        let value = kiln_ir::with_stack(|| read(self));
        self.nesting -= 1;
        value
    }

    fn fault(&mut self, token: Token, message: String) -> Option<Constant> {
        self.diagnostics.error(token.span, message);
        None
    }

    fn unary_value(&mut self, token: Token, live: bool) -> Option<Constant> {
        let spelling = token.spelling(self.names);
        match token.kind {
            TokenKind::Punct(Punct::LeftParen) => {
                let value = self.conditional_value(live)?;
                self.expect_punct(Punct::RightParen).and(Some(value))
            }
            TokenKind::Punct(sign @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                let operand = self.binary_value(u8::MAX, live)?;
                match sign {
                    Punct::Minus => Some(operand.negate()),
                    Punct::Tilde => operand.apply(Arithmetic::Xor, truth(true).negate()),
                    Punct::Bang => Some(truth(!operand.is_true())),
                    _ => Some(operand),
                }
            }
            TokenKind::Number => match literal::number(spelling) {
                Ok(Number::Integer(integer)) => {
                    Some(Constant::from_bits(integer.widest_scalar(), integer.value))
                }
                Ok(Number::Float { .. }) => self.fault(token, "`#if` takes only integers".into()),
                Err(message) => self.fault(token, message),
            },
            TokenKind::Character => match literal::character(spelling) {
                Ok(value) => Some(Constant::from_bits(Scalar::LongLong, value as u128)),
                Err(message) => self.fault(token, message),
            },
            TokenKind::Identifier if spelling == "defined" => self.defined().map(truth),
            TokenKind::Identifier => self.name_value(token).map(truth),
            _ => {
                self.expected("an expression", token);
                None
            }
        }
    }

    fn defined(&mut self) -> Option<bool> {
        let first = self.next_unexpanded();
        let parenthesised = first.is(Punct::LeftParen);
        if !parenthesised {
            self.pending.push(first);
        }
        let name = self.expect_in_line(TokenKind::Identifier, "a macro name")?;
        if parenthesised {
            self.expect_punct(Punct::RightParen)?;
        }
        Some(self.binding(name.symbol) != Binding::Undefined)
    }

    /// The value of a name that is left after expansion.
    fn name_value(&mut self, name: Token) -> Option<bool> {
        let query = self.binding(name.symbol);
        let (Binding::HasInclude
        | Binding::HasAttribute
        | Binding::HasBuiltin
        | Binding::HasNothing) = query
        else {
            return Some(self.names.keyword(name.symbol) == Some(Keyword::True));
        };
        self.expect_punct(Punct::LeftParen)?;
        let mut argument = Vec::new();
        if query == Binding::HasBuiltin {
            argument.push(self.expect_in_line(TokenKind::Identifier, "a name")?);
        }
        while !matches!(
            self.peek_expanded().kind,
            TokenKind::End | TokenKind::Punct(Punct::RightParen)
        ) {
            argument.push(self.next_unexpanded());
        }
        self.expect_punct(Punct::RightParen)?;
        let spelling = argument
            .first()
            .map_or("", |token| token.spelling(self.names));
        Some(match query {
            Binding::HasAttribute => crate::parse::is_known_attribute(spelling),
            Binding::HasBuiltin => {
                crate::sema::is_compiler_builtin(spelling)
                    || super::builtins::builtin_macro(spelling).is_some()
                    || spelling.starts_with("__builtin_")
                        && Keyword::from_spelling(spelling).is_some()
            }
            Binding::HasInclude => {
                let header = self.header_name(&argument, name.span)?;
                self.has_header(&header)
            }
            _ => false,
        })
    }
}
