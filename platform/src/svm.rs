//! Shared virtual memory. The host and the device share all memory at all times, so this only
//! allocates.

use std::ffi::c_void;
use std::ptr;

use kiln_executor::SvmPointer;
use kiln_icd::Allocations;
use kiln_icd::sys::*;

use crate::backend::Allocation;
use crate::context::Context;

static ALLOCATIONS: Allocations<Box<dyn Allocation>> = Allocations::new();

pub fn allocate(context: &Context, flags: u64, size: usize, align: usize) -> Option<*mut c_void> {
    const ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    let device = context.first_device();
    let (traits, align) = (device.traits(), align.max(1));
    let sharing = flags & !ACCESS;
    let is_valid = (flags & ACCESS).count_ones() <= 1
        && (sharing == 0 || sharing & !CL_MEM_SVM_ATOMICS == CL_MEM_SVM_FINE_GRAIN_BUFFER)
        && size as u64 <= traits.allocation_bytes
        && align.is_power_of_two()
        && align <= traits.largest_align;
    let memory = is_valid.then(|| device.backend.allocate(size, align))??;
    let start = ptr::with_exposed_provenance_mut(memory.address());
    Some(ALLOCATIONS.add(start, size, memory))
}

/// An address that starts no allocation is ignored.
pub fn free(address: usize) {
    ALLOCATIONS.remove(address);
}

pub fn describe(pointer: *const c_void) -> SvmPointer {
    ALLOCATIONS.describe(pointer)
}
