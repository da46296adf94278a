//! Command queues, and the order of their commands.
//!
//! Each command is an [`Event`], which counts the events that it still waits for. Once there are
//! none, a brief command runs at once on the thread that enqueues it. Any other goes to `runners`,
//! from which a thread that waits for it may take it back.

mod event;
mod runners;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kiln_executor::lock;
use kiln_icd::boundary::{Properties, Status, list, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;
use smallvec::SmallVec;

pub use event::Event;
pub use runners::flush;

use crate::context::{Commands, Context};
use crate::device::Device;

const HOST_PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub(crate) context: Handle<Context>,
    pub(crate) device: Handle<Device>,
    flags: AtomicU64,
    properties: Properties,
    order: Arc<Mutex<Order>>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

/// Commands are named by serial numbers, which start at one.
#[derive(Default)]
struct Order {
    /// Those that have not ended.
    live: BTreeMap<u64, Handle<Event>>,
    latest: u64,
    /// The latest that waits for all before it, so that waiting for it is waiting for them.
    join: u64,
    /// The latest that all after it wait for.
    barrier: u64,
}

impl Commands for Mutex<Order> {
    fn finish(&self) {
        let order = lock(self);
        let last = order.live.range(order.join..);
        let last: WaitList = last.map(|(_, event)| event.clone()).collect();
        drop(order);
        for event in &last {
            // A command's failure is for its event to tell.
            let _ = Event::wait(event);
        }
    }
}

pub type WaitList = SmallVec<[Handle<Event>; 2]>;
/// It gives its time, if a device has taken that.
type Work = Box<dyn FnOnce() -> Status<Option<Duration>> + Send>;

pub struct Command {
    kind: cl_command_type,
    work: Option<Work>,
    is_brief: bool,
}

impl Command {
    /// One that only has its place in the queue.
    pub fn empty(kind: cl_command_type) -> Command {
        Command {
            kind,
            work: None,
            is_brief: true,
        }
    }

    /// `work` owns all that it needs. If it is brief, it must never wait for the host.
    pub fn new(
        kind: cl_command_type,
        is_brief: bool,
        work: impl FnOnce() + Send + 'static,
    ) -> Command {
        let command = Command::fallible(kind, || {
            work();
            Ok(None)
        });
        command.brief_if(is_brief)
    }

    pub(crate) fn brief_if(self, is_brief: bool) -> Command {
        Command { is_brief, ..self }
    }

    /// It is not brief, and its error becomes its event's status. It may give the device's time for it.
    pub fn fallible(
        kind: cl_command_type,
        work: impl FnOnce() -> Status<Option<Duration>> + Send + 'static,
    ) -> Command {
        Command {
            kind,
            work: Some(Box::new(work)),
            is_brief: false,
        }
    }
}

fn check_flags(flags: u64) -> Status {
    let is_on_device = flags & CL_QUEUE_ON_DEVICE != 0;
    let is_valid = flags < 2 * CL_QUEUE_ON_DEVICE_DEFAULT
        && (is_on_device || flags & CL_QUEUE_ON_DEVICE_DEFAULT == 0)
        && (!is_on_device || flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0);
    require(is_valid, CL_INVALID_VALUE)?;
    require(flags & !HOST_PROPERTIES == 0, CL_INVALID_QUEUE_PROPERTIES)
}

impl Queue {
    pub(crate) fn new(
        context: Handle<Context>,
        device: Handle<Device>,
        flags: u64,
        properties: Properties,
    ) -> Status<Handle<Queue>> {
        require(context.has(&device), CL_INVALID_DEVICE)?;
        let [listed, size] =
            properties.values([CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE], CL_INVALID_VALUE)?;
        let flags = listed.unwrap_or(flags);
        check_flags(flags)?;
        // Only a queue on the device has one.
        require(size.is_none(), CL_INVALID_VALUE)?;
        let order = Arc::<Mutex<Order>>::default();
        context.add_queue(Arc::<Mutex<Order>>::downgrade(&order));
        Ok(Handle::new(Queue {
            order,
            context,
            device,
            flags: flags.into(),
            properties,
        }))
    }

    pub fn context(&self) -> cl_context {
        self.context.raw()
    }

    pub fn device(&self) -> cl_device_id {
        self.device.raw()
    }

    pub fn compute_units(&self) -> usize {
        self.device.units
    }

    fn has(&self, flag: u64) -> bool {
        self.flags.load(Ordering::Relaxed) & flag != 0
    }

    fn is_in_order(&self) -> bool {
        !self.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    /// OpenCL 1.0's way to change a queue. Gives the flags that it had.
    pub(crate) fn change(&self, flags: u64, is_set: bool) -> Status<u64> {
        require(flags & !HOST_PROPERTIES == 0, CL_INVALID_VALUE)?;
        self.finish();
        Ok(match is_set {
            true => self.flags.fetch_or(flags, Ordering::Relaxed),
            false => self.flags.fetch_and(!flags, Ordering::Relaxed),
        })
    }

    /// # Safety
    /// `events` is null, or points to `count` handles that are null or alive.
    #[allow(unsafe_code)]
    pub unsafe fn wait_list(&self, count: u32, events: *const cl_event) -> Status<WaitList> {
        // SAFETY: the caller says so.
        let events = unsafe { list(count, events, CL_INVALID_EVENT_WAIT_LIST) }?.iter();
        let events = events.map(|&raw| {
            // SAFETY: as above.
            let event = unsafe { Handle::<Event>::of(raw) }.or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
            require(*event.context() == self.context, CL_INVALID_CONTEXT).map(|()| event)
        });
        events.collect()
    }

    /// The command may have ended by the time that this returns.
    pub fn enqueue(
        this: &Handle<Queue>,
        command: Command,
        after: &[Handle<Event>],
    ) -> Handle<Event> {
        let is_in_order = this.is_in_order();
        let is_barrier = is_in_order || command.kind == CL_COMMAND_BARRIER;
        let is_join = is_in_order
            || (after.is_empty() && matches!(command.kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER));
        let mut order = lock(&this.order);
        let serial = order.latest + 1;
        let event = Event::of_command(this, serial, command.kind, command.work);
        let earlier = match is_join {
            true => order.live.range(order.join..),
            false => order.live.range(order.barrier..=order.barrier),
        };
        earlier.for_each(|(_, earlier)| earlier.precede(&event, false));
        order.live.insert(serial, event.clone());
        order.latest = serial;
        if is_join {
            order.join = serial;
        }
        if is_barrier {
            order.barrier = serial;
        }
        drop(order);
        after
            .iter()
            .for_each(|earlier| earlier.precede(&event, true));
        Event::submit(&event, command.is_brief);
        event
    }

    /// Runs a brief command with no more ado, unless it has anything to wait for. Gives its event
    /// if that is wanted. `work` must make no call of OpenCL.
    pub fn run_now(
        this: &Handle<Queue>,
        kind: cl_command_type,
        after: &[Handle<Event>],
        wants_event: bool,
        work: impl FnOnce(),
    ) -> Option<Option<Handle<Event>>> {
        let order = lock(&this.order);
        if !order.live.is_empty() || !after.iter().all(|event| event.is_complete()) {
            return None;
        }
        let event = wants_event.then(|| Event::of_command(this, 0, kind, None));
        match &event {
            Some(event) => event.run_unseen(work),
            None => work(),
        }
        Some(event)
    }

    /// Waits for every command so far.
    pub fn finish(&self) {
        self.order.finish();
    }

    /// A new queue on the same device, which runs its commands in order.
    pub fn sibling(&self) -> Status<Handle<Queue>> {
        let (context, device) = (self.context.clone(), self.device.clone());
        Queue::new(context, device, 0, Properties::default())
    }

    /// An event that has failed, so that no command which waits for it runs.
    pub fn failed_event(&self) -> Status<Handle<Event>> {
        let event = Event::of_user(self.context.clone());
        event.set_user_status(CL_INVALID_OPERATION).map(|()| event)
    }

    fn oldest(&self) -> Option<Handle<Event>> {
        lock(&self.order).live.values().next().cloned()
    }

    fn forget(&self, serial: u64) {
        // Its callers hold the event, so nothing ends under the lock.
        lock(&self.order).live.remove(&serial);
    }

    pub(crate) fn info(this: &Handle<Queue>, name: u32) -> Status<Info> {
        Ok(match name {
            CL_QUEUE_CONTEXT => Info::of(this.context()),
            CL_QUEUE_DEVICE => Info::of(this.device()),
            CL_QUEUE_REFERENCE_COUNT => Info::of(this.handed_out()),
            CL_QUEUE_PROPERTIES => Info::of(this.flags.load(Ordering::Relaxed)),
            CL_QUEUE_PROPERTIES_ARRAY => Info::list(this.properties.words()),
            CL_QUEUE_DEVICE_DEFAULT => Info::of(0usize),
            CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
