//! Analyses and passes on structured IR, and the work-item vectoriser.
//!
//! Internal to Kiln: this interface may change in any release.

mod alias;
mod canonicalize;
mod clobbers;
mod constructs;
mod count;
mod cse;
mod dce;
mod device_facts;
pub mod draft;
mod generic;
mod hidden;
mod inline;
pub mod instrument;
mod licm;
mod loops;
mod nests;
mod pipeline;
mod promote;
mod registry;
mod relax;
mod spaces;
mod split_vectors;
mod tags;
mod unroll;
mod unused;
pub mod workgroup;

pub use alias::assume_disjoint;
pub use canonicalize::canonicalize;
pub use count::count_operations;
pub use cse::cse;
pub use dce::dce;
pub use device_facts::assume_device_facts;
pub use hidden::{VariableBlock, run_as_part};
pub use inline::inline;
pub use licm::licm;
pub use pipeline::{prepare_for_host, scalarize, simplify, simplify_index};
pub use promote::promote;
pub use registry::{PASSES, Pass, PassOptions, PassResult, find_pass};
pub use relax::{approximate_builtins, has_fast_math};
pub use split_vectors::split_vectors;
pub use unroll::unroll;
pub use unused::remove_unused_symbols;
