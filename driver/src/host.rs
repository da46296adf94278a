//! What Kiln's programs and kernels learn from the driver of its platform's objects.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Arc;

use kiln_executor::SvmPointer;
use kiln_icd::boundary::{Status, require};
use kiln_icd::handle::Handle;
use kiln_icd::sys::{CL_INVALID_MEM_OBJECT, cl_context, cl_mem};
use kiln_platform::Memory;
use kiln_programs::{ContextRecord, Host, MemoryArg};
use kiln_runtime::cl::ClMemory;
use kiln_runtime::{Extent, ImageLayout};

pub struct Driver;

impl Host for Driver {
    fn has_fallback(&self) -> bool {
        false
    }

    unsafe fn context(&self, handle: cl_context) -> Status<Arc<ContextRecord>> {
        // SAFETY: the caller says so.
        unsafe { ContextRecord::new(handle) }.map(Arc::new)
    }

    unsafe fn memory(&self, handle: cl_mem, context: &ContextRecord) -> Status<MemoryArg> {
        // SAFETY: the caller says so, and the watch tells when the object ends.
        unsafe {
            let memory = Handle::<Memory>::of(handle)?;
            require(memory.context() == context.raw(), CL_INVALID_MEM_OBJECT)?;
            let extent = Extent::in_host_memory(memory.address(), memory.size());
            let layout = || {
                ImageLayout::of(&ClMemory::retain(handle)?, extent).map_err(|error| error.code())
            };
            let image = memory.is_image().then(layout).transpose()?;
            Ok(MemoryArg::new(handle, memory.watch(), extent, image))
        }
    }

    fn svm_pointer(&self, pointer: *const c_void) -> SvmPointer {
        kiln_platform::describe_svm(pointer)
    }
}
