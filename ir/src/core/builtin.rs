//! The `builtin` dialect: the op at the root of every module, and a cast between dialects.

use crate::def::{Any, SymbolName};
use crate::{Folded, Module, Name, Value};

/// The attribute that names a function or global.
pub const SYMBOL_NAME: Name = Name("sym_name");

crate::dialect! {
    /// What every module has.
    "builtin" { ops: [ModuleOp, ConversionCast] }
}

crate::ops! {
    /// Holds functions and globals, which only ops in the same module can name.
    ModuleOp = "builtin.module" {
        extras: { sym_name: Option<SymbolName> },
        regions: [body],
        traits: [IsolatedFromAbove, NoTerminator, SingleBlock],
        format: "$sym_name attr-dict-with-keyword $body",
    }

    /// Stands where a value of one type meets an op that is not yet converted from another.
    ConversionCast = "builtin.unrealized_conversion_cast" {
        operands: { input: Any },
        result: Any,
        traits: [Pure],
        format: "$input `:` type($input) `to` type($result) attr-dict",
        fold: fold_cast,
    }
}

impl ConversionCast {
    /// The value that this cast gives back, if it undoes another or does nothing.
    pub fn undone(self, module: &Module) -> Option<Value> {
        let (input, ty) = (self.input(module), module.ty(self.result(module)));
        let before = module
            .defined_by::<Self>(input)
            .map(|cast| cast.input(module));
        std::iter::once(input)
            .chain(before)
            .find(|&value| module.ty(value) == ty)
    }
}

fn fold_cast(op: ConversionCast, m: &Module) -> Option<Folded> {
    op.undone(m).map(Folded::Value)
}
