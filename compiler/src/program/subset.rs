//! Some of a program's kernels as a program of their own, for a driver that cannot take the others.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{CallBuiltin, Func};

use super::Program;
use crate::stages::Stage;

impl Program {
    pub fn calls_printf(&self) -> bool {
        let module = &self.module;
        let ops = module.nested_ops(module.root()).into_iter();
        let mut calls = ops.filter_map(|op| module.cast::<CallBuiltin>(op));
        // In the llvm dialect it is a function that is declared.
        calls.any(|call| call.builtin(module) == Some(Builtin::Printf))
            || module.lookup(Builtin::Printf.name()).is_some()
    }

    /// These kernels, and what they reach. `None` if the program cannot be divided: each part
    /// would have variables of its own.
    pub fn subset(&self, kernels: &[&str]) -> Option<Program> {
        let stage = if self.stage == Stage::Index {
            Stage::Index
        } else {
            Stage::Cir
        };
        let module = match stage {
            Stage::Index => &self.module,
            _ => self.cir("a subset").ok()?,
        };
        let mut module = module.clone();
        if !matches!(self.variables(), Ok(None)) {
            return None;
        }
        let function = |name: &&str| module.cast::<Func>(module.lookup(name)?);
        let roots: Vec<Func> = kernels.iter().filter_map(function).collect();
        kiln_optimizer::remove_unused_symbols(&mut module, &roots);
        let signatures = roots.iter().filter_map(|root| root.signature(&module));
        let kernels = signatures.collect();
        Some(Program {
            stage,
            ..self.part(module, kernels)
        })
    }
}
