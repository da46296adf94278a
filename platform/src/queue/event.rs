//! Events: what a command waits for, how it runs, and who is told when it ends.
//!
//! No work, callback or destructor runs under a lock, so each may make any call. Callbacks run only
//! on runners, as the program's own threads may hold a lock that a callback takes.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, ptr};

use kiln_executor::lock;
use kiln_icd::boundary::{Status, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;
use smallvec::SmallVec;

use super::runners::{self, Task, Ticket};
use super::{Queue, WaitList, Work};
use crate::context::Context;
use crate::device::now;

/// A thread with less stack than this left gets a new one to run a kernel on.
const KERNEL_STACK: usize = 1 << 20;

pub struct Event {
    origin: Origin,
    kind: AtomicU32,
    /// It changes only under the lock of `state`.
    status: AtomicI32,
    /// The events that it waits for, and one more until it is enqueued.
    blockers: AtomicUsize,
    /// An event in its wait list has failed, so it does not run.
    is_doomed: AtomicBool,
    ticket: Ticket,
    /// When it was enqueued, started and ended, if its queue profiles.
    times: Option<[AtomicU64; 3]>,
    /// In nanoseconds, if a device has taken it. A card does, whether or not the queue profiles.
    device_time: AtomicU64,
    state: Mutex<State>,
    ended: Condvar,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

enum Origin {
    User(Handle<Context>),
    /// With its serial number in the queue.
    Command(Handle<Queue>, u64),
}

#[derive(Default)]
struct State {
    work: Option<Work>,
    /// Each with whether it fails if this one does.
    followers: SmallVec<[(Handle<Event>, bool); 1]>,
    /// Each with the status that it waits for.
    callbacks: Vec<(cl_int, Callback)>,
    has_sleepers: bool,
}

/// It gets the status to report.
type Callback = Box<dyn FnOnce(cl_int) + Send>;

impl Event {
    fn new(origin: Origin, kind: cl_command_type, work: Option<Work>) -> Handle<Event> {
        let is_timed =
            matches!(&origin, Origin::Command(queue, _) if queue.has(CL_QUEUE_PROFILING_ENABLE));
        Handle::new(Event {
            origin,
            kind: kind.into(),
            status: CL_SUBMITTED.into(),
            blockers: 1.into(),
            is_doomed: false.into(),
            ticket: Ticket::default(),
            times: is_timed.then(|| [now(), 0, 0].map(AtomicU64::new)),
            device_time: 0.into(),
            state: Mutex::new(State {
                work,
                ..State::default()
            }),
            ended: Condvar::new(),
        })
    }

    pub(crate) fn of_user(context: Handle<Context>) -> Handle<Event> {
        Event::new(Origin::User(context), CL_COMMAND_USER, None)
    }

    pub(super) fn of_command(
        queue: &Handle<Queue>,
        serial: u64,
        kind: cl_command_type,
        work: Option<Work>,
    ) -> Handle<Event> {
        Event::new(Origin::Command(queue.clone(), serial), kind, work)
    }

    /// Changes the type of command that it shows.
    pub fn show_as(&self, kind: cl_command_type) {
        self.kind.store(kind, Ordering::Relaxed);
    }

    pub(crate) fn context(&self) -> &Handle<Context> {
        match &self.origin {
            Origin::User(context) => context,
            Origin::Command(queue, _) => &queue.context,
        }
    }

    fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.status() == CL_COMPLETE
    }

    fn is_over(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// Makes `later` wait for this one. `later` must not have been submitted.
    pub(super) fn precede(&self, later: &Handle<Event>, shares_failure: bool) {
        let mut state = lock(&self.state);
        match self.status() {
            CL_COMPLETE => {}
            ..CL_COMPLETE => _ = later.is_doomed.fetch_or(shares_failure, Ordering::Relaxed),
            _ => {
                later.blockers.fetch_add(1, Ordering::Relaxed);
                state.followers.push((later.clone(), shares_failure));
            }
        }
    }

    /// Tells whether it now waits for nothing.
    fn unblock(&self) -> bool {
        self.blockers.fetch_sub(1, Ordering::AcqRel) == 1
    }

    /// Lets a new command start.
    pub(super) fn submit(this: &Handle<Event>, is_brief: bool) {
        match this.unblock() {
            true if is_brief => Event::run_chain(this, |_| false),
            true => runners::defer(Task::Command(this.clone())),
            false => {}
        }
    }

    pub(super) fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    /// Runs a command, and then each that this lets start and that `may_follow`. The others go to
    /// runners.
    pub(super) fn run_chain(first: &Handle<Event>, may_follow: impl Fn(&Event) -> bool) {
        let mut next = first.run(&may_follow);
        while let Some(event) = next {
            next = event.run(&may_follow);
        }
    }

    fn run(&self, may_follow: impl Fn(&Event) -> bool) -> Option<Handle<Event>> {
        let mut state = lock(&self.state);
        let work = state.work.take();
        let is_doomed = self.is_doomed.load(Ordering::Relaxed);
        let due = (!is_doomed).then(|| self.advance(&mut state, CL_RUNNING));
        drop(state);
        due.into_iter().for_each(|due| call_back(due, CL_RUNNING));
        self.note_time(1);
        // Either way, what the work holds is given back before anybody learns of the end.
        let outcome = work.filter(|_| !is_doomed).map_or(Ok(None), |work| work());
        self.note_time(2);
        if let Ok(Some(time)) = outcome {
            let time = time.as_nanos() as u64;
            self.device_time.store(time, Ordering::Relaxed);
            if let Some([_, start, end]) = &self.times {
                let began = end.load(Ordering::Relaxed).saturating_sub(time);
                start.fetch_max(began, Ordering::Relaxed);
            }
        }
        let mut ready = self.end(match is_doomed {
            true => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            false => outcome.err().unwrap_or(CL_COMPLETE),
        });
        let next = ready.iter().position(|event| may_follow(event));
        let next = next.map(|position| ready.remove(position));
        ready
            .into_iter()
            .map(Task::Command)
            .for_each(runners::start);
        next
    }

    /// For a command that nobody else knows of yet.
    pub(super) fn run_unseen(&self, work: impl FnOnce()) {
        self.note_time(1);
        work();
        self.note_time(2);
        self.status.store(CL_COMPLETE, Ordering::Release);
    }

    fn note_time(&self, index: usize) {
        if let Some(times) = &self.times {
            times[index].store(now(), Ordering::Relaxed);
        }
    }

    /// Gives the callbacks that are due.
    fn advance(&self, state: &mut State, status: cl_int) -> Vec<(cl_int, Callback)> {
        self.status.store(status, Ordering::Release);
        let due = state
            .callbacks
            .extract_if(.., |(wanted, _)| status <= *wanted);
        due.collect()
    }

    /// Gives the commands that can now start.
    fn end(&self, status: cl_int) -> WaitList {
        let mut state = lock(&self.state);
        let due = self.advance(&mut state, status);
        let (followers, has_sleepers) = (mem::take(&mut state.followers), state.has_sleepers);
        drop(state);
        if let Origin::Command(queue, serial) = &self.origin {
            queue.forget(*serial);
        }
        if has_sleepers {
            self.ended.notify_all();
        }
        call_back(due, status);
        let ready = followers.into_iter().filter_map(|(later, shares_failure)| {
            if shares_failure && status != CL_COMPLETE {
                later.is_doomed.store(true, Ordering::Relaxed);
            }
            later.unblock().then_some(later)
        });
        ready.collect()
    }

    pub(crate) fn set_user_status(&self, status: cl_int) -> Status {
        require(matches!(self.origin, Origin::User(_)), CL_INVALID_EVENT)?;
        require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
        // Its one blocker is the program.
        let is_first = self.blockers.swap(0, Ordering::AcqRel) == 1;
        require(is_first, CL_INVALID_OPERATION)?;
        let ready = self.end(status);
        ready
            .into_iter()
            .map(Task::Command)
            .for_each(runners::start);
        Ok(())
    }

    pub(crate) fn add_callback(&self, wanted: cl_int, callback: Callback) -> Status {
        require(
            (CL_COMPLETE..=CL_SUBMITTED).contains(&wanted),
            CL_INVALID_VALUE,
        )?;
        let mut state = lock(&self.state);
        state.callbacks.push((wanted, callback));
        let status = self.status();
        let due = self.advance(&mut state, status);
        drop(state);
        call_back(due, status);
        // The program may now do nothing but wait for the call.
        runners::flush();
        Ok(())
    }

    pub(crate) fn wait(this: &Handle<Event>) -> Status {
        if !this.is_over() {
            Event::help(this);
        }
        if !this.is_over() {
            runners::flush();
            this.sleep();
        }
        require(
            this.is_complete(),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        )
    }

    /// Runs the command, and those before it in its queue, unless a runner has begun to. It runs no
    /// other, as that might be waiting for something that this thread does afterwards.
    fn help(this: &Handle<Event>) {
        let Origin::Command(queue, last) = &this.origin else {
            return;
        };
        let is_in_order = queue.is_in_order();
        let is_needed = |event: &Event| match &event.origin {
            Origin::Command(own, serial) if is_in_order => own == queue && serial <= last,
            _ => ptr::eq(event, &**this),
        };
        let first = if is_in_order {
            queue.oldest()
        } else {
            Some(this.clone())
        };
        if let Some(first) = first.filter(|first| is_needed(first) && runners::take_back(first)) {
            stacker::maybe_grow(KERNEL_STACK, runners::STACK, || {
                Event::run_chain(&first, is_needed)
            });
        }
    }

    fn sleep(&self) {
        runners::spin_until(|| self.is_over());
        let mut state = lock(&self.state);
        while !self.is_over() {
            state.has_sleepers = true;
            state = (self.ended.wait(state)).unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub(crate) fn info(this: &Handle<Event>, name: u32) -> Status<Info> {
        Ok(match (name, &this.origin) {
            (CL_EVENT_COMMAND_QUEUE, Origin::Command(queue, _)) => Info::of(queue.raw()),
            (CL_EVENT_COMMAND_QUEUE, Origin::User(_)) => Info::of(0usize),
            (CL_EVENT_CONTEXT, _) => Info::of(this.context().raw()),
            (CL_EVENT_COMMAND_TYPE, _) => Info::of(this.kind.load(Ordering::Relaxed)),
            (CL_EVENT_REFERENCE_COUNT, _) => Info::of(this.handed_out()),
            (CL_EVENT_COMMAND_EXECUTION_STATUS, _) => {
                // A program that polls will not run the command itself.
                if !this.is_over() {
                    runners::flush();
                }
                Info::of(this.status())
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    /// Ask once it is complete.
    pub fn device_time(&self) -> Option<Duration> {
        let time = self.device_time.load(Ordering::Relaxed);
        (time > 0).then(|| Duration::from_nanos(time))
    }

    pub(crate) fn profiling_info(&self, name: u32) -> Status<Info> {
        let times = self.times.as_ref().filter(|_| self.is_complete());
        let [queued, start, end] = times.ok_or(CL_PROFILING_INFO_NOT_AVAILABLE)?;
        let time = match name {
            CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => queued,
            CL_PROFILING_COMMAND_START => start,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => end,
            _ => return Err(CL_INVALID_VALUE),
        };
        Ok(Info::of(time.load(Ordering::Relaxed)))
    }
}

/// Each is told the status that it waited for, or else the error.
fn call_back(due: Vec<(cl_int, Callback)>, status: cl_int) {
    if !due.is_empty() {
        runners::start(Task::Call(Box::new(move || {
            for (wanted, callback) in due {
                callback(if status < CL_COMPLETE { status } else { wanted });
            }
        })));
    }
}
