//! The C preprocessor: from files to one list of tokens.
//!
//! Tokens come from a stack of pending ones, and from the innermost file when that is empty.
//! Expanding a macro pushes its replacement on the stack. Nothing is defined at the start: a
//! predefined macro is looked up when its name first appears.

mod builtins;
mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;

use std::sync::Arc;

use kiln_ir::{SourceFile, SourceMap, Span};
use rustc_hash::FxHashMap;

use self::define::{Binding, Macro};
use self::directive::Conditional;
use self::include::{Header, OpenFile};
use crate::diagnostics::Diagnostics;
use crate::lexer::stray_message;
use crate::names::{Names, Symbol};
use crate::token::{Punct, Token, TokenKind};
use crate::{MacroOption, Options, limits};

/// The name of the file that stands for the `-D` and `-U` options.
pub const COMMAND_LINE: &str = "<command line>";

pub struct Preprocessor<'a> {
    options: &'a Options,
    names: &'a mut Names,
    sources: &'a mut SourceMap,
    diagnostics: &'a mut Diagnostics,
    file: OpenFile,
    /// The files to return to, innermost last.
    includers: Vec<OpenFile>,
    headers: FxHashMap<std::path::PathBuf, Header>,
    includes: usize,
    conditionals: Vec<Conditional>,
    /// What each symbol means to the preprocessor, by its index.
    bindings: Vec<Binding>,
    /// Every definition so far; `#undef` only unbinds one.
    macros: Vec<Macro>,
    /// What `#pragma push_macro` saved.
    saved_macros: FxHashMap<Symbol, Vec<Binding>>,
    /// Tokens to read before the file's, the next one last.
    pending: Vec<Token>,
    /// The hide-set: each macro being expanded, with the length of `pending` at which it ends.
    expanding: Vec<(usize, usize)>,
    /// Holds the arguments of the calls being expanded, so that a call allocates nothing.
    arguments: Vec<Token>,
    /// `Token::SPACE_BEFORE` for the next token, if a macro that expanded to nothing had it.
    owed_space: u8,
    nesting: usize,
    tokens_used: usize,
    counter: u32,
    output: Vec<Token>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        main: Arc<SourceFile>,
        options: &'a Options,
        names: &'a mut Names,
        sources: &'a mut SourceMap,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Preprocessor {
            options,
            names,
            sources,
            diagnostics,
            output: Vec::with_capacity(main.text.len() / 3),
            file: OpenFile::new(main, 0),
            includers: Vec::new(),
            headers: FxHashMap::default(),
            includes: 0,
            conditionals: Vec::new(),
            bindings: Vec::new(),
            macros: Vec::new(),
            saved_macros: FxHashMap::default(),
            pending: Vec::new(),
            expanding: Vec::new(),
            arguments: Vec::new(),
            owed_space: 0,
            nesting: 0,
            tokens_used: 0,
            counter: 0,
        }
    }

    /// The tokens for the parser, of which the last is `EndOfFile`.
    pub fn run(mut self) -> Vec<Token> {
        self.enter_macro_options();
        loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::EndOfFile if self.leave_file() => {}
                TokenKind::EndOfFile => {
                    self.output.push(token);
                    return self.output;
                }
                TokenKind::Stray => {
                    let message = stray_message(self.names.get(token.symbol));
                    self.diagnostics.error(token.span, message);
                }
                TokenKind::Identifier if self.binding(token.symbol) == Binding::PragmaOperator => {
                    self.pragma_operator(token);
                }
                _ => self.emit(token),
            }
        }
    }

    #[inline]
    fn emit(&mut self, mut token: Token) {
        if token.kind == TokenKind::Identifier
            && let Some(keyword) = self.names.keyword(token.symbol)
        {
            token.kind = TokenKind::Keyword(keyword);
        }
        self.output.push(token);
    }

    /// Reads `-D` and `-U` as a file of directives, so that errors in them have a place.
    fn enter_macro_options(&mut self) {
        let directive = |option: &MacroOption| match option {
            MacroOption::Undefine(name) => format!("#undef {name}\n"),
            MacroOption::Define(text) => {
                let first_line = text.lines().next().unwrap_or_default();
                let (name, body) = first_line.split_once('=').unwrap_or((first_line, "1"));
                // The empty line keeps a final backslash from joining the next directive.
                format!("#define {name} {body}\n\n")
            }
        };
        let text: String = self.options.macros.iter().map(directive).collect();
        if !text.is_empty()
            && let Some(file) = self.sources.add(COMMAND_LINE.into(), text)
        {
            self.enter_file(file);
        }
    }

    /// The next token, after any directives.
    #[inline]
    fn next_unexpanded(&mut self) -> Token {
        loop {
            let token = self.next_raw();
            if !(token.has(Token::STARTS_LINE) && token.is(Punct::Hash)) {
                return token;
            }
            self.directive(token);
        }
    }

    #[inline]
    fn next_raw(&mut self) -> Token {
        while let Some(&(id, end)) = self.expanding.last()
            && self.pending.len() <= end
        {
            self.macros[id].expanding = false;
            self.expanding.pop();
        }
        if let Some(token) = self.pending.pop() {
            return token;
        }
        let token = self.file.lexer.next(self.names);
        if self.spend(1, token.span) {
            token
        } else {
            Token::new(TokenKind::EndOfFile, Symbol::EMPTY, token.span)
        }
    }

    /// Counts tokens against the limit. False once preprocessing should stop.
    #[inline]
    fn spend(&mut self, tokens: usize, span: Span) -> bool {
        self.tokens_used += tokens;
        if self.tokens_used > limits::TOKENS {
            self.diagnostics
                .refuse_growth(span, "tokens after macro expansion", limits::TOKENS);
        }
        !self.diagnostics.stopped()
    }

    #[cold]
    fn refuse(&mut self, span: Span, what: &str, limit: usize) {
        self.diagnostics.refuse(span, what, limit);
    }

    fn expected(&mut self, what: &str, found: Token) {
        let message = format!("expected {what}, found {}", found.describe(self.names));
        self.diagnostics.error(found.span, message);
    }

    fn make_token(&mut self, kind: TokenKind, spelling: &str, place: Token) -> Token {
        Token::new(kind, self.names.intern(spelling), place.span).spaced_as(place)
    }
}

/// Source text that gives the same tokens again.
pub fn print(tokens: &[Token], names: &Names) -> String {
    let mut text = String::new();
    for token in tokens {
        match token.kind {
            TokenKind::Pragma(_) => text += "\n#pragma ",
            TokenKind::End | TokenKind::EndOfFile => text.push('\n'),
            _ if token.has(Token::STARTS_LINE) => text.push('\n'),
            _ => text.push(' '),
        }
        text += token.spelling(names);
    }
    text
}
