//! Allocations of shared virtual memory, by address. They tell which arguments overlap.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;

use kiln_executor::{SvmPointer, lock};

/// The size of each, and a `T` that it keeps.
pub struct Allocations<T>(Mutex<BTreeMap<usize, (usize, T)>>);

impl<T> Allocations<T> {
    #[expect(clippy::new_without_default, reason = "each is a static")]
    pub const fn new() -> Allocations<T> {
        Allocations(Mutex::new(BTreeMap::new()))
    }

    pub fn add(&self, start: *mut c_void, size: usize, kept: T) -> *mut c_void {
        if !start.is_null() {
            lock(&self.0).insert(start.addr(), (size, kept));
        }
        start
    }

    pub fn remove(&self, start: usize) -> Option<T> {
        Some(lock(&self.0).remove(&start)?.1)
    }

    pub fn describe(&self, pointer: *const c_void) -> SvmPointer {
        let address = pointer.expose_provenance();
        let allocation = self.find(address, |bounds, _| bounds);
        SvmPointer {
            address,
            allocation,
        }
    }

    /// What `read` makes of the allocation that holds `address`, given its start and its end.
    pub fn find<R>(&self, address: usize, read: impl FnOnce([usize; 2], &T) -> R) -> Option<R> {
        let all = lock(&self.0);
        let (&start, (size, kept)) = all.range(..=address).next_back()?;
        (address < start + size).then(|| read([start, start + size], kept))
    }
}
