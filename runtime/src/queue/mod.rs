//! The driver's command queues.
#![allow(unsafe_code)]

mod images;
mod in_flight;
mod order;
mod relaunch;

use std::ptr;

use bytemuck::{NoUninit, Pod};
use kiln_icd::boundary::{as_list, checked};
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

pub(crate) use in_flight::Held;
pub use in_flight::InFlight;
pub use order::{Batch, LaunchOrder, Repeat};
pub(crate) use relaunch::Bound;
pub use relaunch::Relaunch;

use crate::cl::{ClEvent, ClQueue, cl};
use crate::error::During;
use crate::{Buffer, Context, Error, Event, Result};

/// Dropping a queue waits for its native launches.
pub struct Queue {
    in_flight: InFlight,
    is_in_order: bool,
    is_profiled: bool,
    raw: ClQueue,
    /// The same queue, if it is of Kiln's platform in this library.
    own: Option<Handle<kiln_platform::Queue>>,
    context: Context,
}

impl Queue {
    /// A queue that runs commands in order, and times them.
    pub fn new(context: &Context) -> Result<Queue> {
        let raw = context.create_queue(CL_QUEUE_PROFILING_ENABLE)?;
        Ok(Queue::wrap(context, raw))
    }

    /// Takes over a queue of `context`, which may run commands out of order.
    pub fn wrap(context: &Context, raw: ClQueue) -> Queue {
        let properties = raw.ask(CL_QUEUE_PROPERTIES).unwrap_or(0u64);
        Queue {
            in_flight: InFlight::default(),
            is_in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            is_profiled: properties & CL_QUEUE_PROFILING_ENABLE != 0,
            // SAFETY: the queue is alive.
            own: unsafe { Handle::of(raw.get()) }.ok(),
            raw,
            context: context.clone(),
        }
    }

    pub fn raw(&self) -> &ClQueue {
        &self.raw
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn own(&self) -> Option<&Handle<kiln_platform::Queue>> {
        self.own.as_ref()
    }

    /// The most threads that one of its launches may use.
    pub(crate) fn compute_units(&self) -> usize {
        let of_context = self.context.device().limits().compute_units;
        self.own().map_or(of_context, |own| own.compute_units())
    }

    /// Whether the events of its launches know how long those took. A card of Kiln's always tells.
    pub(crate) fn has_times(&self) -> bool {
        self.is_profiled || self.own.is_some()
    }

    pub(crate) fn marker(&self, after: &[cl_event]) -> Result<Event> {
        let (raw, (count, after)) = (self.raw.get(), as_list(after));
        // SAFETY: the queue and the events are alive.
        let event = unsafe {
            ClEvent::of(|event| cl!(clEnqueueMarkerWithWaitList(raw, count, after, event)))
        };
        Ok(Event::wrap(event.during("enqueue a marker")?))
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
        self.read_at(buffer, 0, bytemuck::cast_slice_mut(&mut data))?;
        Ok(data)
    }

    /// The same, for as many bytes from `offset` on as `bytes` has.
    pub fn read_at(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (queue, memory) = (self.raw.get(), buffer.raw().get());
        let (size, to, none) = (bytes.len(), bytes.as_mut_ptr().cast(), ptr::null());
        // SAFETY: the read blocks, and the driver checks the range.
        let code = unsafe {
            cl!(clEnqueueReadBuffer(
                queue,
                memory,
                CL_BLOCKING,
                offset,
                size,
                to,
                0,
                none,
                ptr::null_mut()
            ))
        };
        checked(code).during("read a buffer")?;
        self.in_flight.release_finished(None);
        Ok(())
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
            ClEvent::of(|event| {
                cl!(clEnqueueWriteBuffer(
                    queue,
                    memory,
                    CL_BLOCKING,
                    0,
                    size,
                    source,
                    0,
                    ptr::null(),
                    event
                ))
            })
        };
        // A blocking write may return as soon as the driver has its own copy of the data.
        Event::wrap(event.during("write a buffer")?).wait()
    }

    /// Enqueues a copy of all of `from` to the start of `to`.
    ///
    /// # Safety
    /// The events in `after` are alive.
    pub unsafe fn copy(&self, from: &Buffer, to: &Buffer, after: &[cl_event]) -> Result<Event> {
        let (size, (count, list)) = (from.size(), as_list(after));
        let (queue, from, to) = (self.raw.get(), from.raw().get(), to.raw().get());
        // SAFETY: the driver checks the size, and the caller gives live events.
        let done = unsafe {
            ClEvent::of(|event| {
                cl!(clEnqueueCopyBuffer(
                    queue, from, to, 0, 0, size, count, list, event
                ))
            })
        };
        Ok(Event::wrap(done.during("copy a buffer")?))
    }

    /// Has the driver start on the commands so far.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        checked(unsafe { cl!(clFlush(self.raw.get())) }).during("flush its queue")
    }

    /// Waits for every command so far.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        checked(unsafe { cl!(clFinish(self.raw.get())) }).during("finish its queue")?;
        self.in_flight.release_finished(None);
        Ok(())
    }
}
