//! Turns a kernel, which describes one work-item, into a function that runs whole work-groups
//! with the processor's vector instructions.
//!
//! 1. `specialize` puts the launch facts into the kernel; `hints` says which are worth knowing.
//! 2. `entry` wraps it in a loop over groups. Only local ids now tell work-items apart.
//! 3. `barriers` cuts it into *segments* without barriers, joined by code that runs once a group.
//! 4. `plan` chooses a vector width for each segment, from a `cost` of the `shape`s of its values.
//! 5. `item_loops` replaces each segment by loops over the work-items, around copies of it that
//!    `coarsen` has stacked along y and `vectorize` has widened along x.
//!
//! Internal to Kiln: this interface may change in any release.

mod atomics;
mod barriers;
pub mod baseline;
mod choices;
mod coarsen;
mod cost;
mod entry;
mod hidden;
mod hints;
pub mod instrument;
mod item_loops;
mod items;
mod lockstep;
mod merge;
mod order;
mod own_vectors;
mod packing;
mod pipeline;
mod plan;
mod prepare;
mod private;
mod ranges;
mod reach;
mod remarks;
mod row_loops;
mod shape;
mod specialize;
mod storage;
mod streams;
mod structure;
mod sum;
mod tags;
mod vectorize;

pub use choices::{MAX_COARSENING, forbid_speculation, set_coarsening, set_vector_width};
pub use hidden::{VariableBlock, run_as_part};
pub use hints::launch_hints;
pub use items::MAX_WIDTH;
pub use order::shows_order;
pub use pipeline::{build_group_function, explain};
pub use prepare::prepare_for_host;
pub use reach::follows_pointers;
pub use remarks::{Remark, RemarkKind};
