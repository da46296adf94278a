//! The calls of `cl_khr_command_buffer`.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_icd::boundary::*;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_icd::{ask_for, driver, extension_functions};
use kiln_platform::{Memory, Queue};
use kiln_programs::{Kernel, Sizes};

use crate::command_buffer::{Call, CommandBuffer};
use crate::launches::launch;

type Buffer = cl_command_buffer_khr;
type Numbers = *const usize;

/// The call that enqueues a command, given the arguments between its queue and its wait list.
macro_rules! later {
    ($name:ident($($arg:expr),* $(,)?)) => {
        Box::new(move |queue, count, after| {
            driver!($name(queue, $($arg,)* count, after, ptr::null_mut()))
        })
    };
}

/// The plain calls, and then those that record, each with only the arguments that are its own.
macro_rules! calls {
    ({$($plain:tt)*} $(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) => $call:expr;)*) => {
        extension_functions! {
            $($plain)*
            $(fn $name(
                buffer: Buffer, queue: cl_command_queue, properties: *const u64, $($arg: $ty,)*
                count: u32, after: *const u32, point: *mut u32, mutable: *mut Value,
            ) -> cl_int
            => status(|| {
                let buffer = Handle::<CommandBuffer>::of(buffer)?;
                require(queue.is_null(), CL_INVALID_COMMAND_QUEUE)?;
                require(mutable.is_null(), CL_INVALID_VALUE)?;
                Properties::read(properties).values([], CL_INVALID_VALUE)?;
                let after = list(count, after, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?;
                put(point, buffer.record(after, || -> Status<Call> { Ok($call) })?);
                Ok(())
            });)*
        }
    };
}

calls! {
    {
        fn clCreateCommandBufferKHR(
            count: u32, queues: *const cl_command_queue, properties: *const u64, code: Code,
        ) -> Buffer
        => created(code, || {
            let queue = only_queue(count, queues)?.ok_or(CL_INVALID_VALUE)?;
            CommandBuffer::new(queue, Properties::read(properties)).map(Handle::hand_out)
        });

        fn clRetainCommandBufferKHR(buffer: Buffer) -> cl_int
        => Handle::<CommandBuffer>::retain(buffer);

        fn clReleaseCommandBufferKHR(buffer: Buffer) -> cl_int
        => Handle::<CommandBuffer>::release(buffer);

        fn clFinalizeCommandBufferKHR(buffer: Buffer) -> cl_int
        => status(|| Handle::<CommandBuffer>::of(buffer)?.finalize());

        fn clGetCommandBufferInfoKHR(
            buffer: Buffer, name: u32, size: usize, value: Value, size_ret: *mut usize,
        ) -> cl_int
        => status(|| CommandBuffer::info(&Handle::of(buffer)?, name)?.write(size, value, size_ret));

        fn clEnqueueCommandBufferKHR(
            queue_count: u32, queues: *const cl_command_queue, buffer: Buffer, count: u32,
            after: *const cl_event, event: *mut cl_event,
        ) -> cl_int
        => status(|| {
            let buffer = Handle::<CommandBuffer>::of(buffer)?;
            let queue = buffer.target(only_queue(queue_count, queues)?)?;
            let enqueued = buffer.enqueue(&queue, &queue.wait_list(count, after)?)?;
            if !event.is_null() {
                put(event, enqueued.hand_out());
            }
            Ok(())
        });
    }

    fn clCommandBarrierWithWaitListKHR() => Box::new(|_, _, _| CL_SUCCESS);

    fn clCommandNDRangeKernelKHR(
        kernel: cl_kernel, dimensions: u32, offset: Numbers, global: Numbers, local: Numbers,
    ) => {
        let kernel = Handle::<Kernel>::of(kernel)?.duplicate();
        require(matches!(dimensions, 1..=3), CL_INVALID_WORK_DIMENSION)?;
        let sizes = [offset, global, local].map(|sizes| Kept::new(sizes, dimensions as usize));
        // If an argument is missing, the launch says so, after what it checks first.
        let arguments = kernel.hold_arguments();
        Box::new(move |queue, count, after| status(|| {
            let _held = &arguments;
            let sizes = Sizes::of_range(dimensions, sizes.each_ref().map(Kept::get));
            launch(queue, kernel.raw(), sizes, count, after, ptr::null_mut())
        }))
    };

    fn clCommandCopyBufferKHR(
        from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize, size: usize,
    ) => {
        let (from, to) = (memory(from)?, memory(to)?);
        later!(clEnqueueCopyBuffer(from.raw(), to.raw(), from_offset, to_offset, size))
    };

    fn clCommandCopyBufferRectKHR(
        from: cl_mem, to: cl_mem, from_origin: Numbers, to_origin: Numbers, region: Numbers,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize,
    ) => {
        let (from, to) = (memory(from)?, memory(to)?);
        let [from_origin, to_origin, region] = triples([from_origin, to_origin, region]);
        later!(clEnqueueCopyBufferRect(
            from.raw(), to.raw(), from_origin.get(), to_origin.get(), region.get(), from_row,
            from_slice, to_row, to_slice,
        ))
    };

    fn clCommandCopyBufferToImageKHR(
        from: cl_mem, to: cl_mem, offset: usize, origin: Numbers, region: Numbers,
    ) => {
        let (from, to, [origin, region]) = (memory(from)?, memory(to)?, triples([origin, region]));
        later!(clEnqueueCopyBufferToImage(from.raw(), to.raw(), offset, origin.get(), region.get()))
    };

    fn clCommandCopyImageToBufferKHR(
        from: cl_mem, to: cl_mem, origin: Numbers, region: Numbers, offset: usize,
    ) => {
        let (from, to, [origin, region]) = (memory(from)?, memory(to)?, triples([origin, region]));
        later!(clEnqueueCopyImageToBuffer(from.raw(), to.raw(), origin.get(), region.get(), offset))
    };

    fn clCommandCopyImageKHR(
        from: cl_mem, to: cl_mem, from_origin: Numbers, to_origin: Numbers, region: Numbers,
    ) => {
        let (from, to) = (memory(from)?, memory(to)?);
        let [from_origin, to_origin, region] = triples([from_origin, to_origin, region]);
        later!(clEnqueueCopyImage(
            from.raw(), to.raw(), from_origin.get(), to_origin.get(), region.get(),
        ))
    };

    fn clCommandFillBufferKHR(
        to: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize,
    ) => {
        let (to, pattern) = (memory(to)?, keep_pattern(pattern, pattern_size)?);
        later!(clEnqueueFillBuffer(to.raw(), pattern.get().cast(), pattern_size, offset, size))
    };

    fn clCommandFillImageKHR(to: cl_mem, colour: *const c_void, origin: Numbers, region: Numbers)
    => {
        let [order, _]: [u32; 2] = ask_for!(clGetImageInfo(to, CL_IMAGE_FORMAT))?;
        let colour = keep_pattern(colour, if order == CL_DEPTH { 4 } else { 16 })?;
        let (to, [origin, region]) = (memory(to)?, triples([origin, region]));
        later!(clEnqueueFillImage(to.raw(), colour.get().cast(), origin.get(), region.get()))
    };

    fn clCommandSVMMemcpyKHR(to: Value, from: *const c_void, size: usize) => {
        let (to, from) = (to.expose_provenance(), from.expose_provenance());
        later!(clEnqueueSVMMemcpy(CL_FALSE, to as _, from as _, size))
    };

    fn clCommandSVMMemFillKHR(to: Value, pattern: *const c_void, pattern_size: usize, size: usize)
    => {
        let (to, pattern) = (to.expose_provenance(), keep_pattern(pattern, pattern_size)?);
        later!(clEnqueueSVMMemFill(to as _, pattern.get().cast(), pattern_size, size))
    };
}

