//! Queues and buffers that someone else made, and goes on using.
//!
//! Such a buffer may be a sub-buffer or have one, and pocl mishandles both in the native kernel
//! that tells a new buffer's address. So it is mapped instead, which on a CPU gives the address.
#![allow(unsafe_code)]

use std::ptr;

use opencl3::command_queue::{self as cl, CommandQueue};
use opencl3::context::{Context as ClContext, context::retain_context};
use opencl3::event::Event as ClEvent;
use opencl3::memory::{
    Buffer as ClBuffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY,
    ClMem, retain_mem_object,
};
use opencl3::types::{CL_BLOCKING, cl_mem};

use crate::error::During;
use crate::{Buffer, Checks, Context, Error, Extent, Queue, Result, address_probe};

impl Queue {
    /// Takes a reference of its own to the queue and its context.
    pub fn adopt(queue: &CommandQueue, checks: &Checks) -> Result<Queue> {
        const ACTION: &str = "share a queue";
        let context = queue.context().during(ACTION)?;
        let device = queue.device().during(ACTION)?;
        // SAFETY: the queue is alive, and keeps its context alive.
        unsafe { retain_context(context) }.during(ACTION)?;
        let context = Context::wrap(ClContext::new(context, &[device]), checks)?;
        // SAFETY: the queue is alive.
        unsafe { cl::retain_command_queue(queue.get()) }.during(ACTION)?;
        let raw = CommandQueue::new(queue.get(), queue.max_work_item_dimensions());
        Ok(Queue::wrap(&context, raw))
    }
}

impl Buffer {
    /// Takes a reference of its own to a buffer of `context`.
    ///
    /// # Safety
    ///
    /// `memory` must be a live buffer.
    pub unsafe fn adopt(context: &Context, memory: cl_mem) -> Result<Buffer> {
        // SAFETY: as the caller promises.
        let raw = unsafe { retained(memory) }?;
        if raw.context().during(SHARE)? != context.raw().get() {
            return Err(Error::Argument(
                "the buffer and the queue belong to different contexts".into(),
            ));
        }
        let address =
            (context.has_native_route()).then(|| address(&context.private_queue()?, &raw));
        let extent = Extent {
            address: address.transpose()?,
            size: raw.size().during(SHARE)?,
        };
        Ok(Buffer::at(context, raw, extent))
    }
}

const SHARE: &str = "share a buffer";

/// # Safety
///
/// `memory` must be a live buffer.
unsafe fn retained(memory: cl_mem) -> Result<ClBuffer<u8>> {
    // SAFETY: as the caller promises.
    unsafe { retain_mem_object(memory) }.during(SHARE)?;
    Ok(ClBuffer::new(memory))
}

fn address(queue: &CommandQueue, buffer: &ClBuffer<u8>) -> Result<usize> {
    let flags = buffer.flags().during(SHARE)?;
    let whole = buffer.associated_memobject().during(SHARE)?;
    if !whole.is_null() {
        // SAFETY: a sub-buffer keeps its buffer alive.
        let whole = unsafe { retained(whole) }?;
        return Ok(mapped_address(queue, &whole)? + buffer.offset().during(SHARE)?);
    }
    // A sub-buffer would hold a reference, besides the owner's and this one.
    if flags & CL_MEM_HOST_NO_ACCESS != 0 && buffer.reference_count().during(SHARE)? <= 2 {
        return address_probe::ask(queue, buffer);
    }
    mapped_address(queue, buffer)
}

fn mapped_address(queue: &CommandQueue, buffer: &ClBuffer<u8>) -> Result<usize> {
    let access = match buffer.flags().during(SHARE)? {
        flags if flags & CL_MEM_HOST_NO_ACCESS != 0 => {
            return Err(Error::Argument(
                "a buffer with CL_MEM_HOST_NO_ACCESS can be shared only whole, and while it is new"
                    .into(),
            ));
        }
        flags if flags & CL_MEM_HOST_WRITE_ONLY != 0 => CL_MAP_WRITE,
        _ => CL_MAP_READ,
    };
    let mut start = ptr::null_mut();
    // SAFETY: every buffer has a first byte, which is mapped and unmapped but never touched.
    unsafe {
        (queue.enqueue_map_buffer(buffer, CL_BLOCKING, access, 0, 1, &mut start, &[]))
            .and_then(|_| queue.enqueue_unmap_mem_object(buffer.get(), start, &[]))
    }
    .and_then(|unmapped: ClEvent| unmapped.wait())
    .during(SHARE)?;
    Ok(start.expose_provenance())
}
