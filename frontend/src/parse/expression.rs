//! Expressions. Operators with two operands are read by precedence climbing.

use kiln_ir::Span;
use smallvec::SmallVec;

use super::{Parse, Parser, SyntaxError};
use crate::keyword::Keyword;
use crate::operator::{Arithmetic, Logical, Operator};
use crate::sema::{Construct, Name};
use crate::token::{Punct, TokenKind};
use crate::tree::ExprId;
use crate::types::{Scalar, Type};
use crate::warning::Warning;

/// Whether readers mistake which of the two comes first, as in `a & b == c`.
fn is_misleading(outer: Operator, inner: Operator) -> bool {
    use Arithmetic::*;
    match (outer, inner) {
        (Operator::Arithmetic(And | Or | Xor), Operator::Comparison(_)) => true,
        (Operator::Arithmetic(outer), Operator::Arithmetic(inner)) => {
            matches!(
                (outer, inner),
                (ShiftLeft | ShiftRight, Add | Subtract) | (Or, And | Xor) | (Xor, And)
            )
        }
        _ => {
            (outer, inner)
                == (
                    Operator::Logical(Logical::Or),
                    Operator::Logical(Logical::And),
                )
        }
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parse<ExprId> {
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            let right = self.assignment()?;
            left = self.sema.comma(left, right);
        }
        Ok(left)
    }

    pub(super) fn constant_expression(&mut self, what: &str) -> Parse<i128> {
        let expression = self.conditional()?;
        self.sema
            .integer_constant(expression, what)
            .ok_or(SyntaxError)
    }

    pub(super) fn assignment(&mut self) -> Parse<ExprId> {
        let target = self.conditional()?;
        let token = self.peek();
        let operator = Arithmetic::of_assignment(token);
        if operator.is_none() && !token.is(Punct::Equal) {
            return Ok(target);
        }
        self.next();
        let value = self.nested(Self::assignment)?;
        Ok(match operator {
            Some(operator) => self.sema.update(operator, target, value, token.span),
            None => self.sema.assign(target, value),
        })
    }

    fn conditional(&mut self) -> Parse<ExprId> {
        let mut last = self.binary(1)?;
        let mut arms = Vec::new();
        while self.at(Punct::Question) {
            let at = self.next().span;
            let (test, then) = match self.at(Punct::Colon) {
                true => self.sema.first_and_later(last),
                false => (last, self.nested(Self::expression)?),
            };
            arms.push((test, then, at));
            self.expect(Punct::Colon)?;
            last = self.binary(1)?;
        }
        let chain = arms.into_iter().rev();
        Ok(chain.fold(last, |otherwise, (test, then, at)| {
            self.sema.conditional(test, then, otherwise, at)
        }))
    }

    fn binary(&mut self, loosest: u8) -> Parse<ExprId> {
        Ok(self.operation(loosest)?.0)
    }

    /// Also gives its outermost operator, unless that is in parentheses.
    fn operation(&mut self, loosest: u8) -> Parse<(ExprId, Option<Operator>)> {
        let (mut left, mut outermost) = (self.unary()?, None);
        while let Some((operator, precedence)) = Operator::infix(self.peek())
            && precedence >= loosest
        {
            let at = self.next().span;
            let (right, inner) = self.operation(precedence + 1)?;
            if [outermost.replace(operator), inner]
                .into_iter()
                .flatten()
                .any(|inner| is_misleading(operator, inner))
            {
                let message =
                    "this operator binds less tightly than the one beside it; add parentheses";
                self.sema
                    .diagnostics
                    .warning(Warning::Parentheses, at, message);
            }
            left = self.sema.binary(operator, left, right, at);
        }
        Ok((left, outermost))
    }

    fn at_parenthesised_type(&mut self) -> bool {
        self.at(Punct::LeftParen) && self.starts_type(self.peek_at(1))
    }

    fn unary(&mut self) -> Parse<ExprId> {
        use Punct::*;
        if self.sema.diagnostics.stopped() {
            return Err(SyntaxError);
        }
        let start = self.peek().span;
        match self.peek().kind {
            TokenKind::Punct(
                sign @ (Plus | Minus | Tilde | Bang | Star | Amp | PlusPlus | MinusMinus),
            ) => {
                self.next();
                let operand = self.nested(Self::unary)?;
                let span = self.since(start);
                Ok(match sign {
                    Star => self.sema.deref(operand, span),
                    Amp => self.sema.address_of(operand, span),
                    PlusPlus => self.sema.step(Arithmetic::Add, operand, false, span),
                    MinusMinus => self.sema.step(Arithmetic::Subtract, operand, false, span),
                    _ => self.sema.unary(sign, operand, span),
                })
            }
            TokenKind::Keyword(
                operator @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep),
            ) => {
                self.next();
                let ty = self.nested(Self::measured_type)?;
                Ok(self.sema.measure(operator, ty, self.since(start)))
            }
            TokenKind::Keyword(Keyword::Extension) => {
                self.next();
                self.nested(Self::unary)
            }
            TokenKind::Punct(LeftParen) if self.at_parenthesised_type() => {
                let ty = self.parenthesised(Self::type_name)?;
                self.after_type(ty, start)
            }
            _ => {
                let primary = self.primary()?;
                self.postfix(primary, start)
            }
        }
    }

    fn measured_type(&mut self) -> Parse<Type> {
        let start = self.peek().span;
        let operand = if self.at_parenthesised_type() {
            let ty = self.parenthesised(Self::type_name)?;
            if !self.at(Punct::LeftBrace) {
                return Ok(ty);
            }
            self.after_type(ty, start)?
        } else {
            self.unary()?
        };
        Ok(self.sema.ty(operand))
    }

    /// What follows `(type)`: a compound literal, a vector literal, or the operand of a cast.
    fn after_type(&mut self, ty: Type, start: Span) -> Parse<ExprId> {
        let has_list = self.at(Punct::LeftParen) && !self.peek_at(1).is(Punct::LeftBrace);
        let literal = if self.at(Punct::LeftBrace) {
            let first_mark = self.sema.next_mark();
            let (ty, parts) = self.initialiser(ty, false)?;
            self.sema
                .compound_literal(ty, parts, self.since(start), first_mark)
        } else if ty.is_vector() && has_list && !self.at_parenthesised_type() {
            match self.parenthesised(|this| this.arguments(Punct::RightParen))?[..] {
                [only] => self.sema.repeated_literal(ty, only, self.since(start)),
                ref parts => self.sema.vector_literal(ty, parts, self.since(start)),
            }
        } else {
            let operand = self.nested(Self::unary)?;
            return Ok(self.sema.cast(operand, ty, self.since(start)));
        };
        self.postfix(literal, start)
    }

    /// Expressions with commas between them, up to `close`.
    pub(super) fn arguments(&mut self, close: Punct) -> Parse<SmallVec<[ExprId; 8]>> {
        let mut list = SmallVec::new();
        let mut more = !self.at(close);
        while more {
            list.push(self.assignment()?);
            more = self.eat(Punct::Comma) && !(close == Punct::RightBrace && self.at(close));
        }
        Ok(list)
    }

    fn postfix(&mut self, mut base: ExprId, start: Span) -> Parse<ExprId> {
        loop {
            base = if self.eat(Punct::LeftBracket) {
                let index = self.nested(Self::expression)?;
                self.expect(Punct::RightBracket)?;
                self.sema.subscript(base, index, self.since(start))
            } else if self.eat(Punct::Dot) {
                let name = self.name()?;
                self.sema.member(base, name)
            } else if self.eat(Punct::Arrow) {
                let (whole, name) = (self.sema.deref(base, self.sema.span(base)), self.name()?);
                self.sema.member(whole, name)
            } else if self.eat(Punct::PlusPlus) {
                self.sema
                    .step(Arithmetic::Add, base, true, self.since(start))
            } else if self.eat(Punct::MinusMinus) {
                self.sema
                    .step(Arithmetic::Subtract, base, true, self.since(start))
            } else {
                return Ok(base);
            };
        }
    }

    fn primary(&mut self) -> Parse<ExprId> {
        let token = self.peek();
        let span = token.span;
        let rule: fn(&mut Self) -> Parse<ExprId> = match token.kind {
            TokenKind::Identifier => {
                let name = self.name()?;
                return if self.at(Punct::LeftParen) {
                    self.call(name)
                } else {
                    Ok(self.sema.identifier(name))
                };
            }
            TokenKind::Punct(Punct::LeftParen) => return self.group(),
            TokenKind::String => {
                let bytes = self.string_bytes();
                return Ok(self.sema.string(bytes, self.since(span)));
            }
            TokenKind::Keyword(Keyword::GenericSelection) => Self::generic_selection,
            TokenKind::Keyword(Keyword::Offsetof) => Self::offset_of,
            TokenKind::Keyword(Keyword::AsType) => Self::as_type,
            TokenKind::Keyword(Keyword::ConvertVector) => Self::convert_vector,
            TokenKind::Keyword(Keyword::TypesCompatible) => Self::types_compatible,
            _ => return self.literal(),
        };
        self.next();
        self.parenthesised(rule)
    }

    fn literal(&mut self) -> Parse<ExprId> {
        let token = self.peek();
        let value = match token.kind {
            TokenKind::Number => self.sema.number(token),
            TokenKind::Character => self.sema.character(token),
            TokenKind::Keyword(Keyword::True) => self.sema.integer(1, Scalar::Bool, token.span),
            TokenKind::Keyword(Keyword::False) => self.sema.integer(0, Scalar::Bool, token.span),
            TokenKind::Keyword(Keyword::FunctionName) => self.sema.function_name(token.span),
            _ => {
                return self
                    .refuse_block()
                    .and_then(|()| self.expected("an expression"));
            }
        };
        self.next();
        Ok(value)
    }

    pub(super) fn string_bytes(&mut self) -> Vec<u8> {
        let start = self.position;
        while self.eat_kind(TokenKind::String) {}
        self.sema.string_bytes(&self.tokens[start..self.position])
    }

    fn call(&mut self, callee: Name) -> Parse<ExprId> {
        // Its arguments may be as foreign as it is.
        if let Some(what) = self.sema.foreign_function(callee) {
            self.sema.unsupported(callee.span, &what);
            return Err(SyntaxError);
        }
        let mut arguments = self.parenthesised(|this| this.arguments(Punct::RightParen))?;
        Ok(self
            .sema
            .call(callee, &mut arguments, self.since(callee.span)))
    }

    /// What starts with a parenthesis and is no cast.
    fn group(&mut self) -> Parse<ExprId> {
        let (start, inner) = (self.peek().span, self.peek_at(1));
        if inner.kind == TokenKind::Identifier
            && self.peek_at(2).is(Punct::RightParen)
            && self.peek_at(3).is(Punct::LeftParen)
        {
            let callee = self.parenthesised(Self::name)?;
            return self.call(callee);
        }
        if !inner.is(Punct::LeftBrace) {
            return self.parenthesised(Self::expression);
        }
        if self.sema.function.is_none() {
            return self.fail(start, "a statement expression must be in a function");
        }
        self.sema
            .enter(Construct::Expression(self.sema.next_mark()));
        let block = self.parenthesised(Self::block);
        self.sema.leave(self.since(start));
        Ok(self.sema.block_expression(block?, self.since(start)))
    }

    fn generic_selection(&mut self) -> Parse<ExprId> {
        let control = self.assignment()?;
        let control = self.sema.value(control);
        let (mut chosen, mut default) = (None, None);
        while self.eat(Punct::Comma) {
            let ty = if self.eat_keyword(Keyword::Default) {
                None
            } else {
                Some(self.type_name()?)
            };
            self.expect(Punct::Colon)?;
            let value = Some(self.assignment()?);
            match ty {
                None => default = value,
                Some(ty) if self.sema.tree.types.compatible(ty, self.sema.ty(control)) => {
                    chosen = chosen.or(value)
                }
                Some(_) => {}
            }
        }
        let span = self.sema.span(control);
        Ok(chosen.or(default).unwrap_or_else(|| {
            self.sema
                .error(span, "`_Generic` has no choice for this type")
        }))
    }

    /// The address of the member in an object at the null pointer.
    fn offset_of(&mut self) -> Parse<ExprId> {
        let span = self.peek().span;
        let whole = self.type_name()?;
        self.expect(Punct::Comma)?;
        let name = self.name()?;
        let (zero, pointer) = (
            self.sema.integer(0, Scalar::Int, span),
            self.sema.pointer_type(whole, span),
        );
        let null = self.sema.cast(zero, pointer, span);
        let object = self.sema.deref(null, span);
        let member = self.sema.member(object, name);
        let member = self.postfix(member, span)?;
        let address = self.sema.address_of(member, span);
        let offset = self.sema.cast(address, Scalar::Size.into(), span);
        let offset = self
            .sema
            .integer_constant(offset, "an offset")
            .ok_or(SyntaxError)?;
        Ok(self.sema.integer(offset as i64, Scalar::Size, span))
    }

    fn as_type(&mut self) -> Parse<ExprId> {
        let value = self.assignment()?;
        self.expect(Punct::Comma)?;
        let ty = self.type_name()?;
        Ok(self
            .sema
            .reinterpret(value, ty, self.since(self.sema.span(value))))
    }

    fn convert_vector(&mut self) -> Parse<ExprId> {
        let value = self.assignment()?;
        self.expect(Punct::Comma)?;
        let ty = self.type_name()?;
        Ok(self.sema.convert_vector(value, ty))
    }

    fn types_compatible(&mut self) -> Parse<ExprId> {
        let start = self.peek().span;
        let first = self.type_name()?;
        self.expect(Punct::Comma)?;
        let second = self.type_name()?;
        let same = self.sema.tree.types.compatible(first, second);
        Ok(self
            .sema
            .integer(same.into(), Scalar::Int, self.since(start)))
    }
}
