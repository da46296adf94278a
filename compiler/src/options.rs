//! OpenCL's build options, spelled as clang and `clBuildProgram` take them.

use std::fmt;
use std::path::{Component, Path};

use kiln_abi::gpu::GpuArch;
use kiln_abi::target::AddressBits;
use kiln_dialects::cir::Flags;
use kiln_frontend::{LanguageVersion, MacroOption, Warnings};
use kiln_llvm_client::GpuJob;

use crate::settings::Settings;
use crate::{Schedule, SpirvVersion};

const VERSIONS: [(&str, LanguageVersion); 6] = [
    ("CL1.0", LanguageVersion::Cl10),
    ("CL1.1", LanguageVersion::Cl11),
    ("CL1.2", LanguageVersion::Cl12),
    ("CL2.0", LanguageVersion::Cl20),
    ("CL3.0", LanguageVersion::Cl30),
    // A source for 3.1 builds if it uses only what 3.0 has, and its macros tell it so.
    ("CL3.1", LanguageVersion::Cl30),
];

const CPP_VERSIONS: [&str; 3] = ["CLC++", "CLC++1.0", "CLC++2021"];

/// Options that allow what Kiln does not do, or ask for what it does anyway. A driver gets them.
const WITHOUT_EFFECT: [&str; 2] = ["-cl-no-subgroup-ifp", "-cl-strict-aliasing"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    frontend: kiln_frontend::Options,
    opt_disable: bool,
    debug_info: bool,
    kernel_arg_info: bool,
    exact_division: bool,
    spares_warnings: bool,
    pub(crate) flushes_denormals: bool,
    pub(crate) is_cpp: bool,
    /// See [`GpuJob`]. No build option spells it.
    pub(crate) takes_all_registers: bool,
    /// The version that SPIR-V must have. No build option spells it.
    pub spirv_version: Option<SpirvVersion>,
    /// What replaces the default schedule. No build option spells it.
    pub schedule: Option<Schedule>,
    /// The string that a program gave `clBuildProgram`, of which these are the words. Drivers
    /// differ in how they split it, so a driver's compiler gets it as it is.
    pub line: Option<String>,
    /// No build option spells these.
    pub settings: Settings,
    /// One word for each option.
    args: Vec<String>,
    /// Why Kiln cannot compile under these options, though a driver may.
    refusal: Option<OptionError>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OptionError {
    Unknown(String),
    /// The option, and what must follow it.
    MissingValue(&'static str, &'static str),
    BadMacroName(String),
    UnknownVersion(String),
}

impl Options {
    pub fn parse(args: &[String]) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let mut value_after = |flag, what| {
                let value = args.next().filter(|value| !value.is_empty());
                let value = value.ok_or(OptionError::MissingValue(flag, what))?;
                Ok(format!("{flag}{value}"))
            };
            let word = match arg.as_str() {
                "-D" => value_after("-D", "a macro")?,
                "-U" => value_after("-U", "a macro")?,
                "-I" => value_after("-I", "a directory")?,
                _ => arg.clone(),
            };
            options.apply(&word)?;
            options.args.push(word);
        }
        Ok(options)
    }

    /// Takes options that only a driver knows too. Kiln then refuses to compile, with the reason.
    pub fn parse_for_driver(args: &[String]) -> Options {
        Options::parse(args).unwrap_or_else(|error| Options {
            args: args.to_vec(),
            refusal: Some(error),
            ..Options::default()
        })
    }

    pub(crate) fn require_known(&self) -> Result<(), kiln_ir::Report> {
        let refusal = self.refusal.as_ref();
        refusal.map_or(Ok(()), |error| {
            Err(kiln_ir::Report::message(error.to_string()))
        })
    }

    /// The embedded headers that a driver can take: it writes each to a file below its own folder.
    pub fn headers_by_include_name(&self) -> Vec<(&Path, &str)> {
        let headers = self.frontend.headers.iter().map(|(path, text)| {
            let mut folders = self.frontend.include_dirs.iter();
            let name = folders.find_map(|folder| path.strip_prefix(folder).ok());
            (name.unwrap_or(path), &**text)
        });
        let is_below = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        headers
            .filter(|(name, _)| name.components().all(is_below))
            .collect()
    }

    /// Adds the name and text of files that `#include` finds before any on disk.
    pub fn embed_headers(&mut self, headers: impl Iterator<Item = (String, String)>) {
        let headers = headers.map(|(name, text)| (name.into(), text.into()));
        self.frontend.headers.extend(headers);
    }

    /// Makes `__has_include` find only embedded headers, so that a source which was compiled once
    /// means the same again, whatever is on the disk now.
    pub fn settle_headers(&mut self) {
        self.frontend.has_settled_headers = true;
    }

    fn apply(&mut self, word: &str) -> Result<(), OptionError> {
        let frontend = &mut self.frontend;
        match word.split_at_checked(2).unwrap_or_default() {
            ("-D", text) => frontend.macros.push(MacroOption::Define(named(text)?)),
            ("-U", text) => frontend.macros.push(MacroOption::Undefine(named(text)?)),
            ("-I", directory) => frontend.include_dirs.push(directory.into()),
            _ => return self.apply_flag(word),
        }
        Ok(())
    }

    fn apply_flag(&mut self, word: &str) -> Result<(), OptionError> {
        let frontend = &mut self.frontend;
        let mut allow = |flags| frontend.float_flags = frontend.float_flags | flags;
        match word {
            "-cl-mad-enable" => allow(Flags::CONTRACT),
            "-cl-no-signed-zeros" => allow(Flags::NSZ),
            "-cl-finite-math-only" => allow(kiln_frontend::Options::FINITE_MATH),
            "-cl-unsafe-math-optimizations" => allow(kiln_frontend::Options::UNSAFE_MATH),
            "-cl-uniform-work-group-size" => frontend.non_uniform_groups = false,
            "-w" => frontend.warnings = Warnings::Ignore,
            // As in clang, `-w` wins wherever it stands.
            "-Werror" if frontend.warnings == Warnings::Ignore => {}
            "-Werror" => frontend.warnings = Warnings::AsErrors,
            "-cl-single-precision-constant" => frontend.single_precision_constants = true,
            "-cl-fast-relaxed-math" => frontend.fast_relaxed_math = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.exact_division = true,
            "-cl-denorms-are-zero" => self.flushes_denormals = true,
            "-cl-opt-disable" => self.opt_disable = true,
            "-g" => self.debug_info = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            _ if let Some(choice) = word.strip_prefix("-W") => {
                frontend.warning_choices.apply(choice);
                // Clang has more names than Kiln, so this may be meant for any of Kiln's warnings.
                self.spares_warnings |= choice.starts_with("no-");
            }
            // NVIDIA's options steer its assembler, and change no result.
            _ if WITHOUT_EFFECT.contains(&word) || word.starts_with("-cl-nv-") => {}
            _ => match word.strip_prefix("-cl-std=") {
                Some(name)
                    if CPP_VERSIONS
                        .iter()
                        .any(|known| known.eq_ignore_ascii_case(name)) =>
                {
                    (self.is_cpp, frontend.version) = (true, LanguageVersion::Cl30);
                }
                Some(name) => frontend.version = version(name)?,
                None => return Err(OptionError::Unknown(word.into())),
            },
        }
        Ok(())
    }

    /// With further macros, each `NAME=VALUE`, in place of any others of their names.
    pub fn with(&self, defines: &[String]) -> Options {
        let mut options = self.clone();
        for define in defines {
            let is_same = |text: &str| macro_name(text) == macro_name(define);
            let (macros, args) = (&mut options.frontend.macros, &mut options.args);
            macros.retain(|option| !matches!(option, MacroOption::Define(old) if is_same(old)));
            macros.push(MacroOption::Define(define.clone()));
            args.retain(|arg| !arg.strip_prefix("-D").is_some_and(is_same));
            args.push(format!("-D{define}"));
            options.line = None;
        }
        options
    }

    /// The options for a driver's own compiler, one word each.
    pub fn to_args(&self) -> Vec<String> {
        self.args.clone()
    }

    pub fn optimizes(&self) -> bool {
        !self.opt_disable
    }

    pub(crate) fn has_debug_info(&self) -> bool {
        self.debug_info
    }

    /// Whether host code keeps every variable where a debugger finds it.
    pub(crate) fn describes_variables(&self) -> bool {
        self.debug_info && self.opt_disable
    }

    /// Has the frontend tell the checker what only it knows.
    pub fn prepare_for_checker(&mut self) {
        self.frontend.marks_lengths = true;
    }

    pub(crate) fn leaves_choices_to_kiln(&self) -> bool {
        self.optimizes() && self.schedule.is_none()
    }

    pub(crate) fn schedule_to_run(&self) -> Option<&Schedule> {
        let standard = || self.optimizes().then(Schedule::standard);
        self.schedule.as_ref().or_else(standard)
    }

    /// Whether the names of kernel arguments go into the output.
    pub fn keeps_argument_names(&self) -> bool {
        self.kernel_arg_info
    }

    /// Makes the predefined macros those of a device of OpenCL `version`, such as 300, with these
    /// of [`EXTENSIONS`](crate::EXTENSIONS). If `may_exceed`, a source may still use the others.
    pub fn set_device(&mut self, version: u32, extensions: &[&'static str], may_exceed: bool) {
        self.frontend.device_version = Some(version);
        self.frontend.extensions = extensions.to_vec();
        self.frontend.exceeds_device = may_exceed;
    }

    /// Makes what Kiln does not support an error only of the kernels that reach it. See
    /// [`Program::refusal`](crate::Program::refusal).
    pub fn allow_refusals(&mut self) {
        self.frontend.allows_refusals = true;
    }

    /// Whether the local size of a launch need not divide its global size.
    pub fn has_non_uniform_groups(&self) -> bool {
        self.frontend.has_non_uniform_groups()
    }

    pub(crate) fn approximates_functions(&self) -> bool {
        self.optimizes() && self.frontend.all_float_flags().contains(Flags::AFN)
    }

    pub(crate) fn for_gpu(&self, arch: GpuArch) -> GpuJob {
        GpuJob {
            arch,
            is_for_cuda: false,
            takes_all_registers: self.takes_all_registers,
            optimize: self.optimizes(),
            exact_division: self.exact_division,
            // The specification makes it part of fast math.
            flushes_denormals: self.flushes_denormals || self.approximates_functions(),
        }
    }

    /// Without the macros, the headers and the spelling, whose whole effect is in the frontend's IR.
    pub(crate) fn after_preprocessing(&self) -> Options {
        Options {
            frontend: kiln_frontend::Options {
                macros: Vec::new(),
                include_dirs: Vec::new(),
                headers: Vec::new(),
                has_settled_headers: false,
                ..self.frontend.clone()
            },
            line: None,
            args: Vec::new(),
            ..self.clone()
        }
    }

    pub(crate) fn for_frontend(&self, address_bits: AddressBits) -> kiln_frontend::Options {
        kiln_frontend::Options {
            address_bits,
            describes_variables: self.describes_variables(),
            warnings: match self.frontend.warnings {
                Warnings::AsErrors if self.spares_warnings => Warnings::Report,
                warnings => warnings,
            },
            ..self.frontend.clone()
        }
    }
}

