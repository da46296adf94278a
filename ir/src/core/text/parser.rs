//! The parser's state and its smallest steps. It reads characters directly, with no token
//! stream, since what a token is depends on the place: `4xf32` is three of them.

use rustc_hash::FxHashMap;

use super::nesting::{Alias, Extent};
use super::parse_op::Names;
use crate::{Attr, Diagnostic, Module, OpDef, Span, Symbol, Type};

pub type ParseResult<T> = Result<T, Box<Diagnostic>>;

/// What an op's custom `parse` reads with.
pub struct Parser<'t> {
    pub module: Module,
    pub(super) text: &'t str,
    pub(super) position: usize,
    /// The offset of the text in the module's sources.
    pub(super) base: u32,
    /// How many types and attributes are open.
    pub(super) attr_depth: usize,
    /// Of the alias that is being defined.
    pub(super) extent: Extent,
    pub(super) op_defs: FxHashMap<&'static str, &'static OpDef>,
    pub(super) attr_aliases: FxHashMap<&'t str, Alias<Attr>>,
    pub(super) type_aliases: FxHashMap<&'t str, Alias<Type>>,
    pub(super) names: Names<'t>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

fn starts_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

pub(super) fn is_word(text: &str) -> bool {
    starts_word(text) && text.bytes().all(is_word_byte)
}

impl<'t> Parser<'t> {
    /// The text from the next token on.
    #[inline]
    pub(super) fn rest(&mut self) -> &'t str {
        // Most calls come when another has just skipped to this token.
        match self.text.as_bytes().get(self.position) {
            Some(&byte) if byte > b' ' && byte != b'/' => &self.text[self.position..],
            _ => self.skip_blanks(),
        }
    }

    fn skip_blanks(&mut self) -> &'t str {
        loop {
            let rest = self.text[self.position..].trim_ascii_start();
            self.position = self.text.len() - rest.len();
            if !rest.starts_with("//") {
                return rest;
            }
            self.position += rest.find('\n').unwrap_or(rest.len());
        }
    }

    /// Where the next token starts, for [`Self::error_from`].
    pub fn mark(&mut self) -> usize {
        self.rest();
        self.position
    }

    pub(super) fn span_from(&self, start: usize) -> Span {
        let read = self.text[start..self.position].trim_end().len();
        Span::new(
            self.base + start as u32,
            self.base + (start + read.max(1)) as u32,
        )
    }

    /// An error about what was read since `start`.
    pub fn error_from<T>(&self, start: usize, message: impl Into<String>) -> ParseResult<T> {
        Err(Box::new(Diagnostic::error(self.span_from(start), message)))
    }

    /// An error at the next token.
    pub fn error<T>(&mut self, message: impl Into<String>) -> ParseResult<T> {
        let start = self.mark();
        self.error_from(start, message)
    }

    /// Whether `token` is next. A word must be there whole.
    pub fn at(&mut self, token: &str) -> bool {
        self.rest().strip_prefix(token).is_some_and(|after| {
            !(token
                .bytes()
                .last()
                .is_some_and(|last| last.is_ascii_alphanumeric())
                && after.bytes().next().is_some_and(is_word_byte))
        })
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.position += token.len();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> ParseResult<()> {
        if self.eat(token) {
            Ok(())
        } else {
            self.error(format!("expected '{token}'"))
        }
    }

    /// Takes the bytes from here on that pass `test`, which only ASCII may.
    pub(super) fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'t str {
        let rest = &self.text[self.position..];
        let length = rest.bytes().take_while(|&byte| test(byte)).count();
        self.position += length;
        &rest[..length]
    }

    pub fn word(&mut self) -> ParseResult<&'t str> {
        if !starts_word(self.rest()) {
            return self.error("expected a name");
        }
        Ok(self.take_while(is_word_byte))
    }

    /// `%name` or `^name`, with its `sigil`.
    pub(super) fn sigil_name(&mut self, sigil: &str) -> ParseResult<&'t str> {
        let start = self.mark();
        self.expect(sigil)?;
        if self
            .take_while(|byte| is_word_byte(byte) || byte == b'-')
            .is_empty()
        {
            return self.error(format!("expected a name after '{sigil}'"));
        }
        Ok(&self.text[start..self.position])
    }

    /// A decimal integer that fits in a `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> ParseResult<T> {
        let start = self.mark();
        self.eat("-");
        if self.take_while(|byte| byte.is_ascii_digit()).is_empty() {
            return self.error("expected an integer");
        }
        let value = self.text[start..self.position].parse::<i128>().ok();
        match value.and_then(|value| T::try_from(value).ok()) {
            Some(value) => Ok(value),
            None => self.error_from(start, "this integer is out of range"),
        }
    }

    pub fn string(&mut self) -> ParseResult<Vec<u8>> {
        let start = self.mark();
        self.expect("\"")?;
        let mut bytes = Vec::new();
        loop {
            let hex = |digit: &u8| char::from(*digit).to_digit(16);
            let (byte, length) = match &self.text.as_bytes()[self.position..] {
                [] | [b'\n', ..] => return self.error_from(start, "this string has no end"),
                [b'"', ..] => break,
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', plain @ (b'\\' | b'"'), ..] => (*plain, 2),
                [b'\\', after @ ..] => {
                    match after.first().and_then(hex).zip(after.get(1).and_then(hex)) {
                        Some((high, low)) => ((high * 16 + low) as u8, 3),
                        None => return self.error("unknown escape in a string"),
                    }
                }
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            self.position += length;
        }
        self.position += 1;
        Ok(bytes)
    }

    pub(super) fn word_or_string(&mut self) -> ParseResult<std::borrow::Cow<'t, str>> {
        if !self.at("\"") {
            return Ok(self.word()?.into());
        }
        let start = self.mark();
        String::from_utf8(self.string()?)
            .map(Into::into)
            .or_else(|_| self.error_from(start, "a name must be UTF-8"))
    }

    /// `@name`
    pub fn symbol(&mut self) -> ParseResult<Symbol> {
        self.expect("@")?;
        let name = self.word_or_string()?;
        Ok(self.module.symbol(&name))
    }

    /// Items with commas between them, between `open` and `close`.
    pub fn delimited<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.error(format!("expected ',' or '{close}'"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads from `open` to the `close` that matches it.
    pub(super) fn skip_balanced(&mut self, open: char, close: char) -> ParseResult<()> {
        let start = self.mark();
        let mut depth = 0usize;
        loop {
            match self.rest().chars().next() {
                None => return self.error_from(start, format!("this '{open}' is never closed")),
                Some('"') => drop(self.string()?),
                Some('-') if self.eat("->") => {}
                Some(next) => {
                    self.position += next.len_utf8();
                    depth = (depth + usize::from(next == open))
                        .saturating_sub(usize::from(next == close));
                    if depth == 0 {
                        return Ok(());
                    }
                }
            }
        }
    }
}
