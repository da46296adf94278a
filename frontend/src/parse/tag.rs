//! The tags and bodies of structs, unions and enums.

use super::{Parse, Parser};
use crate::names::Symbol;
use crate::sema::{Attributes, Members, Name, TagKind};
use crate::token::Punct;
use crate::types::{Kind, Type};

impl Parser<'_> {
    pub(super) fn tagged(&mut self, kind: TagKind) -> Parse<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let name = if self.at(Punct::LeftBrace) || self.at(Punct::Colon) {
            Name {
                symbol: Symbol::EMPTY,
                span: self.peek().span,
            }
        } else {
            self.name()?
        };
        let has_base =
            kind == TagKind::Enum && self.at(Punct::Colon) && self.starts_type(self.peek_at(1));
        let base = (has_base && self.eat(Punct::Colon))
            .then(|| self.specifiers())
            .transpose()?;
        let ty = self.sema.tag(
            kind,
            name,
            self.at(Punct::LeftBrace) || self.at(Punct::Semicolon),
        );
        if !self.eat(Punct::LeftBrace) {
            return Ok(ty);
        }
        if kind == TagKind::Enum {
            let enumerators = self.nested(Self::enumerators)?;
            self.attributes(&mut attributes)?;
            return Ok(self.sema.complete_enum(
                ty,
                name,
                &enumerators,
                attributes.packed,
                base.map(|base| base.ty),
            ));
        }
        let (mut members, pack) = (Members::default(), self.packing.limit);
        while !self.at(Punct::RightBrace) && !self.is_finished() {
            self.recovering(|this| this.nested(|this| this.member_declaration(&mut members)));
        }
        self.expect(Punct::RightBrace)?;
        self.attributes(&mut attributes)?;
        self.sema
            .complete_record(ty, name, members, attributes, pack);
        Ok(ty)
    }

    fn member_declaration(&mut self, members: &mut Members) -> Parse<()> {
        if self.eat(Punct::Semicolon) || self.pragma()? || self.static_assertion()? {
            return Ok(());
        }
        let shared = self.specifiers()?;
        if self.eat(Punct::Semicolon) {
            if let Kind::Record(id) = shared.ty.kind
                && self.sema.tree.types.records[id].name == Symbol::EMPTY
            {
                self.sema.add_member(members, shared);
            }
            return Ok(());
        }
        loop {
            let member = self.object_declarator(shared)?;
            if self.at(Punct::Colon) {
                return self.fail(self.peek().span, "OpenCL C has no bit-fields");
            }
            if member.name.symbol == Symbol::EMPTY {
                return self.expected("a name");
            }
            self.sema.add_member(members, member);
            if !self.eat(Punct::Comma) {
                return self.expect_semicolon();
            }
        }
    }

    /// Reads through the closing brace.
    fn enumerators(&mut self) -> Parse<Vec<(Name, i128)>> {
        let (mut value, mut all) = (0, Vec::new());
        loop {
            let name = self.name()?;
            self.attributes(&mut Attributes::default())?;
            if self.eat(Punct::Equal) {
                value = self.constant_expression("an enumerator")?;
            }
            self.sema.enumerator(name, value);
            all.push((name, value));
            value = value.wrapping_add(1);
            if !self.eat(Punct::Comma) || self.at(Punct::RightBrace) {
                return self.expect(Punct::RightBrace).map(|()| all);
            }
        }
    }
}
