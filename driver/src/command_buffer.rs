//! Command buffers: commands that are recorded once, and enqueued as one any number of times.
//!
//! A recorded command is the ordinary call that would enqueue it, with copies of its arguments. It
//! can only wait for earlier ones, so they run in the order of their recording.

use std::sync::{Arc, Mutex};

use kiln_executor::lock;
use kiln_icd::boundary::{Properties, Status, checked, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;
use kiln_platform::{Command, Event, Queue};

/// It gets a queue and a wait list.
pub type Call = Box<dyn Fn(cl_command_queue, u32, *const cl_event) -> cl_int + Send + Sync>;

pub struct CommandBuffer {
    queue: Handle<Queue>,
    properties: Properties,
    state: Mutex<State>,
}

enum State {
    Recording(Vec<Call>),
    Executable(Arc<[Call]>),
}

impl Kind for CommandBuffer {
    const INVALID: cl_int = CL_INVALID_COMMAND_BUFFER_KHR;
}

impl CommandBuffer {
    pub fn new(queue: Handle<Queue>, properties: Properties) -> Status<Handle<CommandBuffer>> {
        let [flags] = properties.values([CL_COMMAND_BUFFER_FLAGS_KHR as u32], CL_INVALID_VALUE)?;
        let flags = flags.unwrap_or(0);
        // Each flag belongs to a further extension.
        let known = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR
            | CL_COMMAND_BUFFER_MUTABLE_KHR
            | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
        require(flags & !known == 0, CL_INVALID_VALUE)?;
        require(flags == 0, CL_INVALID_PROPERTY)?;
        Ok(Handle::new(CommandBuffer {
            queue,
            properties,
            state: Mutex::new(State::Recording(Vec::new())),
        }))
    }

    /// Gives the command's sync point.
    pub fn record(&self, after: &[u32], make: impl FnOnce() -> Status<Call>) -> Status<u32> {
        let State::Recording(calls) = &mut *lock(&self.state) else {
            return Err(CL_INVALID_OPERATION);
        };
        let is_earlier = |&point: &u32| (1..=calls.len()).contains(&(point as usize));
        require(
            after.iter().all(is_earlier),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
        )?;
        let call = make()?;
        // After an event that has failed, the call checks and compiles all, and nothing runs.
        let (trial, failed) = (self.queue.sibling()?, self.queue.failed_event()?);
        checked(call(trial.raw(), 1, &failed.raw()))?;
        trial.finish();
        calls.push(call);
        Ok(calls.len() as u32)
    }

    pub fn finalize(&self) -> Status {
        let state = &mut *lock(&self.state);
        let State::Recording(calls) = state else {
            return Err(CL_INVALID_OPERATION);
        };
        *state = State::Executable(std::mem::take(calls).into());
        Ok(())
    }

    /// `other` takes the place of the buffer's queue.
    pub fn target(&self, other: Option<Handle<Queue>>) -> Status<Handle<Queue>> {
        let queue = other.unwrap_or_else(|| self.queue.clone());
        require(queue.context() == self.queue.context(), CL_INVALID_CONTEXT)?;
        require(queue.device() == self.queue.device(), CL_INVALID_DEVICE).map(|()| queue)
    }

    pub fn enqueue(&self, queue: &Handle<Queue>, after: &[Handle<Event>]) -> Status<Handle<Event>> {
        let calls = match &*lock(&self.state) {
            State::Executable(calls) => Arc::clone(calls),
            State::Recording(_) => return Err(CL_INVALID_OPERATION),
        };
        let inner = queue.sibling()?;
        let command = Command::fallible(CL_COMMAND_COMMAND_BUFFER_KHR, move || {
            // A short launch runs at once only in a queue that is empty.
            for call in calls.iter() {
                checked(call(inner.raw(), 0, std::ptr::null()))?;
                inner.finish();
            }
            Ok(None)
        });
        Ok(Queue::enqueue(queue, command, after))
    }

    pub fn info(this: &Handle<CommandBuffer>, name: u32) -> Status<Info> {
        Ok(match name {
            CL_COMMAND_BUFFER_QUEUES_KHR => Info::of(this.queue.raw()),
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Info::of(1u32),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Info::of(this.handed_out()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Info::list(this.properties.words()),
            CL_COMMAND_BUFFER_CONTEXT_KHR => Info::of(this.queue.context()),
            CL_COMMAND_BUFFER_STATE_KHR => Info::of(match *lock(&this.state) {
                State::Recording(_) => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
                State::Executable(_) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            }),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
