//! Queues and buffers that someone else made, and goes on using.
//!
//! Such a buffer may be a sub-buffer or have one, and pocl mishandles both in the native kernel
//! that tells a new buffer's address. So it is mapped instead, which on a CPU gives the address.
#![allow(unsafe_code)]

use std::ptr;

use kiln_icd::boundary::try_create;
use kiln_icd::sys::*;

use crate::cl::{ClContext, ClDevice, ClEvent, ClMemory, ClQueue, cl, open_loader};
use crate::error::During;
use crate::{Buffer, Checks, Context, Error, Extent, Queue, Result, address_probe};

impl Queue {
    /// Takes a reference of its own to the queue and its context.
    ///
    /// # Safety
    ///
    /// `queue` must be a live queue.
    pub unsafe fn adopt(queue: cl_command_queue, checks: &Checks) -> Result<Queue> {
        const ACTION: &str = "share a queue";
        open_loader();
        // SAFETY: the queue is alive, and keeps its context and its device alive.
        unsafe {
            let raw = ClQueue::retain(queue).during(ACTION)?;
            let context = ClContext::retain(raw.ask(CL_QUEUE_CONTEXT).during(ACTION)?);
            let device = ClDevice::new(raw.ask(CL_QUEUE_DEVICE).during(ACTION)?);
            let context = Context::wrap(context.during(ACTION)?, device, checks)?;
            Ok(Queue::wrap(&context, raw))
        }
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
        let raw = unsafe { ClMemory::retain(memory) }.during(SHARE)?;
        if raw.ask::<cl_context>(CL_MEM_CONTEXT).during(SHARE)? != context.raw().get() {
            return Err(Error::Argument(
                "the buffer and the queue belong to different contexts".into(),
            ));
        }
        let address =
            (context.has_native_route()).then(|| address(&context.private_queue()?, &raw));
        let extent = Extent {
            address: address.transpose()?,
            size: raw.ask(CL_MEM_SIZE).during(SHARE)?,
        };
        Ok(Buffer::at(context, raw, extent))
    }
}

const SHARE: &str = "share a buffer";

fn address(queue: &ClQueue, buffer: &ClMemory) -> Result<usize> {
    let flags = buffer.ask::<u64>(CL_MEM_FLAGS).during(SHARE)?;
    let whole: cl_mem = buffer.ask(CL_MEM_ASSOCIATED_MEMOBJECT).during(SHARE)?;
    if !whole.is_null() {
        // SAFETY: a sub-buffer keeps its buffer alive.
        let whole = unsafe { ClMemory::retain(whole) }.during(SHARE)?;
        return Ok(
            mapped_address(queue, &whole)? + buffer.ask::<usize>(CL_MEM_OFFSET).during(SHARE)?
        );
    }
    // A sub-buffer would hold a reference, besides the owner's and this one.
    if flags & CL_MEM_HOST_NO_ACCESS != 0
        && buffer.ask::<u32>(CL_MEM_REFERENCE_COUNT).during(SHARE)? <= 2
    {
        return address_probe::ask(queue, buffer);
    }
    mapped_address(queue, buffer)
}

fn mapped_address(queue: &ClQueue, buffer: &ClMemory) -> Result<usize> {
    let access = match buffer.ask::<u64>(CL_MEM_FLAGS).during(SHARE)? {
        flags if flags & CL_MEM_HOST_NO_ACCESS != 0 => {
            return Err(Error::Argument(
                "a buffer with CL_MEM_HOST_NO_ACCESS can be shared only whole, and while it is new"
                    .into(),
            ));
        }
        flags if flags & CL_MEM_HOST_WRITE_ONLY != 0 => CL_MAP_WRITE,
        _ => CL_MAP_READ,
    };
    let (queue, buffer, none) = (queue.get(), buffer.get(), ptr::null());
    // SAFETY: every buffer has a first byte, which is mapped and unmapped but never touched.
    unsafe {
        let start = try_create(|code| {
            cl!(clEnqueueMapBuffer(
                queue,
                buffer,
                CL_BLOCKING,
                access,
                0,
                1,
                0,
                none,
                ptr::null_mut(),
                code
            ))
        })
        .during(SHARE)?;
        ClEvent::of(|event| {
            cl!(clEnqueueUnmapMemObject(
                queue, buffer, start, 0, none, event
            ))
        })
        .and_then(|unmapped| unmapped.wait())
        .during(SHARE)?;
        Ok(start.expose_provenance())
    }
}
