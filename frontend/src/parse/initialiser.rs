//! The syntax of initialisers: braces and designators.

use super::{Parse, Parser, Stop};
use crate::check::Cursor;
use crate::token::{Punct, TokenKind};
use crate::tree::{Initialiser, Part};
use crate::types::{Kind, Type};

#[derive(Default)]
struct Parts {
    list: Initialiser,
    /// Whether a designator has been seen, after which an element may be given twice.
    may_repeat: bool,
}

impl Parser<'_> {
    /// Gives the type too, which has a length now if it is an array that had none.
    pub(super) fn initialiser(&mut self, ty: Type) -> Parse<(Type, Initialiser)> {
        let (start, mut parts) = (self.peek().span, Parts::default());
        let length = if self.at(Punct::LeftBrace) {
            self.braces(&mut parts, ty, 0)?
        } else {
            let value = self.assignment()?;
            self.check.add_part(&mut parts.list, ty, 0, value)
        };
        Ok((
            self.check.completed(ty, length, self.since(start)),
            parts.list,
        ))
    }

    /// Gives the number of elements reached.
    fn braces(&mut self, parts: &mut Parts, ty: Type, offset: u64) -> Parse<u64> {
        self.expect(Punct::LeftBrace)?;
        let is_string =
            self.peek().kind == TokenKind::String && !self.peek_at(1).is(Punct::LeftBracket);
        let length = self.nested(|this| match ty.kind {
            _ if this.at(Punct::RightBrace) => Ok(0),
            // The type is wrong, so nothing can be said about its values.
            Kind::Invalid => Err(Stop),
            Kind::Vector(..) => this.vector_elements(parts, ty, offset).map(|()| 1),
            _ if ty.is_aggregate() && !(is_string && this.check.takes_string(ty)) => {
                this.elements(parts, ty, offset)
            }
            _ if this.at(Punct::LeftBrace) => this.braces(parts, ty, offset),
            _ => this
                .assignment()
                .map(|value| this.check.add_part(&mut parts.list, ty, offset, value)),
        })?;
        self.eat(Punct::Comma);
        self.expect(Punct::RightBrace).map(|()| length)
    }

    fn vector_elements(&mut self, parts: &mut Parts, ty: Type, offset: u64) -> Parse<()> {
        let start = self.peek().span;
        let values = self.arguments(Punct::RightBrace)?;
        let is_zero = |value| {
            self.check
                .tree
                .constant(value)
                .is_some_and(|value| value.bits == 0)
        };
        let value = match values[..] {
            [only] if is_zero(only) => only,
            _ => self.check.vector_literal(ty, &values, self.since(start)),
        };
        self.check.add_part(&mut parts.list, ty, offset, value);
        Ok(())
    }

    fn elements(&mut self, parts: &mut Parts, ty: Type, offset: u64) -> Parse<u64> {
        let mut cursor = Cursor::new(ty, offset);
        loop {
            if self.at(Punct::Dot) || self.at(Punct::LeftBracket) {
                parts.may_repeat = true;
                self.designation(&mut cursor)?;
            }
            self.element(parts, &mut cursor)?;
            self.check.advance(&mut cursor);
            if !self.eat(Punct::Comma) || self.at(Punct::RightBrace) {
                return Ok(cursor.reached);
            }
        }
    }

    fn element(&mut self, parts: &mut Parts, cursor: &mut Cursor) -> Parse<()> {
        let start = self.peek().span;
        let value = if self.at(Punct::LeftBrace) {
            None
        } else {
            Some(self.assignment()?)
        };
        while let Some((ty, offset)) = self.check.current(cursor) {
            if value.is_some_and(|value| !self.check.initialises_whole(ty, value)) {
                self.check.descend(cursor);
                continue;
            }
            if parts.may_repeat && (ty.is_aggregate() || value.is_none()) {
                parts
                    .list
                    .push((offset, Part::Zeros(self.check.tree.types.size(ty))));
            }
            match value {
                Some(value) => self.check.add_part(&mut parts.list, ty, offset, value),
                None => self.braces(parts, ty, offset)?,
            };
            return Ok(());
        }
        self.check.diagnostics.warning(
            start,
            "this initialiser has no element to go to, and is ignored",
        );
        value.map_or_else(|| self.skip_braces(), |_| Ok(()))
    }

    fn designation(&mut self, cursor: &mut Cursor) -> Parse<()> {
        cursor.restart();
        loop {
            let start = self.next();
            let exists = if start.is(Punct::Dot) {
                let name = self.name()?;
                self.check.designate_member(cursor, name)
            } else {
                let index = self.constant_expression("a designator")?;
                self.expect(Punct::RightBracket)?;
                self.check
                    .designate_element(cursor, index, self.since(start.span))
            };
            if !exists {
                return Err(Stop);
            }
            if !self.at(Punct::Dot) && !self.at(Punct::LeftBracket) {
                return self.expect(Punct::Equal);
            }
            if !self.check.descend(cursor) {
                return self.fail(
                    self.peek().span,
                    "an array without a length cannot be initialised here",
                );
            }
        }
    }
}
