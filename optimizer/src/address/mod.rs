//! Address analysis: how a pointer is made from a base and integers.
//!
//! [`offsets`] leads from a pointer to its [`base`]. [`Sum`] also looks into the indices, and gives
//! the address as scaled terms plus a constant. Which ops it can look through, and when they may
//! wrap, is said by `Arithmetic`, which the dependence test of loop nests reads too.

mod arithmetic;
mod sum;

use kiln_dialects::cir::Offset;
use kiln_ir::{Module, Value};

pub(crate) use self::arithmetic::{Arithmetic, Operation};
pub use self::sum::Sum;

/// The offsets that lead to `pointer`, the last first.
pub fn offsets(m: &Module, pointer: Value) -> impl Iterator<Item = Offset> {
    std::iter::successors(m.defined_by::<Offset>(pointer), |offset| {
        m.defined_by(offset.base(m))
    })
}

/// `pointer` without its offsets.
pub fn base(m: &Module, pointer: Value) -> Value {
    let first = offsets(m, pointer).last();
    first.map_or(pointer, |offset| offset.base(m))
}
