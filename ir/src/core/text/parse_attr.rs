//! Parses attributes.

use super::{ParseResult, Parser};
use crate::def::{AttrDef, AttrSyntax, EnumDef};
use crate::{Attr, AttrData, Name, NamedAttr, OpDef, OpState, Type};

impl<'t> Parser<'t> {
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
            return self.expand_alias(start, aliased);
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
        let is_next = if with_keyword {
            self.eat("attributes")
        } else {
            self.at("{")
        };
        if is_next {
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
