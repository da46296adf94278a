//! Memory that touches a page which may not be used, so that an access just outside it is a crash.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_runtime::cl::ClMemory;
use kiln_runtime::{Buffer, Context};
use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
use opencl3::memory::{CL_MEM_USE_HOST_PTR, create_buffer};

const PAGE: usize = 4096;

pub struct Guarded {
    mapping: *mut c_void,
    mapped: usize,
    start: *mut u32,
    len: usize,
}

impl Guarded {
    /// The words end at a guard page, or else start at one.
    pub fn new(words: &[u32], guards_end: bool) -> Guarded {
        let (size, len) = (size_of_val(words), words.len());
        let usable = size.next_multiple_of(PAGE);
        let mapped = usable + 2 * PAGE;
        // SAFETY: the mapping is new, and the words are copied into the part that is opened.
        unsafe {
            let flags = MAP_PRIVATE | MAP_ANONYMOUS;
            let mapping = libc::mmap(ptr::null_mut(), mapped, PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, MAP_FAILED);
            let inside = mapping.byte_add(PAGE);
            assert_eq!(libc::mprotect(inside, usable, PROT_READ | PROT_WRITE), 0);
            let start: *mut u32 = inside
                .byte_add(if guards_end { usable - size } else { 0 })
                .cast();
            start.copy_from(words.as_ptr(), len);
            Guarded {
                mapping,
                mapped,
                start,
                len,
            }
        }
    }

    pub fn address(&self) -> usize {
        self.start.expose_provenance()
    }

    /// A buffer of the words from `first` on, which native code finds in this very memory.
    pub fn buffer(&self, context: &Context, first: usize) -> Buffer {
        let (start, size) = (self.start.wrapping_add(first), 4 * (self.len - first));
        // SAFETY: the words are mapped, and each case drops its buffers before its memory.
        let raw = unsafe {
            ClMemory::new(
                create_buffer(context.raw().get(), CL_MEM_USE_HOST_PTR, size, start.cast())
                    .unwrap(),
            )
        };
        Buffer::wrap(context, raw).unwrap()
    }

    /// No kernel may be running.
    pub fn words(&self) -> Vec<u32> {
        // SAFETY: they are mapped, and nothing writes them.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }.to_vec()
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and its launch is over.
        unsafe { libc::munmap(self.mapping, self.mapped) };
    }
}
