//! The words that start a declaration.

use kiln_ir::{AddressSpace, Span};

use super::{Parse, Parser};
use crate::extensions::foreign_type;
use crate::keyword::Keyword;
use crate::names::Symbol;
use crate::sema::{Attributes, Declaration, Name, StorageClass, TagKind};
use crate::token::{Token, TokenKind};
use crate::types::{AccessQualifier, Handle, Kind, Qualifiers, Scalar, Type};

/// The words that together name one type, such as `unsigned long int`.
#[derive(Default)]
struct TypeSpecifiers {
    /// `void`, `float`, a typedef, a struct, or anything else that stands alone.
    whole: Option<Type>,
    /// The width that `char`, `short` or `long` gives.
    bits: Option<u32>,
    signed: Option<bool>,
    has_int: bool,
    conflict: bool,
}

impl TypeSpecifiers {
    fn has_integer_word(&self) -> bool {
        self.bits.is_some() || self.signed.is_some() || self.has_int
    }

    fn is_empty(&self) -> bool {
        self.whole.is_none() && !self.has_integer_word()
    }

    fn set_whole(&mut self, ty: impl Into<Type>) {
        self.conflict |= self.whole.replace(ty.into()).is_some();
    }

    /// False if the keyword names no type.
    fn add(&mut self, keyword: Keyword) -> bool {
        match keyword {
            Keyword::Void => self.set_whole(Kind::Void),
            Keyword::Bool => self.set_whole(Scalar::Bool),
            Keyword::Half => self.set_whole(Scalar::Half),
            Keyword::Float => self.set_whole(Scalar::Float),
            Keyword::Double => self.set_whole(Scalar::Double),
            Keyword::Char => self.conflict |= self.bits.replace(8).is_some(),
            Keyword::Short => self.conflict |= self.bits.replace(16).is_some(),
            Keyword::Long if self.bits == Some(64) => self.bits = Some(128),
            Keyword::Long => self.conflict |= self.bits.replace(64).is_some(),
            Keyword::Int128 => self.conflict |= self.bits.replace(128).is_some(),
            Keyword::Int => self.conflict |= std::mem::replace(&mut self.has_int, true),
            Keyword::Signed | Keyword::Unsigned => {
                self.conflict |= self.signed.replace(keyword == Keyword::Signed).is_some();
            }
            _ => return false,
        }
        true
    }

    fn ty(&self) -> Option<Type> {
        let integer =
            || Scalar::integer(self.bits.unwrap_or(32), self.signed.unwrap_or(true)).into();
        let conflict = self.conflict || self.whole.is_some() && self.has_integer_word();
        (!conflict).then(|| self.whole.unwrap_or_else(integer))
    }
}

fn starts_type(keyword: Keyword) -> bool {
    use Keyword::*;
    TypeSpecifiers::default().add(keyword)
        || matches!(
            keyword,
            Struct
                | Union
                | Enum
                | Typeof
                | AutoType
                | Const
                | Volatile
                | Restrict
                | Global
                | Local
                | Constant
                | Private
                | Generic
                | ReadOnly
                | WriteOnly
                | ReadWrite
                | Typedef
                | Extern
                | Static
                | Auto
                | Register
                | Inline
                | NoReturn
                | Kernel
                | Attribute
                | Alignas
        )
}

