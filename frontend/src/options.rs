//! What a compilation may be told.

use std::path::PathBuf;
use std::sync::Arc;

use kiln_abi::target::AddressBits;
use kiln_dialects::cir::Flags;

use crate::extensions::{EXTENSIONS, GENERIC_SPACE, PROGRAM_VARIABLES};
use crate::warning::WarningChoices;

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
    /// The name and text of each file that is included from memory. These hide files on disk.
    pub headers: Vec<(PathBuf, Arc<str>)>,
    /// Whether `headers` has every file that `__has_include` is to find.
    pub has_settled_headers: bool,
    /// Which source this is, of several that are linked. `link` sets it.
    pub part: Option<usize>,
    pub version: LanguageVersion,
    pub address_bits: AddressBits,
    /// The device's extensions and optional features. Each is defined as a macro.
    pub extensions: Vec<&'static str>,
    /// Whether a source may use one that the device lacks, as host code needs none of the driver's.
    pub exceeds_device: bool,
    /// Whether plain pointers are generic, even if the device lacks that.
    pub forces_generic_space: bool,
    /// `__OPENCL_VERSION__`, which without a device is the language's version.
    pub device_version: Option<u32>,
    /// Whether a kernel that uses what Kiln does not support is left out. Else that is an error.
    pub allows_refusals: bool,
    /// Whether this is a built-in's body, where any function may declare `local` variables and
    /// call LLVM's intrinsics.
    pub is_builtin: bool,
    /// Whether a launch may end in smaller work-groups.
    pub non_uniform_groups: bool,
    pub warnings: Warnings,
    pub warning_choices: WarningChoices,
    /// Whether variables are described for a debugger.
    pub describes_variables: bool,
    /// Whether an index into a row or a member says how long that is, for the checker.
    pub marks_lengths: bool,
    /// `-cl-single-precision-constant`
    pub single_precision_constants: bool,
    /// `-cl-fast-relaxed-math`
    pub fast_relaxed_math: bool,
    /// What the narrower options, such as `-cl-no-signed-zeros`, allow.
    pub float_flags: Flags,
    /// Whether `a * b + c` may be rounded once, until `#pragma OPENCL FP_CONTRACT` says otherwise.
    pub contract: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            macros: Vec::new(),
            include_dirs: Vec::new(),
            headers: Vec::new(),
            has_settled_headers: false,
            part: None,
            version: LanguageVersion::default(),
            address_bits: AddressBits::default(),
            extensions: EXTENSIONS.to_vec(),
            exceeds_device: false,
            forces_generic_space: false,
            device_version: None,
            allows_refusals: false,
            is_builtin: false,
            non_uniform_groups: true,
            warnings: Warnings::default(),
            warning_choices: WarningChoices::default(),
            describes_variables: false,
            marks_lengths: false,
            single_precision_constants: false,
            fast_relaxed_math: false,
            float_flags: Flags::NONE,
            contract: true,
        }
    }
}

impl Options {
    /// What to try after errors. The generic space changes the meaning of valid sources, so a
    /// device that lacks it gets it only then.
    pub(crate) fn second_try(&self) -> Option<Options> {
        (self.is_at_least_2_0() && !self.has_generic_space() && self.exceeds_device).then(|| {
            let mut wider = self.clone();
            wider.forces_generic_space = true;
            wider
        })
    }

    pub const FINITE_MATH: Flags = Flags::NNAN.union(Flags::NINF);
    pub const UNSAFE_MATH: Flags = Flags::NSZ
        .union(Flags::ARCP)
        .union(Flags::CONTRACT)
        .union(Flags::AFN)
        .union(Flags::REASSOC);

    /// Whether the device has it.
    pub(crate) fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(&name)
    }

    /// Whether a source may use it.
    pub(crate) fn accepts(&self, name: &str) -> bool {
        self.has_extension(name) || self.exceeds_device && EXTENSIONS.contains(&name)
    }

    pub(crate) fn is_at_least_2_0(&self) -> bool {
        self.version >= LanguageVersion::Cl20
    }

    pub(crate) fn has_generic_space(&self) -> bool {
        self.version == LanguageVersion::Cl20
            || self.forces_generic_space
            || self.is_at_least_2_0() && self.has_extension(GENERIC_SPACE)
    }

    pub(crate) fn has_program_variables(&self) -> bool {
        self.version == LanguageVersion::Cl20
            || self.is_at_least_2_0() && self.accepts(PROGRAM_VARIABLES)
    }

    pub fn has_non_uniform_groups(&self) -> bool {
        self.is_at_least_2_0() && self.non_uniform_groups
    }

    /// What floating-point operations may assume.
    pub fn all_float_flags(&self) -> Flags {
        match self.fast_relaxed_math {
            true => Options::FINITE_MATH | Options::UNSAFE_MATH,
            false => self.float_flags,
        }
    }
}
