//! OpenCL's calls. Each reads its raw arguments here, and leaves the rest to safe code.
#![allow(unsafe_code)]

mod buffer_commands;
mod contexts;
mod devices;
mod events;
mod image_commands;
mod memory;
mod queues;
mod svm;
mod usm;

use std::ffi::c_void;
use std::ptr;

use kiln_icd::dispatch::{Dispatch, OWN};
use kiln_icd::sys::cl_event;

/// A command's wait list, and the place for its event.
type After = *const cl_event;
type Out = *mut cl_event;

/// The platform's functions. Those of programs and kernels refuse every call.
pub fn table() -> Dispatch {
    let mut table = kiln_icd::refusals();
    for install in [
        buffer_commands::install,
        contexts::install,
        devices::install,
        events::install,
        image_commands::install,
        memory::install,
        queues::install,
        svm::install,
    ] {
        install(&mut table.0);
    }
    table.mark();
    table
}

/// The address of an extension's function, or null.
pub fn extension_function(name: &[u8]) -> *mut c_void {
    let Some(Dispatch(table)) = OWN.get() else {
        return ptr::null_mut();
    };
    let address = match name {
        b"clCreateCommandQueueWithPropertiesKHR" => {
            (table.clCreateCommandQueueWithProperties).map(|function| function as _)
        }
        b"clCreateProgramWithILKHR" => table.clCreateProgramWithIL.map(|function| function as _),
        b"clGetKernelSubGroupInfoKHR" => {
            table.clGetKernelSubGroupInfo.map(|function| function as _)
        }
        b"clIcdGetPlatformIDsKHR" => table.clGetPlatformIDs.map(|function| function as _),
        // ocl-icd asks for this one too.
        b"clGetPlatformInfo" => table.clGetPlatformInfo.map(|function| function as _),
        b"clSetKernelArgMemPointerINTEL" => {
            table.clSetKernelArgSVMPointer.map(|function| function as _)
        }
        other => usm::find(other),
    };
    address.unwrap_or_default()
}
