//! A GPU for tests. It reads PTX text and runs it as NVIDIA's *Parallel Thread Execution ISA* says,
//! taking the least helpful choice wherever that leaves one. It is no card, and is not shipped.
//!
//! `ptx` reads a module, `semantics` gives each instruction its meaning, `machine` runs threads, and
//! `driver` puts all that behind OpenCL, as `cuda` does behind the functions of `libcuda`.

mod cuda;
mod driver;
mod machine;
mod memory;
mod operand;
mod ptx;
mod report;
mod sampler;
mod semantics;
mod settings;

pub use machine::{Counts, Grid, Parameter, Traffic, launch};
pub use memory::Memory;
pub use ptx::Module;

/// What went wrong, in words.
pub type Result<T> = std::result::Result<T, String>;
