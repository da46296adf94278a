//! Derived types, typedefs and variables.

use kiln_dialects::llvm::Unroll;
use kiln_ir::{AddressSpace, Diagnostic, Span};

use super::{Entity, Sema};
use crate::limits;
use crate::names::Symbol;
use crate::tree::{ExprId, KernelHints, Part, StmtKind, Storage, Variable, VariableId};
use crate::types::{Alias, Handle, Kind, Scalar, Type};

#[derive(Clone, Copy)]
pub struct Name {
    /// Empty if the declarator has none.
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StorageClass {
    Typedef,
    Extern,
    Static,
}

/// The attributes that change the meaning of what they are on.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub packed: bool,
    pub align: Option<u64>,
    pub lanes: Option<u64>,
    pub vector_bytes: Option<u64>,
    pub required_local_size: Option<[u32; 3]>,
    pub hints: KernelHints,
    pub unroll: Option<Unroll>,
    /// From `opencl_global`, `opencl_global_host` and the like.
    pub space: Option<AddressSpace>,
    pub overloadable: bool,
    pub inline: bool,
    pub gnu_inline: bool,
    pub no_inline: bool,
    pub weak: bool,
    pub unused: bool,
    pub kernel: bool,
    /// `__auto_type`
    pub infers_type: bool,
    /// The width that `mode` gives an integer.
    pub bits: Option<u32>,
    pub required_sub_group_size: Option<u32>,
    /// Where a size of sub-groups is required that Kiln does not have.
    pub foreign_sub_group: Option<Span>,
}

