//! What the translations of a module's functions and globals share.

use kiln_dialects::builtin::Overload;
use kiln_ir::{Module, Symbol};
use rustc_hash::FxHashMap;

use crate::binary::Val;
use crate::callee::Callee;
use crate::types::Types;
use crate::{Options, Outcome};

/// What running a function asks of the entry point above it.
#[derive(Default)]
pub struct Needs {
    /// Variables at module scope.
    pub interface: Vec<Val>,
    pub forbids_contraction: bool,
}

/// What has been translated so far.
pub struct Program<'m> {
    pub module: &'m Module,
    pub options: &'m Options,
    pub types: Types<'m>,
    pub functions: FxHashMap<Symbol, Callee>,
    pub variables: FxHashMap<Symbol, Val>,
    /// The built-ins among the functions that have no body.
    pub builtins: FxHashMap<Symbol, Overload>,
}

impl Program<'_> {
    pub fn address_of(&self, name: Symbol) -> Outcome<Val> {
        let refusal = || format!("the address of the function `{}`", self.module.str(name));
        self.variables.get(&name).copied().ok_or_else(refusal)
    }
}
