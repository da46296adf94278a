//! Recursive descent over the tokens, with one function for each rule of the grammar.
//!
//! A syntax error unwinds, as `Err(SyntaxError)`, to the nearest statement or declaration, which
//! skips to a safe token and goes on.

mod assembly;
mod attribute;
mod declaration;
mod expression;
mod initialiser;
mod pack;
mod pragma;
mod specifier;
mod statement;
mod tag;
mod usage;

use kiln_dialects::llvm::LoopHints;
use kiln_ir::Span;
use rustc_hash::FxHashSet;

pub use self::attribute::is_known_attribute;
use self::pack::Packing;
pub use self::usage::unused_functions;
use crate::keyword::Keyword;
use crate::limits;
use crate::names::Symbol;
use crate::sema::{Name, Sema};
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{Code, Tree};

/// A syntax error has been reported.
struct SyntaxError;

type Parse<T> = Result<T, SyntaxError>;

struct Parser<'a> {
    /// Ends with `EndOfFile`, which is never passed.
    tokens: &'a [Token],
    position: usize,
    nesting: usize,
    sema: Sema<'a>,
    packing: Packing,
    /// What a pragma or an attribute asks of the loop that comes next.
    hints: LoopHints,
    /// The functions whose trees are not kept, and where those are built.
    unused: FxHashSet<Symbol>,
    scratch: Code,
}

pub fn parse<'a>(tokens: &'a [Token], sema: Sema<'a>, unused: FxHashSet<Symbol>) -> Tree {
    let mut parser = Parser {
        tokens,
        position: 0,
        nesting: 0,
        sema,
        packing: Packing::default(),
        hints: LoopHints::default(),
        unused,
        scratch: Code::default(),
    };
    while !parser.is_finished() {
        parser.recovering(Parser::external_declaration);
    }
    parser.sema.define_declared_builtins();
    parser.sema.finish()
}

impl Parser<'_> {
    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    fn peek_at(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn next(&mut self) -> Token {
        let token = self.peek();
        self.position += usize::from(token.kind != TokenKind::EndOfFile);
        token
    }

    fn is_finished(&self) -> bool {
        self.peek().kind == TokenKind::EndOfFile || self.sema.diagnostics.stopped()
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn at(&self, punct: Punct) -> bool {
        self.peek().is(punct)
    }

    fn eat_kind(&mut self, kind: TokenKind) -> bool {
        let found = self.peek().kind == kind;
        self.position += usize::from(found);
        found
    }

    fn eat(&mut self, punct: Punct) -> bool {
        self.eat_kind(TokenKind::Punct(punct))
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.eat_kind(TokenKind::Keyword(keyword))
    }

    fn expect(&mut self, punct: Punct) -> Parse<()> {
        if self.eat(punct) {
            Ok(())
        } else {
            self.expected(&format!("`{}`", punct.spelling()))
        }
    }

    /// A `;` that is missing at the end of a line is reported there, and taken as read.
    fn expect_semicolon(&mut self) -> Parse<()> {
        let next = self.peek();
        if !next.is(Punct::Semicolon)
            && (next.has(Token::STARTS_LINE) || next.is(Punct::RightBrace))
        {
            let last = self.tokens[self.position.saturating_sub(1)];
            let message = format!("expected `;` after {}", last.describe(self.sema.names));
            self.sema.diagnostics.error(last.span, message);
            return Ok(());
        }
        self.expect(Punct::Semicolon)
    }

    fn optional_name(&mut self) -> Option<Name> {
        let Token { symbol, span, .. } = self.peek();
        self.eat_kind(TokenKind::Identifier)
            .then_some(Name { symbol, span })
    }

    fn name(&mut self) -> Parse<Name> {
        self.optional_name()
            .map_or_else(|| self.expected("a name"), Ok)
    }

    #[cold]
    fn expected<T>(&mut self, what: &str) -> Parse<T> {
        let found = self.peek();
        self.fail(
            found.span,
            format!("expected {what}, found {}", found.describe(self.sema.names)),
        )
    }

    #[cold]
    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Parse<T> {
        self.sema.diagnostics.error(span, message);
        Err(SyntaxError)
    }

    /// Stops at the next token, which starts something that Kiln lacks.
    #[cold]
    fn unsupported<T>(&mut self, what: &str) -> Parse<T> {
        self.sema.unsupported(self.peek().span, what);
        Err(SyntaxError)
    }

    fn refuse_block(&mut self) -> Parse<()> {
        match self.at(Punct::Caret) && self.sema.options.is_at_least_2_0() {
            true => self.unsupported("a block, which belongs to device-side enqueue,"),
            false => Ok(()),
        }
    }

    fn parenthesised<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.expect(Punct::LeftParen)?;
        let result = self.nested(rule)?;
        self.expect(Punct::RightParen)?;
        Ok(result)
    }

    /// Applies a rule that may come to apply itself.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.nesting == limits::NESTING {
            self.sema.diagnostics.refuse_and_probe(
                self.peek().span,
                "levels of nesting",
                limits::NESTING,
            );
        } else if self.nesting == limits::RUNAWAY_NESTING {
            self.sema.diagnostics.end_probe();
            return Err(SyntaxError);
        }
        self.nesting += 1;
        let result = kiln_ir::with_stack(|| rule(self));
        self.nesting -= 1;
        result
    }

    /// Applies the rule for a statement or a declaration, and skips the rest of it after an error.
    fn recovering(&mut self, rule: impl FnOnce(&mut Self) -> Parse<()>) {
        let start = self.position;
        if rule(self).is_err() {
            self.skip_item(start);
        }
    }

    /// Moves past the `;` or the block that ends what began at `start`, having passed the error.
    fn skip_item(&mut self, start: usize) {
        let error = self.position.max(start + 1);
        let in_for = self.tokens[start].kind == TokenKind::Keyword(Keyword::For);
        let (mut braces, mut parens) = (0usize, 0usize);
        self.position = start;
        while !self.is_finished() {
            if self.at(Punct::RightBrace) && braces == 0 && self.position >= error {
                return;
            }
            let mut is_end = false;
            match self.next().kind {
                TokenKind::Punct(Punct::LeftParen) => parens += 1,
                TokenKind::Punct(Punct::RightParen) => parens = parens.saturating_sub(1),
                TokenKind::Punct(Punct::LeftBrace) => braces += 1,
                TokenKind::Punct(Punct::RightBrace) => {
                    braces = braces.saturating_sub(1);
                    is_end = self.peek().has(Token::STARTS_LINE) || self.position == start + 1;
                }
                TokenKind::Punct(Punct::Semicolon) => is_end = !in_for || parens == 0,
                TokenKind::End => is_end = true,
                _ => {}
            }
            let continues = self.peek().kind == TokenKind::Keyword(Keyword::Else);
            if is_end && braces == 0 && self.position >= error && !continues {
                return;
            }
        }
    }
}
