//! The calls that launch kernels, and those of events.

use std::ffi::c_void;

use kiln_icd::boundary::Value;
use kiln_icd::boundary::{aside, status};
use kiln_icd::driver;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_programs::{Kernel, Sizes};

use crate::queues::QueueRecord;
use crate::{commands, events, lifetimes};

kiln_icd::intercepts! {
    fn clEnqueueNDRangeKernel(
        queue: cl_command_queue, handle: cl_kernel, dimensions: u32, offset: *const usize,
        global: *const usize, local: *const usize, count: u32, after: *const cl_event,
        event: *mut cl_event,
    ) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| {
        let sizes = Sizes::of_range(dimensions, [offset, global, local]);
        kernel?.enqueue(&*QueueRecord::of(queue)?, sizes, count, after, event)
    });

    fn clEnqueueTask(
        queue: cl_command_queue, handle: cl_kernel, count: u32, after: *const cl_event,
        event: *mut cl_event,
    ) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| {
        kernel?.enqueue(&*QueueRecord::of(queue)?, Sizes::TASK, count, after, event)
    });

    fn clEnqueueNativeKernel(
        queue: cl_command_queue, function: Option<unsafe extern "C" fn(Value)>, args: Value,
        size: usize, buffer_count: u32, buffers: *const cl_mem, places: *mut *const c_void,
        count: u32, after: *const cl_event, event: *mut cl_event,
    ) -> cl_int
    => {
        let code = driver!(clEnqueueNativeKernel(
            queue, function, args, size, buffer_count, buffers, places, count, after, event
        ));
        commands::count();
        if code == CL_SUCCESS && !event.is_null() {
            aside(|| events::note(*event, CL_COMMAND_NATIVE_KERNEL));
        }
        code
    };

    fn clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) -> cl_int
    => events::note_marker(driver!(clEnqueueMarker(queue, event)), event);

    fn clEnqueueMarkerWithWaitList(
        queue: cl_command_queue, count: u32, after: *const cl_event, event: *mut cl_event,
    ) -> cl_int
    => {
        let code = driver!(clEnqueueMarkerWithWaitList(queue, count, after, event));
        events::note_marker(code, event)
    };

    fn clSetUserEventStatus(event: cl_event, status: cl_int) -> cl_int,
    if () = (status < CL_COMPLETE).then_some(()) => {
        let code = driver!(clSetUserEventStatus(event, status));
        lifetimes::release_all_finished();
        code
    };

    fn clGetEventInfo(
        event: cl_event, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => {
        if name == CL_EVENT_REFERENCE_COUNT {
            lifetimes::settle();
        }
        match name {
            CL_EVENT_COMMAND_TYPE => {
                status(|| events::command_type(event)?.write(size, value, size_ret))
            }
            _ => driver!(clGetEventInfo(event, name, size, value, size_ret)),
        }
    };

    fn clGetEventProfilingInfo(
        event: cl_event, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| events::profiling_info(event, name, size, value, size_ret));

    fn clWaitForEvents(count: u32, events: *const cl_event) -> cl_int
    => lifetimes::after_wait(driver!(clWaitForEvents(count, events)));
}
