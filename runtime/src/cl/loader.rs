//! The system's OpenCL loader, which is opened on first use so that Kiln starts without one.

use std::sync::OnceLock;

use kiln_icd::dispatch::{BELOW, Dispatch};
use libloading::Library;

/// Tells whether there is one.
pub fn open_loader() -> bool {
    static LOADER: OnceLock<Option<Library>> = OnceLock::new();
    // SAFETY: a loader's initialisers ask nothing of the caller.
    let loader = LOADER.get_or_init(|| unsafe { Library::new("libOpenCL.so.1") }.ok());
    BELOW.get_or_init(|| loader.as_ref().map_or_else(kiln_icd::refusals, functions));
    loader.is_some()
}

macro_rules! functions {
    ($($name:ident)*) => {
        /// Any other function refuses its calls, as does one that the loader is too old for.
        fn functions(loader: &Library) -> Dispatch {
            let mut table = kiln_icd::refusals();
            // SAFETY: each symbol has the type of the entry of its name, and stays loaded.
            $(if let Ok(function) = unsafe { loader.get(stringify!($name)) } {
                table.0.$name = Some(*function);
            })*
            table
        }
    };
}

functions! {
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo
    clCreateContext clRetainContext clReleaseContext clGetContextInfo

    clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo
    clFlush clFinish

    clCreateBuffer clCreateSubBuffer clCreateImage clRetainMemObject clReleaseMemObject
    clGetMemObjectInfo clGetImageInfo clSetMemObjectDestructorCallback
    clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo

    clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithIL clRetainProgram
    clReleaseProgram clBuildProgram clCompileProgram clLinkProgram clGetProgramInfo
    clGetProgramBuildInfo

    clCreateKernel clRetainKernel clReleaseKernel clSetKernelArg clSetKernelArgSVMPointer
    clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo

    clRetainEvent clReleaseEvent clWaitForEvents clGetEventInfo clGetEventProfilingInfo
    clSetEventCallback

    clEnqueueNDRangeKernel clEnqueueNativeKernel clEnqueueReadBuffer clEnqueueWriteBuffer
    clEnqueueCopyBuffer clEnqueueMapBuffer clEnqueueUnmapMemObject clEnqueueReadImage
    clEnqueueWriteImage clEnqueueMarkerWithWaitList
}
