//! Constants. LLVM IR has no instruction for them, so MLIR puts `mlir.` in their names.

use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Module, Name, Op, OpState, Type, TypeData};

use super::{DIALECT, Data, OpIndex, alike, verify_type};
use crate::checks::require;

kiln_ir::ops! {
    /// A number, a `dense` vector of numbers, or a string that fills an array of `i8`.
    Constant = "llvm.mlir.constant" {
        attributes: { value: Attr },
        result: Data,
        traits: [Pure, Constant],
        custom: (print_constant, parse_constant),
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

const VALUE: Name = Name("value");

/// `(1 : i32) : i32`
fn print_constant(p: &mut Printer, op: Op) {
    p.write("(");
    p.attr(Constant(op).value(p.module));
    p.write(")");
    p.attr_dict(op, &[VALUE], false);
    p.write(" : ");
    p.types_of(p.module.results(op));
}

/// MLIR's lowerings write `(1 : index) : i64`, so an integer takes on the result's type.
fn parse_constant(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    p.expect("(")?;
    let value = p.attr()?;
    p.expect(")")?;
    p.attr_dict(state, false)?;
    p.expect(":")?;
    let ty = p.ty()?;
    let value = match value {
        Attr::Int(number, from) if from != Type::I1 && super::is_integer(ty) && !ty.is_vector() => {
            Attr::int(number, ty)
        }
        _ => value,
    };
    state.attrs.push((VALUE, value));
    state.result_types.push(ty);
    Ok(())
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

fn verify_result_type(op: impl Into<Op>, m: &Module) -> Result<(), String> {
    verify_type(m, m.ty(m.result(op.into())))
}
