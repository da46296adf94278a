//! Structs, unions and enums.

use kiln_ir::{AddressSpace, Span};
use rustc_hash::FxHashMap;

use super::{Attributes, Declaration, Entity, Name, Sema};
use crate::constant::Constant;
use crate::limits;
use crate::names::Symbol;
use crate::types::{FieldDeclaration, Kind, Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

/// The members of a struct or union whose closing brace is still to come.
#[derive(Default)]
pub struct Members {
    fields: Vec<FieldDeclaration>,
    positions: FxHashMap<Symbol, usize>,
    /// An array of unknown length, which nothing may follow.
    flexible: Option<Span>,
}

/// The narrowest of `candidates` that holds every value from `lowest` to `highest`.
fn holder(candidates: &[Scalar], lowest: i128, highest: i128) -> Option<Scalar> {
    let holds = |scalar, value: i128| Constant::from_bits(scalar, value as u128).integer() == value;
    candidates
        .iter()
        .copied()
        .find(|&scalar| holds(scalar, lowest) && holds(scalar, highest))
}

impl Sema<'_> {
    /// The type that a tag names. `declares` if a body or `;` follows, which hides an outer one.
    pub fn tag(&mut self, kind: TagKind, name: Name, declares: bool) -> Type {
        let tags = &self.scopes.tags;
        let known = if declares {
            tags.in_this_scope(name.symbol)
        } else {
            tags.get(name.symbol)
        };
        match known {
            Some(known) if known.meaning.0 == kind => return known.meaning.1,
            Some(known) => self.redefinition(name, known.span, "already another kind of tag"),
            None => {}
        }
        self.new_tag(kind, name)
    }

    fn new_tag(&mut self, kind: TagKind, name: Name) -> Type {
        let keyword = ["struct", "union", "enum"][kind as usize];
        let spelling = match name.symbol {
            Symbol::EMPTY => Symbol::EMPTY,
            tag => self
                .names
                .intern(&format!("{keyword} {}", self.names.get(tag))),
        };
        let ty = if kind == TagKind::Enum {
            let ty = self.alias(spelling, Scalar::UInt.into(), None);
            self.tree.types.aliases[ty.alias.unwrap()].enumeration = ty.alias.expand();
            ty
        } else {
            Kind::Record(self.tree.types.new_record(kind == TagKind::Union, spelling)).into()
        };
        if name.symbol != Symbol::EMPTY {
            self.scopes.tags.insert(name.symbol, (kind, ty), name.span);
        }
        ty
    }

    pub fn add_member(&mut self, members: &mut Members, declaration: Declaration) {
        let Declaration {
            name,
            mut ty,
            attributes,
            ..
        } = declaration;
        if let Some(span) = members.flexible.take() {
            self.diagnostics
                .error(span, "an array without a length must be the last member");
        }
        match ty.kind {
            _ if ty.address_space() != AddressSpace::Private => {
                ty = self.bad_type(
                    name.span,
                    ty,
                    "a member cannot have an address space of its own",
                );
            }
            Kind::Handle(_) => {
                ty = self.bad_type(name.span, ty, "a member cannot have the type {}")
            }
            _ if self.tree.types.layout(ty).is_some() => {}
            Kind::Array(_) => members.flexible = Some(name.span),
            _ => ty = self.bad_type(name.span, ty, "a member cannot have the incomplete type {}"),
        }
        let names = match (name.symbol, ty.kind) {
            (Symbol::EMPTY, Kind::Record(id)) => self.tree.types.records[id]
                .positions
                .keys()
                .copied()
                .collect(),
            _ => vec![name.symbol],
        };
        for symbol in names {
            if members
                .positions
                .insert(symbol, members.fields.len())
                .is_some()
            {
                let message = format!("two members are named `{}`", self.names.get(symbol));
                self.diagnostics.error(name.span, message);
            }
        }
        let Attributes { packed, align, .. } = attributes;
        members.fields.push(FieldDeclaration {
            name: name.symbol,
            ty,
            packed,
            align,
        });
    }

    pub fn complete_record(
        &mut self,
        ty: Type,
        name: Name,
        mut members: Members,
        attributes: Attributes,
        pack: Option<u64>,
    ) {
        let Kind::Record(id) = ty.kind else {
            return;
        };
        if self.tree.types.layout(ty).is_some() {
            self.type_error(name.span, ty, "{} is defined twice");
            return;
        }
        members
            .fields
            .iter_mut()
            .for_each(|field| field.packed |= attributes.packed);
        self.tree.types.records[id].positions = members.positions;
        if self
            .tree
            .types
            .lay_out(id, &members.fields, attributes.align.unwrap_or(1), pack)
            > limits::TYPE_BYTES
        {
            self.too_large(name.span);
        }
    }

    /// Declares an enumerator, with the type that it has until the closing brace.
    pub fn enumerator(&mut self, name: Name, value: i128) {
        let scalars = [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong];
        let scalar = holder(&scalars, value, value).unwrap_or(Scalar::LongLong);
        let value = Constant::from_bits(scalar, value as u128);
        self.bind(name, Entity::Enumerator(value));
    }

    /// Gives an enum and its enumerators the integer types that clang gives them.
    pub fn complete_enum(
        &mut self,
        ty: Type,
        name: Name,
        enumerators: &[(Name, i128)],
        packed: bool,
        base: Option<Type>,
    ) -> Type {
        use Scalar::*;
        let (lowest, highest) = (enumerators.iter()).fold((0, 0), |(lowest, highest), entry| {
            (entry.1.min(lowest), entry.1.max(highest))
        });
        let scalars = [UChar, Char, UShort, Short, UInt, Int, ULong, Long];
        let base = base.filter(|base| base.is_integer()).and_then(Type::scalar);
        let scalar = base
            .or_else(|| holder(&scalars[if packed { 0 } else { 4 }..], lowest, highest))
            .unwrap_or(Scalar::integer(128, lowest < 0));
        if base.is_some() || holder(&[Int], lowest, highest).is_none() {
            for &(Name { symbol, span }, value) in enumerators {
                let value = Constant::from_bits(self.tree.types.fixed(scalar), value as u128);
                (self.scopes.ordinary).insert(symbol, Entity::Enumerator(value), span);
            }
        }
        let ty = Type {
            kind: Kind::Scalar(scalar),
            ..ty
        };
        if name.symbol != Symbol::EMPTY {
            self.scopes
                .tags
                .insert(name.symbol, (TagKind::Enum, ty), name.span);
        }
        ty
    }
}
