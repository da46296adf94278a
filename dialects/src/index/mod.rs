//! The index dialect: arithmetic on integers as wide as an address, with MLIR's text.
//!
//! The width, 32 or 64 bits, is not known until lowering. A constant holds 64 bits, of which the
//! narrow width uses the low half, and a fold is made only if it is right at both widths.

mod evaluate;
mod fold;
mod ops;
mod patterns;

use kiln_ir::{Attr, Builder, InsertPoint, Type, Value};
pub use ops::*;
pub use patterns::canonicalize;

use crate::{cir, llvm};

kiln_ir::dialect! {
    /// Arithmetic on `index`, an integer as wide as an address.
    "index" {
        ops: [
            Add, Sub, Mul, DivS, DivU, CeilDivS, CeilDivU, FloorDivS, RemS, RemU,
            MaxS, MaxU, MinS, MinU, Shl, ShrS, ShrU, And, Or, Xor,
            CastS, CastU, Cmp, SizeOf, Constant, BoolConstant,
        ],
        materialize: materialize,
    }
}

fn materialize(builder: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    let number = value.as_int()?;
    Some(match ty {
        Type::INDEX => Constant::build(builder, number),
        Type::I1 => BoolConstant::build(builder, number != 0),
        // The result of a cast, for which this dialect has no constant.
        _ if is_in_cir(builder) => cir::Constant::build(builder, value),
        _ => llvm::Constant::build(builder, value, ty),
    })
}

fn is_in_cir(b: &Builder) -> bool {
    matches!(b.point, InsertPoint::Before(op) if b.ancestors(op).any(|outer| b.is::<cir::Func>(outer)))
}
