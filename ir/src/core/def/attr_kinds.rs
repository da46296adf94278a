//! What may follow an attribute's name in a declaration: `u64`, `u32`, `bool` (a unit attribute
//! that is there or not), `Type`, `Attr` (anything), `Symbol` (a string), [`SymbolName`],
//! [`SymbolRef`], [`DenseI32`], an enum, `Option` of any of those, or [`OrDefault`].

use std::marker::PhantomData;

use super::{EnumAttr, EnumDef};
use crate::{Attr, AttrData, Module, Symbol, Type};

/// How `$attribute` is spelled in an op's format.
#[derive(Clone, Copy)]
pub enum AttrSyntax {
    /// As in a dictionary.
    Generic,
    /// The attribute's own name.
    Flag,
    /// A number with no type after it.
    Integer(Type),
    /// `@name`, though it is a string.
    SymbolName,
    /// `[1, 2]`
    DenseI32,
    /// The bare case, or flags with commas between them.
    Enum(&'static EnumDef),
}

#[derive(Clone, Copy)]
pub struct AttrShape {
    pub required: bool,
    /// Completes "must be …".
    pub description: &'static str,
    pub allows: fn(&Module, Attr) -> bool,
    pub syntax: AttrSyntax,
}

impl AttrShape {
    pub const fn required(
        description: &'static str,
        syntax: AttrSyntax,
        allows: fn(&Module, Attr) -> bool,
    ) -> AttrShape {
        AttrShape {
            required: true,
            description,
            allows,
            syntax,
        }
    }

    pub const fn optional(self) -> AttrShape {
        AttrShape {
            required: false,
            ..self
        }
    }
}

/// How an attribute looks to an accessor and to a builder.
pub trait AttrKind {
    const SHAPE: AttrShape;
    type Value<'a>;
    /// May panic on an attribute that [`Self::SHAPE`] does not allow.
    fn read(module: &Module, attr: Option<Attr>) -> Self::Value<'_>;
    fn write(module: &mut Module, value: Self::Value<'_>) -> Option<Attr>;
}

/// The name that an op defines.
pub enum SymbolName {}
/// The name of a function or global.
pub enum SymbolRef {}
/// `array<i32: …>`
pub enum DenseI32 {}
/// An enum that is left out when it has its default value.
pub struct OrDefault<E>(PhantomData<E>);

macro_rules! inline_kinds {
    ($($kind:ty as $value:ty, $description:literal, $syntax:expr,
       $pattern:pat => $read:expr, |$input:ident| $write:expr;)*) => {$(
        impl AttrKind for $kind {
            const SHAPE: AttrShape = AttrShape::required($description, $syntax, |_, attr| {
                #[allow(unused_variables)]
                let allowed = matches!(Some(attr), Some($pattern));
                allowed
            });
            type Value<'a> = $value;

            #[inline]
            fn read(_: &Module, attr: Option<Attr>) -> $value {
                match attr {
                    Some($pattern) => $read,
                    _ => unreachable!("a verified op has {} here", $description),
                }
            }

            fn write(_: &mut Module, $input: $value) -> Option<Attr> {
                Some($write)
            }
        }
    )*};
}

inline_kinds! {
    u64 as u64, "an i64", AttrSyntax::Integer(Type::I64),
        Attr::Int(value, Type::I64) => value as u64, |value| Attr::Int(value as i64, Type::I64);
    u32 as u32, "an i32", AttrSyntax::Integer(Type::I32),
        Attr::Int(value, Type::I32) => value as u32, |value| Attr::int(value.into(), Type::I32);
    Type as Type, "a type", AttrSyntax::Generic, Attr::Type(ty) => ty, |ty| Attr::Type(ty);
    Attr as Attr, "an attribute", AttrSyntax::Generic, attr => attr, |attr| attr;
    Symbol as Symbol, "a string", AttrSyntax::Generic,
        Attr::String(text) => text, |text| Attr::String(text);
    SymbolName as Symbol, "a string", AttrSyntax::SymbolName,
        Attr::String(name) => name, |name| Attr::String(name);
    SymbolRef as Symbol, "a symbol reference", AttrSyntax::Generic,
        Attr::SymbolRef(name) => name, |name| Attr::SymbolRef(name);
}

impl AttrKind for bool {
    const SHAPE: AttrShape =
        AttrShape::required("a unit attribute", AttrSyntax::Flag, |_, attr| {
            attr == Attr::Unit
        })
        .optional();
    type Value<'a> = bool;

    fn read(_: &Module, attr: Option<Attr>) -> bool {
        attr.is_some()
    }

    fn write(_: &mut Module, value: bool) -> Option<Attr> {
        value.then_some(Attr::Unit)
    }
}

impl AttrKind for DenseI32 {
    const SHAPE: AttrShape =
        AttrShape::required("an array of i32", AttrSyntax::DenseI32, |module, attr| {
            matches!(
                module.attr_data(attr),
                Some(AttrData::DenseArray(Type::I32, _))
            )
        });
    type Value<'a> = &'a [i64];

    fn read(module: &Module, attr: Option<Attr>) -> &[i64] {
        attr.and_then(|attr| module.attr_dense_array(attr))
            .expect("a verified op has an array here")
    }

    fn write(module: &mut Module, items: &[i64]) -> Option<Attr> {
        Some(module.intern_attr(AttrData::DenseArray(Type::I32, items.to_vec())))
    }
}

impl<E: EnumAttr> AttrKind for E {
    const SHAPE: AttrShape = AttrShape::required(
        E::DEF.name,
        AttrSyntax::Enum(E::DEF),
        |_, attr| matches!(attr, Attr::Enum(def, _) if def == E::DEF),
    );
    type Value<'a> = E;

    #[inline]
    fn read(_: &Module, attr: Option<Attr>) -> E {
        match attr {
            Some(Attr::Enum(_, number)) => E::from_number(number),
            _ => unreachable!("a verified op has a {} here", E::DEF.name),
        }
    }

    fn write(_: &mut Module, value: E) -> Option<Attr> {
        Some(value.to_attr())
    }
}

impl<K: AttrKind> AttrKind for Option<K> {
    const SHAPE: AttrShape = K::SHAPE.optional();
    type Value<'a> = Option<K::Value<'a>>;

    fn read(module: &Module, attr: Option<Attr>) -> Self::Value<'_> {
        attr.map(|attr| K::read(module, Some(attr)))
    }

    fn write(module: &mut Module, value: Self::Value<'_>) -> Option<Attr> {
        K::write(module, value?)
    }
}

impl<E: EnumAttr + Default + PartialEq> AttrKind for OrDefault<E> {
    const SHAPE: AttrShape = <E as AttrKind>::SHAPE.optional();
    type Value<'a> = E;

    fn read(module: &Module, attr: Option<Attr>) -> E {
        <Option<E>>::read(module, attr).unwrap_or_default()
    }

    fn write(_: &mut Module, value: E) -> Option<Attr> {
        (value != E::default()).then(|| value.to_attr())
    }
}
