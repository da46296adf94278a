//! What Kiln's programs and kernels learn from the layer of the driver's objects.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Arc;

use kiln_executor::SvmPointer;
use kiln_icd::Allocations;
use kiln_icd::boundary::Status;
use kiln_icd::sys::{cl_context, cl_mem};
use kiln_programs::{ContextRecord, Host, MemoryArg};

use crate::{buffers, contexts};

pub static SVM: Allocations<()> = Allocations::new();

pub struct Layer;

impl Host for Layer {
    fn has_fallback(&self) -> bool {
        true
    }

    unsafe fn context(&self, handle: cl_context) -> Status<Arc<ContextRecord>> {
        // SAFETY: the caller says so.
        unsafe { contexts::record_of(handle) }
    }

    unsafe fn memory(&self, handle: cl_mem, context: &ContextRecord) -> Status<MemoryArg> {
        // SAFETY: the caller says so.
        unsafe { buffers::as_argument(handle, context) }
    }

    fn svm_pointer(&self, pointer: *const c_void) -> SvmPointer {
        SVM.describe(pointer)
    }
}
