//! Functions and calls.
//!
//! A struct argument is the address of a copy. A struct result goes to memory that the caller
//! provides, whose address comes before the arguments.

use kiln_dialects::cir::{Call, Func, Poison, Return};
use kiln_ir::{Diagnostic, Op, Span, Value};
use smallvec::SmallVec;

use super::memory::{Place, Target};
use super::{Emitter, MissingBody, signature};
use crate::tree::{ExprId, FunctionId, Linkage, StmtId};
use crate::types::Type;

/// What lasts while one function is written.
#[derive(Default)]
pub struct Frame {
    pub function: Option<FunctionId>,
    /// Where a struct result goes.
    result: Option<Place>,
    /// The last op of those that set the function's memory up.
    pub prologue_end: Option<Op>,
    /// Holds which label a jump is on its way to.
    pub sought: Option<Value>,
    /// The labels that `break` and `continue` would leave by.
    pub breaks: Vec<Value>,
    pub continues: Vec<Value>,
    /// What `Previous` reads, for each update in progress, and the value once it has been read.
    pub updates: Vec<(Target, Option<Value>)>,
}

impl Emitter<'_> {
    pub(super) fn define_functions(&mut self) -> Result<(), MissingBody> {
        let tree = self.tree;
        let defined = || {
            tree.functions
                .iter()
                .filter(|(_, function)| function.body.is_some())
        };
        // Large programs include whole libraries, of which their kernels call little.
        let is_library = self.is_part() || !defined().any(|(_, function)| function.is_kernel);
        for (id, function) in defined() {
            if function.is_kernel || (is_library && function.linkage.is_shared()) {
                self.function(id);
            }
        }
        let mut done = 0;
        while let Some(&id) = self.declared.get(done) {
            done += 1;
            let function = &tree.functions[id];
            if function.is_dropped {
                return Err(MissingBody);
            }
            if let Some(body) = function.body.filter(|_| function.refusal.is_none()) {
                self.define(id, body);
            }
        }
        Ok(())
    }

    /// The bodies that give way to another source's.
    pub(super) fn weak_functions(&self) -> Vec<Op> {
        let is_weak = |id: &&FunctionId| self.tree.functions[**id].linkage == Linkage::Weak;
        let weak = self.declared.iter().filter(is_weak);
        weak.filter_map(|&id| Some(self.functions[id]?.0)).collect()
    }

    /// The op for a function, which is declared if need be.
    fn function(&mut self, id: FunctionId) -> Func {
        if let Some(op) = self.functions[id] {
            return op;
        }
        let tree = self.tree;
        let function = &tree.functions[id];
        let result = Some(function.result).filter(|result| !result.is_void());
        let (in_memory, in_value) = (
            result.filter(|ty| ty.is_aggregate()),
            result.filter(|ty| !ty.is_aggregate()),
        );
        let parameters = function
            .parameters
            .iter()
            .map(|&parameter| tree.variables[parameter].ty);
        let parameters: Vec<_> = in_memory
            .into_iter()
            .chain(parameters)
            .map(|ty| self.ir_type(ty))
            .collect();
        let result = in_value.map(|ty| self.ir_type(ty));
        let (name, module_body) = (self.function_name(id), self.b.body());
        let mut b = self.b.at_end(module_body);
        b.location = function.span;
        let op = Func::declare(&mut b, &name, &parameters, result.as_slice());
        if function.is_kernel {
            op.set_signature(&mut b, &signature::of_kernel(tree, function, self.names));
        } else if function.no_inline {
            op.set_no_inline(&mut b, true);
        }
        self.functions[id] = Some(op);
        self.declared.push(id);
        op
    }

    /// Every source of a program gives an external function the same name.
    fn function_name(&mut self, id: FunctionId) -> String {
        let (tree, function) = (self.tree, &self.tree.functions[id]);
        let is_own =
            !function.linkage.is_shared() && function.body.is_some() && !function.is_kernel;
        if is_own || !self.is_part() {
            return self.unique_name(function.name);
        }
        let mut name = self.names.get(function.name).to_owned();
        if function.is_overloadable {
            name += ".overload";
            for &parameter in &function.parameters {
                let ty = signature::resolved(tree, tree.variables[parameter].ty, self.names);
                name += &format!(".{}", ty.replace(|c: char| !c.is_alphanumeric(), "_"));
            }
        }
        name
    }

    fn define(&mut self, id: FunctionId, body: StmtId) {
        let function = &self.tree.functions[id];
        let block = self.function(id).add_block(&mut self.b);
        self.frame = Frame {
            function: Some(id),
            ..Frame::default()
        };
        self.enter(block);
        let mut arguments = self.b.args(block).to_vec().into_iter();
        if function.result.is_aggregate() {
            self.frame.result = arguments
                .next()
                .map(|address| self.place_at(address, function.result));
        }
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            let variable = &self.tree.variables[parameter];
            self.b.location = variable.span;
            if variable.ty.is_aggregate() {
                self.slots[parameter] = Some(self.place_at(argument, variable.ty));
            } else {
                let place = self.variable(parameter);
                // A breakpoint on the function is to come after this.
                if self.options.describes_variables {
                    self.b.location = Span::UNKNOWN;
                }
                self.store(place, argument);
            }
        }
        if self.options.describes_variables {
            self.describe_variables(function);
        }
        self.body(body);
        // C lets a function end without `return`, as long as the caller does not use the result.
        self.b.location = function.span;
        let result_type = self.function(id).result_types(&self.b).first().copied();
        self.leave(|b| {
            let result = result_type.map(|ty| Poison::build(b, ty));
            Return::build(b, result.as_slice());
        });
    }

    pub(super) fn return_statement(&mut self, value: Option<ExprId>) {
        let mut result = None;
        match (value, self.frame.result) {
            (Some(value), Some(place)) => self.assign(place, value),
            (Some(value), None) if self.tree.ty(value).is_void() => self.discard(value),
            _ => result = value.map(|value| self.value(value)),
        }
        Return::build(&mut self.b, result.as_slice());
    }

    /// Gives the result or, for a struct, its address.
    pub(super) fn call(
        &mut self,
        id: FunctionId,
        arguments: &[ExprId],
        result: Type,
    ) -> Option<Value> {
        let (span, callee) = (self.b.location, &self.tree.functions[id]);
        let may_be_elsewhere = self.is_part() || self.options.is_builtin;
        if callee.body.is_none() && self.functions[id].is_none() && !may_be_elsewhere {
            let message = format!(
                "`{}` is declared, but never defined",
                self.names.get(callee.name)
            );
            self.diagnostics
                .push(Diagnostic::error(span, message).with_label(callee.span, "declared here"));
        }
        if let Some(caller) = self.frame.function {
            self.calls[caller].push((id, span));
        }
        let memory = result
            .is_aggregate()
            .then(|| self.temporary(result).address);
        let mut values: SmallVec<[Value; 8]> = memory.into_iter().collect();
        for &argument in arguments {
            values.push(match self.tree.ty(argument) {
                ty if ty.is_aggregate() => {
                    let copy = self.temporary(ty);
                    self.assign(copy, argument);
                    copy.address
                }
                _ => self.value(argument),
            });
        }
        let op = self.function(id);
        let (name, result_type) = (
            op.sym_name(&self.b),
            op.result_types(&self.b).first().copied(),
        );
        let call = Call::build(&mut self.b, &values, name, result_type.as_slice());
        call.results(&self.b).first().copied().or(memory)
    }
}