fn macro_name(text: &str) -> &str {
    text.split(['=', '(']).next().unwrap_or_default()
}

/// `text`, if it starts with the name of a macro.
fn named(text: &str) -> Result<String, OptionError> {
    let name = macro_name(text);
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_$".contains(c));
    if is_name {
        Ok(text.into())
    } else {
        Err(OptionError::BadMacroName(text.into()))
    }
}

fn version(name: &str) -> Result<LanguageVersion, OptionError> {
    let found = VERSIONS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name));
    found
        .map(|entry| entry.1)
        .ok_or_else(|| OptionError::UnknownVersion(name.into()))
}

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            OptionError::Unknown(option) => write!(f, "unknown build option `{option}`"),
            OptionError::MissingValue(option, what) => {
                write!(f, "the build option `{option}` needs {what} after it")
            }
            OptionError::BadMacroName(text) => {
                write!(
                    f,
                    "the macro `{text}` in the build options needs an identifier for a name"
                )
            }
            OptionError::UnknownVersion(name) => {
                let known = VERSIONS.map(|entry| entry.0).join(", ");
                write!(
                    f,
                    "`-cl-std={name}` names no version of OpenCL C; use one of {known}"
                )
            }
        }
    }
}

impl std::error::Error for OptionError {}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options, OptionError> {
        Options::parse(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_value_may_be_joined_or_apart() {
        let options = parse("-D N=4 -DF(x)=x -U M -I inc -cl-std=CL3.0 -cl-mad-enable").unwrap();
        let joined = "-DN=4 -DF(x)=x -UM -Iinc -cl-std=CL3.0 -cl-mad-enable";
        assert_eq!(options.to_args().join(" "), joined);
        assert_eq!(Ok(&options), parse(joined).as_ref());
        let macros = [
            MacroOption::Define("N=4".into()),
            MacroOption::Define("F(x)=x".into()),
            MacroOption::Undefine("M".into()),
        ];
        assert_eq!(options.frontend.macros, macros);
        assert_eq!(options.frontend.version, LanguageVersion::Cl30);
    }

    #[test]
    fn silence_wins_over_errors() {
        for line in ["-w -Werror", "-Werror -w"] {
            assert_eq!(parse(line).unwrap().frontend.warnings, Warnings::Ignore);
        }
    }

    #[test]
    fn a_warning_that_is_turned_off_is_no_error() {
        let options = parse("-Wall -Wno-unused -Werror").unwrap();
        assert_eq!(
            options.for_frontend(AddressBits::Bits64).warnings,
            Warnings::Report
        );
    }

    #[test]
    fn faults_are_named() {
        for (line, part) in [
            ("-cl-fast", "unknown build option `-cl-fast`"),
            ("é", "unknown build option `é`"),
            ("-w -I", "`-I` needs a directory"),
            ("-D=3", "`=3` in the build options needs an identifier"),
            ("-D 1x", "`1x` in the build options needs an identifier"),
            ("-cl-std=CL9", "use one of CL1.0,"),
        ] {
            let message = parse(line).unwrap_err().to_string();
            assert!(message.contains(part), "{message}");
        }
    }
}
