//! Macro expansion.
//!
//! All the tokens of one replacement share a hide-set: the macros whose replacements are still
//! being read. So it is kept once, as a stack, and a token only records that it was hidden.
//! Unlike a set carried by each token, this agrees with clang on deferred expansion too.

use std::ops::Range;

use kiln_ir::{Diagnostic, Span};
use smallvec::SmallVec;

use super::Preprocessor;
use super::define::{Binding, Parameters, Piece, Role};
use crate::diagnostics::wrong_count;
use crate::lexer::Lexer;
use crate::limits;
use crate::names::Symbol;
use crate::token::{Punct, Token, TokenKind};

/// Places in `Preprocessor::arguments`.
struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

type Arguments = SmallVec<[Argument; 8]>;

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_unexpanded();
            token.flags |= std::mem::take(&mut self.owed_space);
            if token.kind != TokenKind::Identifier || token.has(Token::HIDDEN) {
                return token;
            }
            match self.binding(token.symbol) {
                Binding::Macro(id) if self.macros[id as usize].expanding => {
                    token.flags |= Token::HIDDEN;
                    return token;
                }
                Binding::Macro(id) if self.expand(id as usize, token) => {}
                binding @ (Binding::Line | Binding::File | Binding::Counter) => {
                    return self.computed_macro(binding, token);
                }
                _ => return token,
            }
        }
    }

    fn computed_macro(&mut self, binding: Binding, name: Token) -> Token {
        let (kind, spelling) = match binding {
            Binding::File => (
                TokenKind::String,
                format!("\"{}\"", escape(self.file.presumed_name())),
            ),
            Binding::Line => (
                TokenKind::Number,
                self.file.presumed_line(name.span.end).to_string(),
            ),
            _ => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
        };
        self.make_token(kind, &spelling, name)
    }

    /// Makes `tokens` the next to be read, followed by an `End`.
    pub(super) fn push_line(&mut self, tokens: &[Token], place: Span) {
        let last = tokens.last().map_or(place, |token| token.span);
        self.pending
            .push(Token::new(TokenKind::End, Symbol::EMPTY, last));
        self.pending.extend(tokens.iter().rev());
    }

    pub(super) fn expand_line(&mut self, tokens: &[Token], place: Span) -> Vec<Token> {
        self.push_line(tokens, place);
        std::iter::repeat_with(|| self.next_expanded())
            .take_while(|token| token.kind != TokenKind::End)
            .collect()
    }

    /// Replaces a use of a macro. False if it needs arguments and none follow.
    fn expand(&mut self, id: usize, name: Token) -> bool {
        let base = self.arguments.len();
        let mut arguments = Arguments::new();
        let mut span = name.span;
        let outermost = self.expanding.is_empty();
        if let Some(parameters) = self.macros[id].parameters {
            let next = self.next_raw();
            if !next.is(Punct::LeftParen) {
                self.pending.push(next);
                return false;
            }
            match self.read_arguments(id, name, parameters, &mut arguments) {
                Some(close) => span = span.to(close),
                None => {
                    self.arguments.truncate(base);
                    return true;
                }
            }
        }
        if outermost && self.macros[id].span != Span::UNKNOWN {
            self.diagnostics
                .record_expansion(span, self.macros[id].span);
        }
        self.expand_arguments(id, &mut arguments, span);
        let start = self.pending.len();
        self.substitute(id, &arguments, span);
        self.arguments.truncate(base);
        match self.pending.get_mut(start) {
            Some(first) => *first = first.spaced_as(name),
            None => self.owed_space = name.flags & Token::SPACE_BEFORE,
        }
        self.pending[start..].reverse();
        self.macros[id].expanding = true;
        self.expanding.push((id, start));
        true
    }

    /// Reads up to the closing parenthesis, and gives its place.
    fn read_arguments(
        &mut self,
        id: usize,
        name: Token,
        parameters: Parameters,
        arguments: &mut Arguments,
    ) -> Option<Span> {
        let base = self.arguments.len();
        let mut start = base;
        let mut depth = 0usize;
        let close = loop {
            let mut token = self.next_unexpanded();
            let in_variadic = parameters.variadic && arguments.len() + 1 == parameters.count;
            match token.kind {
                TokenKind::End | TokenKind::EndOfFile => {
                    self.pending.push(token);
                    let name_text = self.names.get(name.symbol);
                    let message = format!("the arguments of the macro `{name_text}` have no `)`");
                    self.diagnostics.error(name.span, message);
                    return None;
                }
                TokenKind::Punct(Punct::RightParen) if depth == 0 => break token.span,
                TokenKind::Punct(Punct::Comma) if depth == 0 && !in_variadic => {
                    arguments.push(Argument {
                        written: start..self.arguments.len(),
                        expanded: None,
                    });
                    start = self.arguments.len();
                    continue;
                }
                TokenKind::Punct(Punct::RightParen) => depth -= 1,
                TokenKind::Punct(Punct::LeftParen) => depth += 1,
                TokenKind::Identifier => {
                    if let Binding::Macro(id) = self.binding(token.symbol)
                        && self.macros[id as usize].expanding
                    {
                        token.flags |= Token::HIDDEN;
                    }
                }
                _ => {}
            }
            token.flags &= !Token::STARTS_LINE;
            self.arguments.push(token);
        };
        let end = self.arguments.len();
        if parameters.count > 0 || !arguments.is_empty() || end > base {
            arguments.push(Argument {
                written: start..end,
                expanded: None,
            });
        }
        if parameters.variadic && arguments.len() + 1 == parameters.count {
            arguments.push(Argument {
                written: end..end,
                expanded: None,
            });
        }
        if arguments.len() != parameters.count {
            let what = format!("the macro `{}`", self.names.get(name.symbol));
            let least = parameters.count - usize::from(parameters.variadic);
            let message = wrong_count(&what, least, arguments.len());
            let error = Diagnostic::error(name.span.to(close), message);
            self.diagnostics
                .push(error.with_label(self.macros[id].span, "defined here"));
            return None;
        }
        self.spend(end - base, name.span).then_some(close)
    }

    /// Expands, once each, the arguments that the body wants expanded.
    fn expand_arguments(&mut self, id: usize, arguments: &mut Arguments, span: Span) {
        if arguments.is_empty() {
            return;
        }
        for position in 0..self.macros[id].body.len() {
            let index = match self.macros[id].body[position].role {
                Role::Expanded(index) => usize::from(index),
                Role::Optional(_) => arguments.len() - 1,
                _ => continue,
            };
            let argument = &mut arguments[index];
            if argument.expanded.is_none() {
                argument.expanded = Some(self.expand_argument(argument.written.clone(), span));
            }
        }
    }

    fn expand_argument(&mut self, written: Range<usize>, span: Span) -> Range<usize> {
        let names_macro = written.clone().any(|position| {
            let token = self.arguments[position];
            token.kind == TokenKind::Identifier && self.binding(token.symbol) != Binding::Undefined
        });
        if !names_macro {
            return written;
        }
        if self.nesting == limits::NESTING {
            self.diagnostics.refuse_and_probe(
                span,
                "macro calls within one another",
                limits::NESTING,
            );
            return written;
        }
        self.pending
            .push(Token::new(TokenKind::End, Symbol::EMPTY, span));
        self.pending.extend(self.arguments[written].iter().rev());
        let start = self.arguments.len();
        self.nesting += 1;
        kiln_ir::with_stack(|| {
            loop {
                let token = self.next_expanded();
                if token.kind == TokenKind::End {
                    break;
                }
                self.arguments.push(token);
            }
        });
        self.nesting -= 1;
        if !self.spend(self.arguments.len() - start, span) {
            self.arguments.truncate(start);
        }
        start..self.arguments.len()
    }

    /// Appends the replacement to `pending`, in reading order.
    fn substitute(&mut self, id: usize, arguments: &Arguments, span: Span) {
        let variadic = self.macros[id]
            .parameters
            .is_some_and(|parameters| parameters.variadic);
        // Whether the left side of a `##` here would have a token; an empty argument has none.
        let mut has_left = false;
        let mut carried_paste = false;
        let mut position = 0;
        while let Some(&Piece {
            token,
            role,
            pasted,
        }) = self.macros[id].body.get(position)
        {
            position += 1;
            let mut pasted = pasted | std::mem::take(&mut carried_paste);
            let token = Token { span, ..token };
            let start = self.pending.len();
            match role {
                Role::Literal => self.pending.push(token),
                Role::Quoted(index) => {
                    let written = arguments[usize::from(index)].written.clone();
                    let string = self.quote(written, token);
                    self.pending.push(string);
                }
                Role::Expanded(index) => {
                    let expanded = arguments[usize::from(index)].expanded.clone();
                    self.push_argument(expanded.unwrap_or_default(), token);
                }
                Role::Verbatim(index) => {
                    let written = arguments[usize::from(index)].written.clone();
                    let is_variadic = variadic && usize::from(index) + 1 == arguments.len();
                    // `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows.
                    if pasted && has_left && is_variadic && self.pending[start - 1].is(Punct::Comma)
                    {
                        self.pending
                            .truncate(start - usize::from(written.is_empty()));
                        pasted = false;
                    }
                    self.push_argument(written, token);
                }
                Role::Optional(length) => {
                    let last = arguments
                        .last()
                        .and_then(|argument| argument.expanded.clone());
                    if last.unwrap_or_default().is_empty() {
                        position += usize::from(length);
                    } else {
                        carried_paste = pasted && length > 0;
                    }
                }
            }
            let added = self.pending.len().saturating_sub(start);
            if !self.spend(added.max(1), span) {
                return;
            }
            if pasted && has_left && added > 0 {
                self.paste(start, span);
            }
            has_left = added > 0 || (pasted && has_left);
        }
    }

    fn push_argument(&mut self, tokens: Range<usize>, parameter: Token) {
        if let [first, rest @ ..] = &self.arguments[tokens] {
            self.pending.push(first.spaced_as(parameter));
            self.pending.extend_from_slice(rest);
        }
    }

    /// Joins the pending token at `right` to the one before it.
    fn paste(&mut self, right: usize, span: Span) {
        let left = self.pending[right - 1];
        let spellings = [left, self.pending[right]].map(|token| token.spelling(self.names));
        let text = spellings.concat();
        if !self.spend_on_text(&text, span) {
            return;
        }
        let is_word = |text: &str| text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let joined = if left.kind == TokenKind::Identifier && is_word(&text) {
            Token::new(TokenKind::Identifier, self.names.intern(&text), span)
        } else if let [token] = Lexer::tokenize(text.clone(), span, self.names)[..] {
            token
        } else {
            let message = format!("`##` makes `{text}`, which is not one token");
            return self.diagnostics.error(span, message);
        };
        self.pending[right - 1] = joined.spaced_as(left);
        self.pending.remove(right);
    }

    fn quote(&mut self, tokens: Range<usize>, place: Token) -> Token {
        let mut text = String::from('"');
        for (position, token) in self.arguments[tokens].iter().enumerate() {
            if position > 0 && token.has(Token::SPACE_BEFORE) {
                text.push(' ');
            }
            let spelling = token.spelling(self.names);
            if spelling.starts_with(['"', '\'']) {
                text += &escape(spelling);
            } else {
                text += spelling;
            }
            if text.len() > limits::TOKEN_BYTES {
                break;
            }
        }
        text.push('"');
        self.spend_on_text(&text, place.span);
        self.make_token(TokenKind::String, &text, place)
    }

    /// Counts a made token by its length, since `#` and `##` can double that at each step.
    fn spend_on_text(&mut self, text: &str, span: Span) -> bool {
        if text.len() > limits::TOKEN_BYTES {
            self.diagnostics
                .refuse_growth(span, "characters in one token", limits::TOKEN_BYTES);
        }
        self.spend(text.len() / 4, span)
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
