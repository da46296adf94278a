//! The calls that the observer takes. Each goes on as it is.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use kiln_checker::buffers;
use kiln_icd::boundary::{Code, Value, optional_slice, optional_text};
use kiln_icd::dispatch::Table;
use kiln_icd::sys::*;

use super::order::Standing;
use super::{Role, command, note_buffer, order};

macro_rules! next {
    ($name:ident($($arg:expr),*)) => {{
        let own = $crate::observer::NEXT.get().and_then(|next| next.0.$name);
        own.or(kiln_icd::dispatch::below().$name).expect("the loader has this function")($($arg),*)
    }};
}
pub(super) use next;

/// As `intercepts`, but every call goes on through [`next`].
macro_rules! calls {
    ($install:ident: $(
        fn $name:ident($first:ident: $first_ty:ty $(, $arg:ident: $ty:ty)*) -> $result:ty => $body:expr;
    )*) => {
        $(kiln_icd::entry_point!(fn $name($first: $first_ty $(, $arg: $ty)*) -> $result => {
            // That driver has an observer of its own.
            match kiln_icd::dispatch::is_of_another_kiln($first) {
                true => next!($name($first $(, $arg)*)),
                false => $body,
            }
        });)*

        fn $install(table: &mut Table) {
            $(table.$name = Some($name);)*
        }
    };
}

/// Calls that start with a queue, and end with a wait list and an event. One may name the buffer that
/// it writes, with an offset and a size.
macro_rules! commands {
    ($($name:ident($($arg:ident: $ty:ty),*): $role:expr $(, writes $buffer:ident $range:expr)?;)*) => {
        calls! { install_commands: $(
            fn $name(
                queue: cl_command_queue $(, $arg: $ty)*, count: u32, after: *const cl_event,
                event: *mut cl_event
            ) -> cl_int
            => {
                $(let (offset, size) = $range; buffers().write($buffer.addr(), offset, size);)?
                command(queue, $role, (count, after, event), |event| {
                    next!($name(queue $(, $arg)*, count, after, event))
                })
            };
        )*}
    };
}

type Sizes = *const usize;
type Source = *const c_void;
type Free = Option<unsafe extern "C" fn(cl_command_queue, u32, *mut Value, Value)>;

const PLAIN: Role = Role::Other(CL_FALSE);
const WHOLE: (usize, usize) = (0, usize::MAX);
const LAST: Standing = Standing {
    waits_for_all: true,
    holds_back_all: true,
};

commands! {
    clEnqueueNDRangeKernel(kernel: cl_kernel, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes):
        Role::Launch;
    clEnqueueTask(kernel: cl_kernel): Role::Launch;
    clEnqueueMarkerWithWaitList(): Role::Marker;
    clEnqueueBarrierWithWaitList(): Role::Barrier;
    clEnqueueReadBuffer(from: cl_mem, blocks: cl_bool, at: usize, size: usize, to: Value): Role::Other(blocks);
    clEnqueueWriteBuffer(to: cl_mem, blocks: cl_bool, at: usize, size: usize, from: Source):
        Role::Other(blocks), writes to (at, size);
    clEnqueueFillBuffer(to: cl_mem, pattern: Source, length: usize, at: usize, size: usize):
        PLAIN, writes to (at, size);
    clEnqueueCopyBuffer(from: cl_mem, to: cl_mem, start: usize, at: usize, size: usize):
        PLAIN, writes to (at, size);
    clEnqueueReadBufferRect(
        from: cl_mem, blocks: cl_bool, start: Sizes, at: Sizes, region: Sizes, row: usize, slice: usize,
        to_row: usize, to_slice: usize, to: Value
    ): Role::Other(blocks);
    clEnqueueWriteBufferRect(
        to: cl_mem, blocks: cl_bool, at: Sizes, start: Sizes, region: Sizes, row: usize, slice: usize,
        from_row: usize, from_slice: usize, from: Source
    ): Role::Other(blocks), writes to WHOLE;
    clEnqueueCopyBufferRect(
        from: cl_mem, to: cl_mem, start: Sizes, at: Sizes, region: Sizes, row: usize, slice: usize,
        to_row: usize, to_slice: usize
    ): PLAIN, writes to WHOLE;
    clEnqueueReadImage(
        from: cl_mem, blocks: cl_bool, start: Sizes, region: Sizes, row: usize, slice: usize, to: Value
    ): Role::Other(blocks);
    clEnqueueWriteImage(
        to: cl_mem, blocks: cl_bool, at: Sizes, region: Sizes, row: usize, slice: usize, from: Source
    ): Role::Other(blocks);
    clEnqueueFillImage(to: cl_mem, colour: Source, at: Sizes, region: Sizes): PLAIN;
    clEnqueueCopyImage(from: cl_mem, to: cl_mem, start: Sizes, at: Sizes, region: Sizes): PLAIN;
    clEnqueueCopyImageToBuffer(from: cl_mem, to: cl_mem, start: Sizes, region: Sizes, at: usize):
        PLAIN, writes to (at, usize::MAX);
    clEnqueueCopyBufferToImage(from: cl_mem, to: cl_mem, start: usize, at: Sizes, region: Sizes): PLAIN;
    clEnqueueMigrateMemObjects(length: u32, objects: *const cl_mem, flags: u64): PLAIN;
    clEnqueueSVMMemcpy(blocks: cl_bool, to: Value, from: Source, size: usize): Role::Other(blocks);
    clEnqueueSVMMemFill(to: Value, pattern: Source, length: usize, size: usize): PLAIN;
    clEnqueueSVMMap(blocks: cl_bool, flags: u64, at: Value, size: usize): Role::Other(blocks);
    clEnqueueSVMUnmap(at: Value): PLAIN;
    clEnqueueSVMFree(length: u32, pointers: *mut Value, free: Free, data: Value): PLAIN;
    clEnqueueSVMMigrateMem(length: u32, pointers: *mut Source, sizes: Sizes, flags: u64): PLAIN;
}

