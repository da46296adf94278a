//! A built program on one device. All `cl_kernel`s of one name share their code, as programs
//! create kernels freely, some for every launch.

use std::sync::{Arc, Once, OnceLock};

use kiln_abi::signature::KernelSignature;
use kiln_executor::Counter;
use kiln_icd::boundary::{Status, ready_to_compile};
use kiln_icd::sys::CL_INVALID_PROGRAM_EXECUTABLE;
use kiln_runtime::{Kernel, KernelLimits, Program, Route, Source};

use super::binary::Unit;
use crate::report;
use crate::tuning::Tuning;

pub struct Executable {
    pub kernels: Vec<Arc<Code>>,
    pub program: Program,
}

impl Executable {
    /// Host code is made at a kernel's first launch. A driver builds all kernels at once, so
    /// that is done now, when it can still fail the build.
    pub fn new(
        program: Program,
        units: &[Unit],
        device: usize,
    ) -> kiln_runtime::Result<Executable> {
        let source = (units.first().filter(|_| units.len() == 1)).map(|unit| {
            let kiln_compiler::Unit {
                name,
                text,
                options,
            } = unit.for_compiler();
            let (program, text) = (program.clone(), text.into());
            Arc::new(Source {
                program,
                name,
                text,
                options,
            })
        });
        let kernels = program.kernels().iter();
        let kernels = kernels
            .map(|signature| Arc::new(Code::new(&program, signature, source.clone(), device)));
        let kernels: Vec<_> = kernels.collect();
        if program.best_route() != Route::Native {
            for code in &kernels {
                code.make().as_ref().map_err(Clone::clone)?;
            }
        }
        Ok(Executable { kernels, program })
    }

    pub fn find(&self, name: &[u8]) -> Option<&Arc<Code>> {
        (self.kernels.iter()).find(|code| code.signature.name.as_bytes() == name)
    }
}

/// One kernel on one device.
pub struct Code {
    pub signature: KernelSignature,
    /// An index into the context's devices.
    pub device: usize,
    pub program: Program,
    pub tuning: Tuning,
    kernel: OnceLock<kiln_runtime::Result<Kernel>>,
    /// What happens once on each route: the line about a fallback, and the entry in the tally.
    arrivals: [OnceLock<Option<&'static Counter>>; Route::ALL.len()],
    anticipation: Once,
    failure_note: Once,
    limits: OnceLock<Status<KernelLimits>>,
    native_local_bytes: OnceLock<u64>,
}

impl Code {
    fn new(
        program: &Program,
        signature: &KernelSignature,
        source: Option<Arc<Source>>,
        device: usize,
    ) -> Code {
        Code {
            signature: signature.clone(),
            device,
            program: program.clone(),
            tuning: Tuning::new(source),
            kernel: OnceLock::new(),
            arrivals: Default::default(),
            anticipation: Once::new(),
            failure_note: Once::new(),
            limits: OnceLock::new(),
            native_local_bytes: OnceLock::new(),
        }
    }

    fn make(&self) -> &kiln_runtime::Result<Kernel> {
        self.kernel.get_or_init(|| {
            let kernel = ready_to_compile(|| self.program.kernel(&self.signature.name))?;
            self.watch(&kernel);
            if kernel.route() != Route::Native {
                // Later, the driver would count the last launch's local memory too.
                self.limits
                    .get_or_init(|| kernel.limits().map_err(|error| error.code()));
            }
            Ok(kernel)
        })
    }

    /// The program has created a kernel for it.
    pub fn anticipate(&self) {
        if self.kernel.get().is_none() {
            self.anticipation
                .call_once(|| self.program.anticipate(&self.signature));
        }
    }

    pub fn kernel(&self) -> Status<&Kernel> {
        (self.make().as_ref()).map_err(|error| self.fail(error))
    }

    pub fn limits(&self) -> Status<KernelLimits> {
        if let Some(limits) = self.limits.get() {
            return *limits;
        }
        let limits = match ready_to_compile(|| self.program.early_limits(&self.signature)) {
            Some(limits) => limits,
            None => self.kernel()?.limits(),
        };
        *(self.limits).get_or_init(|| limits.map_err(|error| error.code()))
    }

    /// The size of its `local` variables, or zero on a route where the driver checks that.
    pub fn native_local_bytes(&self) -> u64 {
        *(self.native_local_bytes).get_or_init(|| match self.program.best_route() {
            Route::Native => {
                ready_to_compile(|| self.program.memory_use(&self.signature.name).local)
            }
            _ => 0,
        })
    }

    /// The kernel has no code on any route. It is too late for the build log, so the user is told.
    pub fn fail(&self, error: &kiln_runtime::Error) -> kiln_icd::sys::cl_int {
        let name = &self.signature.name;
        self.failure_note.call_once(|| {
            let line = format!("cannot compile kernel `{name}`: {error}");
            report::bypass(&line);
            report::note(line);
        });
        CL_INVALID_PROGRAM_EXECUTABLE
    }

    /// Gives the tally the times of `kernel`, which may be a tuned one.
    pub fn watch(&self, kernel: &Kernel) {
        if let Some(counter) = self.counter(kernel, kernel.route()) {
            kernel.time_native_launches(counter);
        }
    }

    /// Where launches are counted. `route` is the kernel's present one.
    pub fn counter(&self, kernel: &Kernel, route: Route) -> Option<&'static Counter> {
        let name = &self.signature.name;
        *self.arrivals[route as usize].get_or_init(|| {
            if let Some(fallback) = kernel.fallback() {
                report::note(format_args!("kernel `{name}` {fallback}"));
            }
            report::counter(name, route)
        })
    }
}
