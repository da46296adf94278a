//! Memory that Kiln allocates for a buffer or image on a device with the `native` route.
//!
//! Host code needs each object's address. To ask the driver takes a command, which waits for one of
//! its threads: for long if kernels keep them busy, and for ever if they are all in callbacks that
//! ask. An object that uses the host's memory lies just there, so nobody need ask.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr::{self, NonNull};

use opencl3::memory::{ClMem, set_mem_object_destructor_callback};
use opencl3::types::cl_mem;

use crate::Result;
use crate::error::During;

/// That of `long16`.
const ALIGN: usize = 128;

/// Its bytes start undefined.
pub struct HostMemory {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and belongs to no thread.
unsafe impl Send for HostMemory {}
// SAFETY: shared, it gives out only a raw pointer.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// `None` if the size is zero, or more than the system gives.
    pub fn new(size: usize) -> Option<HostMemory> {
        let layout = Layout::from_size_align(size, ALIGN).ok()?.pad_to_align();
        // SAFETY: the size is not zero.
        let start = (size > 0).then(|| unsafe { alloc::alloc(layout) })?;
        let start = NonNull::new(start)?;
        Some(HostMemory { start, layout })
    }

    pub fn start(&self) -> *mut c_void {
        self.start.as_ptr().cast()
    }

    pub(crate) fn fill(&mut self, bytes: &[u8]) {
        assert!(bytes.len() <= self.layout.size());
        // SAFETY: the bytes fit.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.start.as_ptr(), bytes.len()) };
    }

    /// Has the driver free the memory when it destroys `object`, which was made over it.
    pub(crate) fn give_to<T: ClMem>(self, object: T) -> Result<T> {
        extern "C" fn free(_: cl_mem, memory: *mut c_void) {
            // SAFETY: this is the box that was given to the driver, which calls only once.
            drop(unsafe { Box::<HostMemory>::from_raw(memory.cast()) });
        }
        let memory = Box::into_raw(Box::new(self)).cast();
        // SAFETY: the object is alive. On failure the memory stays, as the driver may yet use it.
        unsafe { set_mem_object_destructor_callback(object.get(), free, memory) }
            .during("watch a buffer")?;
        Ok(object)
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: this is what `new` allocated.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}