calls! { install_others:
    fn clEnqueueMapBuffer(
        queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, flags: u64, at: usize, size: usize,
        count: u32, after: *const cl_event, event: *mut cl_event, code: Code
    ) -> Value
    => {
        let pointer = mapped(queue, blocks, (count, after, event), code, |event, code| {
            next!(clEnqueueMapBuffer(queue, buffer, blocks, flags, at, size, count, after, event, code))
        });
        if !pointer.is_null() {
            buffers().map(buffer.addr(), (at, size), flags != CL_MAP_READ, pointer.addr());
        }
        pointer
    };

    fn clEnqueueMapImage(
        queue: cl_command_queue, image: cl_mem, blocks: cl_bool, flags: u64, at: Sizes, region: Sizes,
        row: *mut usize, slice: *mut usize, count: u32, after: *const cl_event, event: *mut cl_event,
        code: Code
    ) -> Value
    => mapped(queue, blocks, (count, after, event), code, |event, code| next!(clEnqueueMapImage(
        queue, image, blocks, flags, at, region, row, slice, count, after, event, code
    )));

    fn clEnqueueUnmapMemObject(
        queue: cl_command_queue, object: cl_mem, pointer: Value, count: u32, after: *const cl_event,
        event: *mut cl_event
    ) -> cl_int
    => {
        buffers().unmap(object.addr(), pointer.addr());
        command(queue, PLAIN, (count, after, event), |event| {
            next!(clEnqueueUnmapMemObject(queue, object, pointer, count, after, event))
        })
    };

    fn clEnqueueNativeKernel(
        queue: cl_command_queue, function: Option<unsafe extern "C" fn(Value)>, args: Value,
        size: usize, length: u32, objects: *const cl_mem, places: *mut Source, count: u32,
        after: *const cl_event, event: *mut cl_event
    ) -> cl_int
    => {
        for buffer in optional_slice(objects, length as usize).unwrap_or_default() {
            buffers().write(buffer.addr(), 0, usize::MAX);
        }
        // It may tell the host that it has run.
        command(queue, Role::Other(CL_TRUE), (count, after, event), |event| next!(clEnqueueNativeKernel(
            queue, function, args, size, length, objects, places, count, after, event
        )))
    };

    fn clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) -> cl_int
    => command(queue, Role::Marker, (0, null_mut(), event), |event| next!(clEnqueueMarker(queue, event)));

    fn clEnqueueBarrier(queue: cl_command_queue) -> cl_int
    => command(queue, Role::Barrier, (0, null_mut(), null_mut()), |_| next!(clEnqueueBarrier(queue)));

    fn clEnqueueWaitForEvents(queue: cl_command_queue, count: u32, after: *const cl_event) -> cl_int
    => command(queue, Role::Barrier, (count, after, null_mut()), |_| {
        next!(clEnqueueWaitForEvents(queue, count, after))
    });

    fn clFinish(queue: cl_command_queue) -> cl_int
    => {
        let past = order().past_of(queue.addr(), [].into_iter(), LAST);
        order().close(&past);
        next!(clFinish(queue))
    };

    fn clGetEventInfo(
        event: cl_event, name: u32, size: usize, value: Value, size_ret: *mut usize
    ) -> cl_int
    => {
        if name == CL_EVENT_COMMAND_EXECUTION_STATUS {
            order().close_event(event.addr());
        }
        next!(clGetEventInfo(event, name, size, value, size_ret))
    };

    fn clSetEventCallback(
        event: cl_event, status: cl_int,
        notify: Option<unsafe extern "C" fn(cl_event, cl_int, Value)>, data: Value
    ) -> cl_int
    => {
        order().close_event(event.addr());
        next!(clSetEventCallback(event, status, notify, data))
    };

    fn clCreateUserEvent(context: cl_context, code: Code) -> cl_event
    => noted(next!(clCreateUserEvent(context, code)), |event| order().add_gate(event));

    fn clSetUserEventStatus(event: cl_event, status: cl_int) -> cl_int
    => {
        order().open_gate(event.addr());
        next!(clSetUserEventStatus(event, status))
    };

    fn clCreateCommandQueue(
        context: cl_context, device: cl_device_id, flags: u64, code: Code
    ) -> cl_command_queue
    => noted(next!(clCreateCommandQueue(context, device, flags, code)), |queue| {
        order().add_queue(queue, context.addr());
    });

    fn clCreateCommandQueueWithProperties(
        context: cl_context, device: cl_device_id, list: *const u64, code: Code
    ) -> cl_command_queue
    => noted(next!(clCreateCommandQueueWithProperties(context, device, list, code)), |queue| {
        order().add_queue(queue, context.addr());
    });

    fn clCreateBuffer(context: cl_context, flags: u64, size: usize, host: Value, code: Code) -> cl_mem
    => note_buffer(next!(clCreateBuffer(context, flags, size, host, code)), null_mut());

    fn clCreateSubBuffer(parent: cl_mem, flags: u64, kind: u32, region: Source, code: Code) -> cl_mem
    => note_buffer(next!(clCreateSubBuffer(parent, flags, kind, region, code)), parent);

    fn clCreateImage(
        context: cl_context, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code
    ) -> cl_mem
    => {
        note_image(shape);
        next!(clCreateImage(context, flags, format, shape, host, code))
    };

    fn clCreateImageWithProperties(
        context: cl_context, list: *const u64, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code
    ) -> cl_mem
    => {
        note_image(shape);
        next!(clCreateImageWithProperties(context, list, flags, format, shape, host, code))
    };

    fn clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, name: *const c_char) -> Value
    => {
        if optional_text(name).is_some_and(|name| name.starts_with(b"clEnqueue")) {
            order().is_blind = true;
            buffers().write_all();
        }
        next!(clGetExtensionFunctionAddressForPlatform(platform, name))
    };
}

