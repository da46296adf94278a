//! The runtime's view of a driver's queue, from its first launch until it is released and idle.
//!
//! The report needs the driver's times for kernels, so queues may be made with profiling on. A
//! program that did not ask for that is not shown it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use kiln_icd::ask;
use kiln_icd::boundary::{Properties, Status, require, try_create};
use kiln_icd::info::Info;
use kiln_icd::sys::*;
use kiln_programs::{ContextRecord, wants_times};
use kiln_runtime::Queue;
use kiln_runtime::cl::ClQueue;

use crate::commands::Tail;
use crate::contexts;
use crate::devices::{self, DEVICE_ENQUEUE};
use crate::table::Table;

static QUEUES: Table<Arc<QueueRecord>> = Table::new();
/// The queues that profile only for the report, each with the list of properties that the program
/// gave. A released queue's entry stays until its handle is used again.
static PROFILED_IN_SECRET: Table<Vec<u64>> = Table::new();

pub struct QueueRecord {
    pub queue: Queue,
    _context: Arc<ContextRecord>,
    /// The [`ContextRecord::lineage`] of its device.
    pub devices: Vec<usize>,
    pub tail: Mutex<Tail>,
    is_released: AtomicBool,
}

impl QueueRecord {
    /// # Safety
    /// `handle` is null or a live OpenCL object.
    pub unsafe fn of(handle: cl_command_queue) -> Status<Arc<QueueRecord>> {
        if let Some(record) = QUEUES.get(handle) {
            return Ok(record);
        }
        // SAFETY: the driver checks the handle, and a live queue keeps its context alive.
        let (context, device, on_device, raw) = unsafe {
            let field = |name| ask!(clGetCommandQueueInfo(handle, name))?.first();
            let context = contexts::record_of(field(CL_QUEUE_CONTEXT)?)?;
            let device = field(CL_QUEUE_DEVICE)?;
            let on_device = context.for_queue(device)?;
            (context, device, on_device, ClQueue::retain(handle)?)
        };
        let record = Arc::new(QueueRecord {
            queue: Queue::wrap(&on_device, raw),
            devices: context.lineage(device).collect(),
            _context: context,
            tail: Mutex::default(),
            is_released: AtomicBool::new(false),
        });
        Ok(QUEUES.get_or_insert(handle, &record))
    }
}

/// `work` lets go of launches, after which the records of released queues may go too.
pub fn visit_all(work: impl Fn(&QueueRecord)) {
    QUEUES.all().into_iter().for_each(|record| work(&record));
    forget_released();
}

/// As [`visit_all`], for one queue.
pub fn visit(handle: cl_command_queue, work: impl FnOnce(&QueueRecord)) {
    if let Some(record) = QUEUES.get(handle) {
        work(&record);
    }
    forget_released();
}

/// Any other reference is a thread's that may be about to launch, or that will look again.
fn is_idle(record: &Arc<QueueRecord>) -> bool {
    Arc::strong_count(record) == 1 && record.queue.in_flight().is_empty()
}

fn forget_released() {
    QUEUES.remove_all(|record| record.is_released.load(Ordering::Relaxed) && is_idle(record));
}

/// The next launch makes a new record.
pub fn forget_idle() {
    QUEUES.remove_all(is_idle);
}

/// The program is about to release the queue.
pub fn let_go(handle: cl_command_queue) {
    visit(handle, |record| {
        record.is_released.store(true, Ordering::Relaxed);
        // The driver might flush only for the last reference, which is the record's. A failure
        // shows in the commands' events.
        let _ = record.queue.flush();
    });
}

/// `clCreateCommandQueue`, which `create` calls with the properties.
///
/// # Safety
/// The context is null or a live OpenCL object.
pub unsafe fn create(
    (context, device): (cl_context, cl_device_id),
    properties: u64,
    create: impl FnOnce(u64, *mut cl_int) -> cl_command_queue,
) -> Status<cl_command_queue> {
    // SAFETY: the caller says so.
    let wanted = unsafe { with_profiling(context, device, properties) };
    let queue = try_create(|code| create(wanted, code))?;
    Ok(remember(queue, (wanted != properties).then(Vec::new)))
}

/// `clCreateCommandQueueWithProperties`, which `create` calls with the list.
///
/// # Safety
/// `list` is null, or pairs of a name and a value that end with a zero. As for [`create`] too.
pub unsafe fn create_with_list(
    (context, device): (cl_context, cl_device_id),
    list: *const u64,
    create: impl FnOnce(*const u64, *mut cl_int) -> cl_command_queue,
) -> Status<cl_command_queue> {
    // SAFETY: the caller says so.
    let given = unsafe { Properties::read(list) };
    let mut pairs = given.pairs().to_vec();
    let name = u64::from(CL_QUEUE_PROPERTIES);
    let position = pairs.iter().position(|pair| pair[0] == name);
    let properties = position.map_or(0, |position| pairs.remove(position)[1]);
    // A bit that names nothing is another error, which the driver gives.
    let is_on_device =
        properties & CL_QUEUE_ON_DEVICE != 0 && properties < 2 * CL_QUEUE_ON_DEVICE_DEFAULT;
    require(
        !(is_on_device && devices::refuses(device, DEVICE_ENQUEUE)),
        CL_INVALID_QUEUE_PROPERTIES,
    )?;
    // SAFETY: the caller says so.
    let wanted = unsafe { with_profiling(context, device, properties) };
    if wanted == properties {
        return Ok(remember(try_create(|code| create(list, code))?, None));
    }
    pairs.push([name, wanted]);
    let queue = try_create(|code| create([pairs.as_flattened(), &[0]].concat().as_ptr(), code))?;
    Ok(remember(queue, Some(given.words().to_vec())))
}

/// # Safety
/// As for [`create`].
unsafe fn with_profiling(context: cl_context, device: cl_device_id, properties: u64) -> u64 {
    // SAFETY: the caller says so. What is wrong with either is for the driver to tell.
    let found = unsafe { contexts::record_of(context).and_then(|it| it.for_queue(device)) };
    match found.is_ok_and(|it| wants_times(it.device())) && properties & CL_QUEUE_ON_DEVICE == 0 {
        true => properties | CL_QUEUE_PROFILING_ENABLE,
        false => properties,
    }
}

fn remember(queue: cl_command_queue, secret: Option<Vec<u64>>) -> cl_command_queue {
    match secret {
        Some(given) => PROFILED_IN_SECRET.insert(queue, given),
        None => PROFILED_IN_SECRET.remove(queue),
    };
    queue
}

pub fn is_profiled_in_secret(queue: cl_command_queue) -> bool {
    PROFILED_IN_SECRET.get(queue).is_some()
}

/// # Safety
/// `queue` is null or a live OpenCL object.
pub unsafe fn info(queue: cl_command_queue, name: u32) -> Status<Info> {
    // SAFETY: the driver checks the handle.
    let info = match unsafe { ask!(clGetCommandQueueInfo(queue, name)) } {
        // Intel's runtime answers so if there is none.
        Err(CL_INVALID_VALUE) if name == CL_QUEUE_DEVICE_DEFAULT => Info::of(0usize),
        answer => answer?,
    };
    Ok(match (name, PROFILED_IN_SECRET.get(queue)) {
        (CL_QUEUE_PROPERTIES, Some(_)) => {
            Info::of(info.first::<u64>()? & !CL_QUEUE_PROFILING_ENABLE)
        }
        (CL_QUEUE_PROPERTIES_ARRAY, Some(given)) => Info::list(&given),
        _ => info,
    })
}
