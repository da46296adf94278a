//! Pages straight from the system, for code, arenas and shared files.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::{io, ptr};

pub fn page_size() -> usize {
    // SAFETY: the call only reads a constant of the process.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The first `size` bytes of `file`, which may grow into them later. They stay mapped for good.
pub fn map_shared(file: &File, size: usize) -> io::Result<*mut u8> {
    map(size, libc::MAP_SHARED, file.as_raw_fd())
}

fn map(size: usize, flags: c_int, descriptor: RawFd) -> io::Result<*mut u8> {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: a new mapping at an address of the system's choice disturbs nothing.
    match unsafe { libc::mmap(ptr::null_mut(), size, protection, flags, descriptor, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.cast()),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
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
        let start = map(size, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1)?;
        Ok(Mapping { start, size })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Fills the mapping with `image`, and gives each range of whole pages its final protection.
    /// No page is ever both writable and executable.
    pub fn seal(self, image: &[u8], ranges: &[(Protection, Range<usize>)]) -> io::Result<Sealed> {
        assert!(image.len() <= self.size && ranges.iter().all(|(_, r)| r.end <= self.size));
        // SAFETY: the image fits, and the pages are still writable.
        unsafe { ptr::copy_nonoverlapping(image.as_ptr(), self.start, image.len()) };
        for (wanted, range) in ranges.iter().filter(|(_, range)| !range.is_empty()) {
            let protection = match wanted {
                Protection::Execute => libc::PROT_READ | libc::PROT_EXEC,
                Protection::Read => libc::PROT_READ,
                Protection::Write => continue,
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
