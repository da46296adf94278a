//! The layer's own memory behind small buffers.
//!
//! Asking the driver where a buffer lies takes a round trip to its threads, which costs a program
//! that makes a buffer for each launch five times its time. A buffer that uses the host's memory
//! lies just there. So a small one is given some, and the program is shown the flags that it gave.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use opencl_sys::*;

/// To fill a larger buffer takes much longer than the round trip.
const LARGEST: usize = 4 << 20;

/// As aligned as `long16`.
#[repr(C, align(128))]
struct Block([u8; 128]);

pub struct Backing {
    blocks: *mut [MaybeUninit<Block>],
    /// What the program asked for.
    flags: cl_mem_flags,
}

// SAFETY: the memory is only the driver's and kernels' to touch, until it is dropped.
unsafe impl Send for Backing {}
// SAFETY: as above.
unsafe impl Sync for Backing {}

impl Backing {
    /// `None` if the driver should allocate the buffer, or refuse it.
    ///
    /// # Safety
    /// `contents` is null or points to `size` bytes.
    pub unsafe fn new(
        flags: cl_mem_flags,
        size: usize,
        contents: *const c_void,
    ) -> Option<Backing> {
        let is_copy = flags & CL_MEM_COPY_HOST_PTR != 0;
        let is_placed = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR) != 0;
        if is_placed || is_copy == contents.is_null() || !(1..=LARGEST).contains(&size) {
            return None;
        }
        let blocks = Box::into_raw(Box::new_uninit_slice(size.div_ceil(size_of::<Block>())));
        if is_copy {
            // SAFETY: both have `size` bytes.
            unsafe { ptr::copy_nonoverlapping(contents.cast::<u8>(), blocks.cast(), size) };
        }
        Some(Backing { blocks, flags })
    }

    pub fn start(&self) -> *mut c_void {
        self.blocks.cast()
    }

    pub fn flags_for_driver(&self) -> cl_mem_flags {
        self.flags & !CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR
    }

    /// What to show for the driver's flags of the buffer, or of an object that is made from it.
    pub fn flags_to_show(&self, flags: cl_mem_flags) -> cl_mem_flags {
        match flags & !CL_MEM_USE_HOST_PTR | self.flags & CL_MEM_COPY_HOST_PTR {
            0 => CL_MEM_READ_WRITE,
            shown => shown,
        }
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        // SAFETY: this is the box from `new`, and the driver has destroyed the buffer.
        drop(unsafe { Box::from_raw(self.blocks) });
    }
}
