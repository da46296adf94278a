//! The driver's events.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use kiln_icd::boundary::{Status, status};
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use crate::Result;
use crate::cl::ClEvent;
use crate::error::During;

/// Stands for one command. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Event {
    raw: Arc<ClEvent>,
    is_stand_in: bool,
}

impl Event {
    pub fn wrap(raw: ClEvent) -> Event {
        Event {
            raw: Arc::new(raw),
            is_stand_in: false,
        }
    }

    pub fn standing_in(self) -> Event {
        Event {
            is_stand_in: true,
            ..self
        }
    }

    /// Whether it is a marker's, and takes the place of a launch's.
    pub fn is_stand_in(&self) -> bool {
        self.is_stand_in
    }

    pub fn raw(&self) -> &ClEvent {
        &self.raw
    }

    pub fn wait(&self) -> Result<()> {
        self.raw.wait().during("complete a command")
    }

    /// Waits for the command, and gives the time that it ran for by the driver's clock.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        self.length().during("time a command")
    }

    fn length(&self) -> Status<Duration> {
        // SAFETY: the event is alive.
        let own = unsafe { Handle::<kiln_platform::Event>::borrow(self.raw.get()) };
        if let Some(time) = own.ok().and_then(|own| own.device_time()) {
            return Ok(time);
        }
        let start = self.raw.time(CL_PROFILING_COMMAND_START)?;
        let end = self.raw.time(CL_PROFILING_COMMAND_END)?;
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }

    /// Gives `take` the device's time for the command, once that is over. If the driver has no
    /// time or refuses a callback, `take` is never called.
    pub fn when_over(&self, take: impl FnOnce(Duration) + Send + 'static) {
        /// Intel's runtime tells nothing of an event that nobody holds, even to its callback.
        type Timing = (Event, Box<dyn FnOnce(Duration) + Send>);

        extern "C" fn ended(_: cl_event, _: cl_int, timing: *mut c_void) {
            // SAFETY: this is the box that was given to the driver, which calls only once.
            let (event, take) = *unsafe { Box::from_raw(timing.cast::<Timing>()) };
            status(|| event.length().map(take));
        }
        let timing: Box<Timing> = Box::new((self.clone(), Box::new(take)));
        // SAFETY: `ended` takes over the box.
        let _ = unsafe { self.raw.on_end(ended, Box::into_raw(timing).cast()) };
    }

    /// Whether the command is complete or has failed.
    pub fn is_over(&self) -> bool {
        let status = self.raw.ask(CL_EVENT_COMMAND_EXECUTION_STATUS);
        status.is_ok_and(|status: cl_int| status <= CL_COMPLETE)
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        self.raw.get() == other.raw.get()
    }
}