/// A copy of a list that may be null.
struct Kept<T>(Option<Vec<T>>);

impl<T: Clone> Kept<T> {
    /// # Safety
    /// `items` is null or points to `count` items.
    unsafe fn new(items: *const T, count: usize) -> Kept<T> {
        // SAFETY: the caller says so.
        Kept(unsafe { optional_slice(items, count) }.map(Vec::from))
    }

    fn get(&self) -> *const T {
        self.0.as_ref().map_or(ptr::null(), Vec::as_ptr)
    }
}

/// # Safety
/// Each is null or points to three numbers.
unsafe fn triples<const N: usize>(all: [Numbers; N]) -> [Kept<usize>; N] {
    // SAFETY: the caller says so.
    all.map(|numbers| unsafe { Kept::new(numbers, 3) })
}

/// # Safety
/// `pattern` is null or points to `size` bytes.
unsafe fn keep_pattern(pattern: *const c_void, size: usize) -> Status<Kept<u8>> {
    require(size <= size_of::<[cl_long; 16]>(), CL_INVALID_VALUE)?;
    // SAFETY: the caller says so.
    Ok(unsafe { Kept::new(pattern.cast(), size) })
}

/// # Safety
/// `raw` is null or a live OpenCL object.
unsafe fn memory(raw: cl_mem) -> Status<Handle<Memory>> {
    // SAFETY: the caller says so.
    unsafe { Handle::of(raw) }
}

/// Several queues take a further extension.
///
/// # Safety
/// `queues` is null, or points to `count` handles that are null or alive.
unsafe fn only_queue(count: u32, queues: *const cl_command_queue) -> Status<Option<Handle<Queue>>> {
    require(count <= 1, CL_INVALID_VALUE)?;
    // SAFETY: the caller says so.
    unsafe {
        let queue = list(count, queues, CL_INVALID_VALUE)?.first();
        queue.map(|&queue| Handle::of(queue)).transpose()
    }
}
