//! Attributes: the constant data on an op. Small ones are held in the [`Attr`] itself, and the
//! rest are interned in the module, so two attributes are equal exactly when `==` says so.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::def::EnumDef;
use crate::{Module, Symbol, Type, TypeKind};

/// The name of an attribute. Names are the same in every module, and sort as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub &'static str);

impl Name {
    /// A name known only at run time. Each distinct one is kept until the process ends, which
    /// is cheap because only IR text brings new names.
    pub fn intern(text: &str) -> Name {
        static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(name) = names.get(text) {
            return Name(name);
        }
        let name: &'static str = String::from(text).leak();
        names.insert(name);
        Name(name)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

pub type NamedAttr = (Name, Attr);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttrId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Unit,
    /// Sign-extended from the type's width, so `true` is -1. Make it with [`Attr::int`].
    Int(i64, Type),
    /// The bits of a float, in the type's own format.
    Float(u64, Type),
    Type(Type),
    String(Symbol),
    /// `@name`
    SymbolRef(Symbol),
    /// A bare word among the parameters of a dialect attribute.
    Keyword(Symbol),
    /// A case, or a set of flags.
    Enum(&'static EnumDef, u32),
    /// See [`Module::attr_data`].
    Compound(AttrId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrData {
    /// `[a, b]`
    Array(Vec<Attr>),
    /// `{a = 1, b}`, sorted by name.
    Dictionary(Vec<NamedAttr>),
    /// `array<i32: 1, 2>`
    DenseArray(Type, Vec<i64>),
    /// `dense<[1, 2]> : vector<2xi32>`, with a scalar for every lane.
    Elements(Type, Vec<Attr>),
    /// A string that is not UTF-8. Make it with [`Module::bytes_attr`].
    Bytes(Vec<u8>),
    /// `#llvm.loop_unroll<count = 4 : i32>`. One nested as `<…>` has an empty name.
    Dialect {
        name: Name,
        params: Vec<(Option<Name>, Attr)>,
    },
}

impl Attr {
    /// `value`, wrapped to the width of `ty`. An `index` keeps 64 bits.
    pub const fn int(value: i64, ty: Type) -> Attr {
        let unused = 64u32.saturating_sub(ty.element_bits(64));
        Attr::Int(value << unused >> unused, ty)
    }

    pub const fn bool(value: bool) -> Attr {
        Attr::int(value as i64, Type::I1)
    }

    /// `value`, rounded to `ty`.
    pub fn float(value: f64, ty: Type) -> Attr {
        let bits = match ty.kind() {
            TypeKind::Float(16) => nearest_half(value).to_bits().into(),
            TypeKind::Float(32) => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Attr::Float(bits, ty)
    }

    pub fn as_int(self) -> Option<i64> {
        match self {
            Attr::Int(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn as_float(self) -> Option<f64> {
        match self {
            Attr::Float(bits, Type::F16) => Some(half::f16::from_bits(bits as u16).to_f64()),
            Attr::Float(bits, Type::F32) => Some(f32::from_bits(bits as u32).into()),
            Attr::Float(bits, _) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The type of a number.
    pub fn number_type(self) -> Option<Type> {
        match self {
            Attr::Int(_, ty) | Attr::Float(_, ty) => Some(ty),
            _ => None,
        }
    }
}

impl Module {
    pub fn symbol(&mut self, text: &str) -> Symbol {
        self.strings.intern_str(text)
    }

    /// The symbol for `text`, if this module has one.
    pub fn find_symbol(&self, text: &str) -> Option<Symbol> {
        self.strings.find(text).map(Symbol)
    }

    pub fn str(&self, symbol: Symbol) -> &str {
        self.strings.get(symbol.0)
    }

    pub fn intern_attr(&mut self, mut data: AttrData) -> Attr {
        if let AttrData::Dictionary(entries) = &mut data {
            entries.sort_by_key(|entry| entry.0);
        }
        Attr::Compound(AttrId(self.compound_attrs.intern(data)))
    }

    pub fn attr_data(&self, attr: Attr) -> Option<&AttrData> {
        match attr {
            Attr::Compound(id) => Some(self.compound_attrs.get(id.0)),
            _ => None,
        }
    }

    pub fn string_attr(&mut self, text: &str) -> Attr {
        Attr::String(self.symbol(text))
    }

    /// A string attribute that may hold any bytes.
    pub fn bytes_attr(&mut self, bytes: &[u8]) -> Attr {
        match std::str::from_utf8(bytes) {
            Ok(text) => self.string_attr(text),
            Err(_) => self.intern_attr(AttrData::Bytes(bytes.to_vec())),
        }
    }

    pub fn attr_str(&self, attr: Attr) -> Option<&str> {
        match attr {
            Attr::String(symbol) => Some(self.str(symbol)),
            _ => None,
        }
    }

    pub fn attr_bytes(&self, attr: Attr) -> Option<&[u8]> {
        match self.attr_data(attr) {
            Some(AttrData::Bytes(bytes)) => Some(bytes),
            _ => self.attr_str(attr).map(str::as_bytes),
        }
    }

    pub fn attr_array(&self, attr: Attr) -> Option<&[Attr]> {
        match self.attr_data(attr)? {
            AttrData::Array(items) => Some(items),
            _ => None,
        }
    }

    pub fn attr_dense_array(&self, attr: Attr) -> Option<&[i64]> {
        match self.attr_data(attr)? {
            AttrData::DenseArray(_, items) => Some(items),
            _ => None,
        }
    }

    /// The entry `key` of a dictionary, or the parameter `key` of a dialect attribute.
    pub fn attr_entry(&self, attr: Attr, key: &str) -> Option<Attr> {
        match self.attr_data(attr)? {
            AttrData::Dictionary(entries) => entries
                .iter()
                .find(|(name, _)| name.0 == key)
                .map(|entry| entry.1),
            AttrData::Dialect { params, .. } => params
                .iter()
                .find(|(name, _)| name.is_some_and(|name| name.0 == key))
                .map(|param| param.1),
            _ => None,
        }
    }

    /// This module's form of `attr` of `source`.
    pub fn import_attr(&mut self, source: &Module, attr: Attr) -> Attr {
        match attr {
            Attr::Unit | Attr::Int(..) | Attr::Float(..) | Attr::Enum(..) => attr,
            Attr::Type(ty) => Attr::Type(self.import_type(source, ty)),
            Attr::String(text) => Attr::String(self.symbol(source.str(text))),
            Attr::SymbolRef(name) => Attr::SymbolRef(self.symbol(source.str(name))),
            Attr::Keyword(word) => Attr::Keyword(self.symbol(source.str(word))),
            Attr::Compound(id) => {
                let mut data = source.compound_attrs.get(id.0).clone();
                for part in data.parts_mut() {
                    *part = self.import_attr(source, *part);
                }
                self.intern_attr(data)
            }
        }
    }
}

impl AttrData {
    /// The attributes inside this one that may name something of a module.
    fn parts_mut(&mut self) -> Vec<&mut Attr> {
        match self {
            AttrData::Array(items) => items.iter_mut().collect(),
            AttrData::Dictionary(entries) => entries.iter_mut().map(|entry| &mut entry.1).collect(),
            AttrData::Dialect { params, .. } => {
                params.iter_mut().map(|param| &mut param.1).collect()
            }
            AttrData::DenseArray(..) | AttrData::Elements(..) | AttrData::Bytes(_) => Vec::new(),
        }
    }
}

/// The nearest `half`. The `half` crate looks at only the high word of a `double`, so this first
/// makes a `float` whose last bit tells whether anything was lost, which rounds as `value` does.
pub fn nearest_half(value: f64) -> half::f16 {
    let mut single = value as f32;
    if single.to_bits() & 1 == 0 {
        match value.partial_cmp(&single.into()) {
            Some(std::cmp::Ordering::Greater) => single = single.next_up(),
            Some(std::cmp::Ordering::Less) => single = single.next_down(),
            _ => {}
        }
    }
    half::f16::from_f32(single)
}
