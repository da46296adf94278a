//! A driver's kernel with its arguments set, which a later launch may find as an earlier one left it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use kiln_executor::{Shape, lock};
use kiln_icd::boundary::{Status, as_list, checked};
use kiln_icd::sys::*;

use crate::cl::{ClKernel, cl};
use crate::error::During;
use crate::{Arg, Queue, Result};

pub(crate) struct Bound {
    pub raw: ClKernel,
    /// How often its arguments have been set.
    pub generation: u64,
    /// Somebody else may have set more on it than arguments.
    pub is_exposed: bool,
}

/// Enqueues a launch again, for as long as the driver's kernel still has its arguments. On a GPU,
/// checking and setting them would take longer than the driver's own work for a launch.
pub struct Relaunch {
    pub(crate) bound: Arc<Mutex<Bound>>,
    pub(crate) generation: u64,
    pub(crate) shape: Shape,
    /// How many launches may still pass by whoever chooses the kernel's code.
    pub(crate) allowance: Option<Arc<AtomicU32>>,
}

impl Bound {
    pub fn set(&mut self, args: &[Arg]) -> Result<()> {
        self.generation += 1;
        (0..)
            .zip(args)
            .try_for_each(|(index, arg)| set_arg(&self.raw, index, arg))
    }

    /// # Safety
    /// The arguments and `after` are alive, and `event` is null or has room for one.
    pub unsafe fn enqueue(
        &self,
        queue: &Queue,
        shape: &Shape,
        after: &[cl_event],
        event: *mut cl_event,
    ) -> Status {
        let (count, after) = as_list(after);
        let local = (shape.local.as_ref()).map_or(ptr::null(), |local| local.as_ptr());
        // SAFETY: the caller says so, and each size has three dimensions.
        checked(unsafe {
            cl!(clEnqueueNDRangeKernel(
                queue.raw().get(),
                self.raw.get(),
                shape.dimensions as u32,
                shape.offset.as_ptr(),
                shape.global.as_ptr(),
                local,
                count,
                after,
                event
            ))
        })
    }
}

impl Relaunch {
    /// `None` if the launch must go the usual way.
    ///
    /// # Safety
    /// The launch's arguments and `after` are alive, `queue` is of its device, and `event` is null
    /// or has room for one.
    pub unsafe fn enqueue(
        &self,
        queue: &Queue,
        after: &[cl_event],
        event: *mut cl_event,
    ) -> Option<Status> {
        let bound = lock(&self.bound);
        (bound.generation == self.generation).then_some(())?;
        if let Some(left) = &self.allowance {
            (left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                left.checked_sub(1)
            }))
            .ok()?;
        }
        // SAFETY: the caller says so.
        Some(unsafe { bound.enqueue(queue, &self.shape, after, event) })
    }
}

fn set_arg(kernel: &ClKernel, index: u32, arg: &Arg) -> Result<()> {
    let memory: cl_mem = match arg {
        Arg::Buffer(buffer) => buffer.raw().get(),
        Arg::Image(image) => image.raw().get(),
        Arg::Sampler(sampler) => sampler.raw().get(),
        Arg::Object(handle) => ptr::with_exposed_provenance_mut(*handle),
        _ => ptr::null_mut(),
    };
    let (size, value): (usize, *const c_void) = match *arg {
        Arg::Svm(pointer) => {
            let pointer = ptr::with_exposed_provenance(pointer.address);
            // SAFETY: the driver only keeps the pointer.
            let set =
                checked(unsafe { cl!(clSetKernelArgSVMPointer(kernel.get(), index, pointer)) });
            return set.during("set an argument");
        }
        Arg::Buffer(_) | Arg::Null | Arg::Image(_) | Arg::Sampler(_) | Arg::Object(_) => {
            (size_of::<cl_mem>(), (&raw const memory).cast())
        }
        Arg::Local(bytes) => (bytes, ptr::null()),
        Arg::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
    };
    // SAFETY: `value` is null or points to `size` bytes, and the argument is of the parameter's
    // kind, so no plain bytes are taken for a handle.
    checked(unsafe { cl!(clSetKernelArg(kernel.get(), index, size, value)) })
        .during("set an argument")
}
