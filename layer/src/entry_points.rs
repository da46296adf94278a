//! Every call that the layer takes, besides those that `commands` only counts.
//!
//! An entry has a condition: that its object is the layer's, or that the call comes from the
//! program. If that does not hold, the call goes on to the driver as it is.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{c_char, c_void};
use std::ptr;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::boundary::{
    aside, created, from_program, optional_slice, optional_text, put, require, status,
};
use crate::contexts::ContextRecord;
use crate::handle::Handle;
use crate::kernel::launch::{self, Sizes};
use crate::kernel::{self, Kernel};
use crate::loader::driver;
use crate::program::calls::{Notify, Request, any_is_ours};
use crate::program::{self, Program, create};
use crate::{buffers, commands, contexts, devices, events, queues, svm};

type Code = *mut cl_int;
type Value = *mut c_void;

macro_rules! entry_points {
    ($(
        fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $result:ty,
        if $found:pat = $condition:expr => $body:expr;
    )*) => {
        $(unsafe extern "C" fn $name($($arg: $ty),*) -> $result {
            // SAFETY: the caller keeps to OpenCL's specification, which is all that each
            // function called here asks.
            unsafe {
                match $condition {
                    Some($found) => $body,
                    None => driver!($name($($arg),*)),
                }
            }
        })*

        pub fn install(table: &mut cl_icd_dispatch) {
            $(table.$name = Some($name);)*
            table.clGetKernelSubGroupInfoKHR = Some(clGetKernelSubGroupInfo);
            table.clGetKernelSuggestedLocalWorkSize = refuse as *const () as isize;
        }
    };
}

