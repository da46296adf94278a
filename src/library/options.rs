//! How a source is to be compiled.

use std::fmt::{self, Display};
use std::path::Path;

use kiln_compiler::Schedule;
use kiln_runtime::{Route as Internal, Routing};

use crate::{Error, Result};

/// How a kernel gets to a device. It takes the first of these that works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// Kiln's own vectorised code, on a CPU device. It needs `kiln-llvm`.
    Native,
    /// Kiln's SPIR-V, finished by the driver.
    Spirv,
    /// Kiln's PTX, finished by NVIDIA's driver. It needs `kiln-llvm`.
    Ptx,
    /// Kiln's code object for an AMD GPU, taken only if it is named. It needs `kiln-llvm`.
    Amdgcn,
    /// The driver's own compiler.
    Driver,
}

impl Route {
    pub(super) fn of(route: Internal) -> Route {
        match route {
            Internal::Native => Route::Native,
            Internal::Spirv => Route::Spirv,
            Internal::Ptx => Route::Ptx,
            Internal::Amdgcn => Route::Amdgcn,
            Internal::Driver => Route::Driver,
        }
    }

    fn internal(self) -> Internal {
        match self {
            Route::Native => Internal::Native,
            Route::Spirv => Internal::Spirv,
            Route::Ptx => Internal::Ptx,
            Route::Amdgcn => Internal::Amdgcn,
            Route::Driver => Internal::Driver,
        }
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.internal().fmt(f)
    }
}

/// Build options, a schedule and the choice of a route. They are checked when they are used.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    words: Vec<String>,
    schedule: Option<String>,
    route: Option<Route>,
    strict: bool,
    pub(super) quiet: bool,
}

impl Options {
    /// No options: OpenCL C 1.2, the default schedule and the best route.
    pub fn new() -> Options {
        Options::default()
    }

    /// Defines a macro, as `-DNAME=VALUE` does.
    pub fn define(self, name: &str, value: impl Display) -> Options {
        self.flag(&format!("-D{name}={value}"))
    }

    /// Adds a folder to look for headers in, as `-I` does.
    pub fn include(self, folder: impl AsRef<Path>) -> Options {
        self.flag(&format!("-I{}", folder.as_ref().display()))
    }

    /// Adds one of OpenCL's build options, such as `-cl-std=CL3.0` or `-Werror`.
    pub fn flag(mut self, flag: &str) -> Options {
        self.words.push(flag.to_owned());
        self
    }

    /// Optimises with this transform script, such as `kiln tune` writes, instead of the default
    /// one. It implies [`Options::strict`], as a driver's compiler would ignore the script.
    pub fn schedule(mut self, text: &str) -> Options {
        self.schedule = Some(text.to_owned());
        self
    }

    /// Takes this route or fails.
    pub fn route(mut self, route: Route) -> Options {
        self.route = Some(route);
        self
    }

    /// Whether to fail rather than fall back to the driver's compiler.
    pub fn strict(mut self, strict: bool) -> Options {
        self.strict = strict;
        self
    }

    /// Whether to leave out the warning on standard error when a kernel falls back to another
    /// route. [`Kernel::fallback`](crate::Kernel::fallback) tells of it in any case.
    pub fn quiet(mut self, quiet: bool) -> Options {
        self.quiet = quiet;
        self
    }

    pub(super) fn for_compiler(&self) -> Result<kiln_compiler::Options> {
        let options = kiln_compiler::Options::parse(&self.words);
        let mut options = options.map_err(|error| Error::BuildOption(error.to_string()))?;
        let schedule = (self.schedule.as_ref()).map(|text| Schedule::parse("schedule", text));
        options.schedule = (schedule.transpose()).map_err(|report| Error::compile(&report))?;
        Ok(options)
    }

    pub(super) fn routing(&self) -> Routing {
        Routing {
            route: self.route.map(Route::internal),
            strict: self.strict || self.schedule.is_some(),
        }
    }
}
