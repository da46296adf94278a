//! Build options and the pipeline for each target.
//!
//! A [`Program`] is one checked source. Code for a target is made from it on demand, by the
//! functions in [`stages`].
//!
//! Internal to Kiln: this interface may change in any release.

mod cache;
mod code_object;
mod cpp;
mod data_flow;
mod debug_info;
mod fingerprint;
mod host;
mod import;
mod installation;
mod late_builtins;
mod opt;
mod options;
mod passes;
mod program;
mod schedule;
mod settings;
pub mod stages;
mod trace;
mod tuning;
mod unit;

pub use cache::{cache_directory, remembered};
pub use fingerprint::{fingerprint, preprocess};
pub use host::{Alternative, Draft, Explanation, Fingerprint, HostKernel, HostObject, Profile};
pub use import::{source_text, spirv_text};
pub use installation::{expect_compilation, missing_for_machine_code};
pub use kiln_frontend::{
    EXTENSIONS, INDEPENDENT_SUB_GROUPS, UNDECODED, decode_source, undecoded_message,
};
pub use kiln_gpu_passes::Launch as GpuLaunch;
pub use kiln_llvm_client::set_at_leisure;
pub use kiln_optimizer::remark::RemarkKind;
pub use kiln_spirv_backend::{Summary as SpirvSummary, Version as SpirvVersion};
pub use kiln_spirv_reader::{Specialisation, specialisation_sizes};
pub use opt::{PassList, parse_with_scripts};
pub use options::{OptionError, Options};
pub use passes::PASSES;
pub use program::Variants;
pub use program::{EmitKind, MemoryUse, Program};
pub use schedule::Schedule;
pub use settings::Settings;
pub use tuning::{Checked, Sizes, Tuning};
pub use unit::{Unit, included_files};
