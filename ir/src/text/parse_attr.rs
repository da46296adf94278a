//! Parses types and attributes.

use super::{ParseResult, Parser};
use crate::def::{AttrDef, AttrSyntax, EnumDef};
use crate::{AddressSpace, Attr, AttrData, Name, NamedAttr, OpDef, OpState, Type, TypeData};

/// The llvm types that need no `!llvm.` inside another.
const LLVM_TYPES: [&str; 6] = ["ptr", "void", "array", "struct", "func", "target"];

impl<'t> Parser<'t> {
    pub fn ty(&mut self) -> ParseResult<Type> {
        self.nested(|p| {
            let start = p.mark();
            if p.at("(") {
                let (params, results) = p.function_type()?;
                return Ok(p.module.function_type(&params, &results));
            }
            if p.eat("!") {
                return p.dialect_type(start);
            }
            let word = p.word().unwrap_or_default();
            let width = word
                .strip_prefix('i')
                .and_then(|digits| digits.parse().ok());
            match (word, width) {
                (_, Some(bits @ 1..=Type::MAX_PAYLOAD)) => Ok(Type::int(bits)),
                ("f16", _) => Ok(Type::F16),
                ("f32", _) => Ok(Type::F32),
                ("f64", _) => Ok(Type::F64),
                ("index", _) => Ok(Type::INDEX),
                ("vector", _) => p.vector_type(start),
                ("", _) => p.error_from(start, "expected a type"),
                _ => p.error_from(
                    start,
                    format!("expected a type, and Kiln has none called '{word}'"),
                ),
            }
        })
    }

