//! A kernel that belongs to the driver, and its launches.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::{Arc, Mutex};

use kiln_abi::signature::KernelSignature;
use kiln_executor::{Shape, lock};
use kiln_icd::sys::*;

use super::driver_objects::{DriverProgram, ask_work_group};
use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::cl::{ClEvent, ClProgram};
use crate::error::During;
use crate::queue::Bound;
use crate::{Arg, Event, LaunchOrder, Queue, Relaunch, Repeat, Result};

const LAUNCH: &str = "launch the kernel";

struct DriverKernel {
    /// An OpenCL kernel holds its arguments, so one thread at a time sets them and enqueues it.
    bound: Arc<Mutex<Bound>>,
    program: DriverProgram,
    name: String,
}

impl RouteProgram for DriverProgram {
    fn kernel(&self, signature: &KernelSignature) -> Result<Box<dyn RouteKernel>> {
        const ACTION: &str = "create a kernel";
        let bound = Bound {
            raw: self.create_kernel(&signature.name).during(ACTION)?,
            generation: 0,
            is_exposed: false,
        };
        // SAFETY: the program is alive.
        let program = unsafe { ClProgram::retain(self.0.get()) }.during(ACTION)?;
        Ok(Box::new(DriverKernel {
            bound: Arc::new(Mutex::new(bound)),
            program: DriverProgram(program),
            name: signature.name.clone(),
        }))
    }
}

impl RouteKernel for DriverKernel {
    /// The local memory includes that of any arguments that are set.
    fn limits(&self, input: &Input, _: &KernelSignature) -> Result<KernelLimits> {
        const ACTION: &str = "describe a kernel";
        let (bound, context) = (lock(&self.bound), &input.context);
        let ask = |name| ask_work_group::<u64>(&bound.raw, context, name).during(ACTION);
        Ok(KernelLimits {
            work_group_size: ask(CL_KERNEL_WORK_GROUP_SIZE)? as usize,
            preferred_multiple: ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)? as usize,
            local_bytes: ask(CL_KERNEL_LOCAL_MEM_SIZE)?,
            private_bytes: ask(CL_KERNEL_PRIVATE_MEM_SIZE)?,
        })
    }

    fn with_raw(&self, call: &mut dyn FnMut(cl_kernel)) {
        let mut bound = lock(&self.bound);
        bound.is_exposed = true;
        call(bound.raw.get());
    }

    fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        order: &mut LaunchOrder,
    ) -> Result<Event> {
        let (after, mut bound) = (order.alone(), lock(&self.bound));
        let mut event = ptr::null_mut();
        bound.set(args)?;
        // SAFETY: every argument is set, and a launch's events are alive.
        let mut launched = unsafe { bound.enqueue(queue, shape, after, &mut event) };
        // NVIDIA's driver says so for good, once an argument that was shared virtual memory is a buffer.
        if launched == Err(CL_INVALID_KERNEL_ARGS) && !bound.is_exposed {
            bound.raw = self.program.create_kernel(&self.name).during(LAUNCH)?;
            bound.set(args)?;
            // SAFETY: as above.
            launched = unsafe { bound.enqueue(queue, shape, after, &mut event) };
        }
        launched.during(LAUNCH)?;
        if let LaunchOrder::Repeatable(_, repeat) = order {
            **repeat = Some(Repeat::OnDevice(Relaunch {
                bound: Arc::clone(&self.bound),
                generation: bound.generation,
                shape: *shape,
                allowance: None,
            }));
        }
        // SAFETY: a call that succeeds gives a new event.
        Ok(Event::wrap(unsafe { ClEvent::new(event) }))
    }
}
