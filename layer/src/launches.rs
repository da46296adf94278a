//! How a launch goes into the driver's queue.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_icd::boundary::{Status, as_list, checked};
use kiln_icd::driver;
use kiln_icd::sys::*;
use kiln_programs::LaunchQueue;
use kiln_runtime::cl::ClEvent;
use kiln_runtime::{Event, LaunchOrder, Queue, Result, Route};

use crate::queues::QueueRecord;
use crate::{commands, events};

impl LaunchQueue for QueueRecord {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn devices(&self) -> &[usize] {
        &self.devices
    }

    fn submit(
        &self,
        after: &[cl_event],
        shows_event: bool,
        launch: impl FnOnce(LaunchOrder) -> Result<Event>,
    ) -> Result<Event> {
        // Launches that share a command run one after another.
        let may_share = after.is_empty() && !shows_event && self.queue.is_in_order();
        // A thread that finds the tail taken must not wait, as it may be in a callback of the
        // taker's.
        match may_share.then(|| self.tail.try_lock().ok()).flatten() {
            Some(mut tail) => launch(LaunchOrder::In(tail.batch())),
            None => {
                let launched = launch(LaunchOrder::After(after));
                commands::count();
                launched
            }
        }
    }

    unsafe fn launch_nothing(&self, after: &[cl_event]) -> Status<Event> {
        extern "C" fn nothing(_: *mut c_void) {}
        let (queue, device) = (self.queue.raw().get(), self.queue.context().device());
        let ((count, after), mut event) = (as_list(after), ptr::null_mut());
        // SAFETY: the caller says so, and a call that succeeds gives a new event.
        unsafe {
            // A native kernel is the better stand-in: Intel's runtime does not time all of a
            // marker.
            let is_native = device.routes().contains(&Route::Native);
            checked(if is_native {
                let (args, buffers, places) = (ptr::null_mut(), ptr::null(), ptr::null_mut());
                driver!(clEnqueueNativeKernel(
                    queue,
                    Some(nothing),
                    args,
                    0,
                    0,
                    buffers,
                    places,
                    count,
                    after,
                    &mut event
                ))
            } else {
                driver!(clEnqueueMarkerWithWaitList(queue, count, after, &mut event))
            })?;
            commands::count();
            let event = Event::wrap(ClEvent::new(event));
            Ok(if is_native {
                event
            } else {
                event.standing_in()
            })
        }
    }

    fn show(&self, event: &Event, command: cl_command_type) {
        if event.is_stand_in() {
            events::note_stand_in(event.raw().get());
        }
        events::note(event.raw().get(), command);
    }
}