    /// `count` types with commas between them.
    pub fn counted_types(&mut self, count: usize) -> ParseResult<Vec<Type>> {
        let mut types = Vec::new();
        for index in 0..count {
            if index > 0 {
                self.expect(",")?;
            }
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// `(i32, f32) -> f32`, as the parameters and the results.
    pub fn function_type(&mut self) -> ParseResult<(Vec<Type>, Vec<Type>)> {
        let params = self.delimited("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok((params, self.result_types()?))
    }

    /// One type alone, or any number in parentheses.
    pub fn result_types(&mut self) -> ParseResult<Vec<Type>> {
        if self.at("(") {
            self.delimited("(", ")", Self::ty)
        } else {
            Ok(vec![self.ty()?])
        }
    }

    /// `4 x` or `4x`.
    fn length(&mut self) -> ParseResult<u64> {
        let length = self.integer()?;
        if !self.rest().starts_with('x') {
            return self.error("expected 'x'");
        }
        self.position += 1;
        Ok(length)
    }

    fn vector_type(&mut self, start: usize) -> ParseResult<Type> {
        self.expect("<")?;
        let (lanes, element) = (self.length()?, self.ty()?);
        self.expect(">")?;
        if element.is_vector()
            || !(element.is_integer() || element.is_float() || element.is_pointer())
        {
            return self.error_from(start, "a vector holds integers, floats or pointers");
        }
        match u32::try_from(lanes) {
            Ok(lanes @ 1..=Type::MAX_LANES) => Ok(element.vector(lanes)),
            _ => self.error_from(
                start,
                format!("a vector has 1 to {} lanes", Type::MAX_LANES),
            ),
        }
    }

    fn dialect_type(&mut self, start: usize) -> ParseResult<Type> {
        let name = self.word()?;
        if let Some(&aliased) = self.type_aliases.get(name) {
            return Ok(aliased);
        }
        match name.split_once('.') {
            Some(("llvm", kind)) => self.llvm_type(kind),
            Some(("cir", "label")) => Ok(Type::LABEL),
            Some(("cir", "ptr")) => {
                self.expect("<")?;
                let space = AddressSpace::ALL
                    .into_iter()
                    .find(|space| self.eat(space.keyword()));
                let Some(space) = space else {
                    return self.error("expected an address space");
                };
                self.expect(">")?;
                Ok(Type::ptr(space))
            }
            Some((dialect, kind)) => self.opaque_type(dialect, kind),
            None => self.error_from(start, format!("the type '!{name}' is not defined")),
        }
    }

    fn opaque_type(&mut self, dialect: &str, kind: &str) -> ParseResult<Type> {
        let start = self.position;
        if self.text[start..].starts_with('<') {
            self.skip_balanced('<', '>')?;
        }
        let text = format!("{dialect}.{kind}{}", &self.text[start..self.position]);
        Ok(self.module.intern_type(TypeData::Opaque(text)))
    }

    fn type_in_llvm_type(&mut self) -> ParseResult<Type> {
        match LLVM_TYPES.into_iter().find(|kind| self.eat(kind)) {
            Some(kind) => self.nested(|p| p.llvm_type(kind)),
            None => self.ty(),
        }
    }

    fn llvm_type(&mut self, kind: &str) -> ParseResult<Type> {
        let data = match kind {
            "void" => return Ok(Type::VOID),
            "ptr" if !self.eat("<") => return Ok(Type::llvm_ptr(0)),
            "ptr" => {
                let space: u16 = self.integer()?;
                self.expect(">")?;
                return Ok(Type::llvm_ptr(space.into()));
            }
            "array" => {
                self.expect("<")?;
                TypeData::Array {
                    len: self.length()?,
                    element: self.type_in_llvm_type()?,
                }
            }
            "struct" => {
                self.expect("<")?;
                let mut name = None;
                if self.at("\"") {
                    name = Some(self.word_or_string()?.into_owned());
                    self.expect(",")?;
                }
                let packed = self.eat("packed");
                let fields = self.delimited("(", ")", Self::type_in_llvm_type)?;
                TypeData::Struct {
                    name,
                    fields,
                    packed,
                }
            }
            "func" => {
                self.expect("<")?;
                let result = self.type_in_llvm_type()?;
                let params = self.delimited("(", ")", |p| {
                    if p.eat("...") {
                        Ok(None)
                    } else {
                        p.type_in_llvm_type().map(Some)
                    }
                })?;
                let variadic = params.contains(&None);
                TypeData::LlvmFunction {
                    result,
                    params: params.into_iter().flatten().collect(),
                    variadic,
                }
            }
            _ => return self.opaque_type("llvm", kind),
        };
        self.expect(">")?;
        Ok(self.module.intern_type(data))
    }

    pub fn attr(&mut self) -> ParseResult<Attr> {
        self.nested(|p| {
            let data = match p.rest().bytes().next() {
                Some(b'"') => return p.string().map(|bytes| p.module.bytes_attr(&bytes)),
                Some(b'@') => return p.symbol().map(Attr::SymbolRef),
                Some(b'#') => return p.hash_attr(),
                Some(b'-' | b'0'..=b'9') => return p.typed_number(),
                Some(b'[') => AttrData::Array(p.delimited("[", "]", Self::attr)?),
                Some(b'{') => AttrData::Dictionary(p.dictionary(None)?),
                Some(b'<') => p.dialect_attr(Name(""))?,
                _ if p.eat("unit") => return Ok(Attr::Unit),
                _ if p.eat("true") => return Ok(Attr::bool(true)),
                _ if p.eat("false") => return Ok(Attr::bool(false)),
                _ if p.eat("array") => p.dense_array()?,
                _ if p.eat("dense") => p.elements()?,
                _ => return p.ty().map(Attr::Type),
            };
            Ok(p.module.intern_attr(data))
        })
    }

    /// The text of a number, whose meaning depends on a type that comes later.
    fn number_text(&mut self) -> (usize, &'t str) {
        let start = self.mark();
        self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+'));
        (start, &self.text[start..self.position])
    }

    fn number_of_type(&self, (start, text): (usize, &str), ty: Type) -> ParseResult<Attr> {
        let bits = ty.element_bits(64).min(64);
        let integer = match (text, text.strip_prefix("0x")) {
            ("true", _) => Some(1),
            ("false", _) => Some(0),
            (_, Some(digits)) if digits.starts_with(['-', '+']) => None,
            (_, Some(digits)) => i128::from_str_radix(digits, 16).ok(),
            _ => text.parse().ok(),
        };
        // An attribute holds 64 bits, and a wider type takes its sign from them.
        let end = 1 << (bits - u32::from(ty.element_bits(64) > 64));
        let integer = integer.filter(|value| (-(1 << (bits - 1))..end).contains(value));
        let attr = match integer {
            _ if ty.is_vector() => None,
            Some(value) if ty.is_integer() => Some(Attr::int(value as i64, ty)),
            Some(value) if ty.is_float() && text.starts_with("0x") => {
                Some(Attr::Float(value as u64, ty))
            }
            _ if ty.is_float() && text.contains('.') => {
                text.parse().ok().map(|value| Attr::float(value, ty))
            }
            _ => None,
        };
        attr.map_or_else(
            || self.error_from(start, format!("'{text}' is no constant of type {ty}")),
            Ok,
        )
    }

    /// A number with no type after it.
    pub fn number(&mut self, ty: Type) -> ParseResult<Attr> {
        let text = self.number_text();
        self.number_of_type(text, ty)
    }

    fn typed_number(&mut self) -> ParseResult<Attr> {
        let text = self.number_text();
        let default = if text.1.contains('.') {
            Type::F64
        } else {
            Type::I64
        };
        let ty = if self.eat(":") { self.ty()? } else { default };
        self.number_of_type(text, ty)
    }

    fn dense_array(&mut self) -> ParseResult<AttrData> {
        self.expect("<")?;
        let start = self.mark();
        let ty = self.ty()?;
        if !ty.is_integer() || ty.is_vector() {
            return self.error_from(start, "an 'array' holds integers");
        }
        let items = if self.eat(">") {
            Vec::new()
        } else {
            self.delimited(":", ">", Self::integer)?
        };
        Ok(AttrData::DenseArray(ty, items))
    }

    fn elements(&mut self) -> ParseResult<AttrData> {
        let start = self.mark();
        self.expect("<")?;
        let is_splat = !self.at("[");
        let mut texts = if is_splat {
            vec![self.number_text()]
        } else {
            self.delimited("[", "]", |p| Ok(p.number_text()))?
        };
        self.expect(">")?;
        self.expect(":")?;
        let ty = self.ty()?;
        if is_splat {
            texts = texts.repeat(ty.lanes() as usize);
        }
        if !ty.is_vector() || texts.len() != ty.lanes() as usize {
            return self.error_from(
                start,
                "'dense' needs a vector type with a lane for each number",
            );
        }
        let lanes = texts
            .into_iter()
            .map(|text| self.number_of_type(text, ty.element()));
        Ok(AttrData::Elements(ty, lanes.collect::<ParseResult<_>>()?))
    }

    /// `#alias` or `#dialect.name<…>`.
    fn hash_attr(&mut self) -> ParseResult<Attr> {
        let start = self.mark();
        self.expect("#")?;
        let name = self.word()?;
        if let Some(&aliased) = self.attr_aliases.get(name) {
            return Ok(aliased);
        }
        if !self.at("<") {
            return self.error_from(start, format!("the attribute '#{name}' is not defined"));
        }
        let data = self.dialect_attr(Name::intern(name))?;
        Ok(self.module.intern_attr(data))
    }

    fn dialect_attr(&mut self, name: Name) -> ParseResult<AttrData> {
        let params = self.delimited("<", ">", |p| {
            let start = p.mark();
            let key = p.word().ok().filter(|_| p.eat("=")).map(Name::intern);
            if key.is_none() {
                p.position = start;
            }
            let start = p.mark();
            let value = p.attr().or_else(|error| {
                p.position = start;
                let word = p.keyword().map_err(|_| error)?;
                ParseResult::Ok(Attr::Keyword(p.module.symbol(word)))
            })?;
            Ok((key, value))
        })?;
        Ok(AttrData::Dialect { name, params })
    }

    /// A word. `distinct[0]<>` and `loc(…)` count as words, as Kiln only passes them on.
    fn keyword(&mut self) -> ParseResult<&'t str> {
        let start = self.mark();
        match self.word()? {
            "distinct" if self.at("[") => {
                self.skip_balanced('[', ']')?;
                self.expect("<")?;
                self.expect(">")?;
            }
            "loc" if self.at("(") => self.skip_balanced('(', ')')?,
            word => return Ok(word),
        }
        Ok(&self.text[start..self.position])
    }

    /// `{a = 1, b}`. The declared attributes of `owner` are read as their declarations say.
    pub fn dictionary(&mut self, owner: Option<&OpDef>) -> ParseResult<Vec<NamedAttr>> {
        let start = self.mark();
        let mut entries = self.delimited("{", "}", |p| {
            let key = p.word_or_string()?;
            let declared = owner.and_then(|def| def.attr_def(&key));
            let value = match declared.map(|attr| attr.shape.syntax) {
                _ if !p.eat("=") => Attr::Unit,
                Some(AttrSyntax::Enum(def)) => p.generic_enum(def)?,
                _ => p.attr()?,
            };
            Ok((
                declared.map_or_else(|| Name::intern(&key), |attr| attr.name),
                value,
            ))
        })?;
        self.sort_attrs(start, &mut entries)?;
        Ok(entries)
    }

    pub(super) fn sort_attrs(&self, start: usize, attrs: &mut [NamedAttr]) -> ParseResult<()> {
        attrs.sort_by_key(|entry| entry.0);
        match attrs.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => self.error_from(
                start,
                format!("the attribute '{}' is given twice", pair[0].0),
            ),
            None => Ok(()),
        }
    }

    /// Adds to `state` the attributes of a dictionary, if one is next.
    pub fn attr_dict(&mut self, state: &mut OpState, with_keyword: bool) -> ParseResult<()> {
        if if with_keyword {
            self.eat("attributes")
        } else {
            self.at("{")
        } {
            state.attrs.extend(self.dictionary(Some(state.def))?);
        }
        Ok(())
    }

    fn generic_enum(&mut self, def: &'static EnumDef) -> ParseResult<Attr> {
        let start = self.mark();
        if !def.prefix.is_empty() && self.at("#") {
            self.expect(def.prefix.trim_end())?;
            let case = self.enum_case(def)?;
            self.expect(">")?;
            return Ok(case);
        }
        let all_flags = def.cases.iter().fold(0, |all, case| all | case.1);
        let is_valid = |&number: &u32| {
            if def.is_flags {
                number & !all_flags == 0
            } else {
                def.cases.iter().any(|case| case.1 == number)
            }
        };
        match self
            .attr()?
            .as_int()
            .and_then(|number| u32::try_from(number).ok())
            .filter(is_valid)
        {
            Some(number) => Ok(Attr::Enum(def, number)),
            None => self.error_from(start, format!("this is no {}", def.name)),
        }
    }

    /// The bare keyword of a case, or those of a set of flags.
    pub fn enum_case(&mut self, def: &'static EnumDef) -> ParseResult<Attr> {
        let mut number = 0;
        loop {
            let start = self.mark();
            let Some(case) = self
                .word_or_string()
                .ok()
                .and_then(|word| def.number(&word))
            else {
                let cases: Vec<&str> = def.cases.iter().map(|case| case.0).collect();
                return self.error_from(start, format!("expected one of: {}", cases.join(", ")));
            };
            number |= case;
            if !(def.is_flags && self.eat(",")) {
                return Ok(Attr::Enum(def, number));
            }
        }
    }

    /// The attribute as `$name` in a format spells it.
    pub fn declared_attr(&mut self, declared: &AttrDef) -> ParseResult<Attr> {
        match declared.shape.syntax {
            AttrSyntax::Generic => self.attr(),
            AttrSyntax::Flag => self.expect(declared.name.0).map(|()| Attr::Unit),
            AttrSyntax::Integer(ty) => self.number(ty),
            AttrSyntax::SymbolName => self.symbol().map(Attr::String),
            AttrSyntax::Enum(def) => self.enum_case(def),
            AttrSyntax::DenseI32 => {
                let items = self.delimited("[", "]", |p| p.integer::<i32>().map(i64::from))?;
                Ok(self
                    .module
                    .intern_attr(AttrData::DenseArray(Type::I32, items)))
            }
        }
    }
}
