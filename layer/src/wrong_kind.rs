//! The dispatch table of the layer's own objects.
//!
//! The loader finds a call's driver through the table of its first argument. If that is a program or
//! a kernel where the call takes another kind of object, the call ends here, with that kind's error.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::c_void;
use std::sync::LazyLock;
use std::{mem, ptr};

use opencl_sys::*;

use crate::boundary::put;
use crate::dispatch::{Dispatch, own};

/// In C's calling convention, a function may ignore its arguments.
pub extern "C" fn refuse<const CODE: cl_int>() -> cl_int {
    CODE
}

/// The calls that return an object have a letter for each argument before the error code.
macro_rules! refusals {
    ($($code:ident: $($name:ident)+ $(, $creator:ident($($arg:ident)+))*;)*) => {
        pub static TABLE: LazyLock<Dispatch> = LazyLock::new(|| {
            let mut table = Dispatch(*own());
            $(
                let refusal: extern "C" fn() -> cl_int = refuse::<$code>;
                // SAFETY: each entry is a function that returns an error code, and only C calls it.
                $(table.0.$name = unsafe { mem::transmute_copy(&refusal) };)+
                $(
                    unsafe extern "C" fn $creator<$($arg),+>(
                        $(_: $arg,)+ code: *mut cl_int,
                    ) -> *mut c_void {
                        // SAFETY: the program gives null, or room for the code.
                        unsafe { put(code, $code) };
                        ptr::null_mut()
                    }
                    table.0.$creator = Some($creator);
                )*
            )*
            // They have no error code.
            extern "C" fn no_memory<A, B, C, D>(_: A, _: B, _: C, _: D) -> *mut c_void {
                ptr::null_mut()
            }
            extern "C" fn free_nothing<A, B>(_: A, _: B) {}
            table.0.clSVMAlloc = Some(no_memory);
            table.0.clSVMFree = Some(free_nothing);
            table
        });
    };
}

refusals! {
    CL_INVALID_PLATFORM: clGetPlatformInfo clGetDeviceIDs clUnloadPlatformCompiler;

    CL_INVALID_DEVICE: clGetDeviceInfo clCreateSubDevices clRetainDevice clReleaseDevice
        clGetDeviceAndHostTimer clGetHostTimer, clCreateContext(A B C D E);

    CL_INVALID_CONTEXT: clRetainContext clReleaseContext clGetContextInfo clGetSupportedImageFormats
        clSetContextDestructorCallback clSetDefaultDeviceCommandQueue,
        clCreateUserEvent(A), clCreateSamplerWithProperties(A B), clCreateSampler(A B C D),
        clCreateCommandQueue(A B C), clCreateCommandQueueWithProperties(A B C),
        clCreateBuffer(A B C D), clCreateBufferWithProperties(A B C D E), clCreatePipe(A B C D E),
        clCreateImage(A B C D E), clCreateImageWithProperties(A B C D E F),
        clCreateImage2D(A B C D E F G), clCreateImage3D(A B C D E F G H I),
        clCreateProgramWithBuiltInKernels(A B C D), clLinkProgram(A B C D E F G H);

    CL_INVALID_COMMAND_QUEUE: clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo
        clSetCommandQueueProperty clFlush clFinish clEnqueueBarrier clEnqueueMarker
        clEnqueueWaitForEvents clEnqueueBarrierWithWaitList clEnqueueMarkerWithWaitList
        clEnqueueTask clEnqueueNDRangeKernel clEnqueueNativeKernel clEnqueueUnmapMemObject
        clEnqueueMigrateMemObjects clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer
        clEnqueueFillBuffer clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
        clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueFillImage
        clEnqueueCopyBufferToImage clEnqueueCopyImageToBuffer clEnqueueSVMFree clEnqueueSVMMap
        clEnqueueSVMUnmap clEnqueueSVMMemFill clEnqueueSVMMemcpy clEnqueueSVMMigrateMem,
        clEnqueueMapBuffer(A B C D E F G H I), clEnqueueMapImage(A B C D E F G H I J K);

    CL_INVALID_MEM_OBJECT: clRetainMemObject clReleaseMemObject clGetMemObjectInfo clGetImageInfo
        clGetPipeInfo clSetMemObjectDestructorCallback, clCreateSubBuffer(A B C D);

    CL_INVALID_SAMPLER: clRetainSampler clReleaseSampler clGetSamplerInfo;

    CL_INVALID_EVENT: clRetainEvent clReleaseEvent clWaitForEvents clGetEventInfo
        clGetEventProfilingInfo clSetEventCallback clSetUserEventStatus;
}
