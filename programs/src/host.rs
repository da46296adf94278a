//! The library that serves the programs: the layer, or Kiln's driver.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use kiln_executor::SvmPointer;
use kiln_icd::boundary::Status;
use kiln_icd::sys::{cl_context, cl_mem};

use crate::contexts::ContextRecord;
use crate::memory::MemoryArg;
use crate::{report, settings};

static HOST: OnceLock<&dyn Host> = OnceLock::new();

pub trait Host: Sync {
    /// Whether the driver below has a compiler to fall back on. If not, all is as under `--strict`.
    fn has_fallback(&self) -> bool;

    /// # Safety
    /// `handle` is null or a live OpenCL object.
    unsafe fn context(&self, handle: cl_context) -> Status<Arc<ContextRecord>>;

    /// An error unless it is a buffer or an image of `context`.
    ///
    /// # Safety
    /// `handle` is a live OpenCL object.
    unsafe fn memory(&self, handle: cl_mem, context: &ContextRecord) -> Status<MemoryArg>;

    fn svm_pointer(&self, pointer: *const c_void) -> SvmPointer;
}

/// It comes before any other call. Only the first counts.
pub fn start(host: &'static dyn Host) {
    HOST.get_or_init(|| {
        settings::set_fallback(host.has_fallback());
        report::announce();
        host
    });
}

pub fn host() -> &'static dyn Host {
    *HOST.get().expect("the library has started")
}
