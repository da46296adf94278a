//! Creates buffers and images over the layer's own memory, so that the driver is never asked where
//! they lie: that takes a command, which may have to wait. The program is shown the flags that it
//! gave.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_abi::image::{ChannelOrder, ChannelType, Format};
use kiln_icd::boundary::{Status, try_create};
use kiln_icd::sys::*;
use kiln_os::HostMemory;

use crate::buffers::{self, Backing, REPLACED};
use crate::contexts;

/// The bytes of a new object.
#[derive(Clone, Copy)]
pub struct Size {
    whole: usize,
    /// Without the padding after an image's last row, which the program's copy may lack.
    used: usize,
    is_image: bool,
}

impl Size {
    pub fn of_buffer(bytes: usize) -> Option<Size> {
        Some(Size {
            whole: bytes,
            used: bytes,
            is_image: false,
        })
    }

    /// `None` if the image has no memory of its own, or is for the driver to make sense of.
    ///
    /// # Safety
    /// `format` is null or may be read.
    pub unsafe fn of_image(
        format: *const cl_image_format,
        shape: Option<&cl_image_desc>,
        host: *mut c_void,
    ) -> Option<Size> {
        // SAFETY: the caller says so.
        let (format, shape) = (unsafe { format.as_ref() }?, shape?);
        let has_pitch = shape.image_row_pitch != 0 || shape.image_slice_pitch != 0;
        let is_plain =
            shape.buffer.is_null() && shape.num_mip_levels <= 1 && shape.num_samples == 0;
        if !is_plain || (has_pitch && host.is_null()) {
            return None;
        }
        let (rows, slices) = match shape.image_type {
            CL_MEM_OBJECT_IMAGE1D => (1, None),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, Some(shape.image_array_size)),
            CL_MEM_OBJECT_IMAGE2D => (shape.image_height, None),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => (shape.image_height, Some(shape.image_array_size)),
            CL_MEM_OBJECT_IMAGE3D => (shape.image_height, Some(shape.image_depth)),
            _ => return None,
        };
        let row = shape.image_width.checked_mul(texel_bytes(format)?)?;
        let row_pitch = shape.image_row_pitch.max(row);
        let slice = row_pitch.checked_mul(rows)?;
        let slice_pitch = slices.map_or(slice, |_| shape.image_slice_pitch.max(slice));
        let whole = slice_pitch.checked_mul(slices.unwrap_or(1))?;
        let used = whole
            .checked_sub(slice_pitch - slice)?
            .checked_sub(row_pitch - row)?;
        Some(Size {
            whole,
            used,
            is_image: true,
        })
    }
}

fn texel_bytes(format: &cl_image_format) -> Option<usize> {
    let order = format.image_channel_order;
    let is_srgb = [CL_sRGBA, CL_sBGRA].contains(&order);
    let format = Format {
        order: ChannelOrder::from_code(if is_srgb { CL_RGBA } else { order })?,
        channel_type: ChannelType::from_code(format.image_channel_data_type)?,
    };
    Some(format.texel_bytes())
}

/// Makes a buffer or image with `create`, which gives the driver these flags and this pointer in
/// place of the program's.
///
/// # Safety
/// As for the call that `create` makes, whose object `size` must describe.
pub unsafe fn create(
    context: cl_context,
    (flags, host): (cl_mem_flags, *mut c_void),
    size: Option<Size>,
    create: impl FnOnce(cl_mem_flags, *mut c_void, *mut cl_int) -> cl_mem,
) -> Status<cl_mem> {
    // SAFETY: the caller says so.
    let context = unsafe { contexts::record_of(context) }?;
    let is_copy = flags & CL_MEM_COPY_HOST_PTR != 0;
    let is_valid = is_copy != host.is_null();
    let is_wanted = flags & CL_MEM_USE_HOST_PTR == 0 && context.native_device().is_some();
    let size = size.filter(|_| is_valid && is_wanted);
    let Some((memory, size)) = size.and_then(|size| Some((HostMemory::new(size.whole)?, size)))
    else {
        return buffers::create(|code| create(flags, host, code));
    };
    let start = memory.start();
    let handle = try_create(|code| create(flags & !REPLACED | CL_MEM_USE_HOST_PTR, start, code))?;
    if is_copy {
        // SAFETY: the driver has accepted the size, so the program has that many bytes.
        unsafe { ptr::copy_nonoverlapping(host.cast::<u8>(), start.cast(), size.used) };
    }
    let backing = Backing {
        memory,
        size: size.whole,
        flags,
    };
    // SAFETY: the object is new.
    unsafe { buffers::adopt(handle, context.raw(), backing, size.is_image) }
}

/// Whether a list of properties leaves an object's memory to the driver's choice.
///
/// # Safety
/// `list` is null or ends with a zero.
pub unsafe fn is_plain(list: *const cl_mem_properties) -> bool {
    // SAFETY: the caller says so.
    unsafe { list.as_ref() }.is_none_or(|&first| first == 0)
}
