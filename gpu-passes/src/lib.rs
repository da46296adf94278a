//! Passes on cir for devices that run one work-item in each thread: NVIDIA's, AMD's, and those
//! that take SPIR-V.
//!
//! They make *variants* of one kernel, for what is known of its launches. No variant changes a
//! result, and only the device can tell which is the fastest.
//!
//! Internal to Kiln: this interface may change in any release.

mod axes;
mod coarsen;
mod explain;
mod facts;
mod guards;
mod stage;
mod unroll;
mod usage;
mod variants;

pub use coarsen::choose_coarsening;
pub use explain::{Launch, explain};
pub use facts::{assume_facts, harmless_facts};
pub use stage::choose_staging;
pub use unroll::unroll_plainly;
pub use usage::Usage;
pub use variants::{chosen_variant, is_variant_chosen, make_variant, variants};
