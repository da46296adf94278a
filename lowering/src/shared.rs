//! What the lowerings of cir and of the index dialect share.

use kiln_dialects::llvm::{self, IntPredicate};
use kiln_ir::{Builder, Value};

/// Maps the cases of one enum to those of the same name in another.
macro_rules! same_cases {
    ($value:expr, $from:ty => $to:ty: $($case:ident),* $(; $rest:pat => $otherwise:expr)?) => {
        match $value {
            $(<$from>::$case => <$to>::$case,)*
            $($rest => $otherwise)?
        }
    };
}
pub(crate) use same_cases;

/// `lhs` if `predicate` holds of the two, and else `rhs`: a minimum or a maximum.
pub(crate) fn choose(b: &mut Builder, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
    let holds = llvm::ICmp::build(b, lhs, rhs, predicate);
    llvm::Select::build(b, holds, lhs, rhs)
}