kiln_icd::entry_point!(
    fn clWaitForEvents(count: u32, events: *const cl_event) -> cl_int => {
        for event in optional_slice(events, count as usize).unwrap_or_default() {
            order().close_event(event.addr());
        }
        next!(clWaitForEvents(count, events))
    }
);

pub fn install(table: &mut Table) {
    install_commands(table);
    install_others(table);
    table.clWaitForEvents = Some(clWaitForEvents);
}

fn noted(object: Value, note: impl FnOnce(usize)) -> Value {
    if !object.is_null() {
        note(object.addr());
    }
    object
}

/// Writes through an image are not followed to the buffer that it lies in.
///
/// # Safety
/// `shape` is null or may be read.
unsafe fn note_image(shape: *const cl_image_desc) {
    // SAFETY: the caller says so.
    if let Some(shape) = unsafe { shape.as_ref() } {
        buffers().write(shape.buffer.addr(), 0, usize::MAX);
    }
}

/// As [`command`], for a call that gives a pointer and leaves its code in a place.
///
/// # Safety
/// As for that.
unsafe fn mapped(
    queue: cl_command_queue,
    blocks: cl_bool,
    events: (u32, *const cl_event, *mut cl_event),
    code_ret: Code,
    map: impl FnOnce(*mut cl_event, Code) -> Value,
) -> Value {
    let (mut pointer, mut code) = (null_mut(), CL_SUCCESS);
    // SAFETY: the caller says so.
    unsafe {
        command(queue, Role::Other(blocks), events, |event| {
            pointer = map(event, &mut code);
            code
        });
        kiln_icd::boundary::put(code_ret, code);
    }
    pointer
}
