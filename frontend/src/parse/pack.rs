//! `#pragma pack`, which limits the alignment of members.

use kiln_ir::Span;

use super::Parser;
use crate::literal::{self, Number};
use crate::names::Symbol;
use crate::token::{Punct, TokenKind};
use crate::warning::Warning;

#[derive(Default)]
pub struct Packing {
    pub limit: Option<u64>,
    /// What `push` has saved, each with the label that it was given.
    saved: Vec<(Option<Symbol>, Option<u64>)>,
}

enum Action {
    Set,
    Push,
    Pop,
    Show,
}

/// `pack(action, label, number)`. Each part may be missing.
struct Request {
    action: Action,
    label: Option<Symbol>,
    number: Option<u64>,
}

impl Packing {
    fn obey(
        &mut self,
        Request {
            action,
            label,
            number,
        }: Request,
    ) {
        match action {
            Action::Set => self.limit = None,
            Action::Push => self.saved.push((label, self.limit)),
            Action::Pop => {
                let mut saved = self.saved.iter();
                if let Some(at) = saved.rposition(|entry| label.is_none() || entry.0 == label) {
                    self.limit = self.saved[at].1;
                    self.saved.truncate(at);
                }
            }
            Action::Show => {}
        }
        if let Some(number) = number {
            self.limit = Some(number).filter(|&number| number > 0);
        }
    }
}

impl Parser<'_> {
    /// As in clang, a faulty request is ignored whole.
    pub(super) fn pack(&mut self, span: Span) {
        match self.pack_request() {
            Some(request) => self.packing.obey(request),
            None => self.sema.diagnostics.warning(
                Warning::IgnoredPragmas,
                span,
                "this pragma is ignored: `pack` takes `(N)`, `(push, LABEL, N)` or \
                 `(pop, LABEL, N)`, where N is 1, 2, 4, 8 or 16",
            ),
        }
    }

    fn pack_request(&mut self) -> Option<Request> {
        self.eat(Punct::LeftParen).then_some(())?;
        let word = self.optional_name();
        let action = match word.map(|word| self.sema.names.get(word.symbol)) {
            None => Action::Set,
            Some("push") => Action::Push,
            Some("pop") => Action::Pop,
            Some("show") => Action::Show,
            Some(_) => return None,
        };
        let (mut label, mut number) = (None, None);
        let mut has_number = match word {
            Some(_) => self.eat(Punct::Comma),
            None => !self.at(Punct::RightParen),
        };
        if has_number && let Some(name) = self.optional_name() {
            (label, has_number) = (Some(name.symbol), self.eat(Punct::Comma));
        }
        if has_number {
            number = Some(self.pack_number()?);
        }
        let has_ended = self.eat(Punct::RightParen) && self.peek().kind == TokenKind::End;
        has_ended.then_some(Request {
            action,
            label,
            number,
        })
    }

    fn pack_number(&mut self) -> Option<u64> {
        let token = self.peek();
        self.eat_kind(TokenKind::Number).then_some(())?;
        match literal::number(token.spelling(self.sema.names)).ok()? {
            Number::Integer(integer) if matches!(integer.value, 0 | 1 | 2 | 4 | 8 | 16) => {
                Some(integer.value as u64)
            }
            _ => None,
        }
    }
}