impl Parser<'_> {
    pub(super) fn starts_type(&mut self, token: Token) -> bool {
        match token.kind {
            TokenKind::Keyword(keyword) => starts_type(keyword),
            TokenKind::Identifier => self.sema.typedef(token.symbol).is_some(),
            _ => false,
        }
    }

    /// Whether an undeclared name comes next, used as a type would be.
    pub(super) fn at_unknown_type(&mut self) -> bool {
        self.peek().kind == TokenKind::Identifier
            && self.peek_at(1).kind == TokenKind::Identifier
            && self.sema.lookup(self.peek().symbol).is_none()
    }

    /// Adds the next word to `ty` if it is a qualifier or an address space.
    pub(super) fn qualifier(&mut self, ty: &mut Type) -> bool {
        let token = self.peek();
        let (qualifier, space) = match token.kind {
            TokenKind::Keyword(Keyword::Const) => (Qualifiers::CONST, None),
            TokenKind::Keyword(Keyword::Volatile) => (Qualifiers::VOLATILE, None),
            TokenKind::Keyword(Keyword::Restrict) => (Qualifiers::RESTRICT, None),
            TokenKind::Keyword(Keyword::Global) => (Qualifiers::NONE, Some(AddressSpace::Global)),
            TokenKind::Keyword(Keyword::Local) => (Qualifiers::NONE, Some(AddressSpace::Local)),
            TokenKind::Keyword(Keyword::Constant) => {
                (Qualifiers::NONE, Some(AddressSpace::Constant))
            }
            TokenKind::Keyword(Keyword::Private) => (Qualifiers::NONE, Some(AddressSpace::Private)),
            TokenKind::Keyword(Keyword::Generic) => (Qualifiers::NONE, Some(AddressSpace::Generic)),
            _ => return false,
        };
        self.next();
        self.qualify(ty, qualifier, space, token.span);
        true
    }

    fn qualify(
        &mut self,
        ty: &mut Type,
        qualifiers: Qualifiers,
        space: Option<AddressSpace>,
        span: Span,
    ) {
        if ty.space.zip(space).is_some_and(|(old, new)| old != new) {
            self.sema
                .diagnostics
                .error(span, "a type can have only one address space");
        }
        ty.qualifiers = ty.qualifiers | qualifiers;
        ty.space = space.or(ty.space);
    }

    /// What all the declarators of one declaration share. Its name is still empty.
    pub(super) fn specifiers(&mut self) -> Parse<Declaration> {
        let start = self.peek().span;
        let name = Name {
            symbol: Symbol::EMPTY,
            span: start,
        };
        // Until the end, `ty` only gathers the qualifiers.
        let mut shared = Declaration {
            name,
            ty: Kind::Void.into(),
            class: None,
            attributes: Attributes::default(),
        };
        let mut words = TypeSpecifiers::default();
        let mut access = None;
        while self.qualifier(&mut shared.ty)
            || self.specifier(&mut shared, &mut words, &mut access)?
        {}
        if words.is_empty() {
            return self.expected("a type");
        }
        let span = self.since(start);
        let Some(mut ty) = words.ty() else {
            return self.fail(span, "these words do not make one type");
        };
        self.qualify(&mut ty, shared.ty.qualifiers, shared.ty.space, span);
        let space = shared.attributes.space.map(AddressSpace::memory);
        self.qualify(&mut ty, Qualifiers::NONE, space, span);
        match (access, ty.kind) {
            (Some(access), Kind::Handle(Handle::Image(image, _))) => {
                ty.kind = Kind::Handle(Handle::Image(image, access))
            }
            (Some(_), _) => {
                ty = self
                    .sema
                    .bad_type(span, ty, "only an image can have an access qualifier")
            }
            (None, _) => {}
        }
        Ok(Declaration {
            ty,
            name: Name { span, ..name },
            ..shared
        })
    }

    /// Takes one specifier, if one comes next.
    fn specifier(
        &mut self,
        shared: &mut Declaration,
        words: &mut TypeSpecifiers,
        access: &mut Option<AccessQualifier>,
    ) -> Parse<bool> {
        let token = self.peek();
        let keyword = match token.kind {
            TokenKind::Keyword(keyword) if starts_type(keyword) => keyword,
            TokenKind::Identifier if words.is_empty() => {
                let known = self.sema.typedef(token.symbol);
                if known.is_none()
                    && let Some(what) = foreign_type(token.spelling(self.sema.names))
                {
                    return self.unsupported(&what);
                }
                let ty = known.unwrap_or_else(|| {
                    let message = format!("unknown type `{}`", token.spelling(self.sema.names));
                    self.sema.diagnostics.error(token.span, message);
                    Kind::Invalid.into()
                });
                words.set_whole(ty);
                self.next();
                return Ok(true);
            }
            _ => return Ok(false),
        };
        if keyword == Keyword::Attribute {
            return self.attributes(&mut shared.attributes).map(|()| true);
        }
        self.next();
        let mut class = None;
        match keyword {
            Keyword::Struct => words.set_whole(self.tagged(TagKind::Struct)?),
            Keyword::Union => words.set_whole(self.tagged(TagKind::Union)?),
            Keyword::Enum => words.set_whole(self.tagged(TagKind::Enum)?),
            Keyword::Typeof => words.set_whole(self.parenthesised(Self::type_of)?),
            Keyword::AutoType => {
                words.set_whole(Kind::Void);
                shared.attributes.infers_type = true;
            }
            Keyword::Alignas if self.starts_type(self.peek_at(1)) => {
                let ty = self.parenthesised(Self::type_name)?;
                shared.attributes.align = Some(self.sema.tree.types.align(ty));
            }
            Keyword::Alignas => {
                shared.attributes.align = Some(self.parenthesised(Self::alignment)?)
            }
            Keyword::ReadOnly => *access = Some(AccessQualifier::ReadOnly),
            Keyword::WriteOnly => *access = Some(AccessQualifier::WriteOnly),
            Keyword::ReadWrite => *access = Some(AccessQualifier::ReadWrite),
            Keyword::Typedef => class = Some(StorageClass::Typedef),
            Keyword::Extern => class = Some(StorageClass::Extern),
            Keyword::Static => class = Some(StorageClass::Static),
            Keyword::Inline => shared.attributes.inline = true,
            Keyword::Kernel => shared.attributes.kernel = true,
            // `auto`, `register` and `_Noreturn` name no type, and change nothing.
            _ => _ = words.add(keyword),
        }
        if class.is_some() && std::mem::replace(&mut shared.class, class).is_some() {
            self.sema
                .diagnostics
                .error(token.span, "a declaration can have only one storage class");
        }
        Ok(true)
    }

    /// The type of an expression has no address space, so that it can declare a variable.
    fn type_of(&mut self) -> Parse<Type> {
        if self.starts_type(self.peek()) {
            return self.type_name();
        }
        let expression = self.expression()?;
        Ok(Type {
            space: None,
            ..self.sema.ty(expression)
        })
    }
}
