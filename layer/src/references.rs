//! Tells the program's last release of a buffer or queue from the others. The driver's count cannot,
//! as it includes the references of commands and launches.

use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::sync::Mutex;

use kiln_executor::lock;
use kiln_icd::sys::{CL_SUCCESS, cl_int};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The references that the program holds besides the one from an object's creation.
static RETAINED: Mutex<FxHashMap<usize, u32>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Passes on the code of the driver's call.
pub fn note_retain(handle: *mut c_void, code: cl_int) -> cl_int {
    if code == CL_SUCCESS {
        *lock(&RETAINED).entry(handle.addr()).or_default() += 1;
    }
    code
}

/// Tells whether this is the program's last reference.
pub fn note_release(handle: *mut c_void) -> bool {
    let mut retained = lock(&RETAINED);
    let Entry::Occupied(mut entry) = retained.entry(handle.addr()) else {
        return true;
    };
    *entry.get_mut() -= 1;
    if *entry.get() == 0 {
        entry.remove();
    }
    false
}
