//! The syntax of initialisers: braces and designators.

use kiln_ir::Span;
use rustc_hash::FxHashMap;

use super::{Parse, Parser, SyntaxError};
use crate::sema::Cursor;
use crate::token::{Punct, TokenKind};
use crate::tree::{Initialiser, Part};
use crate::types::{Kind, RecordId, Type};
use crate::warning::Warning;

#[derive(Default)]
struct Parts {
    list: Initialiser,
    /// Whether a designator has been seen, after which an element may be given twice.
    may_repeat: bool,
    /// The member of each union that was given a value last, if not the first.
    members: FxHashMap<(u64, RecordId), u64>,
    /// The struct whose flexible member may have values: only a static variable can grow.
    growing: Option<Kind>,
}

impl Parser<'_> {
    /// Gives the type too, which has a length now if it is an array that had none.
    pub(super) fn initialiser(&mut self, ty: Type, is_static: bool) -> Parse<(Type, Initialiser)> {
        let start = self.peek().span;
        let mut parts = Parts {
            growing: is_static.then_some(ty.kind),
            ..Parts::default()
        };
        let length = if self.at(Punct::LeftBrace) {
            self.braces(&mut parts, ty, 0)?
        } else {
            let value = self.assignment()?;
            self.sema.add_part(&mut parts.list, ty, 0, value)
        };
        Ok((
            self.sema.completed(ty, length, self.since(start)),
            parts.list,
        ))
    }

    /// Gives the number of elements reached.
    fn braces(&mut self, parts: &mut Parts, ty: Type, offset: u64) -> Parse<u64> {
        self.expect(Punct::LeftBrace)?;
        let is_string =
            self.peek().kind == TokenKind::String && !self.peek_at(1).is(Punct::LeftBracket);
        let length = self.nested(|this| match ty.kind {
            _ if this.at(Punct::RightBrace) => Ok(0),
            // The type is wrong, so nothing can be said about its values.
            Kind::Invalid => Err(SyntaxError),
            Kind::Vector(..) => this.vector_elements(parts, ty, offset).map(|()| 1),
            _ if ty.is_aggregate() && !(is_string && this.sema.takes_string(ty)) => {
                this.elements(parts, ty, offset)
            }
            _ if this.at(Punct::LeftBrace) => this.braces(parts, ty, offset),
            _ => this
                .assignment()
                .map(|value| this.sema.add_part(&mut parts.list, ty, offset, value)),
        })?;
        if self.eat(Punct::Comma) && !self.at(Punct::RightBrace) {
            self.skip_excess()?;
        }
        self.expect(Punct::RightBrace).map(|()| length)
    }

    /// As in clang, a value too many ends the list, even if designators follow.
    fn skip_excess(&mut self) -> Parse<()> {
        self.ignore_excess(self.peek().span);
        while !self.at(Punct::RightBrace) && !self.at(Punct::Semicolon) && !self.is_finished() {
            match self.at(Punct::LeftBrace) {
                true => self.skip_braces()?,
                false => _ = self.next(),
            }
        }
        Ok(())
    }

    fn ignore_excess(&mut self, span: Span) {
        let message = "this initialiser has no element to go to, and is ignored";
        self.sema
            .diagnostics
            .warning(Warning::ExcessInitialisers, span, message);
    }

    fn vector_elements(&mut self, parts: &mut Parts, ty: Type, offset: u64) -> Parse<()> {
        let start = self.peek().span;
        let values = self.arguments(Punct::RightBrace)?;
        let is_zero = |value| {
            self.sema
                .tree
                .constant(value)
                .is_some_and(|value| value.bits() == 0)
        };
        let value = match values[..] {
            [only] if is_zero(only) => only,
            _ => self.sema.vector_literal(ty, &values, self.since(start)),
        };
        self.sema.add_part(&mut parts.list, ty, offset, value);
        Ok(())
    }

    fn elements(&mut self, parts: &mut Parts, ty: Type, offset: u64) -> Parse<u64> {
        let mut cursor = Cursor::new(ty, offset);
        loop {
            let mut repeats = 0;
            if self.at(Punct::Dot) || self.at(Punct::LeftBracket) {
                parts.may_repeat = true;
                repeats = self.designation(&mut cursor)?;
            } else if self.sema.current(&cursor).is_none() {
                return self.skip_excess().map(|()| cursor.reached);
            }
            let (first, element) = (parts.list.len(), self.sema.current(&cursor));
            self.element(parts, &mut cursor)?;
            if let Some((element, _)) = element.filter(|_| repeats > 0) {
                self.repeat_backward(parts, first, element, repeats)?;
            }
            self.sema.advance(&mut cursor);
            if !self.eat(Punct::Comma) || self.at(Punct::RightBrace) {
                return Ok(cursor.reached);
            }
        }
    }

    fn element(&mut self, parts: &mut Parts, cursor: &mut Cursor) -> Parse<()> {
        let start = self.peek().span;
        let value = if self.at(Punct::LeftBrace) {
            None
        } else {
            Some(self.assignment()?)
        };
        while let Some((ty, offset)) = self.sema.current(cursor) {
            let size = self.sema.tree.types.layout(ty).map(|layout| layout.size);
            if size.is_none() && (value.is_some() || !self.peek_at(1).is(Punct::RightBrace)) {
                self.require_room(parts, cursor, start)?;
            }
            if value.is_some_and(|value| !self.sema.initialises_whole(ty, value)) {
                self.sema.descend(cursor);
                continue;
            }
            if parts.may_repeat {
                self.forget_other_members(parts, cursor);
                let cleared = size.filter(|_| ty.is_aggregate() || value.is_none());
                parts
                    .list
                    .extend(cleared.map(|_| (offset, Part::Zeros(ty))));
            }
            match value {
                Some(value) => self.sema.add_part(&mut parts.list, ty, offset, value),
                None => self.braces(parts, ty, offset)?,
            };
            return Ok(());
        }
        self.ignore_excess(start);
        value.map_or_else(|| self.skip_braces(), |_| Ok(()))
    }

    /// Before a value goes into the flexible member at the cursor.
    fn require_room(&mut self, parts: &mut Parts, cursor: &Cursor, span: Span) -> Parse<()> {
        if parts.growing != Some(cursor.whole().kind) {
            let message = "a member without a length can have values only in a `constant` or \
                           `global` variable that is just its struct";
            return self.fail(span, message);
        }
        // So that an element with empty braces leaves a part, and is counted.
        parts.may_repeat = true;
        Ok(())
    }

    /// A value for another member of a union replaces all that the union held.
    fn forget_other_members(&mut self, parts: &mut Parts, cursor: &Cursor) {
        for (union @ (offset, id), member) in self.sema.unions_around(cursor) {
            if parts.members.insert(union, member).unwrap_or(0) != member {
                parts
                    .list
                    .push((offset, Part::Zeros(Kind::Record(id).into())));
            }
        }
    }

    /// Gives the parts from `first` on to as many earlier elements too.
    fn repeat_backward(
        &mut self,
        parts: &mut Parts,
        first: usize,
        element: Type,
        repeats: u64,
    ) -> Parse<()> {
        let (own, size) = (first..parts.list.len(), self.sema.tree.types.size(element));
        let is_constant = |&(_, part): &(u64, Part)| match part {
            Part::Value(value) => self.sema.is_constant(value),
            Part::Zeros(_) => true,
        };
        if !parts.list[own.clone()].iter().all(is_constant) {
            return self.unsupported("a range of elements with a value that is not constant");
        }
        if !self.sema.reserve_parts(
            repeats.saturating_mul(own.len().max(1) as u64),
            self.peek().span,
        ) {
            return Err(SyntaxError);
        }
        for distance in (1..=repeats).map(|step| step * size) {
            for position in own.clone() {
                let (offset, part) = parts.list[position];
                parts.list.push((offset - distance, part));
            }
        }
        Ok(())
    }

    /// For `[first ... last]`, which only the last designator may be, it goes to the last element
    /// and gives the number of the others.
    fn designation(&mut self, cursor: &mut Cursor) -> Parse<u64> {
        cursor.restart();
        let mut repeats = 0;
        loop {
            let start = self.next();
            let exists = if start.is(Punct::Dot) {
                let name = self.name()?;
                self.sema.designate_member(cursor, name)
            } else {
                let mut index = self.constant_expression("a designator")?;
                if self.eat(Punct::Ellipsis) {
                    let first =
                        std::mem::replace(&mut index, self.constant_expression("a designator")?);
                    if !(0..=index).contains(&first) {
                        return self.fail(self.since(start.span), "this is no range of elements");
                    }
                    repeats = (index - first) as u64;
                }
                self.expect(Punct::RightBracket)?;
                self.sema
                    .designate_element(cursor, index, self.since(start.span))
            };
            if !exists {
                return Err(SyntaxError);
            }
            if repeats > 0 || !self.at(Punct::Dot) && !self.at(Punct::LeftBracket) {
                return self.expect(Punct::Equal).map(|()| repeats);
            }
            let part = self.sema.current(cursor);
            if part.is_none_or(|(ty, _)| self.sema.tree.types.layout(ty).is_none()) {
                let message = "a designator cannot name a part of a member without a length";
                return self.fail(self.peek().span, message);
            }
            self.sema.descend(cursor);
        }
    }
}
