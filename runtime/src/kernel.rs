//! One kernel of a program, on the best route that works for it.
//!
//! Native code is made at launch, so a route can fail as late as that. The kernel then moves on
//! to the next route that its program allows, and stays there.
#![allow(unsafe_code)]

use std::fmt;
use std::sync::{Arc, Mutex};

use kiln_abi::signature::KernelSignature;
use kiln_compiler::Explanation;
use kiln_executor::{Counter, lock};
use kiln_icd::sys::{cl_event, cl_kernel};
use kiln_ir::Severity;

use crate::routes::{RouteKernel, explain_for_gpu, native};
use crate::{
    Arg, DeviceKind, Error, Event, KernelLimits, LaunchOrder, NdRange, Program, Queue, Result,
    Route,
};

/// It holds no arguments, so several threads may launch it at once.
pub struct Kernel {
    signature: KernelSignature,
    routed: Mutex<Arc<Routed>>,
    program: Program,
}

struct Routed {
    /// An index into the program's routes.
    position: usize,
    code: Box<dyn RouteKernel>,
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

impl Program {
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let signature = self.signature(name)?.clone();
        let routed = Routed::find(self, &signature, 0, self.fallback_cause())?;
        Ok(Kernel {
            signature,
            routed: Mutex::new(routed),
            program: self.clone(),
        })
    }
}

impl Queue {
    /// Checks the arguments and sizes, makes code for them if need be, and enqueues the kernel.
    ///
    /// As in OpenCL, the kernel is trusted to stay inside its buffers.
    pub fn launch(&self, kernel: &Kernel, args: &[Arg], range: &NdRange) -> Result<Event> {
        self.launch_after(kernel, args, range, &[])
    }

    /// Like [`Queue::launch`], but the kernel starts only when `events` are complete.
    pub fn launch_after(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        range: &NdRange,
        events: &[Event],
    ) -> Result<Event> {
        let events: Vec<cl_event> = events.iter().map(|event| event.raw().get()).collect();
        kernel.enqueue(self, args, range, LaunchOrder::After(&events))
    }

    /// Like [`Queue::launch_after`], on a program's own queue.
    ///
    /// # Safety
    /// Each event of `order` is null or alive, and a batch is this queue's.
    pub unsafe fn launch_ordered(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        range: &NdRange,
        order: LaunchOrder,
    ) -> Result<Event> {
        kernel.enqueue(self, args, range, order)
    }
}

impl Kernel {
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
        lock(&self.routed)
            .code
            .limits(self.program.input(), &self.signature)
    }

    /// Has launches on `native` add their time to `counter`. That is cheaper than asking the driver.
    pub fn time_native_launches(&self, counter: &'static Counter) {
        lock(&self.routed).code.time_launches(counter);
    }

    /// Hurries its code on to what it would become in the long run, for the launches since the last
    /// call. Until this is true, it needs more of them.
    pub fn settle(&self) -> bool {
        let routed = Arc::clone(&lock(&self.routed));
        routed.code.settle()
    }

    /// From now on the driver makes no builds for the facts of its launches.
    pub fn stop_specialising(&self) {
        lock(&self.routed).code.stop_specialising();
    }

    /// How many of its variants have ended a trial on the device.
    pub fn trials(&self) -> usize {
        lock(&self.routed).code.trials()
    }

    /// Calls `call` with the driver's kernel, unless the route is `native`. What the caller sets or
    /// learns there must stay true, so the kernel is no longer specialised.
    pub fn with_raw<T>(&self, call: impl FnOnce(cl_kernel) -> T) -> Option<T> {
        let (mut call, mut answer) = (Some(call), None);
        let mut once = |raw| answer = call.take().map(|call| call(raw));
        lock(&self.routed).code.with_raw(&mut once);
        answer
    }

    pub fn is_on_gpu(&self) -> bool {
        self.route() != Route::Native && self.program.context().device().kind() == DeviceKind::Gpu
    }

    /// What a first launch like this would meet on a GPU. On any other device, it is what the
    /// `native` route would make of it, whatever the route is.
    pub fn explain(&self, args: &[Arg], range: &NdRange) -> Result<Explanation> {
        let input = self.program.input();
        let shape = input.check_launch(&self.signature, args, range)?;
        if self.is_on_gpu() {
            let routed = Arc::clone(&lock(&self.routed));
            return explain_for_gpu(input, &self.signature, &*routed.code, args, &shape);
        }
        native::explain(input.compiled()?, &self.signature, args, &shape)
    }

    fn enqueue(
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
        let shape = self
            .program
            .input()
            .check_launch(&self.signature, args, range)?;
        loop {
            let routed = Arc::clone(&lock(&self.routed));
            match routed.code.enqueue(queue, args, &shape, &mut order) {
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

/// A kernel did not take the best route. Whoever launches it must tell the user.
#[derive(Clone, Debug)]
pub struct Fallback {
    pub route: Route,
    /// Why the best route failed.
    pub cause: Error,
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fell back to the `{}` route: ", self.route)?;
        let first_error = match &self.cause {
            Error::Compile(report) => {
                let mut diagnostics = report.diagnostics.iter();
                diagnostics.find(|diagnostic| diagnostic.severity == Severity::Error)
            }
            _ => None,
        };
        match first_error {
            Some(error) => f.write_str(&error.message),
            None => self.cause.fmt(f),
        }
    }
}
