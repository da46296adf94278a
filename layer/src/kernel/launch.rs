//! `clEnqueueNDRangeKernel` and `clEnqueueTask`.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_runtime::{Arg, Device, Error, Event, LaunchOrder, NdRange, Route};
use opencl_sys::*;
use smallvec::SmallVec;

use super::Kernel;
use crate::boundary::{Status, checked, driver_code, list, optional_slice, require};
use crate::forward::driver;
use crate::program::executable::Code;
use crate::queues::QueueRecord;
use crate::settings::SETTINGS;
use crate::{boundary, commands, events};

/// The sizes of a launch, as the program gave them.
pub struct Sizes {
    pub dimensions: u32,
    pub offset: *const usize,
    pub global: *const usize,
    pub local: *const usize,
}

impl Sizes {
    pub const TASK: Sizes = Sizes {
        dimensions: 1,
        offset: ptr::null(),
        global: &1,
        local: &1,
    };

    /// `None` if there are no work-items.
    ///
    /// # Safety
    /// Each pointer is null or points to a size for each dimension.
    unsafe fn range(&self) -> Status<Option<NdRange>> {
        require(matches!(self.dimensions, 1..=3), CL_INVALID_WORK_DIMENSION)?;
        // SAFETY: the caller says so.
        let read = |sizes| unsafe { optional_slice(sizes, self.dimensions as usize) };
        let global = read(self.global).filter(|global| !global.contains(&0));
        Ok(global.map(|global| NdRange {
            global: global.to_vec(),
            local: read(self.local).map(<[usize]>::to_vec),
            offset: read(self.offset).map(<[usize]>::to_vec),
        }))
    }
}

/// # Safety
/// As for `clEnqueueNDRangeKernel`.
pub unsafe fn enqueue(
    command: cl_command_type,
    queue: cl_command_queue,
    kernel: &Kernel,
    sizes: Sizes,
    wait_count: u32,
    wait_list: *const cl_event,
    event_ret: *mut cl_event,
) -> Status {
    // SAFETY: the caller says so.
    let (record, range, after) = unsafe {
        let after = list(wait_count, wait_list, CL_INVALID_EVENT_WAIT_LIST);
        (QueueRecord::of(queue)?, sizes.range()?, after?)
    };
    let is_same_context = record.context.raw() == kernel.program().context.raw();
    require(is_same_context, CL_INVALID_CONTEXT)?;
    let code =
        (kernel.code(record.devices.iter().copied())).ok_or(CL_INVALID_PROGRAM_EXECUTABLE)?;
    let snapshot = kernel.snapshot(record.queue.context())?;
    let Some(range) = range else {
        let allows_empty = record.queue.context().device().version() >= 210;
        require(allows_empty, CL_INVALID_GLOBAL_WORK_SIZE)?;
        // SAFETY: the caller says so.
        return unsafe { launch_nothing(&record, wait_count, wait_list, event_ret) };
    };
    let args: SmallVec<[Arg; 12]> = snapshot.iter().map(|setting| setting.as_arg()).collect();
    if SETTINGS.routing.strict {
        check_offer(record.queue.context().device(), code, &args, &range)?;
    }
    // SAFETY: the caller gives live events.
    let event = unsafe { launch(&record, code, &args, &range, after, !event_ret.is_null()) }?;
    if !event_ret.is_null() {
        let event = event.raw().get();
        events::note(event, command);
        // SAFETY: the event is alive, and the caller gives room for it.
        unsafe {
            checked(driver!(clRetainEvent(event)))?;
            *event_ret = event;
        }
    }
    Ok(())
}

/// A launch with no work-items still has its place in the queue, and its event.
///
/// # Safety
/// As for `clEnqueueNDRangeKernel`.
unsafe fn launch_nothing(
    record: &QueueRecord,
    count: u32,
    after: *const cl_event,
    event: *mut cl_event,
) -> Status {
    extern "C" fn nothing(_: *mut c_void) {}
    let (queue, device) = (record.queue.raw().get(), record.queue.context().device());
    // SAFETY: the caller says so.
    unsafe {
        // A native kernel is the better stand-in: Intel's runtime does not time all of a marker.
        if !device.routes().contains(&Route::Native) {
            let code = driver!(clEnqueueMarkerWithWaitList(queue, count, after, event));
            return checked(events::note_marker(code, event, true));
        }
        let (args, buffers, places) = (ptr::null_mut(), ptr::null(), ptr::null_mut());
        checked(driver!(clEnqueueNativeKernel(
            queue,
            Some(nothing),
            args,
            0,
            0,
            buffers,
            places,
            count,
            after,
            event
        )))?;
        commands::count();
        if let Some(&event) = event.as_ref() {
            events::note(event, CL_COMMAND_NDRANGE_KERNEL);
        }
    }
    Ok(())
}

