//! The commands on buffers.

use std::ffi::c_void;

use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::sys::*;

use super::{After, Out};
use crate::commands::{Call, check_migration_flags, triple};
use crate::memory::Memory;
use crate::transfer::{Pattern, Place, Size, Transfer};

entry_points! {
    fn clEnqueueReadBuffer(
        queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, offset: usize, size: usize,
        host: Value, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        exchange_bytes(call, (CL_COMMAND_READ_BUFFER, CL_MAP_READ), buffer, [offset, size], host)
    });

    fn clEnqueueWriteBuffer(
        queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, offset: usize, size: usize,
        host: *const c_void, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        exchange_bytes(call, (CL_COMMAND_WRITE_BUFFER, CL_MAP_WRITE), buffer, [offset, size], host)
    });

    fn clEnqueueReadBufferRect(
        queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, origin: *const usize,
        host_origin: *const usize, region: *const usize, row: usize, slice: usize,
        host_row: usize, host_slice: usize, host: Value, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| exchange_rectangle(
        Call::new(queue, count, after, event)?.blocking(blocks),
        (CL_COMMAND_READ_BUFFER_RECT, CL_MAP_READ),
        (buffer, Rectangle { origin, pitches: [row, slice] }),
        (host, Rectangle { origin: host_origin, pitches: [host_row, host_slice] }),
        region,
    ));

    fn clEnqueueWriteBufferRect(
        queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, origin: *const usize,
        host_origin: *const usize, region: *const usize, row: usize, slice: usize,
        host_row: usize, host_slice: usize, host: *const c_void, count: u32, after: After,
        event: Out,
    ) -> cl_int
    => status(|| exchange_rectangle(
        Call::new(queue, count, after, event)?.blocking(blocks),
        (CL_COMMAND_WRITE_BUFFER_RECT, CL_MAP_WRITE),
        (buffer, Rectangle { origin, pitches: [row, slice] }),
        (host, Rectangle { origin: host_origin, pitches: [host_row, host_slice] }),
        region,
    ));

    fn clEnqueueCopyBuffer(
        queue: cl_command_queue, from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize,
        size: usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let (from, to) = (call.buffer(from)?, call.buffer(to)?);
        let places = [from.bytes(from_offset, size)?, to.bytes(to_offset, size)?];
        call.copy(CL_COMMAND_COPY_BUFFER, places, [size, 1, 1], (from, to))
    });

    fn clEnqueueCopyBufferRect(
        queue: cl_command_queue, from: cl_mem, to: cl_mem, from_origin: *const usize,
        to_origin: *const usize, region: *const usize, from_row: usize, from_slice: usize,
        to_row: usize, to_slice: usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let (from, to, size) = (call.buffer(from)?, call.buffer(to)?, triple(region)?);
        let source = Rectangle { origin: from_origin, pitches: [from_row, from_slice] };
        let target = Rectangle { origin: to_origin, pitches: [to_row, to_slice] };
        let places @ [a, b] = [source.in_buffer(&from, size)?, target.in_buffer(&to, size)?];
        let is_alike = a.row_pitch == b.row_pitch || a.slice_pitch == b.slice_pitch;
        require(from != to || is_alike, CL_INVALID_VALUE)?;
        call.copy(CL_COMMAND_COPY_BUFFER_RECT, places, size, (from, to))
    });

    fn clEnqueueFillBuffer(
        queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void, pattern_size: usize,
        offset: usize, size: usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let buffer = call.buffer(buffer)?;
        let pattern = read_pattern(pattern, pattern_size, [offset, size])?;
        if size == 0 && offset <= buffer.size() {
            return call.hold(CL_COMMAND_FILL_BUFFER, buffer);
        }
        let fill = Transfer::fill(pattern, buffer.bytes(offset, size)?, [size, 1, 1]);
        call.transfer(CL_COMMAND_FILL_BUFFER, fill, buffer)
    });

    fn clEnqueueMapBuffer(
        queue: cl_command_queue, buffer: cl_mem, blocks: cl_bool, access: u64, offset: usize,
        size: usize, count: u32, after: After, event: Out, code: Code,
    ) -> Value
    => created(code, || {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        let buffer = call.buffer(buffer)?;
        let part = (buffer.bytes(offset, size)?, [size, 1, 1]);
        call.map(CL_COMMAND_MAP_BUFFER, buffer, access, part)
    });

    fn clEnqueueUnmapMemObject(
        queue: cl_command_queue, memory: cl_mem, mapped: Value, count: u32, after: After,
        event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let memory = call.memory(memory)?;
        call.unmap(memory, mapped.addr())
    });

    fn clEnqueueMigrateMemObjects(
        queue: cl_command_queue, length: u32, objects: *const cl_mem, flags: u64, count: u32,
        after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        require(length > 0, CL_INVALID_VALUE).and(check_migration_flags(flags))?;
        let objects = list(length, objects, CL_INVALID_VALUE)?.iter();
        let held: Vec<_> = objects.map(|&memory| call.memory(memory)).collect::<Status<_>>()?;
        call.hold(CL_COMMAND_MIGRATE_MEM_OBJECTS, held)
    });
}

