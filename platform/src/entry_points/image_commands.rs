//! The commands on images.

use std::ffi::c_void;

use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::sys::*;

use super::{After, Out};
use crate::commands::{Call, triple};
use crate::transfer::{Place, Transfer};

entry_points! {
    fn clEnqueueReadImage(
        queue: cl_command_queue, image: cl_mem, blocks: cl_bool, origin: *const usize,
        region: *const usize, row: usize, slice: usize, host: Value, count: u32, after: After,
        event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        let direction = (CL_COMMAND_READ_IMAGE, CL_MAP_READ);
        exchange_texels(call, direction, image, [origin, region], host, [row, slice])
    });

    fn clEnqueueWriteImage(
        queue: cl_command_queue, image: cl_mem, blocks: cl_bool, origin: *const usize,
        region: *const usize, row: usize, slice: usize, host: *const c_void, count: u32,
        after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        let direction = (CL_COMMAND_WRITE_IMAGE, CL_MAP_WRITE);
        exchange_texels(call, direction, image, [origin, region], host, [row, slice])
    });

    fn clEnqueueCopyImage(
        queue: cl_command_queue, from: cl_mem, to: cl_mem, from_origin: *const usize,
        to_origin: *const usize, region: *const usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let ((from, source), (to, target)) = (call.image(from)?, call.image(to)?);
        require(source.format == target.format, CL_IMAGE_FORMAT_MISMATCH)?;
        let (source, size) = source.part_to_copy(triple(from_origin)?, triple(region)?)?;
        let (target, _) = target.part_to_copy(triple(to_origin)?, triple(region)?)?;
        call.copy(CL_COMMAND_COPY_IMAGE, [source, target], size, (from, to))
    });

    fn clEnqueueCopyImageToBuffer(
        queue: cl_command_queue, image: cl_mem, buffer: cl_mem, origin: *const usize,
        region: *const usize, offset: usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let kind = CL_COMMAND_COPY_IMAGE_TO_BUFFER;
        copy_with_buffer(call, kind, image, [origin, region], buffer, offset)
    });

    fn clEnqueueCopyBufferToImage(
        queue: cl_command_queue, buffer: cl_mem, image: cl_mem, offset: usize,
        origin: *const usize, region: *const usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let kind = CL_COMMAND_COPY_BUFFER_TO_IMAGE;
        copy_with_buffer(call, kind, image, [origin, region], buffer, offset)
    });

    fn clEnqueueFillImage(
        queue: cl_command_queue, image: cl_mem, colour: *const c_void, origin: *const usize,
        region: *const usize, count: u32, after: After, event: Out,
    ) -> cl_int
    => status(|| {
        let call = Call::new(queue, count, after, event)?;
        let (memory, image) = call.image(image)?;
        require(!colour.is_null(), CL_INVALID_VALUE)?;
        let pattern = image.pattern(|index| colour.cast::<u32>().add(index).read_unaligned())?;
        let (place, size) = image.part(triple(origin)?, triple(region)?)?;
        call.transfer(CL_COMMAND_FILL_IMAGE, Transfer::fill(pattern, place, size), memory)
    });

    fn clEnqueueMapImage(
        queue: cl_command_queue, image: cl_mem, blocks: cl_bool, access: u64,
        origin: *const usize, region: *const usize, row: *mut usize, slice: *mut usize,
        count: u32, after: After, event: Out, code: Code,
    ) -> Value
    => created(code, || {
        let call = Call::new(queue, count, after, event)?.blocking(blocks);
        let (memory, image) = call.image(image)?;
        let part = image.part(triple(origin)?, triple(region)?)?;
        let [row_pitch, slice_pitch] = image.pitches();
        require(!row.is_null() && (slice_pitch == 0 || !slice.is_null()), CL_INVALID_VALUE)?;
        put(row, row_pitch);
        put(slice, slice_pitch);
        call.map(CL_COMMAND_MAP_IMAGE, memory, access, part)
    });
}

/// # Safety
/// As for `clEnqueueReadImage`.
unsafe fn exchange_texels(
    call: Call,
    direction: (cl_command_type, cl_map_flags),
    image: cl_mem,
    [origin, region]: [*const usize; 2],
    host: *const c_void,
    pitches: [usize; 2],
) -> Status {
    // SAFETY: the caller says so.
    unsafe {
        let (memory, image) = call.image(image)?;
        let (own, size) = image.part(triple(origin)?, triple(region)?)?;
        let host = image.in_host(host.expose_provenance(), size, pitches)?;
        call.exchange(direction, memory, [own, host], size)
    }
}

/// # Safety
/// As for `clEnqueueCopyImageToBuffer`.
unsafe fn copy_with_buffer(
    call: Call,
    kind: cl_command_type,
    image: cl_mem,
    [origin, region]: [*const usize; 2],
    buffer: cl_mem,
    offset: usize,
) -> Status {
    // SAFETY: the caller says so.
    unsafe {
        let ((memory, image), buffer) = (call.image(image)?, call.buffer(buffer)?);
        let (texels, size) = image.part(triple(origin)?, triple(region)?)?;
        let bytes = Place::packed(buffer.bytes(offset, size.iter().product())?.address, size);
        let places = match kind {
            CL_COMMAND_COPY_IMAGE_TO_BUFFER => [texels, bytes],
            _ => [bytes, texels],
        };
        call.copy(kind, places, size, (memory, buffer))
    }
}
