//! Queues, launches and their events.
#![allow(unsafe_code)]

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use kiln_runtime::{Checks, Context};
use opencl3::command_queue::CommandQueue;
use opencl3::event::Event as ClEvent;

use super::{View, argument};
use crate::{Argument, Error, Kernel, NdRange, Result};

/// An OpenCL command queue, with its context and device.
///
/// Threads may share one. Dropping it waits for the launches that run Kiln's own code.
pub struct Queue {
    pub(super) inner: kiln_runtime::Queue,
    view: View<CommandQueue>,
}

impl Queue {
    /// A queue in a new context, on a GPU if there is one, else on pocl, else on the first device.
    /// Where there is no driver, that is Kiln's own.
    pub fn new() -> Result<Queue> {
        Queue::on_device("")
    }

    /// A queue in a new context. `device` is an index from `kiln devices`, or part of the name of
    /// a device, platform or driver.
    pub fn on_device(device: &str) -> Result<Queue> {
        let context = Context::select(Some(device), &Checks::from_environment());
        Queue::wrap(context.and_then(|context| kiln_runtime::Queue::new(&context)))
    }

    pub(super) fn wrap(inner: kiln_runtime::Result<kiln_runtime::Queue>) -> Result<Queue> {
        let inner = inner.map_err(Error::runtime)?;
        let view = View::new(CommandQueue::new(inner.raw().get(), 3));
        Ok(Queue { inner, view })
    }

    /// The name of the device.
    pub fn device_name(&self) -> &str {
        self.inner.context().device().name()
    }

    /// Checks the [arguments](Argument) against the kernel's declaration, and enqueues the kernel.
    ///
    /// It returns before the kernel has run. Buffers may be dropped at once all the same.
    ///
    /// # Safety
    ///
    /// The kernel must stay inside its buffers and arrays: on a CPU it runs in this process, and
    /// nothing checks its accesses. `kiln run --check` finds those that do not.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        range: impl Into<NdRange>,
        args: &[&dyn Argument],
    ) -> Result<Event> {
        let args = argument::check(kernel.inner.signature(), args)?;
        let event = self.inner.launch(&kernel.inner, &args, &range.into().0);
        kernel.report_fallback();
        let inner = event.map_err(Error::runtime)?;
        let view = Arc::new(View::new(ClEvent::new(inner.raw().get())));
        Ok(Event { inner, view })
    }

    /// Waits for every command so far.
    pub fn finish(&self) -> Result<()> {
        self.inner.finish().map_err(Error::runtime)
    }

    /// The queue as `opencl3` sees it, for the commands that Kiln does not have.
    pub fn as_opencl3(&self) -> &CommandQueue {
        &self.view
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(&self.device_name()).finish()
    }
}

/// Stands for one launch. Dropping it neither waits nor cancels.
#[derive(Clone, Debug)]
pub struct Event {
    inner: kiln_runtime::Event,
    view: Arc<View<ClEvent>>,
}

impl Event {
    /// Waits until the kernel has run.
    pub fn wait(&self) -> Result<()> {
        self.inner.wait().map_err(Error::runtime)
    }

    /// Waits, and gives the time that the kernel ran for. The queue must have profiling enabled,
    /// as Kiln's own have.
    pub fn duration(&self) -> Result<Duration> {
        self.inner.duration().map_err(Error::runtime)
    }

    /// The event as `opencl3` sees it, for wait lists and callbacks.
    pub fn as_opencl3(&self) -> &ClEvent {
        &self.view
    }
}
