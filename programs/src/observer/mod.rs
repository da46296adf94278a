//! Stands in front of the calls that make buffers, enqueue commands and wait, for the checker and for
//! a profile's timeline. It is there only if one of those is wanted.
#![allow(unsafe_code)]

mod calls;
mod order;

use std::ffi::c_void;
use std::ptr;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};

use kiln_checker::{Permission, Ticket, buffers};
use kiln_executor::lock;
use kiln_icd::boundary::{Status, aside, optional_slice};
use kiln_icd::dispatch::Dispatch;
use kiln_icd::sys::*;
use kiln_icd::{ask_for, driver, transfer_name};
use kiln_monitor::{Activity, add_interval, is_profiling};
use kiln_runtime::Event;
use kiln_runtime::cl::ClEvent;

use self::order::{Order, Standing};
use crate::host::host;
use crate::settings::{has_fallback, wants_checks, wants_profile};

/// The table as it was. A null entry stands for the one below.
static NEXT: OnceLock<Dispatch> = OnceLock::new();

static IS_CHECKING: LazyLock<bool> = LazyLock::new(wants_checks);

/// It comes last, once `table` has all its other entries.
pub fn observe(table: &mut Dispatch) {
    // Kiln's own platform times its transfers by itself.
    if *IS_CHECKING || has_fallback() && wants_profile() {
        NEXT.get_or_init(|| table.clone());
        calls::install(&mut table.0);
    }
}

fn order() -> MutexGuard<'static, Order> {
    static ORDER: LazyLock<Mutex<Order>> = LazyLock::new(Mutex::default);
    lock(&ORDER)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Launch,
    Marker,
    Barrier,
    /// With whether its call blocks.
    Other(cl_bool),
}

/// Has `enqueue` make a command, with a place for its event, and takes note of it.
///
/// # Safety
/// The arguments are those of the program's call.
unsafe fn command(
    queue: cl_command_queue,
    role: Role,
    (count, after, event): (u32, *const cl_event, *mut cl_event),
    enqueue: impl FnOnce(*mut cl_event) -> cl_int,
) -> cl_int {
    // SAFETY: the caller says so, and a call that succeeds gives an event.
    unsafe {
        let is_timed = matches!(role, Role::Other(_)) && has_fallback() && is_profiling();
        let mut own = ptr::null_mut();
        let place = if event.is_null() && is_timed {
            &raw mut own
        } else {
            event
        };
        let after = optional_slice(after, count as usize).unwrap_or_default();
        let code = match *IS_CHECKING {
            true => ordered(queue, role, after, || (enqueue(place), place)),
            false => enqueue(place),
        };
        if code == CL_SUCCESS && is_timed {
            let held = if event.is_null() {
                Ok(ClEvent::new(own))
            } else {
                ClEvent::retain(*event)
            };
            aside(|| _ = held.and_then(time_transfer));
        }
        code
    }
}

fn time_transfer(event: ClEvent) -> Status {
    if let Some(name) = transfer_name(event.ask(CL_EVENT_COMMAND_TYPE)?) {
        Event::wrap(event).when_over(move |length| add_interval(Activity::Transfer, name, length));
    }
    Ok(())
}

/// A launch's call returns only once that has run, so that its faults are told at the right moment.
///
/// # Safety
/// As for [`command`].
unsafe fn ordered(
    queue: cl_command_queue,
    role: Role,
    after: &[cl_event],
    enqueue: impl FnOnce() -> (cl_int, *mut cl_event),
) -> cl_int {
    // SAFETY: the driver checks the handle.
    let flags: Status<u64> = unsafe { ask_for!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES)) };
    let is_in_order = flags.unwrap_or(0) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    let standing = Standing {
        waits_for_all: is_in_order
            || after.is_empty() && matches!(role, Role::Marker | Role::Barrier),
        holds_back_all: is_in_order || role == Role::Barrier,
    };
    let known = order();
    let mut past = known.past_of(
        queue.addr(),
        after.iter().map(|event| event.addr()),
        standing,
    );
    let ticket = Ticket::new(!is_in_order || known.has_siblings(queue.addr()));
    let (rivals, is_gated) = (known.rivals(&past), known.is_gated(&past));
    drop(known);
    let (code, event) = ticket.hand_to(rivals, enqueue);
    if code != CL_SUCCESS {
        return code;
    }
    let mut known = order();
    match role {
        Role::Launch => known.add_launch(ticket.clone(), &mut past),
        Role::Other(1..) => known.close(&past),
        _ => {}
    }
    // SAFETY: the call has succeeded.
    known.add_command(
        queue.addr(),
        past,
        standing,
        unsafe { event.as_ref() }.map(|event| event.addr()),
    );
    drop(known);
    if role == Role::Launch && !is_gated {
        // SAFETY: the queue has just taken a command.
        unsafe { driver!(clFlush(queue)) };
        ticket.wait();
    }
    code
}

/// Tells the checker of a buffer or a sub-buffer, and passes it on.
///
/// # Safety
/// `buffer` is null, or new.
unsafe fn note_buffer(buffer: cl_mem, parent: cl_mem) -> cl_mem {
    extern "C" fn forget(buffer: cl_mem, _: *mut c_void) {
        aside(|| buffers().remove(buffer.addr()));
    }
    // SAFETY: the caller says so.
    let note = || unsafe {
        let context = host().context(ask_for!(clGetMemObjectInfo(buffer, CL_MEM_CONTEXT))?)?;
        let extent = host().memory(buffer, &context)?.extent;
        let start = extent.address().ok_or(CL_INVALID_MEM_OBJECT)?;
        let mut flags = 0u64;
        // Only the layer in front knows the flags that the program gave.
        calls::next!(clGetMemObjectInfo(
            buffer,
            CL_MEM_FLAGS,
            8,
            (&raw mut flags).cast(),
            ptr::null_mut()
        ));
        let permission = match flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) {
            CL_MEM_READ_ONLY => Permission::ReadOnly,
            CL_MEM_WRITE_ONLY => Permission::WriteOnly,
            _ => Permission::Any,
        };
        let has_contents =
            flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0 || order().is_blind;
        driver!(clSetMemObjectDestructorCallback(
            buffer,
            Some(forget),
            ptr::null_mut()
        ));
        match parent.is_null() {
            true => buffers().add(
                buffer.addr(),
                start..start + extent.size(),
                permission,
                has_contents,
            ),
            false => buffers().add_part(
                buffer.addr(),
                start..start + extent.size(),
                permission,
                parent.addr(),
            ),
        }
        Status::Ok(())
    };
    if *IS_CHECKING && !buffer.is_null() {
        aside(|| _ = note());
    }
    buffer
}
