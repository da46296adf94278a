//! The runtime's view of a driver's queue, from its first launch until it is released and idle.
//!
//! The report needs the driver's times for kernels, so queues are made with profiling on. A
//! program that did not ask for that is not shown it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use kiln_runtime::Queue;
use kiln_runtime::opencl3::command_queue::CommandQueue;
use opencl_sys::*;

use crate::boundary::{Status, checked, try_create};
use crate::commands::Tail;
use crate::contexts::ContextRecord;
use crate::info::{Info, ask};
use crate::loader::driver;
use crate::report;
use crate::table::Table;

static QUEUES: Table<Arc<QueueRecord>> = Table::new();
/// The queues that profile only for the report, each with the list of properties that the program
/// gave. A released queue's entry stays until its handle is used again.
static PROFILED_IN_SECRET: Table<Vec<u64>> = Table::new();

pub struct QueueRecord {
    pub queue: Queue,
    pub context: Arc<ContextRecord>,
    /// An index into the context's devices.
    pub device: usize,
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
        let (context, device) = unsafe {
            let field = |name| ask!(clGetCommandQueueInfo(handle, name))?.first();
            let context = ContextRecord::of(field(CL_QUEUE_CONTEXT)?)?;
            let device = context.index_of(field(CL_QUEUE_DEVICE)?)?;
            checked(driver!(clRetainCommandQueue(handle)))?;
            (context, device)
        };
        let record = Arc::new(QueueRecord {
            queue: Queue::wrap(&context.devices[device], CommandQueue::new(handle, 3)),
            context,
            device,
            tail: Mutex::default(),
            is_released: AtomicBool::new(false),
        });
        Ok(QUEUES.get_or_insert(handle, &record))
    }
}

/// Lets go of what finished launches hold, so that the program's objects end when it expects.
pub fn sweep() {
    for record in QUEUES.all() {
        if record.queue.release_finished() && record.is_released.load(Ordering::Relaxed) {
            // Any other reference is a thread's that may be about to launch.
            let is_unused = |kept: &Arc<_>| Arc::strong_count(kept) == 2;
            QUEUES.remove_if(record.queue.raw().get(), is_unused);
        }
    }
}

/// The program is about to release the queue.
pub fn let_go(handle: cl_command_queue) {
    if let Some(record) = QUEUES.get(handle) {
        record.is_released.store(true, Ordering::Relaxed);
        // The driver might flush only for the last reference, which is the record's. A failure
        // shows in the commands' events.
        let _ = record.queue.raw().flush();
    }
    sweep();
}

/// `clCreateCommandQueue`, which `create` calls with the properties.
pub fn create(
    properties: u64,
    create: impl FnOnce(u64, *mut cl_int) -> cl_command_queue,
) -> Status<cl_command_queue> {
    let wanted = with_profiling(properties);
    let queue = try_create(|code| create(wanted, code))?;
    Ok(remember(queue, (wanted != properties).then(Vec::new)))
}

/// `clCreateCommandQueueWithProperties`, which `create` calls with the list.
///
/// # Safety
/// `list` is null, or pairs of a name and a value that end with a zero.
pub unsafe fn create_with_list(
    list: *const u64,
    create: impl FnOnce(*const u64, *mut cl_int) -> cl_command_queue,
) -> Status<cl_command_queue> {
    let mut pairs: Vec<[u64; 2]> = Vec::new();
    // SAFETY: the caller says so.
    unsafe {
        while !list.is_null() && *list.add(2 * pairs.len()) != 0 {
            pairs.push(*list.cast::<[u64; 2]>().add(pairs.len()));
        }
    }
    let ended = |pairs: &[[u64; 2]]| [pairs.as_flattened(), &[0]].concat();
    let given = if list.is_null() {
        Vec::new()
    } else {
        ended(&pairs)
    };
    let name = u64::from(CL_QUEUE_PROPERTIES);
    let position = pairs.iter().position(|pair| pair[0] == name);
    let properties = position.map_or(0, |position| pairs.remove(position)[1]);
    if with_profiling(properties) == properties {
        return Ok(remember(try_create(|code| create(list, code))?, None));
    }
    pairs.push([name, with_profiling(properties)]);
    let queue = try_create(|code| create(ended(&pairs).as_ptr(), code))?;
    Ok(remember(queue, Some(given)))
}

fn with_profiling(properties: u64) -> u64 {
    match report::wants_times() && properties & CL_QUEUE_ON_DEVICE == 0 {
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
    let info = unsafe { ask!(clGetCommandQueueInfo(queue, name)) }?;
    Ok(match (name, PROFILED_IN_SECRET.get(queue)) {
        (CL_QUEUE_PROPERTIES, Some(_)) => {
            Info::of(info.first::<u64>()? & !CL_QUEUE_PROFILING_ENABLE)
        }
        (CL_QUEUE_PROPERTIES_ARRAY, Some(given)) => Info::list(&given),
        _ => info,
    })
}
