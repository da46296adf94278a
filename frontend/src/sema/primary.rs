//! Names, literals, and questions about types.

use cranelift_entity::EntityList;
use kiln_ir::{AddressSpace, Span};

use super::{Entity, Name, Sema};
use crate::constant::Constant;
use crate::keyword::Keyword;
use crate::literal::{self, Number};
use crate::names::Symbol;
use crate::token::Token;
use crate::tree::{ExprId, ExprKind, StaticData, StmtId, StmtKind, Storage, VariableId};
use crate::types::{Kind, Scalar, Type};
use crate::warning::Warning;

impl Sema<'_> {
    pub fn identifier(&mut self, Name { symbol, span }: Name) -> ExprId {
        let entity = self.lookup(symbol);
        let name = self.names.get(symbol);
        match entity {
            Some(Entity::Variable(id)) => {
                self.tree.variables[id].mentions += 1;
                self.variable(id, span)
            }
            Some(Entity::Enumerator(value)) => self.add_constant(value, value.scalar, span),
            Some(Entity::Unknown) => self.invalid(span),
            Some(Entity::Typedef(_)) => self.error(
                span,
                format!("expected an expression, found the type `{name}`"),
            ),
            Some(Entity::Function(_) | Entity::Builtin(_)) => {
                self.error(span, format!("the function `{name}` can only be called"))
            }
            None => self.unknown(Name { symbol, span }, format!("`{name}` is not declared")),
        }
    }

    /// Reports a name once in this scope.
    pub(super) fn unknown(&mut self, name: Name, message: String) -> ExprId {
        self.scopes
            .ordinary
            .insert(name.symbol, Entity::Unknown, name.span);
        self.error(name.span, message)
    }

    pub(super) fn variable(&mut self, id: VariableId, span: Span) -> ExprId {
        self.add(ExprKind::Variable(id), self.tree.variables[id].ty, span)
    }

    pub fn number(&mut self, Token { symbol, span, .. }: Token) -> ExprId {
        let (value, suffix) = match literal::number(self.names.get(symbol)) {
            Ok(Number::Integer(integer)) => {
                let value = Constant::from_bits(integer.scalar(), integer.value);
                return self.add_constant(value, value.scalar, span);
            }
            Ok(Number::Float { value, suffix }) => (value, suffix),
            Err(message) => return self.error(span, message),
        };
        let scalar = match suffix {
            None if self.has_double && !self.options.single_precision_constants => Scalar::Double,
            None => Scalar::Float,
            Some(scalar) => scalar,
        };
        self.require_extension(scalar.into(), span);
        let value = Constant::from_float(scalar, value);
        if value.float().is_infinite() {
            let message = format!("this number is too large for `{}`", scalar.name());
            self.diagnostics
                .warning(Warning::LiteralRange, span, message);
        }
        self.add_constant(value, scalar, span)
    }

    pub fn character(&mut self, Token { symbol, span, .. }: Token) -> ExprId {
        match literal::character(self.names.get(symbol)) {
            Ok(value) => self.integer(value.into(), Scalar::Int, span),
            Err(message) => self.error(span, message),
        }
    }

    /// The bytes of adjacent string tokens, with the final zero.
    pub fn string_bytes(&mut self, tokens: &[Token]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for token in tokens {
            match literal::unescape(self.names.get(token.symbol)) {
                Ok(part) if bytes.len() as u64 <= crate::limits::INITIALISED_BYTES => {
                    bytes.extend(part)
                }
                Ok(_) => break,
                Err(message) => self.diagnostics.error(token.span, message),
            }
        }
        bytes.push(0);
        bytes
    }

    pub fn string(&mut self, bytes: Vec<u8>, span: Span) -> ExprId {
        let element = Type::from(Scalar::Char).in_space(AddressSpace::Constant);
        let ty = self.array_type(element, Some(bytes.len() as u64), span);
        self.reserve_static(bytes.len() as u64, span);
        let data = StaticData {
            bytes,
            ..StaticData::default()
        };
        let id = self.unnamed_variable(ty, Storage::Static(data), span);
        self.variable(id, span)
    }

    /// `__func__`
    pub fn function_name(&mut self, span: Span) -> ExprId {
        let name = self
            .function
            .map_or(Symbol::EMPTY, |id| self.tree.functions[id].name);
        self.string(self.names.get(name).bytes().chain([0]).collect(), span)
    }

    /// `sizeof`, `_Alignof` or `vec_step`.
    pub fn measure(&mut self, operator: Keyword, ty: Type, span: Span) -> ExprId {
        let layout = self.tree.types.layout(ty).filter(|_| !ty.is_invalid());
        match (operator, layout) {
            (Keyword::VecStep, _) if ty.element().is_some() => {
                self.integer(ty.lanes().next_power_of_two().into(), Scalar::Int, span)
            }
            (Keyword::VecStep, _) => {
                self.type_error(span, ty, "`vec_step` needs a scalar or a vector, not {}")
            }
            (Keyword::Sizeof, Some(layout)) => self.integer(layout.size as i64, Scalar::Size, span),
            (_, Some(layout)) => self.integer(layout.align as i64, Scalar::Size, span),
            (_, None) => self.type_error(span, ty, "{} is incomplete, so it has no size"),
        }
    }

    /// `(float4)(a)`
    pub fn repeated_literal(&mut self, ty: Type, only: ExprId, span: Span) -> ExprId {
        let mut value = self.value(only);
        if let Some(element) = ty.element().filter(|_| self.ty(value).scalar().is_some()) {
            value = self.convert(value, element.into());
        }
        self.cast(value, ty, span)
    }

    /// `(float4)(a, b)`, or the same with braces.
    pub fn vector_literal(&mut self, ty: Type, parts: &[ExprId], span: Span) -> ExprId {
        let mut list = EntityList::new();
        let mut lanes = 0;
        for &part in parts {
            let part = self.value(part);
            let (part_type, element) = (self.ty(part), ty.element().unwrap_or(Scalar::Int));
            if part_type.is_invalid() {
                return part;
            }
            let part = self.assigned(part, Type::with_lanes(element, part_type.lanes()));
            lanes += usize::from(part_type.lanes());
            list.push(part, &mut self.tree.lists);
        }
        if lanes != usize::from(ty.lanes()) {
            let message = format!(
                "{} has {} components, but {lanes} are given",
                self.show(ty),
                ty.lanes()
            );
            return self.error(span, message);
        }
        self.add(ExprKind::Vector(list), ty.unqualified(), span)
    }

    /// `({ … })`, whose value is that of its last statement.
    pub fn block_expression(&mut self, block: StmtId, span: Span) -> ExprId {
        let mut result = None;
        if let StmtKind::Block(statements) = &self.tree.stmts[block].kind
            && let Some(&last) = statements.last()
            && let StmtKind::Expression(value) = self.tree.stmts[last].kind
            && !self.ty(value).is_void()
        {
            let ty = self.ty(value).in_space(AddressSpace::Private);
            let id = self.unnamed_variable(ty, Storage::Automatic, span);
            let target = self.variable(id, span);
            let store = self.add(ExprKind::Assign(target, value), ty.unqualified(), span);
            self.tree.stmts[last].kind = StmtKind::Expression(store);
            result = Some(id);
        }
        let ty = result.map_or(Kind::Void.into(), |id| {
            self.tree.variables[id].ty.unqualified()
        });
        self.add(ExprKind::Block(block, result), ty, span)
    }
}
