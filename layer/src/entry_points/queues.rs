//! The calls of queues and contexts.

use kiln_icd::boundary::{Code, Value};
use kiln_icd::boundary::{aside, created, status};
use kiln_icd::driver;
use kiln_icd::sys::*;

use crate::devices::{self, DEVICE_ENQUEUE};
use crate::{contexts, lifetimes, queues, references};

kiln_icd::intercepts! {
    fn clCreateCommandQueue(
        context: cl_context, device: cl_device_id, properties: u64, code: Code,
    ) -> cl_command_queue
    => created(code, || queues::create((context, device), properties, |properties, code| {
        driver!(clCreateCommandQueue(context, device, properties, code))
    }));

    fn clCreateCommandQueueWithProperties(
        context: cl_context, device: cl_device_id, list: *const u64, code: Code,
    ) -> cl_command_queue
    => created(code, || queues::create_with_list((context, device), list, |list, code| {
        driver!(clCreateCommandQueueWithProperties(context, device, list, code))
    }));

    fn clGetCommandQueueInfo(
        queue: cl_command_queue, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => {
        if name == CL_QUEUE_REFERENCE_COUNT {
            lifetimes::settle();
        }
        status(|| queues::info(queue, name)?.write(size, value, size_ret))
    };

    fn clSetDefaultDeviceCommandQueue(
        context: cl_context, device: cl_device_id, queue: cl_command_queue,
    ) -> cl_int,
    if () = devices::refuses(device, DEVICE_ENQUEUE).then_some(()) => CL_INVALID_OPERATION;

    fn clFinish(queue: cl_command_queue) -> cl_int
    => lifetimes::after_wait(driver!(clFinish(queue)));

    fn clRetainCommandQueue(queue: cl_command_queue) -> cl_int
    => references::note_retain(queue, driver!(clRetainCommandQueue(queue)));

    fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int
    => {
        aside(|| queues::let_go(queue));
        if references::note_release(queue) {
            lifetimes::watch_launches();
        }
        driver!(clReleaseCommandQueue(queue))
    };

    fn clGetContextInfo(
        context: cl_context, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => {
        if name == CL_CONTEXT_REFERENCE_COUNT {
            aside(|| contexts::let_go(context));
            lifetimes::settle();
        }
        driver!(clGetContextInfo(context, name, size, value, size_ret))
    };

    fn clReleaseContext(context: cl_context) -> cl_int
    => {
        aside(|| contexts::let_go(context));
        driver!(clReleaseContext(context))
    };
}