/// Host code can do more than the device reports. This refuses the launch as the driver would.
fn check_offer(device: &Device, code: &Code, args: &[Arg], range: &NdRange) -> Status {
    if !device.has_non_uniform_groups() {
        let required = code.signature.required_local_size;
        let local = |d: usize| match &range.local {
            Some(local) => local[d],
            None => required.map_or(1, |required| required[d] as usize),
        };
        if (range.global.iter().enumerate()).any(|(d, size)| !size.is_multiple_of(local(d))) {
            return Err(range_code(range, device));
        }
    }
    let local_bytes = args
        .iter()
        .fold(code.native_local_bytes(), |all, arg| match *arg {
            Arg::Local(bytes) => all.saturating_add(bytes as u64),
            _ => all,
        });
    require(
        local_bytes <= device.limits().local_memory_bytes,
        CL_OUT_OF_RESOURCES,
    )
}

/// Every launch under the layer goes through here.
///
/// # Safety
/// The events in `after` are alive.
unsafe fn launch(
    record: &QueueRecord,
    code: &Code,
    args: &[Arg],
    range: &NdRange,
    after: &[cl_event],
    shows_event: bool,
) -> Status<Event> {
    let (queue, signature) = (&record.queue, &code.signature);
    // SAFETY: the caller says so.
    let copies = unsafe { code.tuning.record(queue, signature, (args, range), after) };
    let copied: SmallVec<[cl_event; 8]> = copies.iter().map(|copy| copy.raw().get()).collect();
    // The copies have waited for the program's events.
    let after = if copied.is_empty() { after } else { &copied };
    let tuned =
        boundary::ready_to_compile(|| code.tuning.for_launch(&signature.name, (args, range)));
    let (kernel, range) = match &tuned {
        Some(tuned) => {
            code.watch(tuned.kernel);
            (&**tuned.kernel, &tuned.range)
        }
        None => (code.kernel()?, range),
    };
    // Launches that share a command run one after another.
    let may_share = after.is_empty() && !shows_event && queue.is_in_order();
    // A thread that finds the tail taken must not wait, as it may be in a callback of the taker's.
    let mut tail = may_share.then(|| record.tail.try_lock().ok()).flatten();
    let order = (tail.as_mut()).map_or(LaunchOrder::After(after), |tail| {
        LaunchOrder::In(tail.batch())
    });
    // SAFETY: the caller says so.
    let launched =
        boundary::ready_to_compile(|| unsafe { queue.launch_ordered(kernel, args, range, order) });
    if tail.take().is_none() {
        commands::count();
    }
    let event = launched.map_err(|error| match error {
        Error::Range(_) => range_code(range, queue.context().device()),
        _ if error.is_build_failure() => code.fail(&error),
        _ => driver_code(error),
    })?;
    let route = kernel.route();
    if let Some(counter) = code.counter(kernel, route) {
        counter.add_launch();
        if route != Route::Native {
            events::time(&event, counter);
        }
    }
    Ok(event)
}

/// The code for sizes that the runtime has refused.
fn range_code(range: &NdRange, device: &Device) -> cl_int {
    let largest = (u64::MAX >> (64 - device.address_bits().bits())) as usize;
    let items = (range.global.iter()).try_fold(1usize, |items, &size| items.checked_mul(size));
    let mut ends = range.offset.iter().flatten().zip(&range.global);
    let mut locals = range.local.iter().flatten().zip(device.limits().local_size);
    if items.is_none_or(|items| items > largest.min(isize::MAX as usize)) {
        CL_INVALID_GLOBAL_WORK_SIZE
    } else if ends.any(|(&offset, &size)| offset > largest - size) {
        CL_INVALID_GLOBAL_OFFSET
    } else if locals.any(|(&size, limit)| size > limit) {
        CL_INVALID_WORK_ITEM_SIZE
    } else {
        CL_INVALID_WORK_GROUP_SIZE
    }
}
