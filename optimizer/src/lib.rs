//! Analyses and passes on structured IR, for any target.
//!
//! Internal to Kiln: this interface may change in any release.

pub mod address;
pub mod alias;
mod canonicalize;
mod clobbers;
pub mod constructs;
mod costs;
mod count;
mod cse;
mod dce;
pub mod generic;
pub mod induction;
mod inline;
mod inlined_size;
mod licm;
pub mod loops;
pub mod nests;
mod parameters;
mod pipeline;
mod promote;
mod relax;
pub mod remark;
pub mod spaces;
mod split_vectors;
mod unroll;
mod unrotate;
mod unused;

pub use canonicalize::canonicalize;
pub use costs::costly_ops;
pub use count::count_operations;
pub use cse::cse;
pub use dce::dce;
pub use inline::{Callee, inline, inline_all, inline_where};
pub use inlined_size::{HUGE, inlined_size};
pub use licm::licm;
pub use parameters::{add_parameter, fix_scalars};
pub use pipeline::{hoist, scalarize, simplify, simplify_index, split_until_settled};
pub use promote::promote;
pub use relax::{
    approximate_builtins, forget_fast_math, has_fast_math, relax_arithmetic,
    settle_fast_math_for_gpu,
};
pub use split_vectors::split_vectors;
pub use unroll::{PLAIN_BUDGET, unroll, unroll_by, unroll_fully, unroll_within};
pub use unused::{isolate, remove_unused, remove_unused_symbols};
