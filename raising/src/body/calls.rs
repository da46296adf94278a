//! Calls. A built-in's symbol names a function that the frontend has made for it.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{self, Build, CallBuiltin, CopyBytes};
use kiln_dialects::llvm::{self, ParamAttrs};
use kiln_ir::{Diagnostic, Type, Value};

use super::Body;
use crate::Outcome;

impl Body<'_, '_> {
    /// One whose result has the type of its first argument.
    pub(super) fn builtin(&mut self, name: &str, unsigned: bool, args: &[Value]) -> Value {
        let (name, ty) = (self.b.symbol(name), self.b.ty(args[0]));
        let call = CallBuiltin::build(&mut self.b, args, name, unsigned, &[ty]);
        self.b.result(call.0)
    }

    pub(super) fn call(&mut self, call: llvm::Call, results: &[Type]) -> Outcome<Vec<Value>> {
        let args = self.arguments(call)?;
        let name = self.m.str(call.callee(self.m));
        let (symbol, b) = (self.b.symbol(name), &mut self.b);
        let is_narrowing = llvm::NARROWING_FUNCTIONS.iter().any(|row| row.0 == name);
        match (self.callees.get(&symbol), &args[..], results) {
            (Some(&callee), ..) => {
                let (params, returned) = (
                    callee.param_types(b).to_vec(),
                    callee.result_types(b).to_vec(),
                );
                let args = retyped(b, &args, &params);
                let call = cir::Call::build(b, &args, symbol, &returned);
                let values = call.results(b).to_vec();
                if values.len() == results.len() {
                    return Ok(retyped(b, &values, results));
                }
                let message = format!("`{name}` is declared with the wrong types");
                Err(Diagnostic::error(b.location, message).into())
            }
            (None, &[pointer], &[ty]) if is_narrowing => {
                Ok(vec![cir::Narrow::build(b, pointer, ty)])
            }
            _ if [Builtin::Printf.name(), Builtin::SamplerLiteral.name()].contains(&name) => {
                let call = CallBuiltin::build(b, &args, symbol, false, results);
                Ok(call.results(b).to_vec())
            }
            _ => {
                let message = format!(
                    "`{name}` is called, but is neither defined nor a built-in that Kiln has"
                );
                Err(Diagnostic::error(b.location, message).into())
            }
        }
    }

    /// In cir, the caller copies a struct that is passed by value.
    fn arguments(&mut self, call: llvm::Call) -> Outcome<Vec<Value>> {
        let (m, mut all) = (self.m, Vec::new());
        let callee = m.named(call.callee(m)).expect("the verifier has found it");
        for (position, &arg) in call.args(m).iter().enumerate() {
            let (mut leaves, attrs) = (
                self.leaves(arg, call.0)?,
                ParamAttrs::of(m, callee, position),
            );
            if let (Some(ty), [original]) = (attrs.byval, &mut leaves[..]) {
                let extent = self.layout.extent(ty);
                let align = attrs.align.unwrap_or(extent.align);
                let copy = self.allocate(extent.size, align);
                CopyBytes::build(&mut self.b, copy, *original, extent.size, align);
                *original = copy;
            }
            all.extend(leaves);
        }
        Ok(all)
    }
}

/// The frontend has `bool` as a byte, and `size_t` as an `index`.
fn retyped(b: &mut kiln_ir::Builder, values: &[Value], types: &[Type]) -> Vec<Value> {
    let mut values = values.to_vec();
    for (value, &ty) in values.iter_mut().zip(types) {
        if ty.is_integer() && b.ty(*value).is_integer() && ty.lanes() == b.ty(*value).lanes() {
            *value = b.resize(*value, ty, false);
        }
    }
    values
}
