//! Events are the driver's. The layer hides what would give Kiln away.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use kiln_icd::ask;
use kiln_icd::boundary::{Status, checked, require};
use kiln_icd::driver;
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use crate::queues;
use crate::table::Table;

/// To the driver, a launch on the `native` route is a native kernel. Nearly all of those are
/// NDRanges, so only the other commands are listed. An entry stays until its handle is used again.
static OTHER_COMMANDS: Table<cl_command_type> = Table::new();
static HAS_OTHER_COMMANDS: AtomicBool = AtomicBool::new(false);
/// The same for markers that stand for launches.
static STAND_INS: Table<()> = Table::new();

/// Notes the command that the program asked for.
pub fn note(event: cl_event, command: cl_command_type) {
    if command != CL_COMMAND_NDRANGE_KERNEL {
        HAS_OTHER_COMMANDS.store(true, Ordering::Relaxed);
        OTHER_COMMANDS.insert(event, command);
    } else if HAS_OTHER_COMMANDS.load(Ordering::Relaxed) {
        OTHER_COMMANDS.remove(event);
    }
}

pub fn note_stand_in(marker: cl_event) {
    STAND_INS.insert(marker, ());
}

/// Passes on the code of a call that has enqueued a marker for the program.
///
/// # Safety
/// `event` is null, or what the call was given.
pub unsafe fn note_marker(code: cl_int, event: *mut cl_event) -> cl_int {
    // SAFETY: the caller says so.
    if let Some(&event) = unsafe { event.as_ref() }.filter(|_| code == CL_SUCCESS) {
        STAND_INS.remove(event);
    }
    code
}

/// # Safety
/// `event` is null or a live OpenCL object.
pub unsafe fn command_type(event: cl_event) -> Status<Info> {
    // SAFETY: the driver checks the handle.
    let info = unsafe { ask!(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE)) }?;
    Ok(match info.first()? {
        CL_COMMAND_NATIVE_KERNEL | CL_COMMAND_NDRANGE_KERNEL => Info::of(
            OTHER_COMMANDS
                .get(event)
                .unwrap_or(CL_COMMAND_NDRANGE_KERNEL),
        ),
        CL_COMMAND_MARKER if STAND_INS.get(event).is_some() => Info::of(CL_COMMAND_NDRANGE_KERNEL),
        _ => info,
    })
}

/// # Safety
/// As for `clGetEventProfilingInfo`.
pub unsafe fn profiling_info(
    event: cl_event,
    name: u32,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> Status {
    // SAFETY: the caller says so.
    unsafe {
        let queue = ask!(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE))?.first()?;
        let is_shown = !queues::is_profiled_in_secret(queue);
        require(is_shown, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        checked(driver!(clGetEventProfilingInfo(
            event, name, size, value, size_ret
        )))
    }
}
