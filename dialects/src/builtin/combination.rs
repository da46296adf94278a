//! The built-ins that combine a value from each work-item of a sub-group.

use super::Builtin;

kiln_ir::enum_attr! {
    pub enum Operation("#cir.operation<") {
        Add = "add", Mul = "mul", Min = "min", Max = "max", And = "and", Or = "or", Xor = "xor",
    }

    /// Whose values a work-item gets. The order is that of SPIR-V's `GroupOperation`.
    pub enum Extent("#cir.extent<") {
        Reduce = "reduce",
        /// Its own and the earlier ones'.
        Inclusive = "inclusive",
        Exclusive = "exclusive",
        /// Those of its cluster: an aligned run of a power of two of work-items.
        Clustered = "clustered",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Combination {
    pub operation: Operation,
    pub extent: Extent,
    /// All work-items of the sub-group must make the call.
    pub is_uniform: bool,
}

impl Builtin {
    pub const fn combination(self) -> Option<Combination> {
        match self.entry().spirv {
            super::spirv::Spirv::Combine(combination) => Some(combination),
            _ => None,
        }
    }
}
