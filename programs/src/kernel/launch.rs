//! `clEnqueueNDRangeKernel` and `clEnqueueTask`.
#![allow(unsafe_code)]

use kiln_executor::lock;
use kiln_icd::boundary::{self, Status, list, require};
use kiln_icd::sys::*;
use kiln_monitor::{Activity, add_interval, is_profiling};
use kiln_runtime::cl::ClEvent;
use kiln_runtime::{Arg, Device, Error, Event, LaunchOrder, NdRange, Queue, Route};
use smallvec::SmallVec;

use super::Kernel;
use super::replay::Latest;
use super::sizes::Sizes;
use crate::program::executable::Code;
use crate::report;
use crate::settings::SETTINGS;

/// A queue, as the layer or the driver knows it.
pub trait LaunchQueue {
    fn queue(&self) -> &Queue;

    /// The [`lineage`](crate::ContextRecord::lineage) of its device.
    fn devices(&self) -> &[usize];

    /// Chooses the launch's place in the queue, and has `launch` put it there.
    fn submit(
        &self,
        after: &[cl_event],
        _shows_event: bool,
        launch: impl FnOnce(LaunchOrder) -> kiln_runtime::Result<Event>,
    ) -> kiln_runtime::Result<Event> {
        launch(LaunchOrder::After(after))
    }

    /// A launch with no work-items still has its place in the queue, and its event.
    ///
    /// # Safety
    /// Each event is null or alive.
    unsafe fn launch_nothing(&self, after: &[cl_event]) -> Status<Event>;

    /// The program is about to get the event, which must show the command that it asked for.
    fn show(&self, event: &Event, command: cl_command_type);
}

impl Kernel {
    /// # Safety
    /// As for `clEnqueueNDRangeKernel`.
    pub unsafe fn enqueue(
        &self,
        target: &impl LaunchQueue,
        sizes: Sizes,
        wait_count: u32,
        wait_list: *const cl_event,
        event_ret: *mut cl_event,
    ) -> Status {
        // SAFETY: the caller says so.
        let (range, after) = unsafe {
            (
                sizes.range()?,
                list(wait_count, wait_list, CL_INVALID_EVENT_WAIT_LIST)?,
            )
        };
        let (context, shows_event) = (target.queue().context(), !event_ret.is_null());
        require(
            context.raw().get() == self.context().raw(),
            CL_INVALID_CONTEXT,
        )?;
        let code =
            (self.code(target.devices().iter().copied())).ok_or(CL_INVALID_PROGRAM_EXECUTABLE)?;
        if let Some(range) = &range
            // SAFETY: the caller says so.
            && let Some(launched) = unsafe { self.relaunch((target.queue(), code.device), range, after, event_ret) }
        {
            if launched.is_ok() && shows_event {
                // SAFETY: the driver has put a new event there.
                target.show(
                    &Event::wrap(unsafe { ClEvent::retain(*event_ret) }?),
                    sizes.command(),
                );
            }
            return launched;
        }
        let snapshot = self.snapshot(context)?;
        let args: SmallVec<[Arg; 12]> = snapshot.iter().map(|setting| setting.as_arg()).collect();
        match &range {
            None => require(
                context.device().version() >= 210,
                CL_INVALID_GLOBAL_WORK_SIZE,
            )?,
            Some(range) if SETTINGS.routing.strict => {
                check_offer(context.device(), code, &args, range)?
            }
            Some(_) => {}
        }
        // SAFETY: the caller gives live events, and room for the new one.
        unsafe {
            let event = match range {
                Some(range) => {
                    let (event, latest) = launch(target, code, &args, range, after, shows_event)?;
                    if latest.is_some() {
                        lock(&self.state).latest = latest;
                    }
                    event
                }
                None => target.launch_nothing(after)?,
            };
            if shows_event {
                target.show(&event, sizes.command());
                *event_ret = ClEvent::retain(event.raw().get())?.into_raw();
            }
        }
        Ok(())
    }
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

/// Every launch of a program goes through here, unless it repeats the latest.
///
/// # Safety
/// The events in `after` are alive.
unsafe fn launch(
    target: &impl LaunchQueue,
    code: &Code,
    args: &[Arg],
    given: NdRange,
    after: &[cl_event],
    shows_event: bool,
) -> Status<(Event, Option<Latest>)> {
    let range = &given;
    let (queue, signature) = (target.queue(), &code.signature);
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
    let is_timed =
        || kernel.route() != Route::Native && report::wants_times(queue.context().device());
    let mut repeat = None;
    let launched = target.submit(after, shows_event, |order| {
        let order = match order {
            // A tuned schedule may be for some arguments only.
            _ if code.tuning.has_schedules() || is_timed() => order,
            LaunchOrder::After(events) => LaunchOrder::Repeatable(events, &mut repeat),
            // Only host code shares commands.
            _ if kernel.route() != Route::Native => LaunchOrder::Repeatable(&[], &mut repeat),
            _ => order,
        };
        // SAFETY: the caller says so.
        boundary::ready_to_compile(|| unsafe { queue.launch_ordered(kernel, args, range, order) })
    });
    let event = launched.map_err(|error| match error {
        Error::Range(_) => range_code(range, queue.context().device()),
        _ if error.is_build_failure() => code.fail(&error),
        _ => error.code(),
    })?;
    let counter = code.counter(kernel, kernel.route());
    if let Some(counter) = counter {
        counter.add_launch();
        if is_timed() {
            let name = is_profiling().then(|| signature.name.clone());
            event.when_over(move |length| {
                counter.add_time(length);
                name.inspect(|name| add_interval(Activity::Launch, name, length));
            });
        }
    }
    let latest = repeat.map(|repeat| Latest {
        device: code.device,
        range: given,
        repeat,
        counter,
    });
    Ok((event, latest))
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
