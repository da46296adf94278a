//! `#pragma` and `_Pragma`. Those that concern the parser are passed on as tokens.

use kiln_ir::Span;

use super::Preprocessor;
use crate::lexer::Lexer;
use crate::names::Symbol;
use crate::token::{Pragma, Punct, Token, TokenKind};
use crate::warning::Warning;

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, operator: Token) {
        let wanted = [
            TokenKind::Punct(Punct::LeftParen),
            TokenKind::String,
            TokenKind::Punct(Punct::RightParen),
        ];
        let mut text = String::new();
        for kind in wanted {
            let token = self.next_expanded();
            if token.kind != kind {
                self.pending.push(token);
                return self
                    .diagnostics
                    .error(operator.span, "`_Pragma` takes one string, in parentheses");
            }
            if kind == TokenKind::String {
                text = unquote(token.spelling(self.names));
            }
        }
        self.pragma_text(text, operator.span);
    }

    fn pragma_text(&mut self, text: String, span: Span) {
        let line = Lexer::tokenize(text, span, self.names);
        self.pragma(&line, span);
    }

    pub(super) fn pragma(&mut self, line: &[Token], span: Span) {
        let words: Vec<&str> = line
            .iter()
            .take(6)
            .map(|token| token.spelling(self.names))
            .collect();
        let (pragma, length) = match words[..] {
            ["unroll", ..] => (Pragma::Unroll, 1),
            ["GCC", "unroll", ..] => (Pragma::Unroll, 2),
            ["nounroll", ..] => (Pragma::NoUnroll, 1),
            ["clang", "loop", ..] => (Pragma::ClangLoop, 2),
            ["pack", ..] => (Pragma::Pack, 1),
            ["OPENCL" | "STDC", "FP_CONTRACT", ..] => (Pragma::Contract, 2),
            ["once"] => return self.include_only_once(),
            [
                "OPENCL",
                "EXTENSION",
                name,
                ":",
                state @ ("enable" | "disable"),
            ] => {
                if state == "enable" && name != "all" && !self.options.accepts(name) {
                    let message = format!("the extension `{name}` is not supported");
                    // The driver may have it, unless it is not even named like an extension.
                    match name.starts_with("cl_") {
                        true => self
                            .diagnostics
                            .warning(Warning::Extension, line[2].span, message),
                        false => {
                            self.diagnostics
                                .warning(Warning::IgnoredPragmas, line[2].span, message)
                        }
                    }
                }
                return;
            }
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"]
                if line[2].kind == TokenKind::String =>
            {
                let (push, name) = (action == "push_macro", unquote(name));
                let name = self.names.intern(&name);
                return self.save_or_restore_macro(name, push);
            }
            ["clang", "fp", "contract", "(", state, ")"] => {
                let state = if state == "off" { "OFF" } else { "ON" };
                return self.pragma_text(format!("OPENCL FP_CONTRACT {state}"), span);
            }
            ["options", "align", "=", kind] | ["align", "=", kind] => {
                let request = match kind {
                    "packed" => "push, 1",
                    "reset" => "pop",
                    _ => "push, 0",
                };
                return self.pragma_text(format!("pack({request})"), span);
            }
            // It holds for the whole source, as pragmas are obeyed before any of that is parsed.
            ["clang" | "GCC", "diagnostic", "ignored", option] => {
                let group = option.trim_matches('"').trim_start_matches("-W");
                self.diagnostics.choices.apply(&format!("no-{group}"));
                return self.diagnostics.allow_warnings();
            }
            ["clang" | "GCC", "diagnostic", "ignored" | "warning", ..]
            | ["clang" | "GCC", "system_header"] => return self.diagnostics.allow_warnings(),
            ["GCC", "error", ..] => {
                let message = format!("#pragma {}", words.join(" "));
                return self.diagnostics.error(span, message);
            }
            ["message", ..] | ["GCC", "warning", ..] => {
                let message = format!("#pragma {}", words.join(" "));
                return self.diagnostics.warning(Warning::Message, span, message);
            }
            // It is for another compiler, and C says to ignore it.
            _ => return,
        };
        let name = self.names.intern(&words[..length].join(" "));
        let arguments = self.expand_line(&line[length..], span);
        self.output
            .push(Token::new(TokenKind::Pragma(pragma), name, span));
        arguments.into_iter().for_each(|token| self.emit(token));
        self.output
            .push(Token::new(TokenKind::End, Symbol::EMPTY, span));
    }

    fn save_or_restore_macro(&mut self, name: Symbol, save: bool) {
        let current = self.binding(name);
        let saved = self.saved_macros.entry(name).or_default();
        if save {
            saved.push(current);
        } else if let Some(binding) = saved.pop() {
            self.bind(name, binding);
        }
    }
}

/// Undoes what the `#` operator does.
fn unquote(string: &str) -> String {
    string[1..string.len() - 1]
        .replace("\\\"", "\"")
        .replace("\\\\", "\\")
}
