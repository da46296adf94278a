//! The types of handles, and what each may hold.

use kiln_ir::{Attr, Module, Type, TypeData};

use crate::handles::Item;

/// What a handle is a list of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Op,
    Value,
    Param,
}

impl Kind {
    pub fn description(self) -> &'static str {
        match self {
            Kind::Op => "an op handle",
            Kind::Value => "a value handle",
            Kind::Param => "a parameter",
        }
    }
}

#[derive(Clone, Copy)]
pub enum HandleType<'m> {
    /// `!transform.any_op`, `!transform.any_value` or `!transform.any_param`.
    Any(Kind),
    /// `!transform.op<"cir.loop">`
    Named(&'m str),
    /// `!transform.param<i64>`
    Integer(Type),
    /// `!transform.type`
    Type,
}

impl<'m> HandleType<'m> {
    pub fn of(script: &'m Module, ty: Type) -> Option<HandleType<'m>> {
        let TypeData::Opaque(text) = script.type_data(ty)? else {
            return None;
        };
        let text = text.strip_prefix("transform.")?;
        let (name, parameter) = match text.split_once('<') {
            Some((name, rest)) => (name, rest.strip_suffix('>')?.trim()),
            None => (text, ""),
        };
        Some(match (name, parameter) {
            ("any_op", "") => HandleType::Any(Kind::Op),
            ("any_value", "") => HandleType::Any(Kind::Value),
            ("any_param", "") => HandleType::Any(Kind::Param),
            ("type", "") => HandleType::Type,
            ("op", _) => HandleType::Named(parameter.strip_prefix('"')?.strip_suffix('"')?),
            ("param", _) => {
                let bits = parameter.strip_prefix('i')?.parse().ok();
                HandleType::Integer(Type::int(bits.filter(|bits| (1..=64).contains(bits))?))
            }
            _ => return None,
        })
    }

    pub fn kind(self) -> Kind {
        match self {
            HandleType::Any(kind) => kind,
            HandleType::Named(_) => Kind::Op,
            HandleType::Integer(_) | HandleType::Type => Kind::Param,
        }
    }

    /// `item` must be of this type's kind.
    pub fn holds(self, payload: &Module, item: Item) -> bool {
        match (self, item) {
            (HandleType::Named(name), Item::Op(op)) => payload.def(op).name == name,
            (HandleType::Integer(wanted), Item::Param(Attr::Int(_, ty))) => ty == wanted,
            (HandleType::Any(_), _) | (HandleType::Type, Item::Param(Attr::Type(_))) => true,
            _ => false,
        }
    }
}
