//! The driver's events.

use std::sync::Arc;
use std::time::Duration;

use kiln_icd::sys::*;

use crate::Result;
use crate::cl::ClEvent;
use crate::error::During;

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
        let start = self
            .0
            .time(CL_PROFILING_COMMAND_START)
            .during("time a command")?;
        let end = self
            .0
            .time(CL_PROFILING_COMMAND_END)
            .during("time a command")?;
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }

    /// Whether the command is complete or has failed.
    pub fn is_over(&self) -> bool {
        let status = self.0.ask(CL_EVENT_COMMAND_EXECUTION_STATUS);
        status.is_ok_and(|status: cl_int| status <= CL_COMPLETE)
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        self.0.get() == other.0.get()
    }
}
