//! Cuts a file into preprocessing tokens, one at a time. Comments and line splices end here.

use std::sync::Arc;

use kiln_ir::{SourceFile, Span};

use crate::encoding::{UNDECODED, undecoded_message};
use crate::names::{Names, Symbol};
use crate::token::{Punct, Token, TokenKind};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Lexer {
    pub file: Arc<SourceFile>,
    position: usize,
    /// Just past the last byte taken; `position` may be further on, past a splice.
    taken: usize,
    /// The flags of the next token.
    flags: u8,
    /// The start of a comment that the file does not close.
    pub open_comment: Option<Span>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The length of the line splice that starts `bytes`, if one does.
fn splice_length(bytes: &[u8]) -> Option<usize> {
    let rest = bytes.strip_prefix(b"\\")?;
    let blanks = rest
        .iter()
        .take_while(|&&b| b == b' ' || b == b'\t')
        .count();
    match &rest[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\n' | b'\r', ..] => Some(blanks + 2),
        _ => None,
    }
}

fn without_splices(mut text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    while let Some(backslash) = text.find('\\') {
        let splice = splice_length(&text.as_bytes()[backslash..]);
        joined.push_str(&text[..backslash + usize::from(splice.is_none())]);
        text = &text[backslash + splice.unwrap_or(1)..];
    }
    joined + text
}

impl Lexer {
    pub fn new(file: Arc<SourceFile>) -> Lexer {
        let has_mark = file.text.starts_with(BYTE_ORDER_MARK);
        let position = if has_mark { BYTE_ORDER_MARK.len() } else { 0 };
        Lexer {
            file,
            position,
            taken: position,
            flags: Token::STARTS_LINE,
            open_comment: None,
        }
    }

    /// The tokens of one line of text that is in no file, each placed at `span`.
    pub fn tokenize(text: String, span: Span, names: &mut Names) -> Vec<Token> {
        let mut lexer = Lexer::new(Arc::new(SourceFile::new(String::new(), text, 0)));
        lexer.flags = 0;
        std::iter::repeat_with(|| lexer.next_in_line(names))
            .take_while(|token| token.kind != TokenKind::End)
            .map(|token| Token { span, ..token })
            .collect()
    }

    pub fn next(&mut self, names: &mut Names) -> Token {
        self.skip_to_token();
        self.token(names, TokenKind::EndOfFile)
    }

    /// The next token of this line, or `End`.
    pub fn next_in_line(&mut self, names: &mut Names) -> Token {
        self.skip_blanks();
        self.token(names, TokenKind::End)
    }

    /// Moves past the rest of this line, and gives its text.
    pub fn rest_of_line(&mut self) -> String {
        self.skip_blanks();
        let start = self.position;
        self.skip_line();
        without_splices(&self.file.text[start..self.taken.max(start)])
    }

    pub fn skip_line(&mut self) {
        while self.scan().is_some() {
            self.skip_blanks();
        }
    }

    /// Moves past the `#` of the next directive. False at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            self.skip_to_token();
            self.flags = 0;
            match self.scan() {
                None => return false,
                Some(TokenKind::Punct(Punct::Hash)) => return true,
                Some(_) => {}
            }
        }
    }

    /// The name in `<…>` if that comes next, in which `//` starts no comment.
    pub fn angled_name(&mut self) -> Option<String> {
        self.skip_blanks();
        let rest = self.file.text[self.position..].strip_prefix('<')?;
        let length = rest.find(['>', '\n'])?;
        let name = rest[length..]
            .starts_with('>')
            .then(|| rest[..length].to_owned())?;
        self.position += length + 2;
        Some(name)
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file.start + start as u32, self.file.start + end as u32)
    }

    #[inline]
    fn token(&mut self, names: &mut Names, at_end: TokenKind) -> Token {
        let start = self.position;
        let Some(kind) = self.scan() else {
            return Token::new(at_end, Symbol::EMPTY, self.span(start, start));
        };
        let symbol = if let TokenKind::Punct(_) = kind {
            Symbol::EMPTY
        } else {
            let text = &self.file.text[start..self.taken];
            if text.bytes().any(|byte| byte == b'\\') {
                names.intern(&without_splices(text))
            } else {
                names.intern(text)
            }
        };
        let flags = std::mem::take(&mut self.flags);
        Token {
            kind,
            flags,
            symbol,
            span: self.span(start, self.taken),
        }
    }

    /// The next byte after any splices. The end of the file reads as a newline.
    #[inline]
    fn peek(&mut self) -> u8 {
        match self.file.text.as_bytes().get(self.position) {
            Some(b'\\') => self.peek_after_splices(),
            Some(&byte) => byte,
            None => b'\n',
        }
    }

    #[cold]
    fn peek_after_splices(&mut self) -> u8 {
        let bytes = self.file.text.as_bytes();
        while let Some(length) = splice_length(&bytes[self.position..]) {
            self.position += length;
        }
        bytes.get(self.position).copied().unwrap_or(b'\n')
    }

    fn at_line_end(&mut self) -> bool {
        matches!(self.peek(), b'\n' | b'\r')
    }

    fn at_file_end(&self) -> bool {
        self.position >= self.file.text.len()
    }

    #[inline]
    fn bump(&mut self) {
        self.position += 1;
        self.taken = self.position;
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.bump();
        }
        found
    }

    /// Takes both bytes or neither.
    fn eat_pair(&mut self, first: u8, second: u8) -> bool {
        let before = (self.position, self.taken);
        let found = self.eat(first) && self.eat(second);
        if !found {
            (self.position, self.taken) = before;
        }
        found
    }

    #[inline]
    fn skip_to_token(&mut self) {
        self.skip_blanks();
        while self.at_line_end() && !self.at_file_end() {
            self.position += 1;
            self.flags = Token::STARTS_LINE | Token::SPACE_BEFORE;
            self.skip_blanks();
        }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | 0x0b | 0x0c | 0 => self.position += 1,
                b'/' if self.skip_comment() => {}
                _ => return,
            }
            self.flags |= Token::SPACE_BEFORE;
        }
    }

    fn skip_comment(&mut self) -> bool {
        let (start, taken) = (self.position, self.taken);
        if self.eat_pair(b'/', b'/') {
            while !self.at_line_end() {
                self.position += 1;
            }
        } else if self.eat_pair(b'/', b'*') {
            self.skip_block_comment(start);
        } else {
            return false;
        }
        self.taken = taken;
        true
    }

    fn skip_block_comment(&mut self, start: usize) {
        while let Some(star) = self.file.text[self.position..].find('*') {
            self.position += star + 1;
            if self.eat(b'/') {
                return;
            }
        }
        self.position = self.file.text.len();
        self.open_comment = Some(self.span(start, start + 2));
    }

    /// Moves past one token, unless the line ends here.
    #[inline]
    fn scan(&mut self) -> Option<TokenKind> {
        if self.at_line_end() {
            return None;
        }
        let first = self.peek();
        self.bump();
        Some(match first {
            b'0'..=b'9' => self.number(),
            b'.' if self.peek().is_ascii_digit() => self.number(),
            b'"' => self.quoted(first, TokenKind::String),
            b'\'' => self.quoted(first, TokenKind::Character),
            _ if is_word_byte(first) => self.identifier(),
            0x80.. => {
                self.position -= 1;
                if self.take_character().is_alphabetic() {
                    self.identifier()
                } else {
                    TokenKind::Stray
                }
            }
            _ => self.punct(first).map_or(TokenKind::Stray, TokenKind::Punct),
        })
    }

    fn character(&self) -> char {
        self.file.text[self.position..]
            .chars()
            .next()
            .unwrap_or('\n')
    }

    fn take_character(&mut self) -> char {
        let character = self.character();
        self.position += character.len_utf8();
        self.taken = self.position;
        character
    }

    #[inline]
    fn identifier(&mut self) -> TokenKind {
        loop {
            let rest = &self.file.text.as_bytes()[self.position..];
            self.position += rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
            self.taken = self.position;
            let next = self.peek();
            if next >= 0x80 && self.character().is_alphanumeric() {
                self.take_character();
            } else if !is_word_byte(next) {
                return TokenKind::Identifier;
            }
        }
    }

    fn number(&mut self) -> TokenKind {
        loop {
            let byte = self.peek();
            if !is_word_byte(byte) && byte != b'.' {
                return TokenKind::Number;
            }
            self.bump();
            if matches!(byte, b'e' | b'E' | b'p' | b'P') && matches!(self.peek(), b'+' | b'-') {
                self.bump();
            }
        }
    }

    fn quoted(&mut self, quote: u8, kind: TokenKind) -> TokenKind {
        while !self.at_line_end() {
            let byte = self.peek();
            self.bump();
            if byte == quote {
                return kind;
            }
            if byte == b'\\' && !self.at_line_end() {
                self.bump();
            }
        }
        TokenKind::Stray
    }

    fn punct(&mut self, first: u8) -> Option<Punct> {
        use Punct::*;
        Some(match first {
            b'(' => LeftParen,
            b')' => RightParen,
            b'[' => LeftBracket,
            b']' => RightBracket,
            b'{' => LeftBrace,
            b'}' => RightBrace,
            b',' => Comma,
            b';' => Semicolon,
            b'?' => Question,
            b'~' => Tilde,
            b'.' if self.eat_pair(b'.', b'.') => Ellipsis,
            b'.' => Dot,
            b':' if self.eat(b'>') => RightBracket,
            b':' => Colon,
            b'+' if self.eat(b'+') => PlusPlus,
            b'+' => self.with_equal(PlusEqual, Plus),
            b'-' if self.eat(b'-') => MinusMinus,
            b'-' if self.eat(b'>') => Arrow,
            b'-' => self.with_equal(MinusEqual, Minus),
            b'*' => self.with_equal(StarEqual, Star),
            b'/' => self.with_equal(SlashEqual, Slash),
            b'%' if self.eat(b'>') => RightBrace,
            b'%' if self.eat(b':') => {
                if self.eat_pair(b'%', b':') {
                    HashHash
                } else {
                    Hash
                }
            }
            b'%' => self.with_equal(PercentEqual, Percent),
            b'&' if self.eat(b'&') => AmpAmp,
            b'&' => self.with_equal(AmpEqual, Amp),
            b'|' if self.eat(b'|') => PipePipe,
            b'|' => self.with_equal(PipeEqual, Pipe),
            b'^' => self.with_equal(CaretEqual, Caret),
            b'!' => self.with_equal(BangEqual, Bang),
            b'=' => self.with_equal(EqualEqual, Equal),
            b'<' if self.eat(b'<') => self.with_equal(ShiftLeftEqual, ShiftLeft),
            b'<' if self.eat(b':') => LeftBracket,
            b'<' if self.eat(b'%') => LeftBrace,
            b'<' => self.with_equal(LessEqual, Less),
            b'>' if self.eat(b'>') => self.with_equal(ShiftRightEqual, ShiftRight),
            b'>' => self.with_equal(GreaterEqual, Greater),
            b'#' if self.eat(b'#') => HashHash,
            b'#' => Hash,
            _ => return None,
        })
    }

    fn with_equal(&mut self, with: Punct, without: Punct) -> Punct {
        if self.eat(b'=') { with } else { without }
    }
}

/// The message for a token of kind `Stray`.
pub fn stray_message(spelling: &str) -> String {
    match spelling.chars().next().unwrap_or_default() {
        '"' => "this string has no closing `\"`".into(),
        '\'' => "this character constant has no closing `'`".into(),
        UNDECODED => undecoded_message("this line"),
        '\u{a0}' | '\u{202f}' => "stray non-breaking space; replace it with a plain space".into(),
        '\u{200b}' | '\u{feff}' => "stray zero-width space; delete it".into(),
        quote @ ('‘' | '’' | '“' | '”') => {
            format!("stray curly quote `{quote}`; replace it with a straight one")
        }
        dash @ ('–' | '—' | '−') => format!("stray dash `{dash}`; replace it with `-`"),
        other => format!(
            "stray character `{}` (U+{:04X})",
            other.escape_debug(),
            u32::from(other)
        ),
    }
}
