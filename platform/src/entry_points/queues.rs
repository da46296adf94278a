//! The calls of queues, and the commands that move no memory.

use std::ffi::c_void;
use std::ptr;

use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use super::{After, Out};
use crate::commands::Call;
use crate::context::Context;
use crate::queue::{self, Command, Queue};

entry_points! {
    fn clCreateCommandQueue(
        context: cl_context, device: cl_device_id, flags: u64, code: Code,
    ) -> cl_command_queue
    => created(code, || {
        let (context, device) = (Handle::of(context)?, Handle::of(device)?);
        Queue::new(context, device, flags, Properties::default()).map(Handle::hand_out)
    });

    fn clCreateCommandQueueWithProperties(
        context: cl_context, device: cl_device_id, properties: *const u64, code: Code,
    ) -> cl_command_queue
    => created(code, || {
        let (context, device) = (Handle::of(context)?, Handle::of(device)?);
        Queue::new(context, device, 0, Properties::read(properties)).map(Handle::hand_out)
    });

    fn clRetainCommandQueue(queue: cl_command_queue) -> cl_int => Handle::<Queue>::retain(queue);

    fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int
    => status(|| Handle::<Queue>::of(queue)?.take_back().map(|()| queue::flush()));

    fn clGetCommandQueueInfo(
        queue: cl_command_queue, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Queue::info(&Handle::of(queue)?, name)?.write(size, value, size_ret));

    fn clSetCommandQueueProperty(
        queue: cl_command_queue, flags: u64, is_set: cl_bool, before: *mut u64,
    ) -> cl_int
    => status(|| {
        let queue = Handle::<Queue>::of(queue)?;
        queue.change(flags, is_set != CL_FALSE).map(|flags| put(before, flags))
    });

    fn clSetDefaultDeviceCommandQueue(
        context: cl_context, _device: cl_device_id, _queue: cl_command_queue,
    ) -> cl_int
    => status(|| Handle::<Context>::of(context).and(Err(CL_INVALID_OPERATION)));

    fn clFlush(queue: cl_command_queue) -> cl_int
    => status(|| Handle::<Queue>::of(queue).map(|_| queue::flush()));

    fn clFinish(queue: cl_command_queue) -> cl_int
    => status(|| Handle::<Queue>::borrow(queue).map(|queue| queue.finish()));

    fn clEnqueueMarkerWithWaitList(
        queue: cl_command_queue, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        Call::new(queue, count, after, event)?.enqueue(Command::empty(CL_COMMAND_MARKER))
    });

    fn clEnqueueBarrierWithWaitList(
        queue: cl_command_queue, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        Call::new(queue, count, after, event)?.enqueue(Command::empty(CL_COMMAND_BARRIER))
    });

    fn clEnqueueMarker(queue: cl_command_queue, event: Out) -> cl_int
    => status(|| {
        let call = Call::new(queue, 0, ptr::null(), event)?;
        require(!event.is_null(), CL_INVALID_VALUE)?;
        call.enqueue(Command::empty(CL_COMMAND_MARKER))
    });

    fn clEnqueueBarrier(queue: cl_command_queue) -> cl_int
    => clEnqueueBarrierWithWaitList(queue, 0, ptr::null(), ptr::null_mut());

    fn clEnqueueWaitForEvents(queue: cl_command_queue, count: u32, after: After) -> cl_int
    => status(|| {
        Handle::<Queue>::of(queue)?;
        require(count > 0 && !after.is_null(), CL_INVALID_VALUE)?;
        match clEnqueueBarrierWithWaitList(queue, count, after, ptr::null_mut()) {
            CL_INVALID_EVENT_WAIT_LIST => Err(CL_INVALID_EVENT),
            code => checked(code),
        }
    });

    fn clEnqueueNativeKernel(
        queue: cl_command_queue, function: Option<unsafe extern "C" fn(Value)>, args: Value,
        size: usize, buffer_count: u32, buffers: *const cl_mem, places: *mut *const c_void,
        count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        require(call.queue.device.shares_memory(), CL_INVALID_OPERATION)?;
        let function = function.ok_or(CL_INVALID_VALUE)?;
        require(args.is_null() == (size == 0), CL_INVALID_VALUE)?;
        // These are aligned as `malloc`'s blocks are.
        let mut copy = Vec::<u128>::new();
        copy.try_reserve_exact(size.div_ceil(size_of::<u128>())).or(Err(CL_OUT_OF_HOST_MEMORY))?;
        let start: *mut u8 = copy.as_mut_ptr().cast();
        ptr::copy_nonoverlapping(args.cast(), start, size);
        let mut held = Vec::new();
        let places = list(buffer_count, places.cast_const(), CL_INVALID_VALUE)?;
        for (&raw, place) in list(buffer_count, buffers, CL_INVALID_VALUE)?.iter().zip(places) {
            let offset = place.addr().wrapping_sub(args.addr());
            require(offset.saturating_add(size_of::<usize>()) <= size, CL_INVALID_VALUE)?;
            let buffer = (!raw.is_null()).then(|| call.buffer(raw)).transpose()?;
            put(start.add(offset).cast(), buffer.as_ref().map_or(0, |buffer| buffer.address()));
            held.push(buffer);
        }
        call.enqueue(Command::new(CL_COMMAND_NATIVE_KERNEL, false, move || {
            function(if size == 0 { ptr::null_mut() } else { copy.as_mut_ptr().cast() });
            drop(held);
        }))
    });
}
