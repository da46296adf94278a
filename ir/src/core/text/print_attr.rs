//! Prints types and attributes.

use super::Printer;
use super::parser::is_word;
use crate::def::{AttrDef, AttrSyntax, EnumDef};
use crate::{Attr, AttrData, NamedAttr, Op, Symbol, Type, TypeData};

impl Printer<'_> {
    pub fn ty(&mut self, ty: Type) {
        match self.module.type_data(ty) {
            None => self.display(ty),
            Some(TypeData::Function { params, results }) => self.function_type(params, results),
            Some(TypeData::LlvmFunction {
                result,
                params,
                variadic,
            }) => {
                self.write("!llvm.func<");
                self.type_in_llvm_type(*result);
                self.write(" (");
                self.list(params, |p, &param| p.type_in_llvm_type(param));
                if *variadic {
                    self.write(if params.is_empty() { "..." } else { ", ..." });
                }
                self.write(")>");
            }
            Some(TypeData::Array { len, element }) => {
                self.display(format_args!("!llvm.array<{len} x "));
                self.type_in_llvm_type(*element);
                self.write(">");
            }
            Some(TypeData::Struct {
                name,
                fields,
                packed,
            }) => {
                self.write("!llvm.struct<");
                if let Some(name) = name {
                    self.string(name.as_bytes());
                    self.write(", ");
                }
                self.write(if *packed { "packed (" } else { "(" });
                self.list(fields, |p, &field| p.type_in_llvm_type(field));
                self.write(")>");
            }
            Some(TypeData::Opaque(text)) => self.display(format_args!("!{text}")),
        }
    }

    /// Inside an llvm type, MLIR leaves out the `!llvm.` of others.
    fn type_in_llvm_type(&mut self, ty: Type) {
        let start = self.out.len();
        self.ty(ty);
        if self.out[start..].starts_with("!llvm.") {
            self.out.replace_range(start..start + "!llvm.".len(), "");
        }
    }

    pub fn types(&mut self, types: &[Type]) {
        self.list(types, |p, &ty| p.ty(ty));
    }

    /// `(i32, f32) -> f32`
    pub fn function_type(&mut self, params: &[Type], results: &[Type]) {
        self.write("(");
        self.types(params);
        self.write(") -> ");
        self.result_types(results);
    }

    /// One type alone, unless it is a function's, or else in parentheses.
    pub fn result_types(&mut self, types: &[Type]) {
        let is_function = |ty| matches!(self.module.type_data(ty), Some(TypeData::Function { .. }));
        let bare = types.len() == 1 && !is_function(types[0]);
        self.write(if bare { "" } else { "(" });
        self.types(types);
        self.write(if bare { "" } else { ")" });
    }

    /// `@name`
    pub fn symbol(&mut self, name: Symbol) {
        self.write("@");
        self.word_or_string(self.module.str(name));
    }

    fn word_or_string(&mut self, text: &str) {
        if is_word(text) {
            self.write(text)
        } else {
            self.string(text.as_bytes())
        }
    }

    pub fn string(&mut self, bytes: &[u8]) {
        self.write("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.write("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte.into()),
                _ => self.display(format_args!("\\{byte:02X}")),
            }
        }
        self.write("\"");
    }

    pub fn attr(&mut self, attr: Attr) {
        match attr {
            Attr::Unit => self.write("unit"),
            Attr::Int(_, Type::I1) => self.number(attr),
            Attr::Int(_, ty) | Attr::Float(_, ty) => {
                self.number(attr);
                self.write(" : ");
                self.ty(ty);
            }
            Attr::Type(ty) => self.ty(ty),
            Attr::String(text) => self.string(self.module.str(text).as_bytes()),
            Attr::SymbolRef(name) => self.symbol(name),
            Attr::Keyword(word) => self.write(self.module.str(word)),
            Attr::Enum(def, number) if def.prefix.is_empty() => {
                self.attr(Attr::int(number.into(), Type::I64))
            }
            Attr::Enum(def, number) => {
                self.write(def.prefix);
                self.enum_case(def, number);
                self.write(">");
            }
            Attr::Compound(_) => self
                .module
                .attr_data(attr)
                .into_iter()
                .for_each(|data| self.compound(data)),
        }
    }

    fn compound(&mut self, data: &AttrData) {
        match data {
            AttrData::Array(items) => {
                self.write("[");
                self.list(items, |p, &item| p.attr(item));
                self.write("]");
            }
            AttrData::Dictionary(entries) => self.dictionary(entries),
            AttrData::DenseArray(ty, items) => {
                self.display(format_args!(
                    "array<{ty}{}",
                    if items.is_empty() { "" } else { ": " }
                ));
                self.list(items, Self::display);
                self.write(">");
            }
            AttrData::Elements(ty, lanes) => {
                if lanes.iter().all(|&lane| lane == lanes[0]) {
                    self.write("dense<");
                    self.number(lanes[0]);
                } else {
                    self.write("dense<[");
                    self.list(lanes, |p, &lane| p.number(lane));
                    self.write("]");
                }
                self.display(format_args!("> : {ty}"));
            }
            AttrData::Bytes(bytes) => self.string(bytes),
            AttrData::Dialect { name, params } => {
                if !name.0.is_empty() {
                    self.display(format_args!("#{name}"));
                }
                self.write("<");
                self.list(params, |p, &(key, value)| {
                    if let Some(key) = key {
                        p.display(format_args!("{key} = "));
                    }
                    p.attr(value);
                });
                self.write(">");
            }
        }
    }

    /// `{a = 1 : i64, b}`
    pub fn dictionary<'a>(&mut self, entries: impl IntoIterator<Item = &'a NamedAttr>) {
        self.write("{");
        self.list(entries, |p, &(name, value)| {
            p.word_or_string(name.0);
            if value != Attr::Unit {
                p.write(" = ");
                p.attr(value);
            }
        });
        self.write("}");
    }

    /// A number without its type. A float is in decimal if that reads back exactly.
    pub fn number(&mut self, attr: Attr) {
        match (attr, attr.as_float()) {
            (Attr::Int(value, Type::I1), _) => self.display(value != 0),
            (Attr::Int(value, _), _) => self.display(value),
            (Attr::Float(bits, ty), Some(value)) => {
                let text = if ty == Type::F64 {
                    format!("{value:?}")
                } else {
                    format!("{:?}", value as f32)
                };
                let exact = text.parse().is_ok_and(|read| Attr::float(read, ty) == attr);
                if !exact || !value.is_finite() {
                    self.display(format_args!("0x{bits:X}"));
                } else if text.contains('.') {
                    self.write(&text);
                } else {
                    self.write(&text.replace('e', ".0e"));
                }
            }
            _ => self.attr(attr),
        }
    }

    /// The bare keyword of a case, or those of a set of flags.
    pub fn enum_case(&mut self, def: &EnumDef, number: u32) {
        self.list(def.keywords(number), Self::write);
    }

    /// The attribute as `$name` in a format prints it; nothing if `op` lacks it.
    pub fn declared_attr(&mut self, op: Op, declared: &AttrDef) {
        let Some(attr) = self.module.attr(op, declared.name) else {
            return;
        };
        match (declared.shape.syntax, attr) {
            (AttrSyntax::Flag, _) => self.write(declared.name.0),
            (AttrSyntax::Integer(_), _) => self.number(attr),
            (AttrSyntax::SymbolName, Attr::String(name)) => self.symbol(name),
            (AttrSyntax::Enum(_), Attr::Enum(def, number)) => self.enum_case(def, number),
            (AttrSyntax::DenseI32, _) => {
                self.write("[");
                self.list(
                    self.module.attr_dense_array(attr).unwrap_or_default(),
                    Self::display,
                );
                self.write("]");
            }
            _ => self.attr(attr),
        }
    }
}
