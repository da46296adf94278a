//! The calls that make and describe buffers and images.

use std::ffi::c_void;
use std::ptr;

use kiln_abi::image::ImageKind;
use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use crate::context::Context;
use crate::destructors::Destructor;
use crate::memory::{Flags, ImageRequest, Memory, Request, formats};

entry_points! {
    fn clCreateBuffer(
        context: cl_context, flags: u64, size: usize, host: Value, code: Code,
    ) -> cl_mem
    => clCreateBufferWithProperties(context, ptr::null(), flags, size, host, code);

    fn clCreateBufferWithProperties(
        context: cl_context, list: *const u64, flags: u64, size: usize, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        Memory::buffer(request(context, list, flags, host)?, size).map(Handle::hand_out)
    });

    fn clCreateSubBuffer(
        parent: cl_mem, flags: u64, kind: u32, region: *const c_void, code: Code,
    ) -> cl_mem
    => created(code, || {
        let region = region.cast::<cl_buffer_region>().as_ref();
        let region = region.filter(|_| kind == CL_BUFFER_CREATE_TYPE_REGION);
        let region = region.ok_or(CL_INVALID_VALUE);
        Memory::sub_buffer(Handle::of(parent)?, flags, region).map(Handle::hand_out)
    });

    fn clCreateImage(
        context: cl_context, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code,
    ) -> cl_mem
    => clCreateImageWithProperties(context, ptr::null(), flags, format, shape, host, code);

    fn clCreateImageWithProperties(
        context: cl_context, list: *const u64, flags: u64, format: *const cl_image_format,
        shape: *const cl_image_desc, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        create_image(request(context, list, flags, host)?, format, shape.as_ref())
    });

    fn clCreateImage2D(
        context: cl_context, flags: u64, format: *const cl_image_format, width: usize,
        height: usize, row: usize, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        let shape = image_shape(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row, 0]);
        create_old_image(request(context, ptr::null(), flags, host)?, format, &shape)
    });

    fn clCreateImage3D(
        context: cl_context, flags: u64, format: *const cl_image_format, width: usize,
        height: usize, depth: usize, row: usize, slice: usize, host: Value, code: Code,
    ) -> cl_mem
    => created(code, || {
        let request = request(context, ptr::null(), flags, host)?;
        require(depth > 1, CL_INVALID_IMAGE_SIZE)?;
        let shape = image_shape(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row, slice]);
        create_old_image(request, format, &shape)
    });

    fn clGetSupportedImageFormats(
        context: cl_context, flags: u64, object_type: u32, room: u32,
        place: *mut cl_image_format, count: *mut u32,
    ) -> cl_int
    => status(|| {
        Handle::<Context>::of(context)?;
        Flags::new(flags)?;
        let kind = ImageKind::from_object_type(object_type).ok_or(CL_INVALID_VALUE)?;
        require(room > 0 || place.is_null(), CL_INVALID_VALUE)?;
        put_list(&Vec::from_iter(formats::supported(kind).map(formats::codes)), room, place, count);
        Ok(())
    });

    fn clRetainMemObject(memory: cl_mem) -> cl_int => Handle::<Memory>::retain(memory);

    fn clReleaseMemObject(memory: cl_mem) -> cl_int => Handle::<Memory>::release(memory);

    fn clSetMemObjectDestructorCallback(
        memory: cl_mem, notify: Option<Destructor>, data: Value,
    ) -> cl_int
    => status(|| Handle::<Memory>::of(memory)?.destructors.add(notify, memory, data));

    fn clGetMemObjectInfo(
        memory: cl_mem, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Memory::info(&Handle::of(memory)?, name)?.write(size, value, size_ret));

    fn clGetImageInfo(
        image: cl_mem, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Handle::<Memory>::of(image)?.image_info(name)?.write(size, value, size_ret));

    fn clCreatePipe(
        context: cl_context, _flags: u64, _packet_size: u32, _packets: u32,
        _list: *const cl_pipe_properties, code: Code,
    ) -> cl_mem
    => created(code, || Handle::<Context>::of(context).and(Err(CL_INVALID_OPERATION)));
}

/// # Safety
/// `context` is null or a live OpenCL object, and `list` is as [`Properties::read`] asks.
unsafe fn request(
    context: cl_context,
    list: *const u64,
    flags: u64,
    host: Value,
) -> Status<Request> {
    // SAFETY: the caller says so.
    let (context, properties) = unsafe { (Handle::of(context)?, Properties::read(list)) };
    let host = host.expose_provenance();
    Ok(Request {
        context,
        properties,
        flags,
        host,
    })
}

/// # Safety
/// As for `clCreateImage`.
unsafe fn create_image(
    request: Request,
    format: *const cl_image_format,
    shape: Option<&cl_image_desc>,
) -> Status<cl_mem> {
    let shape = shape.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    // SAFETY: the caller says so.
    unsafe {
        let parent = (!shape.buffer.is_null()).then(|| Handle::of(shape.buffer));
        let parent = parent.transpose().or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
        let format = format.as_ref();
        Memory::image(
            request,
            ImageRequest {
                format,
                shape,
                parent,
            },
        )
        .map(Handle::hand_out)
    }
}

/// The calls of OpenCL 1.1 have no descriptor to blame for a wrong pitch.
///
/// # Safety
/// As for `clCreateImage`.
unsafe fn create_old_image(
    request: Request,
    format: *const cl_image_format,
    shape: &cl_image_desc,
) -> Status<cl_mem> {
    // SAFETY: the caller says so.
    unsafe { create_image(request, format, Some(shape)) }.map_err(|code| match code {
        CL_INVALID_IMAGE_DESCRIPTOR => CL_INVALID_IMAGE_SIZE,
        other => other,
    })
}
