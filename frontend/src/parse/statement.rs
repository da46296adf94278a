//! Statements and blocks.

use super::{Parse, Parser};
use crate::keyword::Keyword;
use crate::sema::{Attributes, Construct};
use crate::token::{Punct, TokenKind};
use crate::tree::{Expr, ExprId, ExprKind, Loop, StmtId, StmtKind};
use crate::warning::Warning;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parse<StmtId> {
        self.scoped(Self::block_in_this_scope)
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.sema.enter_scope();
        let result = rule(self);
        self.sema
            .end_variables(self.tokens[self.position.saturating_sub(1)].span.end);
        self.sema.leave_scope();
        result
    }

    pub(super) fn block_in_this_scope(&mut self) -> Parse<StmtId> {
        let (start, first_mark) = (self.peek().span, self.sema.next_mark());
        self.expect(Punct::LeftBrace)?;
        let contract = self.sema.contract;
        let mut statements = Vec::new();
        while !self.at(Punct::RightBrace) && !self.is_finished() {
            self.recovering(|this| this.block_item(&mut statements));
        }
        self.sema.contract = contract;
        if !self.eat(Punct::RightBrace) {
            // Every block around this one is open too, which is not worth saying.
            self.sema.diagnostics.fatal(start, "this `{` has no `}`");
        }
        Ok(self
            .sema
            .statement(StmtKind::Block(statements), start, first_mark))
    }

    fn block_item(&mut self, statements: &mut Vec<StmtId>) -> Parse<()> {
        if self.prefix(statements)? {
            Ok(())
        } else if self.at_declaration() {
            self.declaration(statements)
        } else {
            self.statement().map(|statement| statements.push(statement))
        }
    }

    fn at_declaration(&mut self) -> bool {
        self.starts_type(self.peek())
            || self.peek().kind == TokenKind::Keyword(Keyword::StaticAssert)
            || self.at_unknown_type()
    }

    /// Takes a label, a pragma or the attributes of a statement, if they come next.
    fn prefix(&mut self, statements: &mut Vec<StmtId>) -> Parse<bool> {
        let (token, first_mark) = (self.peek(), self.sema.next_mark());
        let label = match token.kind {
            TokenKind::Pragma(_) => return self.pragma(),
            TokenKind::Keyword(Keyword::Extension) => {
                return Ok(self.eat_keyword(Keyword::Extension));
            }
            TokenKind::Keyword(Keyword::Attribute) => return self.statement_attributes(),
            TokenKind::Identifier if self.peek_at(1).is(Punct::Colon) => {
                let name = self.name()?;
                self.sema.label(name)
            }
            TokenKind::Keyword(Keyword::Default) => {
                self.next();
                self.sema.case(None, token.span)
            }
            TokenKind::Keyword(Keyword::Case) => {
                self.next();
                let low = self.constant_expression("a case")?;
                let high = if self.eat(Punct::Ellipsis) {
                    self.constant_expression("a case")?
                } else {
                    low
                };
                self.sema.case(Some((low, high)), self.since(token.span))
            }
            _ => return Ok(false),
        };
        statements.push(self.sema.statement(label, token.span, first_mark));
        self.expect(Punct::Colon).map(|()| true)
    }

    /// Leaves the attributes unread if they belong to a declaration.
    fn statement_attributes(&mut self) -> Parse<bool> {
        let start = self.position;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        if self.at_declaration() {
            self.position = start;
            return Ok(false);
        }
        self.hints.unroll = attributes.unroll.or(self.hints.unroll);
        Ok(true)
    }

    /// The body of an `if`, a loop or a `switch`. With labels, it becomes a block.
    fn body(&mut self) -> Parse<StmtId> {
        let (start, first_mark) = (self.peek().span, self.sema.next_mark());
        let mut statements = Vec::new();
        while self.prefix(&mut statements)? {}
        // A block counts as a level by itself.
        let statement = if self.at(Punct::LeftBrace) {
            self.statement()?
        } else {
            self.nested(Self::statement)?
        };
        if statements.is_empty() {
            return Ok(statement);
        }
        statements.push(statement);
        Ok(self
            .sema
            .statement(StmtKind::Block(statements), start, first_mark))
    }

    fn body_of(&mut self, construct: Construct) -> Parse<StmtId> {
        self.sema.enter(construct);
        let body = self.body();
        self.sema.leave(self.peek().span);
        body
    }

    fn statement(&mut self) -> Parse<StmtId> {
        let (token, first_mark) = (self.peek(), self.sema.next_mark());
        let kind = match token.kind {
            TokenKind::Keyword(Keyword::For) => self.scoped(Self::for_statement)?,
            TokenKind::Keyword(Keyword::While) => self.while_statement()?,
            TokenKind::Keyword(Keyword::Do) => self.do_statement()?,
            _ if !std::mem::take(&mut self.hints).is_empty() => {
                self.sema.diagnostics.warning(
                    Warning::IgnoredPragmas,
                    token.span,
                    "the loop hint before this is ignored: it is not a loop",
                );
                return self.statement();
            }
            TokenKind::Punct(Punct::LeftBrace) => return self.nested(Self::block),
            TokenKind::Keyword(Keyword::If) => self.if_statement()?,
            TokenKind::Keyword(Keyword::Switch) => self.switch_statement()?,
            _ => {
                let kind = self.simple_statement()?;
                self.expect_semicolon()?;
                kind
            }
        };
        Ok(self.sema.statement(kind, token.span, first_mark))
    }

    /// A statement that ends with `;`, up to that.
    fn simple_statement(&mut self) -> Parse<StmtKind> {
        let span = self.peek().span;
        Ok(if self.eat_keyword(Keyword::Break) {
            self.sema.break_statement(span)
        } else if self.eat_keyword(Keyword::Continue) {
            self.sema.continue_statement(span)
        } else if self.eat_keyword(Keyword::Goto) {
            let name = self.name()?;
            self.sema.goto(name)
        } else if self.at_assembly() {
            StmtKind::Expression(self.assembly()?)
        } else if self.eat_keyword(Keyword::Return) {
            let value = self.value_before(Punct::Semicolon)?;
            StmtKind::Return(self.sema.returned(value, span))
        } else {
            self.value_before(Punct::Semicolon)?
                .map_or(StmtKind::Block(Vec::new()), StmtKind::Expression)
        })
    }

    /// An expression, unless `end` comes at once.
    fn value_before(&mut self, end: Punct) -> Parse<Option<ExprId>> {
        if self.at(end) {
            return Ok(None);
        }
        self.expression()
            .map(|expression| Some(self.sema.value(expression)))
    }

    fn test(&mut self) -> Parse<ExprId> {
        let is_grouped = self.peek_at(1).is(Punct::LeftParen);
        let test = self.parenthesised(Self::expression)?;
        let Expr { kind, span, .. } = self.sema.tree.exprs[test];
        if matches!(kind, ExprKind::Assign(..)) && !is_grouped {
            let message = "this condition assigns; `==` compares";
            self.sema
                .diagnostics
                .warning(Warning::Parentheses, span, message);
        }
        Ok(self.sema.test(test))
    }

    /// A `;` on a line of its own is taken to be meant, and so is one that a macro leaves.
    fn notice_empty_body(&mut self) {
        let (close, next) = (self.tokens[self.position - 1], self.peek());
        if next.is(Punct::Semicolon) && close.span.end == next.span.start {
            let message = "this `;` is the whole body";
            self.sema
                .diagnostics
                .warning(Warning::EmptyBody, next.span, message);
        }
    }

    fn if_statement(&mut self) -> Parse<StmtKind> {
        let mut arms = Vec::new();
        while self.eat_keyword(Keyword::If) {
            let test = self.test()?;
            self.notice_empty_body();
            arms.push((test, self.body()?));
            if !self.eat_keyword(Keyword::Else) {
                return Ok(StmtKind::If {
                    arms,
                    otherwise: None,
                });
            }
        }
        Ok(StmtKind::If {
            arms,
            otherwise: Some(self.body()?),
        })
    }

    fn switch_statement(&mut self) -> Parse<StmtKind> {
        let span = self.next().span;
        let value = self.parenthesised(Self::expression)?;
        let switch = self.sema.open_switch(value);
        self.sema.enter(switch);
        let body = self.body();
        let switch = self.sema.leave(span).ok_or(super::SyntaxError)?;
        Ok(self.sema.close_switch(switch, body?))
    }

    fn while_statement(&mut self) -> Parse<StmtKind> {
        let hints = std::mem::take(&mut self.hints);
        self.next();
        let test = Some(self.test()?);
        let body = self.body_of(Construct::Loop)?;
        Ok(StmtKind::Loop(Loop {
            test,
            tests_last: false,
            step: None,
            body,
            hints,
        }))
    }

    fn do_statement(&mut self) -> Parse<StmtKind> {
        let hints = std::mem::take(&mut self.hints);
        self.next();
        let body = self.body_of(Construct::Loop)?;
        if !self.eat_keyword(Keyword::While) {
            return self.expected("`while`");
        }
        let test = Some(self.test()?);
        self.expect_semicolon()?;
        Ok(StmtKind::Loop(Loop {
            test,
            tests_last: true,
            step: None,
            body,
            hints,
        }))
    }

    /// A block of the first clause and the loop.
    fn for_statement(&mut self) -> Parse<StmtKind> {
        let (hints, span) = (std::mem::take(&mut self.hints), self.next().span);
        self.expect(Punct::LeftParen)?;
        let mut statements = Vec::new();
        if self.at_declaration() {
            self.declaration(&mut statements)?;
        } else {
            let first_mark = self.sema.next_mark();
            let first = self
                .value_before(Punct::Semicolon)?
                .map(StmtKind::Expression);
            statements.extend(first.map(|kind| self.sema.statement(kind, span, first_mark)));
            self.expect(Punct::Semicolon)?;
        }
        let first_mark = self.sema.next_mark();
        let test = self
            .value_before(Punct::Semicolon)?
            .map(|test| self.sema.test(test));
        self.expect(Punct::Semicolon)?;
        let step = self.value_before(Punct::RightParen)?;
        self.expect(Punct::RightParen)?;
        if self.peek_at(1).is(Punct::LeftBrace) {
            self.notice_empty_body();
        }
        let body = self.body_of(Construct::Loop)?;
        let repeat = StmtKind::Loop(Loop {
            test,
            tests_last: false,
            step,
            body,
            hints,
        });
        statements.push(self.sema.statement(repeat, span, first_mark));
        Ok(StmtKind::Block(statements))
    }
}
