//! Puts jobs into a queue. Kiln's own platform takes them as they are, and any other driver through
//! `clEnqueueNativeKernel`.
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
use kiln_icd::boundary::as_list;
use kiln_icd::handle::Handle;
use kiln_icd::sys::{CL_COMMAND_NDRANGE_KERNEL, cl_event};
use kiln_platform::Command;

use crate::cl::{ClEvent, cl};
use crate::error::During;
use crate::queue::Held;
use crate::{Arg, Event, LaunchOrder, Queue, Result};

/// `args` are those that the job was made for.
pub fn submit(queue: &Queue, mut job: Job, args: &[Arg], order: &mut LaunchOrder) -> Result<Event> {
    if let Some(own) = queue.own() {
        // The variants of each launch are compared, if those of any are.
        if let LaunchOrder::Repeatable(_, repeat) = order
            && !queue.context().checks().compare_variants
        {
            **repeat = job.take_replay().map(crate::Repeat::OnHost);
        }
        return submit_to_own(own, job, args, order.alone());
    }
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
        let (argument, size) = ((&raw mut pointer).cast(), size_of::<*const Job>());
        let (buffers, places) = (ptr::null(), ptr::null_mut());
        ClEvent::of(|event| {
            cl!(clEnqueueNativeKernel(
                queue.raw().get(),
                Some(run),
                argument,
                size,
                0,
                buffers,
                places,
                count,
                events,
                event
            ))
        })
    };
    Ok(Event::wrap(event.during("launch the kernel")?))
}

fn submit_to_own(
    queue: &Handle<kiln_platform::Queue>,
    job: Job,
    args: &[Arg],
    after: &[cl_event],
) -> Result<Event> {
    let (count, events) = as_list(after);
    // SAFETY: a launch's events are alive.
    let after = unsafe { queue.wait_list(count, events) }.during("launch the kernel")?;
    let (is_brief, job, held) = (job.is_brief(), Arc::new(job), Held::of(args));
    let command = Command::new(CL_COMMAND_NDRANGE_KERNEL, is_brief, move || {
        // SAFETY: a command runs once, and this one holds the job's memory.
        unsafe { kiln_executor::run(&job) };
        drop(held);
    });
    let event = kiln_platform::Queue::enqueue(queue, command, &after);
    // SAFETY: that is a new reference to an event.
    Ok(Event::wrap(unsafe { ClEvent::new(event.hand_out()) }))
}
