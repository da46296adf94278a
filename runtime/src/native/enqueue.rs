//! Puts jobs into a driver's queue with `clEnqueueNativeKernel`.
//!
//! That call can translate buffers to pointers, through its `mem_list`, but pocl gets it wrong:
//! 3.1 swaps buffers that are out of creation order and loses a sub-buffer's offset, 7.1 crashes
//! on a buffer that has a sub-buffer, and both mishandle one buffer given twice. So each buffer's
//! address is asked for once, alone and while it is new, and launches pass no `mem_list`.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

// The method of the same name on `CommandQueue` passes a wrong size for the arguments.
use opencl3::command_queue::{CommandQueue, enqueue_native_kernel};
use opencl3::event::Event as ClEvent;
use opencl3::memory::ClMem;
use opencl3::types::cl_event;
use smallvec::SmallVec;

use super::batch::Turn;
use super::job::Job;
use super::pool;
use crate::error::During;
use crate::exec::Counter;
use crate::queue::as_list;
use crate::{Arg, Buffer, Event, Image, Queue, Result, lock};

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

pub fn submit(queue: &Queue, mut job: Job, args: &[Arg], turn: &mut Turn) -> Result<Event> {
    pool::prepare(&job)?;
    job.lingers = turn.is_in_streak();
    let job = Arc::new(job);
    let event = turn.take(&job, |after| enqueue_command(queue, &job, after))?;
    let buffers = args.iter().filter_map(|arg| match arg {
        Arg::Buffer(buffer) => Some(Buffer::clone(buffer)),
        _ => None,
    });
    let images = args.iter().filter_map(|arg| match arg {
        Arg::Image(image) => Some(Image::clone(image)),
        _ => None,
    });
    lock(&queue.in_flight).add(Launch {
        event: event.clone(),
        job,
        _buffers: buffers.collect(),
        _images: images.collect(),
    });
    Ok(event)
}

/// A command that runs `job`, and any that are chained to it.
fn enqueue_command(queue: &Queue, job: &Arc<Job>, after: &[cl_event]) -> Result<Event> {
    unsafe extern "C" fn run(argument: *mut c_void) {
        // SAFETY: this is the driver's copy of a pointer into the `Arc` that `InFlight` keeps,
        // with each prepared job's buffers, until the command is over. The count is left as it is.
        unsafe {
            let first = argument.cast::<*const Job>().read_unaligned();
            let first = ManuallyDrop::new(Arc::from_raw(first));
            let mut next = Some(&*first);
            while let Some(job) = next {
                let timer = job.counter.map(Counter::start_timer);
                pool::run(job);
                drop(timer);
                next = job.next();
            }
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

struct Launch {
    event: Event,
    job: Arc<Job>,
    /// The driver does not know that the command uses these.
    _buffers: SmallVec<[Buffer; 6]>,
    _images: Vec<Image>,
}

/// Keeps what a queue's launches use until they are over.
///
/// A launch cannot clean up after itself: if an event that it waits for fails, it never runs, and
/// pocl 3.1 then calls no event callback either. So their events are polled.
#[derive(Default)]
pub struct InFlight {
    launches: VecDeque<Launch>,
    /// The length at which all are polled, in case the oldest is stuck while later ones finish.
    sweep_at: usize,
}

impl InFlight {
    fn add(&mut self, launch: Launch) {
        // The job is asked first, as asking the driver takes a lock that its threads want.
        let is_over = |old: &mut Launch| old.job.is_done() && old.event.is_over();
        while self.launches.pop_front_if(is_over).is_some() {}
        if self.launches.len() >= self.sweep_at {
            self.release_finished();
        }
        self.launches.push_back(launch);
    }

    /// Tells whether none is left.
    pub fn release_oldest(&mut self) -> bool {
        let launches = &mut self.launches;
        while launches.pop_front_if(|old| old.event.is_over()).is_some() {}
        launches.is_empty()
    }

    pub fn release_finished(&mut self) {
        self.launches.retain(|launch| !launch.event.is_over());
        self.sweep_at = 2 * self.launches.len() + 16;
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        for launch in self.launches.drain(..) {
            if !launch.event.is_over() && launch.event.wait().is_err() && !launch.event.is_over() {
                // The driver may yet run it.
                std::mem::forget(launch);
            }
        }
    }
}