impl Attributes {
    pub fn resized(self, ty: Type) -> Type {
        match self.bits.zip(ty.scalar().filter(|_| ty.is_integer())) {
            Some((bits, scalar)) => {
                Type::from(Scalar::integer(bits, scalar.is_signed())).within(ty)
            }
            None => ty,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Declaration {
    pub name: Name,
    /// For a function, the result.
    pub ty: Type,
    pub class: Option<StorageClass>,
    pub attributes: Attributes,
}

impl Sema<'_> {
    pub fn require_extension(&mut self, ty: Type, span: Span) {
        let extension = match ty.element() {
            Some(Scalar::Double) if !self.has_double => "cl_khr_fp64",
            Some(Scalar::Half) if !self.has_half => "cl_khr_fp16",
            _ => return,
        };
        self.diagnostics.error(
            span,
            format!("{} needs the extension `{extension}`", self.show(ty)),
        );
    }

    /// Reports a problem with a type, and gives the invalid one.
    pub fn bad_type(&mut self, span: Span, ty: Type, message: &str) -> Type {
        self.type_error(span, ty, message);
        Kind::Invalid.into()
    }

    pub fn pointer_type(&mut self, pointee: Type, span: Span) -> Type {
        if pointee.is_invalid() {
            return pointee;
        }
        if pointee.space == Some(AddressSpace::Generic) && pointee.space != Some(self.default_space)
        {
            return self.bad_type(
                span,
                pointee,
                "the `generic` address space needs OpenCL C 2.0, or 3.0 and a device that has it",
            );
        }
        self.tree
            .types
            .pointer_to(pointee.in_space(pointee.space.unwrap_or(self.default_space)))
    }

    pub fn array_type(&mut self, element: Type, length: Option<u64>, span: Span) -> Type {
        if element.is_invalid() || self.tree.types.layout(element).is_none() {
            return self.bad_type(span, element, "an array cannot hold the incomplete type {}");
        }
        self.tree
            .types
            .array_of(element, length)
            .unwrap_or_else(|| self.too_large(span))
    }

    pub(super) fn too_large(&mut self, span: Span) -> Type {
        let limit = limits::TYPE_BYTES >> 30;
        self.diagnostics.error(
            span,
            format!("this type is too large: the limit is {limit} GiB"),
        );
        Kind::Invalid.into()
    }

    /// Applies `ext_vector_type` or `vector_size`.
    pub fn vector_type(&mut self, element: Type, attributes: Attributes, span: Span) -> Type {
        let by_size = || Some(attributes.vector_bytes? / self.tree.types.size(element).max(1));
        match (attributes.lanes.or_else(by_size), element.scalar()) {
            (None, _) => element,
            (Some(lanes @ (2 | 3 | 4 | 8 | 16)), Some(scalar))
                if scalar != Scalar::Bool && !scalar.is_wide() =>
            {
                Type::with_lanes(self.tree.types.fixed(scalar), lanes as u8).within(element)
            }
            (Some(lanes), _) => self.bad_type(
                span,
                element,
                &format!("there is no vector of {lanes} {{}}"),
            ),
        }
    }

    /// `ty` under another name.
    pub(super) fn alias(&mut self, name: Symbol, ty: Type, align: Option<u64>) -> Type {
        let inner = ty.alias.expand();
        let known = inner.map(|id| &self.tree.types.aliases[id]);
        let alias = Alias {
            name,
            enumeration: known.and_then(|alias| alias.enumeration),
            align: align.or(known.and_then(|alias| alias.align)),
            qualified: ty != ty.unqualified(),
            inner,
        };
        Type {
            alias: self.tree.types.aliases.push(alias).into(),
            ..ty
        }
    }

    pub(super) fn redefinition(&mut self, name: Name, previous: Span, how: &str) {
        let message = format!("`{}` is {how}", self.names.get(name.symbol));
        self.diagnostics.push(
            Diagnostic::error(name.span, message).with_label(previous, "declared here before"),
        );
    }

    /// Gives a name its meaning in this scope, where it must have no other.
    pub(super) fn bind(&mut self, name: Name, entity: Entity) {
        if let Some(previous) = self.scopes.ordinary.in_this_scope(name.symbol) {
            let is_same = match (previous.meaning, entity) {
                (Entity::Unknown, _) | (Entity::Function(_), Entity::Function(_)) => true,
                (Entity::Variable(a), Entity::Variable(b)) => a == b,
                (Entity::Typedef(a), Entity::Typedef(b)) => self.tree.types.compatible(a, b),
                _ => false,
            };
            if !is_same {
                self.redefinition(name, previous.span, "declared twice");
            }
        }
        self.scopes.ordinary.insert(name.symbol, entity, name.span);
    }

    pub fn declare_typedef(
        &mut self,
        Declaration {
            name,
            ty,
            attributes,
            ..
        }: Declaration,
    ) {
        // A struct, union or enum without a tag goes by the name of its first typedef.
        let types = &mut self.tree.types;
        let own_name = match (ty.kind, ty.alias.expand()) {
            (_, Some(alias)) => Some(&mut types.aliases[alias].name),
            (Kind::Record(id), None) => Some(&mut types.records[id].name),
            _ => None,
        };
        if let Some(own_name) = own_name.filter(|own_name| **own_name == Symbol::EMPTY) {
            *own_name = name.symbol;
        }
        let ty = self.alias(name.symbol, ty, attributes.align);
        self.bind(name, Entity::Typedef(ty));
    }

    pub(super) fn unnamed_variable(
        &mut self,
        ty: Type,
        storage: Storage,
        span: Span,
    ) -> VariableId {
        self.tree.variables.push(Variable {
            name: Symbol::EMPTY,
            ty,
            span,
            align: None,
            storage,
            is_external: false,
            constant: None,
            declared_space: None,
            mentions: 0,
            scope_end: None,
        })
    }

    pub(super) fn named_variable(
        &mut self,
        declaration: Declaration,
        storage: Storage,
    ) -> VariableId {
        let id = self.unnamed_variable(declaration.ty, storage, declaration.name.span);
        let variable = &mut self.tree.variables[id];
        (variable.name, variable.align) = (declaration.name.symbol, declaration.attributes.align);
        variable.declared_space = declaration.attributes.space;
        variable.mentions = declaration.attributes.unused.into();
        id
    }

    /// Makes a variable visible. `define_variable` follows, after any initialiser.
    pub fn declare_variable(&mut self, mut declaration: Declaration) -> VariableId {
        let Declaration {
            name, class, ty, ..
        } = declaration;
        if declaration.attributes.kernel {
            self.diagnostics
                .error(name.span, "only a function can be a `kernel`");
        }
        self.require_extension(ty, name.span);
        let (space, storage) = self.place_variable(&declaration).unwrap_or_else(|problem| {
            declaration.ty = self.bad_type(name.span, ty, problem);
            (AddressSpace::Private, Storage::Automatic)
        });
        declaration.ty = declaration.ty.in_space(space);
        let is_linked = self.function.is_none() || class == Some(StorageClass::Extern);
        let id = match self.scopes.linked.get(&name.symbol) {
            Some(&Entity::Variable(id)) if is_linked => {
                let previous = &mut self.tree.variables[id];
                let is_valid = !previous.ty.is_invalid() && !declaration.ty.is_invalid();
                let is_moved = is_valid && previous.ty.space != declaration.ty.space;
                if is_moved || !self.tree.types.compatible(previous.ty, declaration.ty) {
                    let span = previous.span;
                    self.redefinition(name, span, "declared again with another type");
                } else if self.tree.types.layout(previous.ty).is_none() {
                    previous.ty = declaration.ty;
                }
                id
            }
            _ => {
                let id = self.named_variable(declaration, storage);
                self.tree.variables[id].is_external = is_linked
                    && class != Some(StorageClass::Static)
                    && !matches!(ty.kind, Kind::Handle(_));
                id
            }
        };
        match self.function {
            Some(function) if !is_linked => self.tree.functions[function].locals.push(id),
            _ => _ = self.scopes.linked.insert(name.symbol, Entity::Variable(id)),
        }
        self.bind(name, Entity::Variable(id));
        id
    }

    /// Declares a variable with the type of its initialiser, and gives what must happen at run time.
    pub fn declare_like(&mut self, declaration: Declaration, value: ExprId) -> Option<StmtKind> {
        let value = self.value(value);
        let ty = self.ty(value).unqualified().within(declaration.ty);
        let id = self.declare_variable(Declaration { ty, ..declaration });
        let ty = self.tree.variables[id].ty;
        self.initialise(id, ty, vec![(0, Part::Value(value))], declaration.name)
    }

    /// An assignment of `value` to a new variable, and that variable, for what is needed twice.
    pub(super) fn remember(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let (ty, span) = (self.ty(value).unqualified(), self.span(value));
        let id =
            self.unnamed_variable(ty.in_space(AddressSpace::Private), Storage::Automatic, span);
        let variable = self.variable(id, span);
        (self.assign(variable, value), variable)
    }

    fn place_variable(
        &self,
        declaration: &Declaration,
    ) -> Result<(AddressSpace, Storage), &'static str> {
        let is_static = self.function.is_none() || declaration.class.is_some();
        let in_kernel = self
            .function
            .is_some_and(|id| self.tree.functions[id].is_kernel);
        let has_globals = self.options.has_program_variables();
        match (declaration.ty.kind, declaration.ty.space) {
            (Kind::Handle(Handle::Image(..)), _) => Err("an image can only be a parameter"),
            (Kind::Handle(Handle::Sampler), _) if is_static => {
                Ok((AddressSpace::Constant, Storage::External))
            }
            (_, Some(AddressSpace::Constant)) => Ok((AddressSpace::Constant, Storage::External)),
            (_, None | Some(AddressSpace::Global)) if is_static && has_globals => {
                Ok((AddressSpace::Global, Storage::External))
            }
            _ if self.function.is_none() => {
                Err("a variable outside a function must be in `constant` memory")
            }
            _ if is_static => Err("a `static` or `extern` variable must be in `constant` memory"),
            (_, None | Some(AddressSpace::Private)) => {
                Ok((AddressSpace::Private, Storage::Automatic))
            }
            (_, Some(AddressSpace::Local)) if in_kernel || self.options.is_builtin => {
                Ok((AddressSpace::Local, Storage::Group))
            }
            (_, Some(AddressSpace::Local)) => Err("only a kernel can declare `local` variables"),
            _ => Err("a variable in a function must be in `private`, `local` or `constant` memory"),
        }
    }
}
