//! Declarators, declarations and function definitions.

use kiln_ir::Span;
use smallvec::SmallVec;

use super::{Parse, Parser};
use crate::keyword::Keyword;
use crate::names::Symbol;
use crate::sema::{Attributes, Declaration, Name, StorageClass};
use crate::token::{Punct, TokenKind};
use crate::tree::{FunctionId, StmtId, Storage, VariableId};
use crate::types::{Kind, Type};

/// One step from the type of the specifiers toward the declared one.
enum Derivation {
    /// With the qualifiers and address space of this type.
    Pointer(Type),
    Array(Option<u64>, Span),
    Function(Vec<VariableId>),
}

/// From the name outward, which is the reverse of the order in which they apply.
type Derivations = SmallVec<[Derivation; 2]>;

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self) -> Parse<()> {
        if self.eat(Punct::Semicolon) || self.eat_keyword(Keyword::Extension) || self.pragma()? {
            return Ok(());
        }
        if self.at_assembly() {
            self.assembly()?;
            return self.expect_semicolon();
        }
        self.declaration(&mut Vec::new())
    }

    /// Appends what the declaration does at run time to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<StmtId>) -> Parse<()> {
        if self.static_assertion()? {
            return Ok(());
        }
        let shared = self.specifiers()?;
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        loop {
            let (declaration, parameters) = self.declarator(shared)?;
            if declaration.name.symbol == Symbol::EMPTY {
                return self.expected("a name");
            }
            match (parameters, shared.class == Some(StorageClass::Typedef)) {
                (Some(parameters), true) => {
                    self.sema.declare_function_type(declaration, parameters)
                }
                (Some(parameters), false) if self.at(Punct::LeftBrace) => {
                    return self.definition(declaration, parameters);
                }
                // No prototype can say what the built-in takes.
                (Some(_), false) if self.is_printf(declaration.name) => {}
                (Some(parameters), false) => {
                    _ = self.sema.declare_function(declaration, parameters, false)
                }
                (None, true) => self.sema.declare_typedef(declaration),
                (None, false) => self.variable(declaration, statements)?,
            }
            if !self.eat(Punct::Comma) {
                return self.expect_semicolon();
            }
        }
    }

    fn is_printf(&self, name: Name) -> bool {
        self.sema.names.get(name.symbol) == "printf"
    }

    fn definition(&mut self, declaration: Declaration, parameters: Vec<VariableId>) -> Parse<()> {
        if self.sema.function.is_some() {
            return self.fail(
                declaration.name.span,
                "a function cannot be defined in another; is a `}` missing?",
            );
        }
        let id = self.sema.declare_function(declaration, parameters, true);
        if !self.unused.contains(&declaration.name.symbol) {
            return self.function_body(id, declaration.attributes);
        }
        self.sema.tree.swap_code(&mut self.scratch);
        let outcome = self.function_body(id, declaration.attributes);
        self.sema.tree.swap_code(&mut self.scratch);
        self.scratch.clear();
        self.sema.tree.functions[id].is_dropped = true;
        outcome
    }

    fn function_body(&mut self, id: FunctionId, attributes: Attributes) -> Parse<()> {
        self.sema.enter_function(id);
        if let Some(span) = attributes.foreign_sub_group {
            self.sema
                .unsupported(span, "a size of sub-groups other than 4, 8, 16, 32 or 64");
        }
        let start = self.position;
        let body = self.block_in_this_scope();
        if self.sema.diagnostics.muted {
            (self.position, self.hints) = (start, Default::default());
            self.sema.leave_function(body.ok());
            return self.skip_braces();
        }
        self.sema.leave_function(body.as_ref().ok().copied());
        body.map(drop)
    }

    /// Moves past the `{` that comes next, and its `}`.
    pub(super) fn skip_braces(&mut self) -> Parse<()> {
        let (start, mut depth) = (self.next().span, 1usize);
        while depth > 0 {
            match self.next().kind {
                TokenKind::Punct(Punct::LeftBrace) => depth += 1,
                TokenKind::Punct(Punct::RightBrace) => depth -= 1,
                TokenKind::EndOfFile => return self.fail(start, "this `{` has no `}`"),
                _ => {}
            }
        }
        Ok(())
    }

    fn variable(&mut self, declaration: Declaration, statements: &mut Vec<StmtId>) -> Parse<()> {
        let (name, first_mark) = (declaration.name, self.sema.next_mark());
        if declaration.attributes.infers_type && declaration.ty.is_void() {
            self.expect(Punct::Equal)?;
            let value = self.assignment()?;
            let fill = self.sema.declare_like(declaration, value);
            statements.extend(fill.map(|kind| self.sema.statement(kind, name.span, first_mark)));
            return Ok(());
        }
        let id = self.sema.declare_variable(declaration);
        if !self.eat(Punct::Equal) {
            self.sema
                .leave_uninitialised(id, declaration.class, name.span);
            return Ok(());
        }
        let variable = &self.sema.tree.variables[id];
        let is_static = matches!(variable.storage, Storage::External | Storage::Static(_));
        let (ty, parts) = self.initialiser(variable.ty, is_static)?;
        let fill = self.sema.initialise(id, ty, parts, name);
        statements.extend(fill.map(|kind| self.sema.statement(kind, name.span, first_mark)));
        Ok(())
    }

    /// Checks the `_Static_assert` that comes next, if one does.
    pub(super) fn static_assertion(&mut self) -> Parse<bool> {
        let start = self.peek().span;
        if !self.eat_keyword(Keyword::StaticAssert) {
            return Ok(false);
        }
        self.parenthesised(|this| {
            let holds = this.constant_expression("a static assertion")? != 0;
            let mut message = String::from("static assertion failed");
            if this.eat(Punct::Comma) {
                message += ": ";
                message += String::from_utf8_lossy(&this.string_bytes()).trim_end_matches('\0');
            }
            if !holds {
                this.sema.diagnostics.error(start, message);
            }
            Ok(())
        })?;
        self.expect_semicolon().map(|()| true)
    }

    pub(super) fn type_name(&mut self) -> Parse<Type> {
        let shared = self.specifiers()?;
        let Declaration { name, ty, .. } = self.object_declarator(shared)?;
        if name.symbol != Symbol::EMPTY {
            return self.fail(name.span, "a type cannot declare a name here");
        }
        Ok(ty)
    }

    /// A declarator of anything but a function.
    pub(super) fn object_declarator(&mut self, shared: Declaration) -> Parse<Declaration> {
        match self.declarator(shared)? {
            (declaration, None) => Ok(declaration),
            (declaration, Some(_)) => {
                self.fail(declaration.name.span, "OpenCL C has no function pointers")
            }
        }
    }

    /// A declarator, which may have no name. For a function, gives its parameters too.
    fn declarator(
        &mut self,
        mut declaration: Declaration,
    ) -> Parse<(Declaration, Option<Vec<VariableId>>)> {
        let mut derivations = Derivations::new();
        self.derivations(&mut declaration, &mut derivations)?;
        if self.at_assembly() {
            return self.unsupported("a name for the assembler");
        }
        self.attributes(&mut declaration.attributes)?;
        let span = declaration.name.span;
        let element = declaration.attributes.resized(declaration.ty);
        let mut ty = self.sema.vector_type(element, declaration.attributes, span);
        let mut parameters = self.sema.take_parameters(&mut ty);
        for derivation in derivations.into_iter().rev() {
            match derivation {
                _ if parameters.is_some() => {
                    return self.fail(span, "OpenCL C has no function pointers");
                }
                Derivation::Pointer(qualified) => {
                    ty = self.sema.pointer_type(ty, span).within(qualified)
                }
                Derivation::Array(length, span) => ty = self.sema.array_type(ty, length, span),
                Derivation::Function(list) => parameters = Some(list),
            }
        }
        Ok((Declaration { ty, ..declaration }, parameters))
    }

    fn derivations(
        &mut self,
        declaration: &mut Declaration,
        derivations: &mut Derivations,
    ) -> Parse<()> {
        self.attributes(&mut declaration.attributes)?;
        self.refuse_block()?;
        if self.eat(Punct::Star) {
            let mut qualified = Kind::Void.into();
            while self.qualifier(&mut qualified) {
                self.attributes(&mut declaration.attributes)?;
            }
            self.nested(|this| this.derivations(declaration, derivations))?;
            derivations.push(Derivation::Pointer(qualified));
            return Ok(());
        }
        let after_paren = self.peek_at(1);
        if self.at(Punct::LeftParen)
            && !after_paren.is(Punct::RightParen)
            && !self.starts_type(after_paren)
        {
            self.parenthesised(|this| this.derivations(declaration, derivations))?;
        } else if let Some(name) = self.optional_name() {
            declaration.name = name;
        }
        loop {
            if self.at(Punct::LeftBracket) {
                derivations.push(self.nested(Self::array_suffix)?);
            } else if self.at(Punct::LeftParen) {
                let parameters = self.parenthesised(|this| this.parameters(declaration.name))?;
                derivations.push(Derivation::Function(parameters));
            } else {
                return Ok(());
            }
        }
    }

    fn array_suffix(&mut self) -> Parse<Derivation> {
        let start = self.next().span;
        // In a parameter these are promises about the pointer, which may go unused.
        while self.eat_keyword(Keyword::Static) || self.qualifier(&mut Kind::Void.into()) {}
        let mut length = None;
        if !self.at(Punct::RightBracket) {
            let expression = self.assignment()?;
            let value = self
                .sema
                .integer_constant(expression, "the length of an array")
                .unwrap_or(1);
            if value < 0 {
                self.sema.diagnostics.error(
                    self.sema.span(expression),
                    "the length of an array cannot be negative",
                );
            }
            length = Some(u64::try_from(value).unwrap_or(1));
        }
        self.expect(Punct::RightBracket)?;
        Ok(Derivation::Array(length, self.since(start)))
    }

    fn parameters(&mut self, function: Name) -> Parse<Vec<VariableId>> {
        let mut parameters = Vec::new();
        if self.peek().kind == TokenKind::Keyword(Keyword::Void)
            && self.peek_at(1).is(Punct::RightParen)
        {
            self.next();
        }
        if self.at(Punct::RightParen) {
            return Ok(parameters);
        }
        loop {
            if self.is_printf(function) && self.eat(Punct::Ellipsis) {
                return Ok(parameters);
            }
            if self.at(Punct::Ellipsis) {
                return self.fail(self.peek().span, "OpenCL C has no variadic functions");
            }
            let shared = self.specifiers()?;
            let declaration = self.object_declarator(shared)?;
            parameters.push(self.sema.parameter(declaration));
            if !self.eat(Punct::Comma) {
                return Ok(parameters);
            }
        }
    }
}
