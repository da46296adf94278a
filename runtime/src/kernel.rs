//! One kernel of a program, on the best route that works for it.
//!
//! Native code is made at launch, so a route can fail as late as that. The kernel then moves on
//! to the next route that its program allows, and stays there.

use std::sync::{Arc, Mutex};

use kiln_abi::signature::KernelSignature;
use kiln_abi::target::VectorIsa;
use kiln_compiler::Explanation;
use kiln_executor::{Counter, Shape, lock};
use opencl3::types::cl_kernel;

use crate::error::During;
use crate::launch::check_args;
use crate::native::{self, NativeKernel};
use crate::second_build::Rebuilt;
use crate::{Arg, Error, Event, Fallback, LaunchOrder, NdRange, Program, Queue, Result, Route};

/// It holds no arguments, so several threads may launch it at once.
pub struct Kernel {
    signature: KernelSignature,
    routed: Mutex<Arc<Routed>>,
    program: Program,
}

/// What a kernel needs and allows on its device.
#[derive(Clone, Copy, Debug)]
pub struct KernelLimits {
    pub work_group_size: usize,
    pub preferred_multiple: usize,
    /// Without that of the arguments.
    pub local_bytes: u64,
    pub private_bytes: u64,
}

pub(crate) enum Code {
    Native(Box<NativeKernel>),
    Driver(Rebuilt),
}

struct Routed {
    /// An index into the program's routes.
    position: usize,
    code: Code,
    fallback_cause: Option<Error>,
}

impl Routed {
    /// Takes the first route from `start` on that gives code. If none does, the error is the
    /// best route's.
    fn find(
        program: &Program,
        kernel: &KernelSignature,
        start: usize,
        mut cause: Option<Error>,
    ) -> Result<Arc<Routed>> {
        for (position, &route) in program.routes().iter().enumerate().skip(start) {
            match program.code(kernel, route) {
                Ok(code) => {
                    return Ok(Arc::new(Routed {
                        position,
                        code,
                        fallback_cause: cause,
                    }));
                }
                Err(error) if position == 0 => cause = Some(error),
                Err(error) => cause = cause.or(Some(error)),
            }
        }
        Err(cause.expect("a program has a route, and each that was passed over has failed"))
    }
}

impl Kernel {
    pub(crate) fn new(
        program: Program,
        signature: KernelSignature,
        fallback_cause: Option<Error>,
    ) -> Result<Kernel> {
        let routed = Routed::find(&program, &signature, 0, fallback_cause)?;
        Ok(Kernel {
            signature,
            routed: Mutex::new(routed),
            program,
        })
    }

    pub fn signature(&self) -> &KernelSignature {
        &self.signature
    }

    /// The route that the kernel is on now.
    pub fn route(&self) -> Route {
        self.program.routes()[lock(&self.routed).position]
    }

    /// Why the kernel is not on the best route. Ask after a launch, which can change the answer.
    pub fn fallback(&self) -> Option<Fallback> {
        let cause = lock(&self.routed).fallback_cause.clone()?;
        let route = self.route();
        Some(Fallback { route, cause })
    }

    /// Ask before the first launch, after which a driver counts that launch's local memory too.
    pub fn limits(&self) -> Result<KernelLimits> {
        let device = self.program.context().device();
        if let Code::Driver(kernel) = &lock(&self.routed).code {
            return kernel.general.limits(device).during("describe a kernel");
        }
        let required = self.signature.required_local_size;
        let required = required.map(|size| {
            size.iter()
                .fold(1, |all, &n| (n as usize).saturating_mul(all))
        });
        let memory = self.program.memory_use(&self.signature.name);
        Ok(KernelLimits {
            work_group_size: device
                .limits()
                .work_group_size
                .min(required.unwrap_or(usize::MAX)),
            preferred_multiple: VectorIsa::detect()
                .map_or(1, |isa| isa.cpu().register_bits as usize / 32),
            local_bytes: memory.local,
            private_bytes: memory.private,
        })
    }

    /// Has launches on `native` add their time to `counter`. That is cheaper than asking the driver.
    pub fn time_native_launches(&self, counter: &'static Counter) {
        if let Code::Native(kernel) = &lock(&self.routed).code {
            kernel.host.time_jobs(counter);
        }
    }

    /// From now on the driver makes no builds for the facts of its launches.
    pub fn keep_first_build(&self) {
        if let Code::Driver(kernel) = &lock(&self.routed).code {
            kernel.keep_general();
        }
    }

    /// How many builds for the facts of its launches the driver has made.
    pub fn later_builds(&self) -> usize {
        match &lock(&self.routed).code {
            Code::Driver(kernel) => kernel.later_builds(),
            Code::Native(_) => 0,
        }
    }

    /// Calls `call` with the driver's kernel, unless the route is `native`. What the caller sets or
    /// learns there must stay true, so the kernel gets no second build.
    pub fn with_raw<T>(&self, call: impl FnOnce(cl_kernel) -> T) -> Option<T> {
        match &lock(&self.routed).code {
            Code::Driver(kernel) => {
                kernel.keep_general();
                Some(kernel.general.with_raw(call))
            }
            Code::Native(_) => None,
        }
    }

    /// What the `native` route would make of a first launch like this, whatever the route is.
    pub fn explain(&self, args: &[Arg], range: &NdRange) -> Result<Explanation> {
        let shape = self.check(args, range)?;
        native::explain(self.program.compiled()?, &self.signature, args, &shape)
    }

    fn check(&self, args: &[Arg], range: &NdRange) -> Result<Shape> {
        let context = self.program.context();
        check_args(&self.signature, args, context)?;
        range.check(
            &self.signature,
            context.device(),
            self.program.has_non_uniform_groups(),
        )
    }

    pub(crate) fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        range: &NdRange,
        mut order: LaunchOrder,
    ) -> Result<Event> {
        let context = self.program.context();
        if queue.context() != context {
            return Err(Error::Argument(format!(
                "kernel `{}` and the queue belong to different contexts",
                self.signature.name
            )));
        }
        let shape = self.check(args, range)?;
        loop {
            let routed = Arc::clone(&lock(&self.routed));
            let launched = match &routed.code {
                Code::Native(kernel) => kernel.enqueue(queue, args, &shape, &mut order),
                Code::Driver(kernel) => {
                    kernel.enqueue(queue, args, &shape, order.alone(), |facts| {
                        let route = self.program.routes()[routed.position];
                        self.program.second_build(&self.signature, route, facts)
                    })
                }
            };
            match launched {
                Err(cause) if cause.is_build_failure() => {
                    let next = routed.position + 1;
                    let next = Routed::find(&self.program, &self.signature, next, Some(cause))?;
                    *lock(&self.routed) = next;
                }
                done => return done,
            }
        }
    }
}
