//! Functions, their parameters, and what OpenCL asks of kernels.

use kiln_ir::{AddressSpace, Span};

use super::{Declaration, Entity, Name, Sema, StorageClass};
use crate::LanguageVersion;
use crate::names::Symbol;
use crate::tree::{ExprId, Function, FunctionId, Linkage, StmtId, Storage, Tree, VariableId};
use crate::types::{Handle, Kind, Scalar};

impl Sema<'_> {
    pub fn parameter(&mut self, mut declaration: Declaration) -> VariableId {
        let (mut ty, span) = (declaration.ty, declaration.name.span);
        if let Some((element, _)) = self.tree.types.array(ty) {
            ty = self.pointer_type(element, span);
        } else if ty.address_space() != AddressSpace::Private {
            ty = self.bad_type(
                span,
                ty,
                "a parameter is `private`; only what it points to can be elsewhere",
            );
        } else if ty.is_void() {
            ty = self.bad_type(span, ty, "a parameter cannot have the type {}");
        }
        self.require_extension(ty, span);
        declaration.ty = ty.in_space(AddressSpace::Private);
        self.named_variable(declaration, Storage::Automatic)
    }

    pub fn declare_function(
        &mut self,
        declaration: Declaration,
        parameters: Vec<VariableId>,
        has_body: bool,
    ) -> FunctionId {
        let Declaration {
            name,
            attributes,
            class,
            ty,
        } = declaration;
        let mut new = Function {
            name: name.symbol,
            span: name.span,
            result: ty.unqualified(),
            parameters,
            body: None,
            locals: Vec::new(),
            may_be_unused: attributes.inline || attributes.unused,
            is_kernel: attributes.kernel,
            linkage: self.linkage(&declaration, has_body),
            is_overloadable: attributes.overloadable,
            no_inline: attributes.no_inline,
            overloads: None,
            required_local_size: attributes.required_local_size,
            required_sub_group_size: attributes.required_sub_group_size,
            hints: attributes.hints,
            is_dropped: false,
            refusal: None,
        };
        if let Kind::Array(_) = ty.kind {
            new.result = self.bad_type(name.span, ty, "a function cannot return the array {}");
        }
        if new.is_kernel {
            self.check_kernel(&new, class);
        }
        if let Some(&Entity::Function(last)) = self.scopes.linked.get(&name.symbol) {
            new.overloads = Some(last);
        }
        let (id, last) = match (self.earlier_declaration(&new, has_body), new.overloads) {
            (Some(id), Some(last)) => {
                self.merge(id, new, has_body);
                (id, last)
            }
            _ => {
                let id = self.tree.functions.push(new);
                (id, id)
            }
        };
        self.scopes
            .linked
            .insert(name.symbol, Entity::Function(last));
        self.bind(name, Entity::Function(last));
        id
    }

    /// In C99 a body is external unless every declaration outside a function is `inline` and none
    /// is `extern`. GNU C had `extern` the other way round.
    fn linkage(&self, declaration: &Declaration, has_body: bool) -> Linkage {
        let Declaration {
            class, attributes, ..
        } = declaration;
        let is_extern = *class == Some(StorageClass::Extern);
        match class {
            Some(StorageClass::Static) => Linkage::Static,
            _ if attributes.weak => Linkage::Weak,
            _ if attributes.inline && attributes.gnu_inline && is_extern && has_body => {
                Linkage::Static
            }
            _ if attributes.inline && is_extern == attributes.gnu_inline => Linkage::Inline,
            _ if self.function.is_some() => Linkage::Inline,
            _ => Linkage::External,
        }
    }

    /// The function that `new` declares again, if it does so rightly.
    fn earlier_declaration(&mut self, new: &Function, has_body: bool) -> Option<FunctionId> {
        let (functions, types) = (&self.tree.functions, &self.tree.types);
        let last = &functions[new.overloads?];
        let same_parameters = |&id: &FunctionId| {
            let (ours, theirs, variables) = (
                &new.parameters,
                &functions[id].parameters,
                &self.tree.variables,
            );
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .all(|(&a, &b)| types.compatible(variables[a].ty, variables[b].ty))
        };
        let earlier = || std::iter::successors(new.overloads, |&id| functions[id].overloads);
        let same = earlier().find(same_parameters);
        let (previous, problem) = match same.map(|id| &functions[id]) {
            // One function of a set of overloads may lack the attribute.
            None if new.is_overloadable || earlier().all(|id| functions[id].is_overloadable) => {
                return None;
            }
            Some(old) if has_body && old.body.is_some() => (old.span, "defined twice"),
            Some(old) if types.compatible(old.result, new.result) => return same,
            old => (old.unwrap_or(last).span, "declared again with other types"),
        };
        self.redefinition(
            Name {
                symbol: new.name,
                span: new.span,
            },
            previous,
            problem,
        );
        None
    }

    fn merge(&mut self, id: FunctionId, new: Function, has_body: bool) {
        if has_body && self.tree.functions[id].is_kernel && !new.is_kernel {
            self.check_kernel(&new, None);
        }
        let function = &mut self.tree.functions[id];
        function.is_kernel |= new.is_kernel;
        function.no_inline |= new.no_inline;
        function.linkage = function.linkage.max(new.linkage);
        function.required_local_size = new.required_local_size.or(function.required_local_size);
        function.required_sub_group_size = new
            .required_sub_group_size
            .or(function.required_sub_group_size);
        function.hints.local_size = new.hints.local_size.or(function.hints.local_size);
        function.hints.vector_type = new.hints.vector_type.or(function.hints.vector_type);
        if has_body {
            (function.span, function.parameters, function.result) =
                (new.span, new.parameters, new.result);
        }
    }

    fn check_kernel(&mut self, kernel: &Function, class: Option<StorageClass>) {
        if !kernel.result.is_void() {
            self.type_error(
                kernel.span,
                kernel.result,
                "a kernel must return `void`, not {}",
            );
        }
        if class == Some(StorageClass::Static) || kernel.is_overloadable {
            self.diagnostics
                .error(kernel.span, "a kernel cannot be `static` or overloaded");
        }
        for &parameter in &kernel.parameters {
            let (ty, span) = (
                self.tree.variables[parameter].ty,
                self.tree.variables[parameter].span,
            );
            let problem = match (ty.kind, self.tree.types.pointee(ty)) {
                (_, Some(pointee))
                    if matches!(
                        pointee.address_space(),
                        AddressSpace::Private | AddressSpace::Generic
                    ) =>
                {
                    "a kernel's pointer must point to `global`, `constant` or `local` memory"
                }
                (_, Some(pointee))
                    if pointee.is_pointer() && self.options.version < LanguageVersion::Cl20 =>
                {
                    "a kernel cannot take a pointer to a pointer"
                }
                (
                    Kind::Scalar(Scalar::Bool | Scalar::Size | Scalar::PtrDiff)
                    | Kind::Handle(Handle::Event),
                    _,
                ) => "a kernel cannot take {}, whose size the host does not know",
                _ => continue,
            };
            self.type_error(span, ty, problem);
        }
    }

    /// Opens the scope of the body, which the parameters share.
    pub fn enter_function(&mut self, id: FunctionId) {
        self.function = Some(id);
        self.linter.enter_function(&self.tree);
        self.enter_scope();
        let Function { result, span, .. } = self.tree.functions[id];
        if !result.is_void() && self.tree.types.layout(result).is_none() {
            self.tree.functions[id].result = self.bad_type(
                span,
                result,
                "a function cannot return the incomplete type {}",
            );
        }
        for position in 0..self.tree.functions[id].parameters.len() {
            let parameter = self.tree.functions[id].parameters[position];
            self.require_size(parameter);
            let variable = &self.tree.variables[parameter];
            if variable.name != Symbol::EMPTY {
                self.bind(
                    Name {
                        symbol: variable.name,
                        span: variable.span,
                    },
                    Entity::Variable(parameter),
                );
            }
        }
    }

    pub fn leave_function(&mut self, body: Option<StmtId>) {
        self.leave_scope();
        self.check_labels();
        let is_refused = std::mem::take(&mut self.diagnostics.muted);
        if let Some(id) = self.function.take() {
            self.tree.functions[id].body = body;
            if !is_refused && !self.options.is_builtin {
                (self.linter).leave_function(id, &self.tree, self.names, self.diagnostics);
            }
        }
    }

    pub fn finish(self) -> Tree {
        self.linter.finish(&self.tree, self.names, self.diagnostics);
        self.tree
    }

    /// The operand of `return`, in the function's result type.
    pub fn returned(&mut self, value: Option<ExprId>, span: Span) -> Option<ExprId> {
        let result = self.tree.functions[self.function?].result;
        let Some(value) = value.map(|value| self.value(value)) else {
            if !result.is_void() {
                self.type_error(span, result, "this function must return {}");
            }
            return None;
        };
        Some(match (result.is_void(), self.ty(value)) {
            (false, _) => self.assigned(value, result),
            (true, ty) if ty.is_void() => value,
            (true, ty) => {
                self.type_error(self.span(value), ty, "a `void` function cannot return {}")
            }
        })
    }
}
