//! What a compilation may be told.

use std::path::PathBuf;

use kiln_dialects::target::AddressBits;

/// A version of OpenCL C, as `-cl-std` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LanguageVersion {
    Cl10 = 100,
    Cl11 = 110,
    #[default]
    Cl12 = 120,
    Cl20 = 200,
    Cl30 = 300,
}

/// One `-D` or `-U`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=VALUE` or `NAME(a,b)=BODY`.
    Define(String),
    Undefine(String),
}

/// What becomes of warnings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Warnings {
    #[default]
    Report,
    /// `-w`
    Ignore,
    /// `-Werror`
    AsErrors,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Applied in order, before the source.
    pub macros: Vec<MacroOption>,
    pub include_dirs: Vec<PathBuf>,
    pub version: LanguageVersion,
    pub address_bits: AddressBits,
    /// Extensions and optional features. Each is defined as a macro.
    pub extensions: Vec<String>,
    pub warnings: Warnings,
    /// `-cl-single-precision-constant`
    pub single_precision_constants: bool,
    /// `-cl-fast-relaxed-math`
    pub fast_relaxed_math: bool,
    /// Whether `a * b + c` may be rounded once, until `#pragma OPENCL FP_CONTRACT` says otherwise.
    pub contract: bool,
}

const DEFAULT_EXTENSIONS: [&str; 7] = [
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

impl Default for Options {
    fn default() -> Self {
        Options {
            macros: Vec::new(),
            include_dirs: Vec::new(),
            version: LanguageVersion::default(),
            address_bits: AddressBits::default(),
            extensions: DEFAULT_EXTENSIONS.map(String::from).to_vec(),
            warnings: Warnings::default(),
            single_precision_constants: false,
            fast_relaxed_math: false,
            contract: true,
        }
    }
}

impl Options {
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }
}
