//! The library's errors, and how the runtime's become them.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use kiln_ir::{Report, Severity};
use kiln_runtime::Error as Internal;

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. The wording of the messages may change in any release.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no OpenCL loader, no driver, or no device that matches.
    #[error("{0}")]
    NoDevice(String),
    /// The device or this machine lacks what the code or its route needs.
    #[error("{0}")]
    Unsupported(String),
    /// A build option is unknown or malformed.
    #[error("{0}")]
    BuildOption(String),
    /// A compiler refused the source or the schedule.
    #[error("{0}")]
    Compile(CompileError),
    /// The program has no kernel of this name.
    #[error("there is no kernel named `{name}`; the program has {}", kernels.join(", "))]
    #[non_exhaustive]
    NoSuchKernel {
        /// The name that was asked for.
        name: String,
        /// The names that the program has.
        kernels: Vec<String>,
    },
    /// A launch has too few or too many arguments.
    #[error("kernel `{kernel}` takes {expected} arguments, but got {given}")]
    #[non_exhaustive]
    ArgumentCount {
        /// The kernel's name.
        kernel: String,
        /// How many it takes.
        expected: usize,
        /// How many it got.
        given: usize,
    },
    /// An argument is not of the type that the kernel declares.
    #[error("argument `{name}` of kernel `{kernel}` is `{expected}`, but got {given}")]
    #[non_exhaustive]
    ArgumentType {
        /// The kernel's name.
        kernel: String,
        /// The argument's name.
        name: String,
        /// Its type in OpenCL C.
        expected: String,
        /// What it got, in Rust's terms.
        given: String,
    },
    /// A buffer or local memory is empty, of the wrong length or of another context.
    #[error("{0}")]
    Memory(String),
    /// The sizes of a launch do not fit each other, the kernel or the device.
    #[error("{0}")]
    Range(String),
    /// A file could not be read or written.
    #[error("cannot use the file `{}`", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A call to the OpenCL driver failed.
    #[error("{message}")]
    #[non_exhaustive]
    Driver {
        /// OpenCL's error code, such as -5 for `CL_OUT_OF_RESOURCES`.
        code: i32,
        /// What the call was for, and the code's name.
        message: String,
    },
}

/// A compiler's diagnostics. They print with their source lines, also from `unwrap` and `main`.
#[derive(Clone, thiserror::Error)]
#[error("{text}")]
pub struct CompileError {
    text: String,
    location: Option<(String, usize, usize)>,
}

impl CompileError {
    /// The file, line and column of the first error, if Kiln's compiler knows them.
    pub fn location(&self) -> Option<(&str, usize, usize)> {
        let (file, line, column) = self.location.as_ref()?;
        Some((file, *line, *column))
    }
}

impl fmt::Debug for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}\n", self.text)
    }
}

// These are functions, as a `From` would make the internal types public.
impl Error {
    pub(super) fn runtime(error: Internal) -> Error {
        let message = error.to_string();
        match error {
            Internal::NoDriver | Internal::NoSuchDevice { .. } => Error::NoDevice(message),
            Internal::Compile(report) => Error::compile(&report),
            Internal::DriverBuild { .. } => Error::Compile(CompileError {
                text: message,
                location: None,
            }),
            Internal::Argument(_) => Error::Memory(message),
            Internal::Range(_) => Error::Range(message),
            Internal::OpenCl { code, .. } => Error::Driver { code, message },
            _ => Error::Unsupported(message),
        }
    }

    pub(super) fn compile(report: &Report) -> Error {
        let mut diagnostics = report.diagnostics.iter();
        let first = diagnostics.find(|diagnostic| diagnostic.severity == Severity::Error);
        let location = first.and_then(|error| {
            let file = report.sources.file(error.span)?;
            let (line, column) = file.line_and_column(error.span.start);
            Some((file.name.clone(), line, column))
        });
        let text = report.to_string();
        Error::Compile(CompileError { text, location })
    }

    pub(super) fn file(path: &Path, source: io::Error) -> Error {
        let path = path.to_owned();
        Error::File { path, source }
    }
}
