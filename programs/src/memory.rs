//! Buffers and images as a kernel's arguments.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Weak;

use kiln_abi::signature::KernelArg;
use kiln_icd::ask_for;
use kiln_icd::boundary::{Status, require};
use kiln_icd::sys::*;
use kiln_runtime::cl::ClMemory;
use kiln_runtime::{Extent, ImageLayout};

/// As in OpenCL, it does not keep its object alive.
#[derive(Clone)]
pub struct MemoryArg {
    handle: usize,
    alive: Weak<dyn Send + Sync>,
    pub(crate) extent: Extent,
    pub(crate) image: Option<ImageLayout>,
}

impl MemoryArg {
    /// # Safety
    /// `handle` is a buffer or an image for as long as `alive` can be upgraded.
    pub unsafe fn new(
        handle: cl_mem,
        alive: Weak<dyn Send + Sync>,
        extent: Extent,
        image: Option<ImageLayout>,
    ) -> MemoryArg {
        let handle = handle.expose_provenance();
        MemoryArg {
            handle,
            alive,
            extent,
            image,
        }
    }

    /// Whether it is still the object of this handle.
    pub(crate) fn is(&self, handle: cl_mem) -> bool {
        self.handle == handle.addr() && self.is_alive()
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.alive.strong_count() > 0
    }

    pub(crate) fn retain(&self) -> Status<ClMemory> {
        let _alive = self.alive.upgrade().ok_or(CL_INVALID_MEM_OBJECT)?;
        // SAFETY: the caller of `new` said that it is then alive.
        unsafe { ClMemory::retain(ptr::with_exposed_provenance_mut(self.handle)) }
    }

    /// The layout of an image that `parameter` can take.
    ///
    /// # Safety
    /// The object is alive.
    pub(crate) unsafe fn image_for(&self, parameter: &KernelArg) -> Status<ImageLayout> {
        let layout = self.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let handle = ptr::with_exposed_provenance_mut(self.handle);
        // SAFETY: the caller says so.
        let flags: u64 = unsafe { ask_for!(clGetMemObjectInfo(handle, CL_MEM_FLAGS)) }?;
        let forbidden = match parameter.access_qualifier.as_str() {
            "read_only" => CL_MEM_WRITE_ONLY,
            "write_only" => CL_MEM_READ_ONLY,
            _ => 0,
        };
        require(
            layout.fits(parameter) && flags & forbidden == 0,
            CL_INVALID_ARG_VALUE,
        )
        .map(|()| layout)
    }
}
