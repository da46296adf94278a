//! Queues and buffers that the user made with another crate. Kiln takes its own reference to each.
#![allow(unsafe_code)]

use kiln_runtime::Checks;
use opencl3::command_queue::CommandQueue;
use opencl3::memory::{Buffer as ClBuffer, ClMem};

use crate::{Buffer, Queue, Result};

impl Queue {
    /// Works on a queue that you have, so Kiln's launches are in order with your own commands.
    ///
    /// If it runs commands out of order, order the launches with barriers or [`Event`]s.
    ///
    /// [`Event`]: crate::Event
    pub fn from_opencl3(queue: &CommandQueue) -> Result<Queue> {
        // SAFETY: the borrow keeps the handle alive.
        Queue::wrap(unsafe { kiln_runtime::Queue::adopt(queue.get(), &Checks::from_environment()) })
    }

    /// Makes a buffer or sub-buffer of this queue's context an argument for kernels, without a
    /// copy. It takes a trip to the driver, so keep the result.
    pub fn share_opencl3<T>(&self, buffer: &ClBuffer<T>) -> Result<Buffer<T>> {
        // SAFETY: the borrow keeps the handle alive.
        Buffer::wrap(unsafe { kiln_runtime::Buffer::adopt(self.inner.context(), buffer.get()) })
    }
}

#[cfg(feature = "ocl")]
impl Queue {
    /// As [`Queue::from_opencl3`], for the `ocl` crate. It needs the feature `ocl`.
    pub fn from_ocl(queue: &ocl::Queue) -> Result<Queue> {
        Queue::from_opencl3(&super::View::new(CommandQueue::new(queue.as_ptr(), 3)))
    }

    /// As [`Queue::share_opencl3`], for the `ocl` crate. It needs the feature `ocl`.
    pub fn share_ocl<T: ocl::OclPrm>(&self, buffer: &ocl::Buffer<T>) -> Result<Buffer<T>> {
        self.share_opencl3(&super::View::new(ClBuffer::new(buffer.as_ptr())))
    }
}
