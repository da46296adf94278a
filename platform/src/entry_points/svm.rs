//! The calls of shared virtual memory.

use std::ffi::c_void;
use std::ptr;

use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use super::buffer_commands::read_pattern;
use super::{After, Out};
use crate::commands::{Call, check_map_flags, check_migration_flags};
use crate::context::Context;
use crate::queue::Command;
use crate::svm;
use crate::transfer::{Place, Transfer};

entry_points! {
    fn clSVMAlloc(context: cl_context, flags: u64, size: usize, align: u32) -> Value
    => created(ptr::null_mut(), || {
        let context = Handle::<Context>::of(context)?;
        svm::allocate(&context, flags, size, align as usize).ok_or(CL_INVALID_VALUE)
    });

    fn clSVMFree(context: cl_context, pointer: Value) -> ()
    => _ = inside(|| Handle::<Context>::of(context).map(|_| svm::free(pointer.addr())));

    fn clEnqueueSVMFree(
        queue: cl_command_queue, length: u32, pointers: *mut Value,
        free: Option<unsafe extern "C" fn(cl_command_queue, u32, *mut Value, Value)>, data: Value,
        count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let mut addresses = list(length, pointers.cast::<usize>(), CL_INVALID_VALUE)?.to_vec();
        let (queue, data) = (call.queue.clone(), data.expose_provenance());
        call.enqueue(Command::new(CL_COMMAND_SVM_FREE, free.is_none(), move || match free {
            Some(free) => {
                let data = ptr::with_exposed_provenance_mut(data);
                free(queue.raw(), length, addresses.as_mut_ptr().cast(), data)
            }
            None => addresses.into_iter().for_each(svm::free),
        }))
    });

    fn clEnqueueSVMMemcpy(
        queue: cl_command_queue, blocks: cl_bool, to: Value, from: *const c_void, size: usize,
        count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        copy(call, CL_COMMAND_SVM_MEMCPY, [from, to], size)
    });

    fn clEnqueueSVMMemFill(
        queue: cl_command_queue, to: Value, pattern: *const c_void, pattern_size: usize,
        size: usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        fill(call, CL_COMMAND_SVM_MEMFILL, (to, size), (pattern, pattern_size))
    });

    fn clEnqueueSVMMap(
        queue: cl_command_queue, blocks: cl_bool, access: u64, pointer: Value, size: usize,
        count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        bytes(pointer, size).and(check_map_flags(access))?;
        call.enqueue(Command::empty(CL_COMMAND_SVM_MAP))
    });

    fn clEnqueueSVMUnmap(
        queue: cl_command_queue, pointer: Value, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        require(!pointer.is_null(), CL_INVALID_VALUE)?;
        call.enqueue(Command::empty(CL_COMMAND_SVM_UNMAP))
    });

    fn clEnqueueSVMMigrateMem(
        queue: cl_command_queue, length: u32, pointers: *mut *const c_void, sizes: *const usize,
        flags: u64, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        require(length > 0, CL_INVALID_VALUE).and(check_migration_flags(flags))?;
        let sizes = optional_slice(sizes, length as usize);
        for (index, &pointer) in list(length, pointers, CL_INVALID_VALUE)?.iter().enumerate() {
            // Zero stands for the whole allocation.
            bytes(pointer, sizes.map_or(0, |sizes| sizes[index]).max(1))?;
        }
        call.enqueue(Command::empty(CL_COMMAND_SVM_MIGRATE_MEM))
    });
}

/// # Safety
/// As for `clEnqueueSVMMemcpy`.
pub unsafe fn copy(
    call: Call,
    kind: cl_command_type,
    [from, to]: [*const c_void; 2],
    size: usize,
) -> Status {
    require(call.queue.device.shares_memory(), CL_INVALID_OPERATION)?;
    if size == 0 {
        return call.enqueue(Command::empty(kind));
    }
    let places = [bytes(from, size)?, bytes(to, size)?];
    // SAFETY: the caller says so.
    unsafe { call.copy(kind, places, [size, 1, 1], ()) }
}

/// # Safety
/// As for `clEnqueueSVMMemFill`.
pub unsafe fn fill(
    call: Call,
    kind: cl_command_type,
    (to, size): (Value, usize),
    (pattern, pattern_size): (*const c_void, usize),
) -> Status {
    // SAFETY: the caller says so.
    unsafe {
        require(call.queue.device.shares_memory(), CL_INVALID_OPERATION)?;
        let pattern = read_pattern(pattern, pattern_size, [to.addr(), size])?;
        if size == 0 {
            return call.enqueue(Command::empty(kind));
        }
        let fill = Transfer::fill(pattern, bytes(to, size)?, [size, 1, 1]);
        call.transfer(kind, fill, ())
    }
}

/// At least one. If they start in an allocation of Kiln's, they must end in it.
pub fn bytes(pointer: *const c_void, size: usize) -> Status<Place> {
    let (found, line) = (svm::describe(pointer), [size, 1, 1]);
    let place = Place::packed(found.address, line);
    match found.allocation {
        Some([_, end]) => place.part([0; 3], line, end - found.address),
        None => place.part_of_host([0; 3], line),
    }
}
