//! Pages straight from the system, for code and for arenas.
#![allow(unsafe_code)]

use std::ops::Range;
use std::{io, ptr};

/// The page size of x86-64.
pub const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Execute,
    Read,
    Write,
}

/// Pages that start zeroed and writable, and cost no memory until they are touched.
pub struct Mapping {
    start: *mut u8,
    size: usize,
}

// SAFETY: a mapping owns its pages, and belongs to no thread.
unsafe impl Send for Mapping {}
// SAFETY: a shared mapping gives out only a raw pointer.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(size: usize) -> io::Result<Mapping> {
        let size = size.max(1);
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: an anonymous mapping at an address of the system's choice disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.cast();
        Ok(Mapping { start, size })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// Fills the mapping with `image`, and gives each range of whole pages its final access.
    /// No page is ever both writable and executable.
    pub fn seal(self, image: &[u8], ranges: &[(Access, Range<usize>)]) -> io::Result<Sealed> {
        assert!(image.len() <= self.size && ranges.iter().all(|(_, r)| r.end <= self.size));
        // SAFETY: the image fits, and the pages are still writable.
        unsafe { ptr::copy_nonoverlapping(image.as_ptr(), self.start, image.len()) };
        for (access, range) in ranges.iter().filter(|(_, range)| !range.is_empty()) {
            let protection = match access {
                Access::Execute => libc::PROT_READ | libc::PROT_EXEC,
                Access::Read => libc::PROT_READ,
                Access::Write => continue,
            };
            let start = self.start.wrapping_add(range.start).cast();
            // SAFETY: the range lies in this mapping, to which no reference exists.
            if unsafe { libc::mprotect(start, range.len(), protection) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(Sealed { _pages: self })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: these are the pages that `new` mapped, and their owner is done with them.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}

/// A mapping that can only be kept or dropped.
pub struct Sealed {
    _pages: Mapping,
}
