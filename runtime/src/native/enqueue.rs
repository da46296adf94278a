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
use std::sync::atomic::{AtomicUsize, Ordering};

use kiln_executor::Job;
// The method of the same name on `CommandQueue` passes a wrong size for the arguments.
use opencl3::command_queue::{CommandQueue, enqueue_native_kernel};
use opencl3::event::Event as ClEvent;
use opencl3::memory::ClMem;
use opencl3::types::cl_event;

use super::LaunchOrder;
use crate::error::During;
use crate::queue::as_list;
use crate::{Arg, Event, Queue, Result};

#[repr(C)]
struct Probe {
    /// A `cl_mem`, which the driver replaces with the buffer's address in its copy.
    memory: *mut c_void,
    answer: *const AtomicUsize,
}

/// The address of an image, or of a whole buffer that has no sub-buffer. Mapping would tell it too, but fails
/// for `CL_MEM_HOST_NO_ACCESS`.
pub fn buffer_address(queue: &CommandQueue, buffer: &impl ClMem) -> Result<usize> {
    unsafe extern "C" fn answer(probe: *mut c_void) {
        // SAFETY: this is the driver's copy of the probe, and the asking thread is waiting.
        unsafe {
            let probe = probe.cast::<Probe>().read_unaligned();
            (*probe.answer).store(probe.memory.expose_provenance(), Ordering::Release);
        }
    }
    let address = AtomicUsize::new(0);
    let memory = buffer.get();
    let mut probe = Probe {
        memory,
        answer: &address,
    };
    let probe: *mut c_void = (&raw mut probe).cast();
    let places = [probe.cast_const()];
    // SAFETY: the one place is the probe's first field, and `address` outlives the wait below.
    let event = unsafe {
        let (size, none) = (size_of::<Probe>(), ptr::null());
        let places = places.as_ptr();
        enqueue_native_kernel(
            queue.get(),
            Some(answer),
            probe,
            size,
            1,
            &memory,
            places,
            0,
            none,
        )
    };
    let event = ClEvent::new(event.during("allocate a buffer")?);
    event.wait().during("allocate a buffer")?;
    Ok(address.load(Ordering::Acquire))
}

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
