//! The calls of `cl_intel_unified_shared_memory`.

use std::ffi::c_void;

use kiln_icd::boundary::*;
use kiln_icd::extension_functions;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use super::svm::{bytes, copy, fill};
use super::{After, Out};
use crate::commands::{Call, check_migration_flags};
use crate::context::Context;
use crate::queue::Command;
use crate::svm::{allocate_unified, free_unified, unified_info};

extension_functions! {
    fn clHostMemAllocINTEL(
        context: cl_context, properties: *const u64, size: usize, align: u32, code: Code,
    ) -> Value
    => created(code, || {
        let (owners, properties) = ((Handle::of(context)?, None), Properties::read(properties));
        allocate_unified(owners, CL_MEM_TYPE_HOST_INTEL, properties, size, align as usize)
    });

    fn clDeviceMemAllocINTEL(
        context: cl_context, device: cl_device_id, properties: *const u64, size: usize, align: u32,
        code: Code,
    ) -> Value
    => created(code, || {
        let owners = (Handle::of(context)?, Some(Handle::of(device)?));
        let properties = Properties::read(properties);
        allocate_unified(owners, CL_MEM_TYPE_DEVICE_INTEL, properties, size, align as usize)
    });

    fn clSharedMemAllocINTEL(
        context: cl_context, device: cl_device_id, properties: *const u64, size: usize, align: u32,
        code: Code,
    ) -> Value
    => created(code, || {
        let context = Handle::of(context)?;
        let device = (!device.is_null()).then(|| Handle::of(device)).transpose()?;
        let (owners, properties) = ((context, device), Properties::read(properties));
        allocate_unified(owners, CL_MEM_TYPE_SHARED_INTEL, properties, size, align as usize)
    });

    fn clMemFreeINTEL(context: cl_context, pointer: Value) -> cl_int
    => status(|| free_unified(&Handle::of(context)?, pointer.addr(), || {}));

    // A kernel may find the pointer in memory, so any command may be using it.
    fn clMemBlockingFreeINTEL(context: cl_context, pointer: Value) -> cl_int
    => status(|| {
        let context = Handle::<Context>::of(context)?;
        free_unified(&context, pointer.addr(), || context.finish())
    });

    fn clGetMemAllocInfoINTEL(
        context: cl_context, pointer: *const c_void, name: u32, size: usize, value: Value,
        size_ret: *mut usize,
    ) -> cl_int
    => status(|| {
        unified_info(&Handle::of(context)?, pointer.addr(), name)?.write(size, value, size_ret)
    });

    fn clEnqueueMemcpyINTEL(
        queue: cl_command_queue, blocks: cl_bool, to: Value, from: *const c_void, size: usize,
        count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        copy(call, CL_COMMAND_MEMCPY_INTEL, [from, to], size)
    });

    fn clEnqueueMemFillINTEL(
        queue: cl_command_queue, to: Value, pattern: *const c_void, pattern_size: usize,
        size: usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        fill(call, CL_COMMAND_MEMFILL_INTEL, (to, size), (pattern, pattern_size))
    });

    fn clEnqueueMemsetINTEL(
        queue: cl_command_queue, to: Value, value: cl_int, size: usize, count: u32, after: After,
        event: Out,
    ) -> cl_int
    => {
        let byte = value as u8;
        clEnqueueMemFillINTEL(queue, to, (&raw const byte).cast(), 1, size, count, after, event)
    };

    fn clEnqueueMigrateMemINTEL(
        queue: cl_command_queue, pointer: *const c_void, size: usize, flags: u64, count: u32,
        after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        bytes(pointer, size.max(1)).and(check_migration_flags(flags))?;
        call.enqueue(Command::empty(CL_COMMAND_MIGRATEMEM_INTEL))
    });

    fn clEnqueueMemAdviseINTEL(
        queue: cl_command_queue, pointer: *const c_void, size: usize, _advice: u32, count: u32,
        after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        bytes(pointer, size.max(1))?;
        call.enqueue(Command::empty(CL_COMMAND_MEMADVISE_INTEL))
    });
}
