//! The driver's command queues.
#![allow(unsafe_code)]

mod images;
mod in_flight;
mod order;

use std::ptr;

use bytemuck::{NoUninit, Pod};
use opencl3::command_queue::{
    self as cl, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CommandQueue,
};
use opencl3::event::Event as ClEvent;
use opencl3::memory::ClMem;
use opencl3::types::{CL_BLOCKING, cl_event};

pub use in_flight::InFlight;
pub use order::{Batch, LaunchOrder};

use crate::context::create_queue;
use crate::error::During;
use crate::{Buffer, Context, Error, Event, Result};

/// Dropping a queue waits for its native launches.
pub struct Queue {
    in_flight: InFlight,
    is_in_order: bool,
    raw: CommandQueue,
    context: Context,
}

impl Queue {
    /// A queue that runs commands in order, and times them.
    pub fn new(context: &Context) -> Result<Queue> {
        let raw = create_queue(context.raw(), CL_QUEUE_PROFILING_ENABLE)?;
        Ok(Queue::wrap(context, raw))
    }

    /// Takes over a queue of `context`, which may run commands out of order.
    pub fn wrap(context: &Context, raw: CommandQueue) -> Queue {
        let properties = raw.properties().unwrap_or_default();
        Queue {
            in_flight: InFlight::default(),
            is_in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            raw,
            context: context.clone(),
        }
    }

    pub fn raw(&self) -> &CommandQueue {
        &self.raw
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn is_in_order(&self) -> bool {
        self.is_in_order
    }

    /// What its native launches hold. Nothing there waits, so a driver's callback may use it.
    pub fn in_flight(&self) -> &InFlight {
        &self.in_flight
    }

    /// Waits for earlier commands, and copies the buffer out.
    pub fn read<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); buffer.size() / size_of::<T>().max(1)];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut data);
        // SAFETY: the read blocks, and `bytes` is no longer than the buffer.
        unsafe {
            self.raw
                .enqueue_read_buffer(buffer.raw(), CL_BLOCKING, 0, bytes, &[])
        }
        .during("read a buffer")?;
        self.in_flight.release_finished(None);
        Ok(data)
    }

    /// Waits for earlier commands, and copies `data` to the start of the buffer.
    pub fn write<T: NoUninit>(&self, buffer: &Buffer, data: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        if bytes.len() > buffer.size() {
            return Err(Error::Argument(format!(
                "{} bytes do not fit in a buffer of {}",
                bytes.len(),
                buffer.size()
            )));
        }
        let (queue, memory) = (self.raw.get(), buffer.raw().get());
        let (size, source) = (bytes.len(), bytes.as_ptr().cast());
        // SAFETY: the write blocks, and reads only `bytes`, which fit in the buffer.
        let event = unsafe {
            cl::enqueue_write_buffer(queue, memory, CL_BLOCKING, 0, size, source, 0, ptr::null())
        };
        // A blocking write may return as soon as the driver has its own copy of the data.
        Event::wrap(ClEvent::new(event.during("write a buffer")?)).wait()
    }

    /// Enqueues a copy of all of `from` to the start of `to`.
    ///
    /// # Safety
    /// The events in `after` are alive.
    pub unsafe fn copy(&self, from: &Buffer, to: &Buffer, after: &[cl_event]) -> Result<Event> {
        let (size, (count, list)) = (from.size(), as_list(after));
        let (queue, from, to) = (self.raw.get(), from.raw().get(), to.raw().get());
        // SAFETY: the driver checks the size, and the caller gives live events.
        let done = unsafe { cl::enqueue_copy_buffer(queue, from, to, 0, 0, size, count, list) };
        Ok(Event::wrap(ClEvent::new(done.during("copy a buffer")?)))
    }

    /// Has the driver start on the commands so far.
    pub fn flush(&self) -> Result<()> {
        self.raw.flush().during("flush its queue")
    }

    /// Waits for every command so far.
    pub fn finish(&self) -> Result<()> {
        self.raw.finish().during("finish its queue")?;
        self.in_flight.release_finished(None);
        Ok(())
    }
}

/// A list as OpenCL takes it: an empty one must be null.
pub(crate) fn as_list<T>(items: &[T]) -> (u32, *const T) {
    match items.len() {
        0 => (0, ptr::null()),
        count => (count as u32, items.as_ptr()),
    }
}
