//! Asks a driver where a buffer lies, with a native kernel that is handed the address.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Result;
use crate::cl::{ClEvent, ClMemory, ClQueue, cl};
use crate::error::During;

#[repr(C)]
struct Probe {
    /// A `cl_mem`, which the driver replaces with the buffer's address in its copy.
    memory: *mut c_void,
    answer: *const AtomicUsize,
}

/// The address of an image, or of a whole buffer that has no sub-buffer. Mapping would tell it too, but fails
/// for `CL_MEM_HOST_NO_ACCESS`.
pub fn ask(queue: &ClQueue, buffer: &ClMemory) -> Result<usize> {
    unsafe extern "C" fn answer(probe: *mut c_void) {
        // SAFETY: this is the driver's copy of the probe, and the asking thread is waiting.
        unsafe {
            let probe = probe.cast::<Probe>().read_unaligned();
            (*probe.answer).store(probe.memory.expose_provenance(), Ordering::Release);
        }
    }
    let address = AtomicUsize::new(0);
    let memory = buffer.get();
    let mut probe = Probe {
        memory,
        answer: &address,
    };
    let probe: *mut c_void = (&raw mut probe).cast();
    let mut places = [probe.cast_const()];
    // SAFETY: the one place is the probe's first field, and `address` outlives the wait below.
    let event = unsafe {
        let (size, none) = (size_of::<Probe>(), ptr::null());
        let places = places.as_mut_ptr();
        ClEvent::of(|event| {
            cl!(clEnqueueNativeKernel(
                queue.get(),
                Some(answer),
                probe,
                size,
                1,
                &memory,
                places,
                0,
                none,
                event
            ))
        })
    };
    event
        .and_then(|event| event.wait())
        .during("allocate a buffer")?;
    Ok(address.load(Ordering::Acquire))
}
