//! A kernel that belongs to the driver, and its launches.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use kiln_abi::signature::KernelSignature;
use kiln_executor::{Shape, lock};
use kiln_icd::boundary::{Status, as_list, checked};
use kiln_icd::sys::*;

use super::driver_objects::{DriverProgram, ask_work_group};
use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::cl::{ClEvent, ClKernel, ClProgram, cl};
use crate::error::During;
use crate::{Arg, Event, LaunchOrder, Queue, Repeat, Result};

const LAUNCH: &str = "launch the kernel";

struct DriverKernel {
    /// An OpenCL kernel holds its arguments, so one thread at a time sets them and enqueues it.
    bound: Arc<Mutex<Bound>>,
    program: DriverProgram,
    name: String,
}

struct Bound {
    raw: ClKernel,
    /// How often its arguments have been set.
    generation: u64,
    /// Somebody else may have set more on it than arguments.
    is_exposed: bool,
}

/// Enqueues a launch again, for as long as the driver's kernel still has its arguments. On a GPU,
/// checking and setting them would take longer than the driver's own work for a launch.
pub struct Relaunch {
    bound: Arc<Mutex<Bound>>,
    generation: u64,
    shape: Shape,
    /// How many launches may still pass by whoever chooses the kernel's code.
    pub(super) allowance: Option<Arc<AtomicU32>>,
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

impl Bound {
    fn set(&mut self, args: &[Arg]) -> Result<()> {
        self.generation += 1;
        (0..)
            .zip(args)
            .try_for_each(|(index, arg)| set_arg(&self.raw, index, arg))
    }

    /// # Safety
    /// The arguments and `after` are alive, and `event` is null or has room for one.
    unsafe fn enqueue(
        &self,
        queue: &Queue,
        shape: &Shape,
        after: &[cl_event],
        event: *mut cl_event,
    ) -> Status {
        let (count, after) = as_list(after);
        let local = (shape.local.as_ref()).map_or(ptr::null(), |local| local.as_ptr());
        // SAFETY: the caller says so, and each size has three dimensions.
        checked(unsafe {
            cl!(clEnqueueNDRangeKernel(
                queue.raw().get(),
                self.raw.get(),
                shape.dimensions as u32,
                shape.offset.as_ptr(),
                shape.global.as_ptr(),
                local,
                count,
                after,
                event
            ))
        })
    }
}

impl Relaunch {
    /// `None` if the launch must go the usual way.
    ///
    /// # Safety
    /// The launch's arguments and `after` are alive, `queue` is of its device, and `event` is null
    /// or has room for one.
    pub unsafe fn enqueue(
        &self,
        queue: &Queue,
        after: &[cl_event],
        event: *mut cl_event,
    ) -> Option<Status> {
        let bound = lock(&self.bound);
        (bound.generation == self.generation).then_some(())?;
        if let Some(left) = &self.allowance {
            (left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                left.checked_sub(1)
            }))
            .ok()?;
        }
        // SAFETY: the caller says so.
        Some(unsafe { bound.enqueue(queue, &self.shape, after, event) })
    }
}

fn set_arg(kernel: &ClKernel, index: u32, arg: &Arg) -> Result<()> {
    let memory: cl_mem = match arg {
        Arg::Buffer(buffer) => buffer.raw().get(),
        Arg::Image(image) => image.raw().get(),
        Arg::Sampler(sampler) => sampler.raw().get(),
        Arg::Object(handle) => ptr::with_exposed_provenance_mut(*handle),
        _ => ptr::null_mut(),
    };
    let (size, value): (usize, *const c_void) = match *arg {
        Arg::Svm(pointer) => {
            let pointer = ptr::with_exposed_provenance(pointer.address);
            // SAFETY: the driver only keeps the pointer.
            let set =
                checked(unsafe { cl!(clSetKernelArgSVMPointer(kernel.get(), index, pointer)) });
            return set.during("set an argument");
        }
        Arg::Buffer(_) | Arg::Null | Arg::Image(_) | Arg::Sampler(_) | Arg::Object(_) => {
            (size_of::<cl_mem>(), (&raw const memory).cast())
        }
        Arg::Local(bytes) => (bytes, ptr::null()),
        Arg::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
    };
    // SAFETY: `value` is null or points to `size` bytes, and the argument is of the parameter's
    // kind, so no plain bytes are taken for a handle.
    checked(unsafe { cl!(clSetKernelArg(kernel.get(), index, size, value)) })
        .during("set an argument")
}
