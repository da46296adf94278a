//! Constants. LLVM IR has no instruction for them, so MLIR puts `mlir.` in their names.

use kiln_ir::{Attr, AttrData, Module, Type, TypeData};

use super::{DIALECT, Data, OpIndex, alike, verify_type};
use crate::checks::require;

kiln_ir::ops! {
    /// A number, a `dense` vector of numbers, or a string that fills an array of `i8`.
    Constant = "llvm.mlir.constant" {
        attributes: { value: Attr },
        result: Data,
        traits: [Pure, Constant],
        format: "`(` $value `)` attr-dict `:` type($result)",
        verify: verify_constant,
    }
}

alike! {
    [
        /// A value that makes poison of nearly all that is computed from it.
        Poison = "llvm.mlir.poison",
        /// Any bits, which may differ from one use to the next.
        Undef = "llvm.mlir.undef",
        /// All zeros, or a null pointer.
        Zero = "llvm.mlir.zero",
    ] {
        result: Data,
        traits: [Pure],
        format: "attr-dict `:` type($result)",
        verify: verify_result_type,
    }
}

/// Checks that `value` is a constant of type `ty`.
pub(super) fn verify_value(m: &Module, value: Attr, ty: Type) -> Result<(), String> {
    let fits = match (m.attr_bytes(value), m.attr_data(value)) {
        (Some(bytes), _) => {
            m.type_data(ty)
                == Some(&TypeData::Array {
                    len: bytes.len() as u64,
                    element: Type::I8,
                })
        }
        (_, Some(AttrData::Elements(vector, _))) => *vector == ty,
        _ => value.number_type() == Some(ty),
    };
    require(fits, "needs a number, vector or string of its own type")
}

fn verify_constant(op: Constant, m: &Module) -> Result<(), String> {
    verify_value(m, op.value(m), m.ty(op.result(m)))
}

fn verify_result_type(op: impl Into<kiln_ir::Op>, m: &Module) -> Result<(), String> {
    verify_type(m, m.ty(m.result(op.into())))
}
