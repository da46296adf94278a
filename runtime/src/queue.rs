//! The driver's command queues and events.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::{NoUninit, Pod};
use opencl3::command_queue::{
    self as cl, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CommandQueue,
};
use opencl3::event::{CL_COMPLETE, Event as ClEvent};
use opencl3::memory::ClMem;
use opencl3::types::{CL_BLOCKING, cl_event};

use crate::context::create_queue;
use crate::error::During;
use crate::native::InFlight;
use crate::{Arg, Buffer, Context, Error, Kernel, LaunchOrder, NdRange, Result};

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

    /// Checks the arguments and sizes, makes code for them if need be, and enqueues the kernel.
    ///
    /// As in OpenCL, the kernel is trusted to stay inside its buffers.
    pub fn launch(&self, kernel: &Kernel, args: &[Arg], range: &NdRange) -> Result<Event> {
        self.launch_after(kernel, args, range, &[])
    }

    /// Like [`Queue::launch`], but the kernel starts only when `events` are complete.
    pub fn launch_after(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        range: &NdRange,
        events: &[Event],
    ) -> Result<Event> {
        let events: Vec<cl_event> = events.iter().map(|event| event.raw().get()).collect();
        kernel.enqueue(self, args, range, LaunchOrder::After(&events))
    }

    /// Like [`Queue::launch_after`], on a program's own queue.
    ///
    /// # Safety
    /// Each event of `order` is null or alive, and a batch is this queue's.
    pub unsafe fn launch_ordered(
        &self,
        kernel: &Kernel,
        args: &[Arg],
        range: &NdRange,
        order: LaunchOrder,
    ) -> Result<Event> {
        kernel.enqueue(self, args, range, order)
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

/// Stands for one command. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Event(Arc<ClEvent>);

impl Event {
    pub fn wrap(raw: ClEvent) -> Event {
        Event(Arc::new(raw))
    }

    pub fn raw(&self) -> &ClEvent {
        &self.0
    }

    pub fn wait(&self) -> Result<()> {
        self.0.wait().during("complete a command")
    }

    /// Waits for the command, and gives the time that it ran for by the driver's clock.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        let start = self.0.profiling_command_start().during("time a command")?;
        let end = self.0.profiling_command_end().during("time a command")?;
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }

    /// Whether the command is complete or has failed.
    pub fn is_over(&self) -> bool {
        let status = self.0.command_execution_status();
        status.is_ok_and(|status| status.0 <= CL_COMPLETE)
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        self.0.get() == other.0.get()
    }
}

/// A list as OpenCL takes it: an empty one must be null.
pub(crate) fn as_list<T>(items: &[T]) -> (u32, *const T) {
    match items.len() {
        0 => (0, ptr::null()),
        count => (count as u32, items.as_ptr()),
    }
}
