//! The calls that make kernels, set their arguments and describe them.

use std::ffi::{c_char, c_void};

use kiln_icd::boundary::{Code, Value};
use kiln_icd::boundary::{created, optional_slice, optional_text, put, require, status};
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use crate::kernel::{self, Kernel};

kiln_icd::intercepts! {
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
    if kernel = Handle::<Kernel>::find(handle) => status(|| kernel?.take_back());

    fn clSetKernelArg(handle: cl_kernel, index: u32, size: usize, value: *const c_void) -> cl_int,
    if kernel = Handle::<Kernel>::find_borrowed(handle) => status(|| {
        kernel?.set_arg(index, size, value)
    });

    fn clSetKernelArgSVMPointer(handle: cl_kernel, index: u32, pointer: *const c_void) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| kernel?.set_svm_arg(index, pointer));

    fn clSetKernelExecInfo(
        handle: cl_kernel, name: u32, size: usize, value: *const c_void,
    ) -> cl_int,
    if kernel = Handle::<Kernel>::find(handle) => status(|| {
        kernel?.set_exec_info(name, size, optional_slice(value.cast(), size))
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
}
