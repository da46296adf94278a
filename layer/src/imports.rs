//! Binds the runtime's OpenCL calls to what lies below the layer.
//!
//! The runtime's bindings open the system's loader and look each function up in it. But a program
//! may bring a loader of its own where the system has none, and any loader would lead back into the
//! layer. So the linker sends this library's `dlopen` and `dlsym` here. The program's are untouched.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use crate::boundary::optional_text;
use crate::forward::function;

unsafe extern "C" {
    fn __real_dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn __real_dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: the caller keeps to `dlopen`'s rules, in which null names the program itself.
    unsafe {
        let is_loader = optional_text(path) == Some(b"libOpenCL.so.1");
        __real_dlopen(if is_loader { ptr::null() } else { path }, flags)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller keeps to `dlsym`'s rules.
    unsafe {
        match optional_text(name) {
            Some(name @ [b'c', b'l', b'A'..=b'Z', ..]) => address(name).unwrap_or_default(),
            _ => __real_dlsym(library, name),
        }
    }
}

macro_rules! imported {
    ($($name:ident)*) => {
        fn address(name: &[u8]) -> Option<*mut c_void> {
            $(if name == stringify!($name).as_bytes() {
                return function!($name).map(|function| function as *mut c_void);
            })*
            None
        }
    };
}

// A call of any other function fails, as if the loader were too old for it.
imported! {
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clRetainDevice clReleaseDevice
    clCreateContext clRetainContext clReleaseContext clGetContextInfo

    clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue
    clReleaseCommandQueue clGetCommandQueueInfo clFlush clFinish

    clCreateBuffer clCreateSubBuffer clCreateImage clRetainMemObject clReleaseMemObject
    clGetMemObjectInfo clGetImageInfo clGetSupportedImageFormats clSetMemObjectDestructorCallback
    clSVMAlloc clSVMFree clCreateSampler clCreateSamplerWithProperties clRetainSampler
    clReleaseSampler clGetSamplerInfo

    clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithIL clRetainProgram
    clReleaseProgram clBuildProgram clCompileProgram clLinkProgram clGetProgramInfo
    clGetProgramBuildInfo

    clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel
    clSetKernelArg clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelInfo clGetKernelArgInfo
    clGetKernelWorkGroupInfo clGetKernelSubGroupInfo

    clCreateUserEvent clSetUserEventStatus clRetainEvent clReleaseEvent clWaitForEvents
    clGetEventInfo clGetEventProfilingInfo clSetEventCallback

    clEnqueueNDRangeKernel clEnqueueNativeKernel clEnqueueReadBuffer clEnqueueWriteBuffer
    clEnqueueCopyBuffer clEnqueueFillBuffer clEnqueueMapBuffer clEnqueueUnmapMemObject
    clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueMarkerWithWaitList
    clEnqueueBarrierWithWaitList
}
