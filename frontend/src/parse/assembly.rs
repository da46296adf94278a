//! `asm`. Kiln takes it only if it has no instructions.

use super::{Parse, Parser};
use crate::keyword::Keyword;
use crate::sema::Operand;
use crate::token::{Punct, TokenKind};
use crate::tree::ExprId;

impl Parser<'_> {
    /// A program may use plain `asm` as a name of its own.
    pub(super) fn at_assembly(&mut self) -> bool {
        let token = self.peek();
        token.kind == TokenKind::Keyword(Keyword::Asm)
            || token.kind == TokenKind::Identifier
                && self.sema.names.get(token.symbol) == "asm"
                && self.sema.lookup(token.symbol).is_none()
    }

    /// Reads up to the `;`, and gives what the statement does.
    pub(super) fn assembly(&mut self) -> Parse<ExprId> {
        let start = self.position;
        let span = self.next().span;
        while self.eat_keyword(Keyword::Volatile) || self.eat_keyword(Keyword::Inline) {}
        let has_template = self.eat(Punct::LeftParen) && self.peek().kind == TokenKind::String;
        if !has_template || !self.text()?.trim().is_empty() {
            self.position = start;
            return self.unsupported("inline assembly");
        }
        let outputs = self.section(Self::operand)?;
        let inputs = self.section(Self::operand)?;
        let clobbers_memory = self
            .section(Self::text)?
            .iter()
            .any(|name| name == "memory");
        self.expect(Punct::RightParen)?;
        Ok(self
            .sema
            .empty_assembly(&outputs, &inputs, clobbers_memory, span))
    }

    /// A list after a colon. Both may be missing.
    fn section<T>(&mut self, item: fn(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        let mut more =
            self.eat(Punct::Colon) && !self.at(Punct::Colon) && !self.at(Punct::RightParen);
        while more {
            items.push(item(self)?);
            more = self.eat(Punct::Comma);
        }
        Ok(items)
    }

    fn operand(&mut self) -> Parse<Operand> {
        let mut name = None;
        if self.eat(Punct::LeftBracket) {
            name = Some(self.name()?.symbol);
            self.expect(Punct::RightBracket)?;
        }
        Ok(Operand {
            name,
            constraint: self.text()?,
            value: self.parenthesised(Self::expression)?,
        })
    }

    fn text(&mut self) -> Parse<String> {
        if self.peek().kind != TokenKind::String {
            return self.expected("a string");
        }
        let bytes = self.string_bytes();
        Ok(String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into())
    }
}
