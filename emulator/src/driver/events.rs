//! Events, each of which is complete when it is made.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use super::device::Queue;
use super::*;
use crate::settings::number;

struct Event {
    queue: Held,
    /// Only markers and launches are told apart.
    kind: u32,
    /// In nanoseconds.
    start: u64,
    end: u64,
}

pub fn install(table: &mut [usize; ENTRIES]) {
    entries! { table:
        clGetEventInfo => info,
        clGetEventProfilingInfo => time,
        clSetEventCallback => call_back,
        clEnqueueMarkerWithWaitList | clEnqueueBarrierWithWaitList => marker,
        clEnqueueBarrier | clEnqueueWaitForEvents => succeed,
    }
}

/// Of all launches so far.
pub static INSTRUCTIONS: AtomicU64 = AtomicU64::new(0);

fn now() -> u64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    match number("TICK", 0) {
        0 => ORIGIN.elapsed().as_nanos() as u64,
        tick => INSTRUCTIONS.load(Ordering::Relaxed) * u64::from(tick),
    }
}

/// Does the work of a command.
pub fn command(queue: Given, event: Out<Handle>, work: impl FnOnce() -> Outcome) -> cl_int {
    command_of(CL_COMMAND_NDRANGE_KERNEL, queue, event, work)
}

fn command_of(
    kind: u32,
    queue: Given,
    event: Out<Handle>,
    work: impl FnOnce() -> Outcome,
) -> cl_int {
    status(|| {
        let start = now();
        work()?;
        if !event.0.is_null() {
            event.put(create(Event {
                queue: queue.hold(),
                kind,
                start,
                end: now(),
            }));
        }
        Ok(())
    })
}

extern "C" fn marker(queue: Given, _: u32, _: Handle, event: Out<Handle>) -> cl_int {
    command_of(CL_COMMAND_MARKER, queue, event, || Ok(()))
}

extern "C" fn info(event: Given, name: u32, room: usize, to: Out<u8>, size: Out<usize>) -> cl_int {
    answer(room, to, size, || {
        let queue = &event.get::<Event>()?.queue;
        match name {
            CL_EVENT_COMMAND_EXECUTION_STATUS => Ok(values(&[CL_COMPLETE])),
            CL_EVENT_COMMAND_TYPE => Ok(values(&[event.get::<Event>()?.kind])),
            CL_EVENT_COMMAND_QUEUE => Ok(values(&[queue.handle()])),
            CL_EVENT_CONTEXT => Ok(values(&[queue.get::<Queue>()?.context.handle()])),
            _ => Err(CL_INVALID_VALUE),
        }
    })
}

extern "C" fn time(event: Given, name: u32, room: usize, to: Out<u8>, size: Out<usize>) -> cl_int {
    answer(room, to, size, || {
        let event = event.get::<Event>()?;
        if event.queue.get::<Queue>()?.properties == 0 {
            return Err(CL_PROFILING_INFO_NOT_AVAILABLE);
        }
        Ok(values(&[if name < CL_PROFILING_COMMAND_END {
            event.start
        } else {
            event.end
        }]))
    })
}

extern "C" fn call_back(
    event: Handle,
    state: cl_int,
    function: extern "C" fn(Handle, cl_int, Handle),
    data: Handle,
) -> cl_int {
    function(event, state, data);
    CL_SUCCESS
}
