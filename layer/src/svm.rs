//! The program's allocations of shared virtual memory. They tell which arguments overlap.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;

use kiln_executor::{SvmPointer, lock};

/// The size of the allocation at each address.
static SIZES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

pub fn add(start: *mut c_void, size: usize) -> *mut c_void {
    if !start.is_null() {
        lock(&SIZES).insert(start.addr(), size);
    }
    start
}

pub fn remove(starts: &[*mut c_void]) {
    let mut sizes = lock(&SIZES);
    for start in starts {
        sizes.remove(&start.addr());
    }
}

pub fn describe(pointer: *const c_void) -> SvmPointer {
    let address = pointer.expose_provenance();
    let sizes = lock(&SIZES);
    let before = sizes.range(..=address).next_back();
    let allocation = before.filter(|&(start, size)| address - start < *size);
    SvmPointer {
        address,
        allocation: allocation.map(|(&start, &size)| [start, start + size]),
    }
}
