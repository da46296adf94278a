//! Parses types.

use super::{ParseResult, Parser};
use crate::{AddressSpace, Type, TypeData};

/// The llvm types that need no `!llvm.` inside another.
const LLVM_TYPES: [&str; 6] = ["ptr", "void", "array", "struct", "func", "target"];

impl Parser<'_> {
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
            return self.expand_alias(start, aliased);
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
}
