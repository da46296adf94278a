//! From OpenCL C to cir.
//!
//! Internal to Kiln: this interface may change in any release.

mod options;

pub use options::{LanguageVersion, MacroOption, Options, Warnings};
