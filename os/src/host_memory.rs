//! Memory for buffers and images.
//!
//! Large blocks lie on huge pages. A kernel's first touch of one then costs a fault for each 2 MiB
//! rather than for each 4 KiB, and later ones seldom miss the TLB.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Mapping, page_size, prefault};

const HUGE_PAGE: usize = 2 << 20;

/// Programs free and allocate temporaries all the time, and the system clears each new page. So
/// up to this many bytes of freed blocks are kept.
const SPARE_BYTES: usize = 256 << 20;

/// Large blocks start at different places in a huge page. Else the same index of each array would
/// fall in the same set of every cache.
const COLOURS: usize = 16;
const COLOUR_BYTES: usize = 4096 + 256;

/// The oldest comes first.
static SPARE: Mutex<VecDeque<Arc<Mapping>>> = Mutex::new(VecDeque::new());

/// The bytes of the large blocks that are in use.
static IN_USE: AtomicUsize = AtomicUsize::new(0);

/// Its bytes start undefined.
pub struct HostMemory {
    address: usize,
    block: Block,
}

enum Block {
    /// It is aligned by hand, as glibc's aligned blocks are slow to get and fragment its heap.
    Small(#[expect(dead_code, reason = "it owns the bytes")] Vec<u8>),
    Large(Arc<Mapping>),
}

impl HostMemory {
    /// That of `long16`, the widest type.
    pub const ALIGN: usize = 128;

    /// `None` if the size is zero, or more than the system gives.
    pub fn new(size: usize) -> Option<HostMemory> {
        HostMemory::aligned(size, HostMemory::ALIGN)
    }

    /// `align` is a power of two.
    pub fn aligned(size: usize, align: usize) -> Option<HostMemory> {
        let align = align.max(HostMemory::ALIGN);
        let room = size.checked_next_multiple_of(align)?.checked_add(align)?;
        let (start, block) = match size {
            0 => return None,
            1..HUGE_PAGE => {
                let mut bytes = Vec::<u8>::new();
                bytes.try_reserve_exact(room).ok()?;
                (bytes.as_mut_ptr().expose_provenance(), Block::Small(bytes))
            }
            _ => {
                static MADE: AtomicUsize = AtomicUsize::new(0);
                let colour = MADE.fetch_add(1, Ordering::Relaxed) % COLOURS * COLOUR_BYTES;
                let pages = huge_pages(room.checked_add(COLOURS * COLOUR_BYTES)?)?;
                IN_USE.fetch_add(pages.size(), Ordering::Relaxed);
                let start = pages.start().expose_provenance();
                let start = start.next_multiple_of(HUGE_PAGE) + colour;
                (start, Block::Large(pages))
            }
        };
        let address = start.next_multiple_of(align);
        Some(HostMemory { address, block })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn start<T>(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// A block that starts as a copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> Option<HostMemory> {
        let memory = HostMemory::new(bytes.len())?;
        // SAFETY: the block is new, and has room for them.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), memory.start(), bytes.len()) };
        Some(memory)
    }
}

fn spare() -> MutexGuard<'static, VecDeque<Arc<Mapping>>> {
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spare_limit() -> usize {
    SPARE_BYTES.min(crate::memory_limit() as usize / 32)
}

/// A mapping that has `size` bytes after its first multiple of [`HUGE_PAGE`].
fn huge_pages(size: usize) -> Option<Arc<Mapping>> {
    let mapped = size.checked_next_multiple_of(page_size())?;
    let mapped = mapped.checked_add(HUGE_PAGE)?;
    let mut kept = spare();
    let fits =
        |pages: &Arc<Mapping>| (mapped..mapped.saturating_add(size / 4)).contains(&pages.size());
    if let Some(position) = kept.iter().rposition(fits) {
        return kept.remove(position);
    }
    drop(kept);
    let pages = Mapping::new(mapped).or_else(|_| {
        spare().clear();
        Mapping::new(mapped)
    });
    let pages = Arc::new(pages.ok()?);
    // A last huge page that is mostly unused would waste memory.
    let skipped = pages.start().addr().wrapping_neg() % HUGE_PAGE;
    let huge = (size + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE;
    let start = pages.start().wrapping_add(skipped).cast();
    // SAFETY: the advice changes no byte. A system with no huge pages refuses it, which is
    // harmless.
    unsafe { libc::madvise(start, huge.min(mapped - skipped), libc::MADV_HUGEPAGE) };
    // A program may allocate far more than it touches.
    if IN_USE.load(Ordering::Relaxed).saturating_add(size) <= spare_limit() {
        prefault::request(&pages, start.addr()..start.addr() + size);
    }
    Some(pages)
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        let Block::Large(pages) = &self.block else {
            return;
        };
        IN_USE.fetch_sub(pages.size(), Ordering::Relaxed);
        let limit = spare_limit();
        if pages.size() <= limit {
            let mut kept = spare();
            kept.push_back(Arc::clone(pages));
            while kept.iter().map(|pages| pages.size()).sum::<usize>() > limit {
                kept.pop_front();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_apart() {
        let sizes = [1, 127, 4096, HUGE_PAGE - 1, HUGE_PAGE, 3 * HUGE_PAGE + 5];
        for align in [1, 128, 4096] {
            let blocks = sizes.map(|size| HostMemory::aligned(size, align).unwrap());
            for (block, size) in blocks.iter().zip(sizes) {
                assert!(block.address().is_multiple_of(align.max(128)));
                // SAFETY: the block has that many bytes.
                unsafe { block.start::<u8>().write_bytes(size as u8, size) };
            }
            for (block, size) in blocks.iter().zip(sizes) {
                // SAFETY: as above.
                let bytes = unsafe { std::slice::from_raw_parts(block.start::<u8>(), size) };
                assert_eq!([bytes[0], bytes[size - 1]], [size as u8; 2]);
            }
        }
    }

    #[test]
    fn impossible_sizes_are_refused() {
        for size in [0, 1 << 60, usize::MAX - 4096, usize::MAX] {
            assert!(HostMemory::new(size).is_none());
        }
    }
}
