//! A table in which every function fails.
//!
//! The loader finds a call's driver through the table of its first argument, whatever kind of
//! object that is. So a table starts as this one, in which each call says that its object is of a
//! wrong kind.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::c_void;
use std::{mem, ptr};

use opencl_sys::*;

use crate::boundary::put;
use crate::dispatch::Dispatch;

/// In C's calling convention, a function may ignore its arguments.
extern "C" fn refuse<const CODE: cl_int>() -> cl_int {
    CODE
}

/// The calls that return an object have a letter for each argument before the error code.
macro_rules! refusals {
    ($($code:ident: $($name:ident)+ $(, $creator:ident($($arg:ident)+))*;)*) => {
        pub fn refusals() -> Dispatch {
            let mut table = Dispatch::empty();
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
        }
    };
}

refusals! {
    CL_INVALID_PLATFORM: clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clUnloadPlatformCompiler,
        clCreateContextFromType(A B C D);

    CL_INVALID_DEVICE: clGetDeviceInfo clCreateSubDevices clRetainDevice clReleaseDevice
        clGetDeviceAndHostTimer clGetHostTimer, clCreateContext(A B C D E);

    CL_INVALID_CONTEXT: clRetainContext clReleaseContext clGetContextInfo clGetSupportedImageFormats
        clSetContextDestructorCallback clSetDefaultDeviceCommandQueue,
        clCreateUserEvent(A), clCreateSamplerWithProperties(A B), clCreateSampler(A B C D),
        clCreateCommandQueue(A B C), clCreateCommandQueueWithProperties(A B C),
        clCreateBuffer(A B C D), clCreateBufferWithProperties(A B C D E), clCreatePipe(A B C D E),
        clCreateImage(A B C D E), clCreateImageWithProperties(A B C D E F),
        clCreateImage2D(A B C D E F G), clCreateImage3D(A B C D E F G H I),
        clCreateProgramWithSource(A B C D), clCreateProgramWithBinary(A B C D E F),
        clCreateProgramWithIL(A B C), clCreateProgramWithBuiltInKernels(A B C D),
        clLinkProgram(A B C D E F G H);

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

    CL_INVALID_PROGRAM: clRetainProgram clReleaseProgram clBuildProgram clCompileProgram
        clGetProgramInfo clGetProgramBuildInfo clCreateKernelsInProgram clSetProgramReleaseCallback
        clSetProgramSpecializationConstant, clCreateKernel(A B);

    CL_INVALID_KERNEL: clRetainKernel clReleaseKernel clSetKernelArg clSetKernelArgSVMPointer
        clSetKernelExecInfo clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo
        clGetKernelSubGroupInfo clGetKernelSubGroupInfoKHR, clCloneKernel(A);

    // The loader exports these whether or not a device has their extensions.
    CL_INVALID_OPERATION: clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR
        clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clEnqueueAcquireEGLObjectsKHR
        clEnqueueReleaseEGLObjectsKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
        clGetKernelSuggestedLocalWorkSize,
        clCreateFromGLBuffer(A B C), clCreateFromGLRenderbuffer(A B C),
        clCreateFromGLTexture(A B C D E), clCreateFromGLTexture2D(A B C D E),
        clCreateFromGLTexture3D(A B C D E), clCreateEventFromGLsyncKHR(A B),
        clCreateFromEGLImageKHR(A B C D E), clCreateEventFromEGLSyncKHR(A B C);
}
