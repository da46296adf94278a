//! Puts jobs into a driver's queue with `clEnqueueNativeKernel`.
//!
//! That call can translate buffers to pointers, through its `mem_list`, but pocl gets it wrong:
//! 3.1 swaps buffers that are out of creation order and loses a sub-buffer's offset, 7.1 crashes
//! on a buffer that has a sub-buffer, and both mishandle one buffer given twice. So launches pass
//! no `mem_list`. If the driver has allocated a buffer, its address is asked for once, while it is new.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use kiln_executor::Job;
// The method of the same name on `CommandQueue` passes a wrong size for the arguments.
use opencl3::command_queue::enqueue_native_kernel;
use opencl3::event::Event as ClEvent;
use opencl3::types::cl_event;

use crate::error::During;
use crate::queue::as_list;
use crate::{Arg, Event, LaunchOrder, Queue, Result};

/// `args` are those that the job was made for.
pub fn submit(queue: &Queue, mut job: Job, args: &[Arg], order: &mut LaunchOrder) -> Result<Event> {
    // The parts of a launch get a command to themselves, as nothing more can be chained to the first.
    let order = match job.chained() {
        Some(_) => &mut LaunchOrder::After(order.alone()),
        None => order,
    };
    job.lingers = order.is_in_streak();
    let job = Arc::new(job);
    let event = order.take(&job, |after| enqueue_command(queue, &job, after))?;
    queue.in_flight().add(event.clone(), job, args);
    Ok(event)
}

/// A command that runs `job`, and any that are chained to it.
fn enqueue_command(queue: &Queue, job: &Arc<Job>, after: &[cl_event]) -> Result<Event> {
    unsafe extern "C" fn run(argument: *mut c_void) {
        // SAFETY: this is the driver's copy of a pointer into the `Arc` that `InFlight` keeps,
        // with each job's buffers, until the command is over. The count is left as it is.
        unsafe {
            let first = argument.cast::<*const Job>().read_unaligned();
            kiln_executor::run(&ManuallyDrop::new(Arc::from_raw(first)));
        }
    }
    let mut pointer = Arc::as_ptr(job);
    let (count, events) = as_list(after);
    // SAFETY: the driver copies the pointer during the call, and the wait list is valid.
    let event = unsafe {
        enqueue_native_kernel(
            queue.raw().get(),
            Some(run),
            (&raw mut pointer).cast(),
            size_of::<*const Job>(),
            0,
            ptr::null(),
            ptr::null(),
            count,
            events,
        )
    };
    Ok(Event::wrap(ClEvent::new(
        event.during("launch the kernel")?,
    )))
}
