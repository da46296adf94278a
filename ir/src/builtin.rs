//! The `builtin` dialect: the op at the root of every module.

use crate::Name;

/// The attribute that names a function or global.
pub const SYMBOL_NAME: Name = Name("sym_name");

crate::dialect! {
    /// What every module has.
    "builtin" { ops: [ModuleOp] }
}

crate::ops! {
    /// Holds functions and globals.
    ModuleOp = "builtin.module" {
        regions: [body],
        traits: [IsolatedFromAbove, NoTerminator, SingleBlock],
        format: "attr-dict-with-keyword $body",
    }
}