/// A fill's pattern, whose size must divide its offset and its own size.
///
/// # Safety
/// `pattern` is null or points to `size` bytes.
pub unsafe fn read_pattern(
    pattern: *const c_void,
    size: usize,
    multiples: [usize; 2],
) -> Status<Pattern> {
    let divides = multiples.iter().all(|number| number.is_multiple_of(size));
    require(divides && size <= size_of::<Pattern>(), CL_INVALID_VALUE)?;
    // SAFETY: the caller says so.
    Pattern::new(unsafe { optional_slice(pattern.cast(), size) }.unwrap_or_default())
}

/// # Safety
/// As for `clEnqueueReadBuffer`.
unsafe fn exchange_bytes(
    call: Call,
    direction: (cl_command_type, cl_map_flags),
    buffer: cl_mem,
    [offset, size]: [usize; 2],
    host: *const c_void,
) -> Status {
    let line = [size, 1, 1];
    // SAFETY: the caller says so.
    unsafe {
        let buffer = call.buffer(buffer)?;
        // OpenCL has allowed this since 2.1, and programs pass an empty array's null with it.
        if size == 0 && offset <= buffer.size() {
            return call.hold(direction.0, buffer);
        }
        let own = buffer.bytes(offset, size)?;
        let host = Place::packed(host.expose_provenance(), line).part_of_host([0; 3], line)?;
        call.exchange(direction, buffer, [own, host], line)
    }
}

/// One side of a command on rectangles, as the program gave it.
struct Rectangle {
    origin: *const usize,
    pitches: [usize; 2],
}

impl Rectangle {
    /// The place of the whole that starts at `address`, and the origin in it.
    ///
    /// # Safety
    /// The origin is null or points to three numbers.
    unsafe fn at(&self, address: usize, size: Size) -> Status<(Place, [usize; 3])> {
        require(!size.contains(&0), CL_INVALID_VALUE)?;
        let whole = Place::pitched(address, size, self.pitches)?;
        require(
            whole.slice_pitch.is_multiple_of(whole.row_pitch),
            CL_INVALID_VALUE,
        )?;
        // SAFETY: the caller says so.
        Ok((whole, unsafe { triple(self.origin) }?))
    }

    /// # Safety
    /// As for [`Rectangle::at`].
    unsafe fn in_buffer(&self, buffer: &Memory, size: Size) -> Status<Place> {
        // SAFETY: the caller says so.
        let (whole, origin) = unsafe { self.at(buffer.address(), size) }?;
        whole.part(origin, size, buffer.size())
    }
}

/// # Safety
/// As for `clEnqueueReadBufferRect`.
unsafe fn exchange_rectangle(
    call: Call,
    direction: (cl_command_type, cl_map_flags),
    (buffer, in_buffer): (cl_mem, Rectangle),
    (host, in_host): (*const c_void, Rectangle),
    region: *const usize,
) -> Status {
    // SAFETY: the caller says so.
    unsafe {
        let (buffer, size) = (call.buffer(buffer)?, triple(region)?);
        let own = in_buffer.in_buffer(&buffer, size)?;
        let (host, origin) = in_host.at(host.expose_provenance(), size)?;
        call.exchange(
            direction,
            buffer,
            [own, host.part_of_host(origin, size)?],
            size,
        )
    }
}
