//! Functions that are only declared: typedefs of function types, and prototypes of built-ins.

use kiln_ir::Span;

use super::{Declaration, Entity, Name, Sema};
use crate::Warnings;
use crate::diagnostics::Diagnostics;
use crate::names::Symbol;
use crate::tree::{FunctionId, Linkage, StmtKind, Storage, VariableId};
use crate::types::Type;

impl Sema<'_> {
    /// OpenCL C has no pointers to functions, so such a type can only declare one. It is kept as
    /// an alias of the result, with the parameters on the side.
    pub fn declare_function_type(&mut self, declaration: Declaration, parameters: Vec<VariableId>) {
        let ty = self.alias(declaration.name.symbol, declaration.ty, None);
        (self.scopes.function_types).insert(ty.alias.unwrap(), (declaration.ty, parameters));
        self.bind(declaration.name, Entity::Typedef(ty));
    }

    /// If `ty` is a function type, makes it the result's, and gives new parameters.
    pub fn take_parameters(&mut self, ty: &mut Type) -> Option<Vec<VariableId>> {
        let (result, parameters) = self.scopes.function_types.get(&ty.alias.expand()?)?.clone();
        *ty = result;
        let copy = |id: VariableId| {
            let (ty, span) = (self.tree.variables[id].ty, self.tree.variables[id].span);
            self.unnamed_variable(ty, Storage::Automatic, span)
        };
        Some(parameters.into_iter().map(copy).collect())
    }

    /// Gives each prototype of a built-in a body that calls it. Only at the end of the source is it
    /// known that the program has no body of its own, and another source may still have one.
    pub fn define_declared_builtins(&mut self) {
        for id in self.tree.functions.keys() {
            let function = &self.tree.functions[id];
            let (name, span) = (function.name, function.span);
            if function.body.is_some() || function.is_kernel || !self.is_builtin(name) {
                continue;
            }
            // A prototype that fits no form of the built-in is just a function with no body.
            let outer = std::mem::replace(
                self.diagnostics,
                Diagnostics::new(Warnings::Ignore, Default::default()),
            );
            let body = self.forwarding(id, name, span);
            if !std::mem::replace(self.diagnostics, outer).has_errors() {
                let body = self.statement(body, span, self.next_mark());
                let function = &mut self.tree.functions[id];
                (function.body, function.linkage) = (Some(body), Linkage::Weak);
            }
        }
    }

    fn forwarding(&mut self, id: FunctionId, symbol: Symbol, span: Span) -> StmtKind {
        let mut arguments = Vec::new();
        for parameter in self.tree.functions[id].parameters.clone() {
            self.require_size(parameter);
            let variable = self.variable(parameter, span);
            arguments.push(self.value(variable));
        }
        let call = self.call_predefined(Name { symbol, span }, &mut arguments, span);
        StmtKind::Return(Some(match self.tree.functions[id].result {
            result if result.is_void() => self.convert(call, result),
            result => self.assigned(call, result),
        }))
    }
}
