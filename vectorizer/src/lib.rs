//! Turns a kernel, which describes one work-item, into a function that runs whole work-groups
//! with the processor's vector instructions.
//!
//! `pipeline` lists the passes, and `steps` has their bodies. `docs/vectorizer.md` takes a kernel
//! through them. The other passes that only host code needs are here too: `prepare`, `calls`,
//! `hidden`, `tags` and [`instrument`].
//!
//! Internal to Kiln: this interface may change in any release.

mod atomics;
mod attributes;
mod barriers;
mod callees;
mod calls;
mod chains;
mod cheaper_math;
mod choices;
mod coarsen;
mod copies;
mod cost;
mod counting;
mod edges;
mod entry;
mod frame;
mod hidden;
mod hints;
pub mod instrument;
mod interleave;
mod item_loops;
mod items;
mod jam;
mod latency;
mod launch;
mod layout;
mod lockstep;
mod merge;
mod order;
mod own_vectors;
mod packing;
mod partial_sums;
mod pipeline;
mod plan;
mod prepare;
mod pressure;
mod private;
mod ranges;
mod reach;
mod remarks;
mod row_loops;
mod scalar_arms;
mod segments;
mod shape;
mod sink;
mod slots;
mod specialize;
mod steps;
mod storage;
mod streams;
mod strips;
mod structure;
mod sub_groups;
mod tags;
mod templates;
mod trim;
mod vectorize;
mod volatiles;
mod work;

pub use calls::keep_large_functions;
pub use cheaper_math::cheapen_math;
pub use choices::{
    MAX_COARSENING, forbid_speculation, set_coarsening, set_leans, set_vector_width,
};
pub use frame::{FRAME_IDS, FrameSlot, gather_frame};
pub use hidden::{VariableBlock, run_as_part};
pub use hints::launch_hints;
pub use items::MAX_WIDTH;
pub use order::shows_order;
pub use own_vectors::has_own_vectors;
pub use partial_sums::allow_partial_sums;
pub use pipeline::{Step, assume_launch, build_group_function, explain};
pub use prepare::prepare_for_host;
pub use reach::follows_pointers;
