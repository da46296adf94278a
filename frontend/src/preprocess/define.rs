//! Macro definitions, and what each name means to the preprocessor.

use kiln_ir::{Diagnostic, Span};

use super::{Preprocessor, predefined};
use crate::lexer::Lexer;
use crate::names::Symbol;
use crate::token::{Punct, Token, TokenKind};
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Not yet looked for among the predefined macros.
    Unknown,
    Undefined,
    Macro(u32),
    Line,
    File,
    Counter,
    PragmaOperator,
    HasInclude,
    HasAttribute,
    HasBuiltin,
    /// `__has_feature` and the like, which ask about clang's own extensions.
    HasNothing,
}

pub struct Macro {
    /// The name in the definition.
    pub span: Span,
    /// `None` unless it is used like a function.
    pub parameters: Option<Parameters>,
    pub body: Vec<Piece>,
    pub expanding: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parameters {
    /// With the variadic one.
    pub count: usize,
    pub variadic: bool,
}

#[derive(Clone, Copy)]
pub struct Piece {
    pub token: Token,
    pub role: Role,
    /// Whether `##` comes before it.
    pub pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Literal,
    /// A parameter, replaced by its argument after expansion.
    Expanded(u16),
    /// A parameter beside `##`, replaced by its argument as written.
    Verbatim(u16),
    /// `#parameter`
    Quoted(u16),
    /// `__VA_OPT__`, and how many of the following pieces were in its parentheses.
    Optional(u16),
}

impl Macro {
    fn same_as(&self, other: &Macro) -> bool {
        let key = |piece: &Piece| {
            (
                piece.token.kind,
                piece.token.symbol,
                piece.role,
                piece.pasted,
            )
        };
        self.parameters == other.parameters
            && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn binding(&mut self, name: Symbol) -> Binding {
        match self.bindings.get(name.index()) {
            None | Some(Binding::Unknown) => self.bind_predefined(name),
            Some(&binding) => binding,
        }
    }

    pub(super) fn bind(&mut self, name: Symbol, binding: Binding) {
        if self.bindings.len() <= name.index() {
            self.bindings.resize(self.names.len(), Binding::Unknown);
        }
        self.bindings[name.index()] = binding;
    }

    fn bind_predefined(&mut self, name: Symbol) -> Binding {
        let spelling = self.names.get(name);
        let binding = match predefined::definition(spelling, self.options) {
            None => predefined::operator(spelling),
            Some(text) => {
                let tokens = Lexer::tokenize(text, Span::UNKNOWN, self.names);
                let definition = self.parse_macro(Span::UNKNOWN, &tokens);
                definition.map_or(Binding::Undefined, |definition| self.add_macro(definition))
            }
        };
        self.bind(name, binding);
        binding
    }

    fn add_macro(&mut self, definition: Macro) -> Binding {
        self.macros.push(definition);
        Binding::Macro(self.macros.len() as u32 - 1)
    }

    pub(super) fn define(&mut self) {
        let Some(name) = self.macro_name() else {
            return;
        };
        let line = self.line();
        let Some(definition) = self.parse_macro(name.span, &line) else {
            return;
        };
        if let Binding::Macro(id) = self.binding(name.symbol) {
            let previous = &self.macros[id as usize];
            if !previous.same_as(&definition) {
                let message = format!("the macro `{}` is redefined", self.names.get(name.symbol));
                let warning = Diagnostic::warning(name.span, message);
                self.diagnostics.warn(
                    Warning::MacroRedefined,
                    warning.with_label(previous.span, "defined here before"),
                );
            }
        }
        let binding = self.add_macro(definition);
        self.bind(name.symbol, binding);
    }

    pub(super) fn macro_name(&mut self) -> Option<Token> {
        let name = self.file.lexer.next_in_line(self.names);
        if name.kind != TokenKind::Identifier || self.names.get(name.symbol) == "defined" {
            self.expected("a macro name", name);
            return None;
        }
        Some(name)
    }

    /// Reads what follows the name in a definition.
    fn parse_macro(&mut self, span: Span, mut tokens: &[Token]) -> Option<Macro> {
        let mut names = Vec::new();
        let mut parameters = None;
        if let [open, rest @ ..] = tokens
            && open.is(Punct::LeftParen)
            && !open.has(Token::SPACE_BEFORE)
        {
            let Some(close) = rest.iter().position(|token| token.is(Punct::RightParen)) else {
                self.diagnostics
                    .error(open.span, "the macro's parameter list has no `)`");
                return None;
            };
            parameters = Some(self.parse_parameters(&rest[..close], rest[close], &mut names)?);
            tokens = &rest[close + 1..];
        }
        let body = self.parse_body(tokens, parameters, &names)?;
        Some(Macro {
            span,
            parameters,
            body,
            expanding: false,
        })
    }

    fn parse_parameters(
        &mut self,
        list: &[Token],
        close: Token,
        names: &mut Vec<Symbol>,
    ) -> Option<Parameters> {
        const MOST: usize = 1024;
        let mut variadic = false;
        for parameter in list
            .split(|token| token.is(Punct::Comma))
            .filter(|_| !list.is_empty())
        {
            let is_name = |token: &Token| token.kind == TokenKind::Identifier;
            let name = match parameter {
                [name] if !variadic && is_name(name) => name.symbol,
                [name, dots] if !variadic && is_name(name) && dots.is(Punct::Ellipsis) => {
                    name.symbol
                }
                [dots] if !variadic && dots.is(Punct::Ellipsis) => self.names.intern("__VA_ARGS__"),
                _ => {
                    self.expected("a macro parameter", *parameter.last().unwrap_or(&close));
                    return None;
                }
            };
            variadic = parameter.iter().any(|token| token.is(Punct::Ellipsis));
            if names.contains(&name) {
                let message = format!("two macro parameters are named `{}`", self.names.get(name));
                self.diagnostics.error(parameter[0].span, message);
                return None;
            }
            if names.len() == MOST {
                self.refuse(close.span, "macro parameters", MOST);
                return None;
            }
            names.push(name);
        }
        Some(Parameters {
            count: names.len(),
            variadic,
        })
    }

    fn parse_body(
        &mut self,
        tokens: &[Token],
        parameters: Option<Parameters>,
        names: &[Symbol],
    ) -> Option<Vec<Piece>> {
        let parameter = |token: &Token| {
            names
                .iter()
                .position(|&name| name == token.symbol)
                .map(|index| index as u16)
        };
        let variadic = parameters.is_some_and(|parameters| parameters.variadic);
        let mut body: Vec<Piece> = Vec::with_capacity(tokens.len());
        let mut pasted = false;
        // The open `__VA_OPT__`, and the parentheses open within it.
        let mut optional: Option<(usize, usize)> = None;
        let mut tokens = tokens.iter().peekable();
        while let Some(&token) = tokens.next() {
            let mut role = match parameter(&token) {
                Some(index) if pasted => Role::Verbatim(index),
                Some(index) => Role::Expanded(index),
                None => Role::Literal,
            };
            match (token.kind, &mut optional) {
                (TokenKind::Punct(Punct::HashHash), _) => {
                    let (Some(left), Some(_)) = (body.last_mut(), tokens.peek()) else {
                        self.diagnostics
                            .error(token.span, "`##` needs a token on each side");
                        return None;
                    };
                    if let Role::Expanded(index) = left.role {
                        left.role = Role::Verbatim(index);
                    }
                    pasted = true;
                    continue;
                }
                (TokenKind::Punct(Punct::Hash), _) if parameters.is_some() => {
                    let Some(index) = tokens.next().and_then(parameter) else {
                        self.diagnostics
                            .error(token.span, "`#` must be followed by a macro parameter");
                        return None;
                    };
                    role = Role::Quoted(index);
                }
                (TokenKind::Punct(Punct::RightParen), &mut Some((start, 0))) => {
                    let length = u16::try_from(body.len() - start - 1).unwrap_or(u16::MAX);
                    body[start].role = Role::Optional(length);
                    optional = None;
                    continue;
                }
                (TokenKind::Punct(Punct::RightParen), Some((_, depth))) => *depth -= 1,
                (TokenKind::Punct(Punct::LeftParen), Some((_, depth))) => *depth += 1,
                (TokenKind::Identifier, None)
                    if variadic
                        && self.names.get(token.symbol) == "__VA_OPT__"
                        && tokens.next_if(|next| next.is(Punct::LeftParen)).is_some() =>
                {
                    optional = Some((body.len(), 0));
                }
                _ => {}
            }
            body.push(Piece {
                token,
                role,
                pasted: std::mem::take(&mut pasted),
            });
        }
        if let Some((start, _)) = optional {
            self.diagnostics
                .error(body[start].token.span, "`__VA_OPT__` has no `)`");
            return None;
        }
        Some(body)
    }
}
