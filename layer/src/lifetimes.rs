//! Ends what launches hold when the program expects it to end.
//!
//! A callback for every launch would slow each down. So what a launch holds is given back at a later
//! launch or wait. Callbacks are set only when the program lets go of something whose end it could
//! notice while launches are in flight.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use kiln_icd::boundary::aside;
use kiln_icd::sys::*;

use crate::{buffers, commands, queues};

/// Beside the work on a buffer of this size, a callback costs nothing.
const LARGE: usize = 1 << 20;

static HAS_DESTRUCTORS: AtomicBool = AtomicBool::new(false);

/// The program has asked to be told when a buffer ends.
pub fn note_destructor() {
    HAS_DESTRUCTORS.store(true, Ordering::Relaxed);
}

/// Passes on the code of a call that has waited for commands.
pub fn after_wait(code: cl_int) -> cl_int {
    // A wait ends a run of launches as a command does.
    commands::count();
    release_oldest();
    code
}

fn release_oldest() {
    aside(|| queues::visit_all(|record| record.queue.in_flight().release_oldest()));
}

/// For when a command has failed, as pocl 3.1 then calls no callback.
pub fn release_all_finished() {
    aside(|| queues::visit_all(|record| record.queue.in_flight().release_finished(None)));
}

/// Leaves the layer with no reference that a driver would not hold, for a query of their number.
pub fn settle() {
    release_all_finished();
    aside(queues::forget_idle);
}

/// The program gives up its last reference to a buffer or image, which a launch may still hold.
pub fn before_last_release(memory: cl_mem) {
    let is_large = || buffers::bytes_of(memory).is_some_and(|size| size >= LARGE);
    match HAS_DESTRUCTORS.load(Ordering::Relaxed) || is_large() {
        true => watch_launches(),
        false => release_oldest(),
    }
}

/// Has each launch that is now in flight give back what it holds as soon as it is over.
pub fn watch_launches() {
    aside(|| {
        queues::visit_all(|record| {
            let in_flight = record.queue.in_flight();
            in_flight.release_oldest();
            for event in in_flight.unwatched() {
                // With no callback, the next wait gives the references back.
                // SAFETY: the callback only looks the handle up.
                let _ = unsafe { event.raw().on_end(on_end, record.queue.raw().get()) };
            }
        })
    });
}

extern "C" fn on_end(command: cl_event, _: cl_int, queue: *mut c_void) {
    aside(|| {
        queues::visit(queue, |record| match record.queue.is_in_order() {
            true => record.queue.in_flight().release_oldest(),
            false => record.queue.in_flight().release_finished(Some(command)),
        })
    });
}