entry_points! {
    // Programs.

    fn clCreateProgramWithSource(
        context: cl_context, count: u32, strings: *mut *const c_char, lengths: *const usize,
        code: Code,
    ) -> cl_program,
    if () = from_program() => created(code, || {
        create::with_source(context, count, strings, lengths)
    });

    fn clCreateProgramWithBinary(
        context: cl_context, count: u32, devices: *const cl_device_id, lengths: *const usize,
        binaries: *mut *const u8, statuses: Code, code: Code,
    ) -> cl_program,
    if () = from_program() => created(code, || {
        create::with_binary(context, count, devices, lengths, binaries, statuses, |code| driver!(
            clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, code)
        ))
    });

    fn clCreateProgramWithIL(
        context: cl_context, il: *const c_void, length: usize, code: Code,
    ) -> cl_program,
    if () = from_program() => created(code, || {
        create::with_il(ContextRecord::of(context)?, optional_slice(il.cast(), length), |code| {
            driver!(clCreateProgramWithIL(context, il, length, code))
        })
    });

    fn clCreateProgramWithBuiltInKernels(
        context: cl_context, count: u32, devices: *const cl_device_id, names: *const c_char,
        code: Code,
    ) -> cl_program,
    if () = from_program() => created(code, || {
        create::leave_to_driver("the driver's built-in kernels", CL_INVALID_VALUE, |code| {
            driver!(clCreateProgramWithBuiltInKernels(context, count, devices, names, code))
        })
    });

    fn clRetainProgram(handle: cl_program) -> cl_int,
    if program = Handle::<Program>::find(handle) => status(|| program.map(|p| _ = p.hand_out()));

    fn clReleaseProgram(handle: cl_program) -> cl_int,
    if program = Handle::<Program>::find(handle) => status(|| program.map(|p| p.take_back()));

    fn clBuildProgram(
        handle: cl_program, device_count: u32, devices: *const cl_device_id,
        options: *const c_char, notify: Notify, data: Value,
    ) -> cl_int,
    if program = Handle::find(handle) => {
        let request = Request { device_count, devices, options, notify, data };
        program.map_or(CL_INVALID_PROGRAM, |program| request.build(&program))
    };

    fn clCompileProgram(
        handle: cl_program, device_count: u32, devices: *const cl_device_id,
        options: *const c_char, count: u32, headers: *const cl_program, names: *mut *const c_char,
        notify: Notify, data: Value,
    ) -> cl_int,
    if () = from_program() => match Handle::find(handle) {
        Some(Ok(program)) => Request { device_count, devices, options, notify, data }
            .compile(&program, count, headers, names),
        Some(Err(code)) => code,
        // The driver's programs have no source, so they ignore headers, which are the layer's.
        None => driver!(clCompileProgram(
            handle, device_count, devices, options, 0, ptr::null(), ptr::null_mut(), notify, data
        )),
    };

    fn clLinkProgram(
        context: cl_context, device_count: u32, devices: *const cl_device_id,
        options: *const c_char, count: u32, inputs: *const cl_program, notify: Notify, data: Value,
        code: Code,
    ) -> cl_program,
    if () = any_is_ours(count, inputs) => {
        Request { device_count, devices, options, notify, data }.link(context, count, inputs, code)
    };

    fn clGetProgramInfo(
        handle: cl_program, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if found = Handle::find(handle) => status(|| {
        program::info::write(&found?, name, size, value, size_ret)
    });

    fn clGetProgramBuildInfo(
        handle: cl_program, device: cl_device_id, name: u32, size: usize, value: Value,
        size_ret: *mut usize,
    ) -> cl_int,
    if found = Handle::<Program>::find(handle) => status(|| {
        program::info::of_build(&*found?, device, name)?.write(size, value, size_ret)
    });

    fn clSetProgramSpecializationConstant(
        handle: cl_program, id: u32, size: usize, value: *const c_void,
    ) -> cl_int,
    if found = Handle::<Program>::find(handle) => status(|| {
        program::info::set_specialization_constant(&*found?)
    });

    // It is for devices that run destructors of program-scope variables.
    fn clSetProgramReleaseCallback(handle: cl_program, notify: Notify, data: Value) -> cl_int,
    if program = Handle::<Program>::find(handle) => status(|| {
        program.and(Err(CL_INVALID_OPERATION))
    });

    // Kernels.

    fn clCreateKernel(handle: cl_program, name: *const c_char, code: Code) -> cl_kernel,
    if program = Handle::find(handle) => created(code, || {
        Kernel::named(&program?, optional_text(name)).map(Handle::hand_out)
    });

    fn clCreateKernelsInProgram(
        handle: cl_program, room: u32, kernels: *mut cl_kernel, count_ret: *mut u32,
    ) -> cl_int,
    if program = Handle::find(handle) => status(|| {
        let all = Kernel::all(&program?)?;
        require(kernels.is_null() || all.len() <= room as usize, CL_INVALID_VALUE)?;
        put(count_ret, all.len() as u32);
        for (index, kernel) in all.into_iter().enumerate().filter(|_| !kernels.is_null()) {
            put(kernels.add(index), kernel.hand_out());
        }
        Ok(())
    });

    fn clCloneKernel(handle: cl_kernel, code: Code) -> cl_kernel,
    if kernel = Handle::<Kernel>::find(handle) => created(code, || {
        Ok(kernel?.duplicate().hand_out())
    });

    fn clRetainKernel(handle: cl_kernel) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| kernel.map(|k| _ = k.hand_out()));

    fn clReleaseKernel(handle: cl_kernel) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| kernel.map(|k| k.take_back()));

    fn clSetKernelArg(handle: cl_kernel, index: u32, size: usize, value: *const c_void) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| kernel?.set_arg(index, size, value));

    fn clSetKernelArgSVMPointer(handle: cl_kernel, index: u32, pointer: *const c_void) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| kernel?.set_svm_arg(index, pointer));

    fn clSetKernelExecInfo(
        handle: cl_kernel, name: u32, size: usize, value: *const c_void,
    ) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| {
        kernel?.set_exec_info(name, optional_slice(value.cast(), size))
    });

    fn clGetKernelInfo(
        handle: cl_kernel, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if found = Handle::find(handle) => status(|| {
        kernel::info::general(&found?, name)?.write(size, value, size_ret)
    });

    fn clGetKernelArgInfo(
        handle: cl_kernel, index: u32, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if found = Handle::<Kernel>::find(handle) => status(|| {
        kernel::info::of_arg(&*found?, index, name)?.write(size, value, size_ret)
    });

    fn clGetKernelWorkGroupInfo(
        handle: cl_kernel, device: cl_device_id, name: u32, size: usize, value: Value,
        size_ret: *mut usize,
    ) -> cl_int,
    if found = Handle::<Kernel>::find(handle) => status(|| {
        kernel::info::of_work_group(&*found?, device, name)?.write(size, value, size_ret)
    });

    fn clGetKernelSubGroupInfo(
        handle: cl_kernel, device: cl_device_id, name: u32, input_size: usize,
        input: *const c_void, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if found = Handle::<Kernel>::find(handle) => status(|| {
        let input = optional_slice(input.cast(), input_size);
        kernel::info::of_sub_group(&*found?, device, name, input, size)?.write(size, value, size_ret)
    });

    // Launches and their events.

    fn clEnqueueNDRangeKernel(
        queue: cl_command_queue, handle: cl_kernel, dimensions: u32, offset: *const usize,
        global: *const usize, local: *const usize, count: u32, after: *const cl_event,
        event: *mut cl_event,
    ) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| {
        let sizes = Sizes { dimensions, offset, global, local };
        launch::enqueue(CL_COMMAND_NDRANGE_KERNEL, queue, &*kernel?, sizes, count, after, event)
    });

    fn clEnqueueTask(
        queue: cl_command_queue, handle: cl_kernel, count: u32, after: *const cl_event,
        event: *mut cl_event,
    ) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| {
        launch::enqueue(CL_COMMAND_TASK, queue, &*kernel?, Sizes::TASK, count, after, event)
    });

    fn clEnqueueNativeKernel(
        queue: cl_command_queue, function: Option<unsafe extern "C" fn(Value)>, args: Value,
        size: usize, buffer_count: u32, buffers: *const cl_mem, places: *mut *const c_void,
        count: u32, after: *const cl_event, event: *mut cl_event,
    ) -> cl_int,
    if () = from_program() => {
        let code = driver!(clEnqueueNativeKernel(
            queue, function, args, size, buffer_count, buffers, places, count, after, event
        ));
        commands::count();
        if code == CL_SUCCESS && !event.is_null() {
            aside(|| events::note(*event, CL_COMMAND_NATIVE_KERNEL));
        }
        code
    };

    fn clGetEventInfo(
        event: cl_event, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if () = (name == CL_EVENT_COMMAND_TYPE).then_some(()) => status(|| {
        events::command_type(event)?.write(size, value, size_ret)
    });

    fn clGetEventProfilingInfo(
        event: cl_event, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if () = from_program() => status(|| events::profiling_info(event, name, size, value, size_ret));

    fn clWaitForEvents(count: u32, events: *const cl_event) -> cl_int,
    if () = from_program() => swept(driver!(clWaitForEvents(count, events)));

    // Queues and contexts.

    fn clCreateCommandQueue(
        context: cl_context, device: cl_device_id, properties: u64, code: Code,
    ) -> cl_command_queue,
    if () = from_program() => created(code, || queues::create(properties, |properties, code| {
        driver!(clCreateCommandQueue(context, device, properties, code))
    }));

    fn clCreateCommandQueueWithProperties(
        context: cl_context, device: cl_device_id, list: *const u64, code: Code,
    ) -> cl_command_queue,
    if () = from_program() => created(code, || queues::create_with_list(list, |list, code| {
        driver!(clCreateCommandQueueWithProperties(context, device, list, code))
    }));

    fn clGetCommandQueueInfo(
        queue: cl_command_queue, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if () = from_program() => status(|| queues::info(queue, name)?.write(size, value, size_ret));

    fn clFinish(queue: cl_command_queue) -> cl_int,
    if () = from_program() => swept(driver!(clFinish(queue)));

    fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int,
    if () = from_program() => {
        aside(|| queues::let_go(queue));
        driver!(clReleaseCommandQueue(queue))
    };

    fn clReleaseContext(context: cl_context) -> cl_int,
    if () = from_program() => {
        aside(|| contexts::let_go(context));
        aside(queues::sweep);
        driver!(clReleaseContext(context))
    };

    // Memory.

    fn clCreateBuffer(
        context: cl_context, flags: u64, size: usize, host: Value, code: Code,
    ) -> cl_mem,
    if () = from_program() => created(code, || buffers::create_buffer(context, flags, size, host));

    fn clGetMemObjectInfo(
        memory: cl_mem, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if backing = buffers::backing_to_hide(memory, name) => status(|| {
        buffers::info_without(&backing, memory, name)?.write(size, value, size_ret)
    });

    fn clCreateBufferWithProperties(
        context: cl_context, list: *const u64, flags: u64, size: usize, host: Value, code: Code,
    ) -> cl_mem,
    if () = from_program() => created(code, || buffers::create(|code| {
        driver!(clCreateBufferWithProperties(context, list, flags, size, host, code))
    }));

    fn clCreateSubBuffer(
        parent: cl_mem, flags: u64, kind: u32, region: *const c_void, code: Code,
    ) -> cl_mem,
    if () = from_program() => created(code, || buffers::create(|code| {
        driver!(clCreateSubBuffer(parent, flags, kind, region, code))
    }));

    fn clCreateImage(
        context: cl_context, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code,
    ) -> cl_mem,
    if () = from_program() => created(code, || buffers::create(|code| {
        driver!(clCreateImage(context, flags, format, shape, host, code))
    }));

    fn clCreateImageWithProperties(
        context: cl_context, list: *const u64, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code,
    ) -> cl_mem,
    if () = from_program() => created(code, || buffers::create(|code| {
        driver!(clCreateImageWithProperties(context, list, flags, format, shape, host, code))
    }));

    fn clCreateImage2D(
        context: cl_context, flags: u64, format: *const cl_image_format, width: usize,
        height: usize, row: usize, host: Value, code: Code,
    ) -> cl_mem,
    if () = from_program() => created(code, || buffers::create(|code| {
        driver!(clCreateImage2D(context, flags, format, width, height, row, host, code))
    }));

    fn clCreateImage3D(
        context: cl_context, flags: u64, format: *const cl_image_format, width: usize,
        height: usize, depth: usize, row: usize, slice: usize, host: Value, code: Code,
    ) -> cl_mem,
    if () = from_program() => created(code, || buffers::create(|code| {
        driver!(clCreateImage3D(context, flags, format, width, height, depth, row, slice, host, code))
    }));

    fn clReleaseMemObject(memory: cl_mem) -> cl_int,
    if () = from_program() => {
        aside(queues::sweep);
        driver!(clReleaseMemObject(memory))
    };

    fn clSVMAlloc(context: cl_context, flags: u64, size: usize, align: u32) -> Value,
    if () = from_program() => svm::add(driver!(clSVMAlloc(context, flags, size, align)), size);

    fn clSVMFree(context: cl_context, pointer: Value) -> (),
    if () = from_program() => {
        svm::remove(&[pointer]);
        driver!(clSVMFree(context, pointer))
    };

    fn clEnqueueSVMFree(
        queue: cl_command_queue, length: u32, pointers: *mut Value,
        free: Option<unsafe extern "C" fn(cl_command_queue, u32, *mut Value, Value)>, data: Value,
        count: u32, after: *const cl_event, event: *mut cl_event,
    ) -> cl_int,
    if () = from_program() => {
        svm::remove(optional_slice(pointers, length as usize).unwrap_or_default());
        driver!(clEnqueueSVMFree(queue, length, pointers, free, data, count, after, event))
    };

    // What is offered.

    fn clGetPlatformInfo(
        platform: cl_platform_id, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if () = from_program() => status(|| {
        devices::platform_info(platform, name)?.write(size, value, size_ret)
    });

    fn clGetDeviceInfo(
        device: cl_device_id, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int,
    if () = from_program() => status(|| {
        devices::device_info(device, name)?.write(size, value, size_ret)
    });

    fn clGetExtensionFunctionAddress(name: *const c_char) -> Value,
    if address = optional_text(name).and_then(devices::function_address) => address;

    fn clGetExtensionFunctionAddressForPlatform(
        platform: cl_platform_id, name: *const c_char,
    ) -> Value,
    if address = optional_text(name).and_then(devices::function_address) => address;
}

/// For a call that takes a kernel and is newer than any version that the layer serves.
extern "C" fn refuse() -> cl_int {
    CL_INVALID_OPERATION
}

/// Passes on the code of a call that has waited for commands.
fn swept(code: cl_int) -> cl_int {
    // A wait ends a run of launches as a command does.
    commands::count();
    aside(queues::sweep);
    code
}
