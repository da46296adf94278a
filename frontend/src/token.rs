//! Tokens, as the lexer, the preprocessor and the parser share them.

use kiln_ir::Span;

use crate::keyword::Keyword;
use crate::names::{Names, Symbol};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: u8,
    /// The spelling of an identifier, keyword, literal or stray character; a pragma's text.
    pub symbol: Symbol,
    /// Where it was written or, if it comes from a macro's body, where the macro was used.
    pub span: Span,
}

impl Token {
    pub const SPACE_BEFORE: u8 = 1;
    pub const STARTS_LINE: u8 = 2;
    /// It named a macro inside that macro's own expansion, and so is never expanded.
    pub const HIDDEN: u8 = 4;

    pub fn new(kind: TokenKind, symbol: Symbol, span: Span) -> Token {
        Token {
            kind,
            flags: 0,
            symbol,
            span,
        }
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn is(self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    /// This token, with a space before it only if `other` has one.
    pub fn spaced_as(mut self, other: Token) -> Token {
        self.flags = self.flags & !Token::SPACE_BEFORE | other.flags & Token::SPACE_BEFORE;
        self
    }

    pub fn spelling(self, names: &Names) -> &str {
        match self.kind {
            TokenKind::Punct(punct) => punct.spelling(),
            _ => names.get(self.symbol),
        }
    }

    /// How a message names this token.
    pub fn describe(self, names: &Names) -> String {
        match self.kind {
            TokenKind::EndOfFile => "the end of the file".into(),
            TokenKind::End => "the end of the line".into(),
            TokenKind::Pragma(_) => "a pragma".into(),
            _ => format!("`{}`", self.spelling(names)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    /// Only after preprocessing; until then a keyword is an identifier.
    Keyword(Keyword),
    Number,
    Character,
    String,
    Punct(Punct),
    /// A character that starts no token, or a quote that is never closed.
    Stray,
    /// A pragma for the parser. Its arguments follow, up to an `End`.
    Pragma(Pragma),
    /// The end of a directive, a pragma or a macro argument.
    End,
    EndOfFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pragma {
    Unroll,
    NoUnroll,
    ClangLoop,
    Pack,
    Contract,
}

macro_rules! puncts {
    ($($name:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($name),* }

        impl Punct {
            pub fn spelling(self) -> &'static str {
                match self { $(Punct::$name => $spelling),* }
            }
        }
    };
}

puncts! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Colon ":" Semicolon ";" Question "?"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" PlusPlus "++" MinusMinus "--"
    Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!" AmpAmp "&&" PipePipe "||"
    ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
    AmpEqual "&=" PipeEqual "|=" CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
    Hash "#" HashHash "##"
}
