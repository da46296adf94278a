//! Programs and their kernels.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use kiln_runtime::Routing;

use crate::{Error, Options, Queue, Result, Route};

/// A checked source. Clones share what has been built, and any queue of its context can run it.
#[derive(Clone)]
pub struct Program {
    inner: kiln_runtime::Program,
    quiet: bool,
}

impl Queue {
    /// Reads and checks OpenCL C. Machine code is made later, when a kernel needs it.
    pub fn compile(&self, source: &str, options: &Options) -> Result<Program> {
        self.build("<source>", source, options)
    }

    /// As [`Queue::compile`], but messages name the file, and headers may lie beside it.
    pub fn compile_file(&self, path: impl AsRef<Path>, options: &Options) -> Result<Program> {
        let path = path.as_ref();
        self.build(&path.to_string_lossy(), &read_source(path)?, options)
    }

    /// Takes SPIR-V from [`build::spirv`](crate::build::spirv), `kiln compile` or another compiler.
    /// The error is [`Error::Unsupported`] if Kiln or the device cannot take the module.
    pub fn load_spirv(&self, bytes: &[u8]) -> Result<Program> {
        const NAME: &str = "<module>.spv";
        let (context, options) = (self.inner.context(), kiln_compiler::Options::default());
        let routing = Routing::default();
        let inner =
            if kiln_runtime::Program::passes_through(context, NAME, bytes, &options, routing) {
                kiln_runtime::Program::from_spirv(context, NAME, bytes, &options)
            } else {
                let text = kiln_compiler::source_text(NAME, bytes.into());
                let text = text.map_err(|report| {
                    kiln_runtime::Error::Spirv(report.to_string().replace("error: ", ""))
                });
                text.and_then(|text| {
                    kiln_runtime::Program::build(context, NAME, &text, &options, routing)
                })
            };
        Ok(Program {
            inner: inner.map_err(Error::runtime)?,
            quiet: false,
        })
    }

    fn build(&self, name: &str, text: &str, options: &Options) -> Result<Program> {
        let (context, routing) = (self.inner.context(), options.routing());
        let parsed = options.for_compiler()?;
        let inner = kiln_runtime::Program::build(context, name, text, &parsed, routing);
        Ok(Program {
            inner: inner.map_err(Error::runtime)?,
            quiet: options.quiet,
        })
    }
}

pub(super) fn read_source(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
    let text = kiln_compiler::source_text(&path.to_string_lossy(), bytes);
    text.map_err(|report| Error::compile(&report))
}

impl Program {
    /// The kernel of this name. Keep it, as it holds the code that its launches have made.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        if !self.kernel_names().any(|known| known == name) {
            return Err(Error::NoSuchKernel {
                name: name.to_owned(),
                kernels: self.kernel_names().map(str::to_owned).collect(),
            });
        }
        Ok(Kernel {
            inner: self.inner.kernel(name).map_err(Error::runtime)?,
            silent: AtomicBool::new(self.quiet),
        })
    }

    /// The names of the kernels, in the order of the source.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        (self.inner.kernels().iter()).map(|kernel| kernel.name.as_str())
    }

    /// The compiler's warnings, with their source lines, if there are any.
    pub fn warnings(&self) -> Option<String> {
        self.inner.warnings().map(ToString::to_string)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<&str> = self.kernel_names().collect();
        f.debug_tuple("Program").field(&kernels).finish()
    }
}

/// One kernel of a program. It holds no arguments, so several threads may launch it at once.
pub struct Kernel {
    pub(super) inner: kiln_runtime::Kernel,
    /// Whether a fallback has been reported, or is not to be.
    silent: AtomicBool,
}

impl Kernel {
    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.inner.signature().name
    }

    /// The route that the kernel is on. Code is made at launch, so a launch can change the answer.
    pub fn route(&self) -> Route {
        Route::of(self.inner.route())
    }

    /// Why the kernel is not on the device's best route, if it is not.
    pub fn fallback(&self) -> Option<Error> {
        (self.inner.fallback()).map(|fallback| Error::runtime(fallback.cause))
    }

    pub(super) fn report_fallback(&self) {
        if !self.silent.load(Ordering::Relaxed)
            && let Some(fallback) = self.inner.fallback()
            && !self.silent.swap(true, Ordering::Relaxed)
        {
            // A closed standard error is no reason to fail a launch.
            let _ = writeln!(
                io::stderr(),
                "kiln: warning: kernel `{}` {fallback}",
                self.name()
            );
        }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
