//! The calls that make, build and describe programs.

use std::ffi::{c_char, c_void};
use std::ptr;

use kiln_icd::boundary::{Code, Value};
use kiln_icd::boundary::{created, list, optional_slice, status};
use kiln_icd::dispatch::is_own;
use kiln_icd::driver;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use crate::host::host;
use crate::program::calls::{Notify, Request, any_is_ours};
use crate::program::{self, Program, create};

kiln_icd::intercepts! {
    fn clCreateProgramWithSource(
        context: cl_context, count: u32, strings: *mut *const c_char, lengths: *const usize,
        code: Code,
    ) -> cl_program
    => created(code, || {
        create::with_source(context, count, strings, lengths)
    });

    fn clCreateProgramWithBinary(
        context: cl_context, count: u32, devices: *const cl_device_id, lengths: *const usize,
        binaries: *mut *const u8, statuses: Code, code: Code,
    ) -> cl_program
    => created(code, || {
        create::with_binary(context, count, devices, lengths, binaries, statuses, |code| driver!(
            clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, code)
        ))
    });

    fn clCreateProgramWithIL(
        context: cl_context, il: *const c_void, length: usize, code: Code,
    ) -> cl_program
    => created(code, || {
        create::with_il(host().context(context)?, optional_slice(il.cast(), length), |code| {
            driver!(clCreateProgramWithIL(context, il, length, code))
        })
    });

    fn clCreateProgramWithBuiltInKernels(
        context: cl_context, count: u32, devices: *const cl_device_id, names: *const c_char,
        code: Code,
    ) -> cl_program
    => created(code, || {
        let record = host().context(context)?;
        for &device in list(count, devices, CL_INVALID_VALUE)? {
            record.index_of(device)?;
        }
        create::leave_to_driver("the driver's built-in kernels", CL_INVALID_VALUE, |code| {
            driver!(clCreateProgramWithBuiltInKernels(context, count, devices, names, code))
        })
    });

    fn clRetainProgram(handle: cl_program) -> cl_int,
    if program = Handle::<Program>::find(handle) => status(|| program.map(|p| _ = p.hand_out()));

    fn clReleaseProgram(handle: cl_program) -> cl_int,
    if program = Handle::<Program>::find(handle) => status(|| program?.take_back());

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
    ) -> cl_int
    => match Handle::find(handle) {
        Some(Ok(program)) => Request { device_count, devices, options, notify, data }
            .compile(&program, count, headers, names),
        Some(Err(code)) => code,
        // The driver's programs have no source, so they ignore headers, which are Kiln's.
        None => driver!(clCompileProgram(
            handle, device_count, devices, options, 0, ptr::null(), ptr::null_mut(), notify, data
        )),
    };

    fn clLinkProgram(
        context: cl_context, device_count: u32, devices: *const cl_device_id,
        options: *const c_char, count: u32, inputs: *const cl_program, notify: Notify, data: Value,
        code: Code,
    ) -> cl_program,
    if () = any_is_ours(count, inputs).or(is_own(context).then_some(())) => {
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
        program::spirv::set_specialization_constant(&*found?, id, optional_slice(value.cast(), size))
    });

    // It is for devices that run destructors of program-scope variables.
    fn clSetProgramReleaseCallback(handle: cl_program, notify: Notify, data: Value) -> cl_int,
    if program = Handle::<Program>::find(handle) => status(|| {
        program.and(Err(CL_INVALID_OPERATION))
    });
}
