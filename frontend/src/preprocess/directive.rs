//! Lines that start with `#`, and the groups that conditionals skip.

use kiln_ir::Span;

use super::Preprocessor;
use super::define::Binding;
use crate::literal;
use crate::token::{Token, TokenKind};
use crate::warning::Warning;

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub span: Span,
    /// Whether one of its groups has been kept.
    taken: bool,
    has_else: bool,
}

#[derive(Clone, Copy)]
enum Test {
    Expression,
    Defined,
    Undefined,
    Else,
}

#[derive(Clone, Copy)]
enum Branching {
    Open(Test),
    Next(Test),
    Close,
}

impl Branching {
    fn from_name(name: &str) -> Option<Branching> {
        Some(match name {
            "if" => Branching::Open(Test::Expression),
            "ifdef" => Branching::Open(Test::Defined),
            "ifndef" => Branching::Open(Test::Undefined),
            "elif" => Branching::Next(Test::Expression),
            "elifdef" => Branching::Next(Test::Defined),
            "elifndef" => Branching::Next(Test::Undefined),
            "else" => Branching::Next(Test::Else),
            "endif" => Branching::Close,
            _ => return None,
        })
    }
}

impl Preprocessor<'_> {
    pub(super) fn directive(&mut self, hash: Token) {
        let name = self.file.lexer.next_in_line(self.names);
        let span = hash.span.to(name.span);
        let spelling = name.spelling(self.names);
        if let Some(branching) = Branching::from_name(spelling) {
            if !self.branch(branching, span) {
                self.skip_groups();
            }
            return self.file.lexer.skip_line();
        }
        match spelling {
            "" | "ident" => {}
            "define" => self.define(),
            "undef" => {
                if let Some(name) = self.macro_name() {
                    self.bind(name.symbol, Binding::Undefined);
                }
            }
            "include" => return self.include(span),
            "pragma" => {
                let line = self.line();
                self.pragma(&line, span);
            }
            "error" | "warning" => {
                let message = format!("#{spelling} {}", self.file.lexer.rest_of_line());
                if spelling == "error" {
                    self.diagnostics.error(span, message);
                } else {
                    self.diagnostics.warning(Warning::Directive, span, message);
                }
            }
            "line" => {
                let line = self.line();
                self.set_line(&line, span);
            }
            // The line markers in another preprocessor's output.
            _ if name.kind == TokenKind::Number => {
                let line = [vec![name], self.line()].concat();
                self.set_line(&line, span);
            }
            _ => self
                .diagnostics
                .error(span, format!("unknown directive `#{spelling}`")),
        }
        self.file.lexer.skip_line();
    }

    /// The remaining tokens of this directive.
    pub(super) fn line(&mut self) -> Vec<Token> {
        let tokens: Vec<Token> =
            std::iter::repeat_with(|| self.file.lexer.next_in_line(self.names))
                .take_while(|token| token.kind != TokenKind::End)
                .collect();
        if let Some(last) = tokens.last() {
            self.spend(tokens.len(), last.span);
        }
        tokens
    }

    /// Follows one conditional directive. True if the lines after it are kept.
    fn branch(&mut self, branching: Branching, span: Span) -> bool {
        if let Branching::Open(_) = branching {
            self.conditionals.push(Conditional {
                span,
                taken: false,
                has_else: false,
            });
        }
        let open = self.conditionals[self.file.outer_conditionals..].len();
        let Some(mut conditional) = self.conditionals.pop_if(|_| open > 0) else {
            self.diagnostics.error(span, "this directive has no `#if`");
            return true;
        };
        let (Branching::Open(test) | Branching::Next(test)) = branching else {
            return true;
        };
        if conditional.has_else {
            self.diagnostics
                .error(span, "this directive comes after `#else`");
        }
        let kept = !conditional.taken && self.passes(test, span);
        conditional.taken |= kept;
        conditional.has_else |= matches!(test, Test::Else);
        self.conditionals.push(conditional);
        kept
    }

    fn passes(&mut self, test: Test, span: Span) -> bool {
        match test {
            Test::Else => true,
            Test::Expression => self.condition(span),
            Test::Defined | Test::Undefined => self.macro_name().is_some_and(|name| {
                (self.binding(name.symbol) == Binding::Undefined) == matches!(test, Test::Undefined)
            }),
        }
    }

    /// Skips to the next group of this conditional that is kept, or past its `#endif`.
    fn skip_groups(&mut self) {
        let mut depth = 0usize;
        while self.file.lexer.skip_to_directive() {
            let name = self.file.lexer.next_in_line(self.names);
            match Branching::from_name(name.spelling(self.names)) {
                Some(Branching::Open(_)) => depth += 1,
                Some(Branching::Close) if depth > 0 => depth -= 1,
                Some(branching) if depth == 0 && self.branch(branching, name.span) => return,
                _ => {}
            }
        }
    }

    fn set_line(&mut self, line: &[Token], span: Span) {
        let tokens = self.expand_line(line, span);
        let number = tokens
            .first()
            .and_then(|token| token.spelling(self.names).parse().ok());
        let Some(number) = number else {
            return self.diagnostics.error(span, "`#line` needs a line number");
        };
        let name = tokens
            .get(1)
            .filter(|token| token.kind == TokenKind::String);
        let name = name.and_then(|token| literal::unescape(token.spelling(self.names)).ok());
        let name = name.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let end = line.last().map_or(span, |token| token.span).end;
        self.file.presume(end, number, name);
        let file = &self.file.lexer.file;
        if let Some(length) = file.text[file.position(end)..].find('\n') {
            let (next_line, name) = (
                end + length as u32 + 1,
                self.file.presumed_name().to_owned(),
            );
            self.sources.rename_from(next_line, number as usize, name);
        }
    }
}
