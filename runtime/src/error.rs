//! What can go wrong between a source and a finished launch.

use std::fmt;
use std::sync::Arc;

use kiln_ir::Report;
use opencl3::error_codes::error_text;
use serde::{Deserialize, Serialize};

use crate::Route;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no device: Kiln makes no code for this processor, and no OpenCL driver was \
         found; install one (on Debian, `pocl-opencl-icd`), or check OCL_ICD_VENDORS"
    )]
    NoDriver,
    #[error(
        "pocl offers no device: check that its driver has pocl-remote, \
         and that `pocld` answers at each of `{0}`"
    )]
    NoServer(String),
    #[error("no device matches `{wanted}`; the devices are:\n{devices}")]
    NoSuchDevice { wanted: String, devices: String },
    #[error("the device `{device}` has no `{route}` route: {reason}")]
    NoSuchRoute {
        device: String,
        route: Route,
        reason: &'static str,
    },
    #[error(
        "the device `{device}` takes no native kernels, SPIR-V or PTX, \
         so only the driver's compiler can build for it"
    )]
    OnlyDriverRoute { device: String },
    /// Kiln's compiler refused the source.
    #[error("{0}")]
    Compile(Arc<Report>),
    /// A SPIR-V module is damaged, or asks more than the device has.
    #[error("{0}")]
    Spirv(String),
    /// The driver refused the source, the SPIR-V or the PTX.
    #[error("the driver could not build {what} ({}):\n{log}", error_text(*code))]
    DriverBuild {
        what: &'static str,
        code: i32,
        log: String,
    },
    #[error("the self-test of the `{route}` route {failure}")]
    SelfTest {
        route: Route,
        failure: SelfTestFailure,
    },
    #[error("cannot load the kernel's code: {0}")]
    Load(String),
    #[error("a race in the kernel, or a fault in Kiln, gives other bits for {0}")]
    VariantsDiffer(String),
    #[error("`{program}` has no kernel named `{wanted}`; it has {kernels}")]
    NoSuchKernel {
        program: String,
        wanted: String,
        kernels: String,
    },
    /// The arguments do not fit the kernel.
    #[error("{0}")]
    Argument(String),
    /// The sizes of a launch do not fit each other, the kernel or the device.
    #[error("{0}")]
    Range(String),
    #[error("cannot {action}: {cause}")]
    System {
        action: &'static str,
        cause: Arc<std::io::Error>,
    },
    #[error("the driver could not {action}: {}", error_text(*code))]
    OpenCl { action: &'static str, code: i32 },
}

impl Error {
    pub(crate) fn system(action: &'static str, cause: std::io::Error) -> Error {
        let cause = Arc::new(cause);
        Error::System { action, cause }
    }

    /// OpenCL's code, for an error that no argument of the call explains.
    pub fn code(&self) -> i32 {
        match *self {
            Error::OpenCl { code, .. } => code,
            _ => kiln_icd::sys::CL_OUT_OF_RESOURCES,
        }
    }

    /// Whether a route failed to make code, so that another route may do better.
    pub fn is_build_failure(&self) -> bool {
        matches!(
            self,
            Error::Compile(_)
                | Error::Spirv(_)
                | Error::DriverBuild { .. }
                | Error::SelfTest { .. }
                | Error::Load(_)
        )
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Error {
        Error::Compile(Arc::new(report))
    }
}

impl From<kiln_executor::Error> for Error {
    fn from(error: kiln_executor::Error) -> Error {
        use kiln_executor::Error::*;
        match error {
            Compile(report) => report.into(),
            Load(reason) => Error::Load(reason),
            Arena(cause) => Error::system("allocate local and private memory", cause),
            VariantsDiffer(place) => Error::VariantsDiffer(place),
        }
    }
}

/// How a part of the self-test did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SelfTestFailure {
    Broken(Breach),
    /// Something that may pass was in the way, such as a lack of memory. This is no verdict.
    NotRun(String),
}

/// The first convention that a driver did not keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breach {
    pub convention: String,
    /// One line.
    pub evidence: String,
}

/// It completes "the self-test …".
impl fmt::Display for SelfTestFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SelfTestFailure::Broken(breach) => {
                write!(f, "failed on {}: {}", breach.convention, breach.evidence)
            }
            SelfTestFailure::NotRun(obstacle) => write!(f, "could not run: {obstacle}"),
        }
    }
}

/// Says what a failed OpenCL call was for.
pub(crate) trait During<T> {
    fn during(self, action: &'static str) -> Result<T>;
}

impl<T> During<T> for kiln_icd::boundary::Status<T> {
    fn during(self, action: &'static str) -> Result<T> {
        self.map_err(|code| Error::OpenCl { action, code })
    }
}
