//! The calls that launch kernels.
#![allow(unsafe_code)]

use kiln_icd::boundary::{Status, as_list, put, require, status};
use kiln_icd::entry_points;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_platform::{self as platform, Command};
use kiln_programs::{ContextRecord, Kernel, LaunchQueue, Sizes};
use kiln_runtime::cl::{ClEvent, ClQueue};
use kiln_runtime::{Event, Queue};
use smallvec::SmallVec;

entry_points! {
    fn clEnqueueNDRangeKernel(
        queue: cl_command_queue, kernel: cl_kernel, dimensions: u32, offset: *const usize,
        global: *const usize, local: *const usize, count: u32, after: *const cl_event,
        event: *mut cl_event,
    ) -> cl_int
    => status(|| {
        let sizes = Sizes::of_range(dimensions, [offset, global, local]);
        launch(queue, kernel, sizes, count, after, event)
    });

    fn clEnqueueTask(
        queue: cl_command_queue, kernel: cl_kernel, count: u32, after: *const cl_event,
        event: *mut cl_event,
    ) -> cl_int
    => status(|| launch(queue, kernel, Sizes::TASK, count, after, event));
}

/// # Safety
/// As for `clEnqueueNDRangeKernel`.
pub unsafe fn launch(
    queue: cl_command_queue,
    kernel: cl_kernel,
    sizes: Sizes,
    count: u32,
    after: *const cl_event,
    event_ret: *mut cl_event,
) -> Status {
    // SAFETY: the caller says so.
    unsafe {
        let own = &*Handle::<platform::Queue>::borrow(queue)?;
        let kernel = Handle::<Kernel>::borrow(kernel)?;
        require(own.context() == kernel.context().raw(), CL_INVALID_CONTEXT)?;
        let replayed = kernel.replay(own.device(), &sizes, |run| {
            let after = own.wait_list(count, after).ok()?;
            platform::Queue::run_now(own, sizes.command(), &after, !event_ret.is_null(), run)
        });
        match replayed {
            Some(event) => event
                .into_iter()
                .for_each(|event| put(event_ret, event.hand_out())),
            None => kernel.enqueue(
                &Target::new(own, kernel.context()),
                sizes,
                count,
                after,
                event_ret,
            )?,
        }
    }
    Ok(())
}

/// It is made for each launch, as a lasting one would keep its queue alive.
struct Target<'a> {
    own: &'a Handle<platform::Queue>,
    queue: Queue,
    devices: SmallVec<[usize; 2]>,
}

impl<'a> Target<'a> {
    /// `context` is the queue's.
    fn new(own: &'a Handle<platform::Queue>, context: &ContextRecord) -> Target<'a> {
        let devices: SmallVec<[usize; 2]> = context.lineage(own.device()).collect();
        // SAFETY: that is a new reference to a queue.
        let raw = unsafe { ClQueue::new(own.clone().hand_out()) };
        let queue = Queue::wrap(&context.devices[devices[0]], raw);
        Target {
            own,
            queue,
            devices,
        }
    }
}

impl LaunchQueue for Target<'_> {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn devices(&self) -> &[usize] {
        &self.devices
    }

    unsafe fn launch_nothing(&self, after: &[cl_event]) -> Status<Event> {
        let (count, events) = as_list(after);
        let command = Command::empty(CL_COMMAND_NDRANGE_KERNEL);
        // SAFETY: the caller says so, and the event's reference is new.
        unsafe {
            let event =
                platform::Queue::enqueue(self.own, command, &self.own.wait_list(count, events)?);
            Ok(Event::wrap(ClEvent::new(event.hand_out())))
        }
    }

    fn show(&self, event: &Event, command: cl_command_type) {
        // SAFETY: the event is alive.
        if let Ok(event) = unsafe { Handle::<platform::Event>::of(event.raw().get()) } {
            event.show_as(command);
        }
    }
}
