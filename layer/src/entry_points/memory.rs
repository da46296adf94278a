//! The calls of buffers, images, pipes and shared virtual memory.

use std::ffi::c_void;

use kiln_icd::boundary::{Code, Value};
use kiln_icd::boundary::{created, image_shape, optional_slice, require, status, try_create};
use kiln_icd::driver;
use kiln_icd::sys::*;

use crate::backing::{self, Size};
use crate::devices::{self, PIPES};
use crate::host::SVM;
use crate::{buffers, contexts, lifetimes, references};

kiln_icd::intercepts! {
    fn clCreateBuffer(
        context: cl_context, flags: u64, size: usize, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        backing::create(context, (flags, host), Size::of_buffer(size), |flags, host, code| {
            driver!(clCreateBuffer(context, flags, size, host, code))
        })
    });

    fn clCreateBufferWithProperties(
        context: cl_context, list: *const u64, flags: u64, size: usize, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        let bytes = Size::of_buffer(size).filter(|_| backing::is_plain(list));
        backing::create(context, (flags, host), bytes, |flags, host, code| {
            driver!(clCreateBufferWithProperties(context, list, flags, size, host, code))
        })
    });

    fn clCreateSubBuffer(
        parent: cl_mem, flags: u64, kind: u32, region: *const c_void, code: Code,
    ) -> cl_mem
    => created(code, || buffers::create(|code| {
        driver!(clCreateSubBuffer(parent, flags, kind, region, code))
    }));

    fn clCreateImage(
        context: cl_context, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        let bytes = Size::of_image(format, shape.as_ref(), host);
        backing::create(context, (flags, host), bytes, |flags, host, code| {
            driver!(clCreateImage(context, flags, format, shape, host, code))
        })
    });

    fn clCreateImageWithProperties(
        context: cl_context, list: *const u64, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        let bytes = Size::of_image(format, shape.as_ref(), host).filter(|_| backing::is_plain(list));
        backing::create(context, (flags, host), bytes, |flags, host, code| {
            driver!(clCreateImageWithProperties(context, list, flags, format, shape, host, code))
        })
    });

    fn clCreateImage2D(
        context: cl_context, flags: u64, format: *const cl_image_format, width: usize,
        height: usize, row: usize, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        let shape = image_shape(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row, 0]);
        let bytes = Size::of_image(format, Some(&shape), host);
        backing::create(context, (flags, host), bytes, |flags, host, code| {
            driver!(clCreateImage2D(context, flags, format, width, height, row, host, code))
        })
    });

    fn clCreateImage3D(
        context: cl_context, flags: u64, format: *const cl_image_format, width: usize,
        height: usize, depth: usize, row: usize, slice: usize, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        let shape = image_shape(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row, slice]);
        let bytes = Size::of_image(format, Some(&shape), host);
        backing::create(context, (flags, host), bytes, |flags, host, code| driver!(
            clCreateImage3D(context, flags, format, width, height, depth, row, slice, host, code)
        ))
    });

    fn clCreatePipe(
        context: cl_context, flags: u64, packet_size: u32, packets: u32,
        list: *const cl_pipe_properties, code: Code,
    ) -> cl_mem
    => created(code, || {
        let record = contexts::record_of(context)?;
        let mut ids = (0..record.devices.len()).map(|index| record.device_id(index));
        require(!ids.all(|device| devices::refuses(device, PIPES)), CL_INVALID_OPERATION)?;
        try_create(|code| driver!(clCreatePipe(context, flags, packet_size, packets, list, code)))
    });

    fn clGetPipeInfo(
        pipe: cl_mem, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if () = buffers::is_buffer_or_image(pipe).then_some(()) => CL_INVALID_MEM_OBJECT;

    fn clGetMemObjectInfo(
        memory: cl_mem, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => {
        if name == CL_MEM_REFERENCE_COUNT {
            lifetimes::settle();
        }
        match buffers::backing_to_hide(memory, name) {
            Some(backing) => status(|| {
                buffers::info_without(&backing, memory, name)?.write(size, value, size_ret)
            }),
            None => driver!(clGetMemObjectInfo(memory, name, size, value, size_ret)),
        }
    };

    fn clSetMemObjectDestructorCallback(
        memory: cl_mem, notify: Option<unsafe extern "C" fn(cl_mem, Value)>, data: Value,
    ) -> cl_int
    => {
        lifetimes::note_destructor();
        driver!(clSetMemObjectDestructorCallback(memory, notify, data))
    };

    fn clRetainMemObject(memory: cl_mem) -> cl_int
    => references::note_retain(memory, driver!(clRetainMemObject(memory)));

    fn clReleaseMemObject(memory: cl_mem) -> cl_int
    => {
        if references::note_release(memory) {
            lifetimes::before_last_release(memory);
        }
        driver!(clReleaseMemObject(memory))
    };

    fn clSVMAlloc(context: cl_context, flags: u64, size: usize, align: u32) -> Value
    => SVM.add(driver!(clSVMAlloc(context, flags, size, align)), size, ());

    fn clSVMFree(context: cl_context, pointer: Value) -> ()
    => {
        SVM.remove(pointer.addr());
        driver!(clSVMFree(context, pointer))
    };

    fn clEnqueueSVMFree(
        queue: cl_command_queue, length: u32, pointers: *mut Value,
        free: Option<unsafe extern "C" fn(cl_command_queue, u32, *mut Value, Value)>, data: Value,
        count: u32, after: *const cl_event, event: *mut cl_event,
    ) -> cl_int
    => {
        for pointer in optional_slice(pointers, length as usize).unwrap_or_default() {
            SVM.remove(pointer.addr());
        }
        driver!(clEnqueueSVMFree(queue, length, pointers, free, data, count, after, event))
    };
}
