//! Arenas: the memory in which a thread keeps the local and private variables of its work-group.
//!
//! Each thread maps its own, so jobs run side by side and none waits for an arena to grow.

use std::cell::RefCell;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use kiln_os::{Mapping, page_size};

use crate::lock;

thread_local! {
    static OWN: RefCell<Option<Arena>> = const { RefCell::new(None) };
}

/// A job that is in a driver's queue can no longer fail, so threads take turns at this arena if the
/// system refuses them their own. Until then it costs only addresses.
static SPARE: Mutex<Option<Arc<Mutex<Arena>>>> = Mutex::new(None);
static SPARE_SIZE: AtomicUsize = AtomicUsize::new(0);

struct Arena {
    memory: Mapping,
    size: usize,
}

impl Arena {
    fn new(needed: usize) -> io::Result<Arena> {
        // One more page keeps a thread's prefetches off its neighbour's lines.
        let page = page_size();
        let pages = needed.div_ceil(page) + 1;
        let mapped = pages.checked_mul(page).ok_or(io::ErrorKind::OutOfMemory)?;
        Ok(Arena {
            memory: Mapping::new(mapped)?,
            size: mapped - page,
        })
    }
}

/// Makes sure that [`with`] can serve `size` bytes.
pub fn reserve(size: usize) -> io::Result<()> {
    if size > SPARE_SIZE.load(Ordering::Acquire) {
        let (arena, mut spare) = (Arena::new(size)?, lock(&SPARE));
        if arena.size > SPARE_SIZE.fetch_max(arena.size, Ordering::AcqRel) {
            *spare = Some(Arc::new(Mutex::new(arena)));
        }
    }
    Ok(())
}

/// The start of this thread's arena, which has `size` bytes until the thread asks again.
pub fn own(size: usize) -> Option<*mut u8> {
    let start = OWN.try_with(|own| {
        let mut own = own.borrow_mut();
        if own.as_ref().is_none_or(|arena| arena.size < size) {
            *own = Arena::new(size).ok();
        }
        own.as_ref().map(|arena| arena.memory.start())
    });
    start.ok().flatten()
}

/// Calls `work` with an arena that no other thread uses. `size` must have been [`reserve`]d.
pub fn with(size: usize, work: impl FnOnce(*mut u8)) {
    if let Some(start) = own(size) {
        return work(start);
    }
    let spare = lock(&SPARE).clone().expect("the size was reserved");
    let spare = lock(&spare);
    work(spare.memory.start());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_is_refused_an_arena_takes_the_spare_one() {
        let too_much = usize::MAX / 2;
        assert!(reserve(too_much).is_err() && own(too_much).is_none());
        reserve(page_size()).unwrap();
        let mut spare = std::ptr::null_mut();
        with(too_much, |start| spare = start);
        assert!(!spare.is_null());
    }
}
