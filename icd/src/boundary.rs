//! The border with C: error codes, lists and out-pointers, and panics.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use kiln_executor::FloatMode;
use opencl_sys::*;

pub type Status<T = ()> = Result<T, cl_int>;

/// Where a call that returns an object puts its error code.
pub type Code = *mut cl_int;
pub type Value = *mut c_void;

/// Does Kiln's work for one call. No panic leaves it.
pub fn inside<T>(work: impl FnOnce() -> Status<T>) -> Status<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(CL_OUT_OF_HOST_MEMORY))
}

/// Housekeeping, whose failure is no failure of the call.
pub fn aside(work: impl FnOnce()) {
    let _ = inside(|| {
        work();
        Ok(())
    });
}

pub fn code_of<T>(result: &Status<T>) -> cl_int {
    result.as_ref().err().copied().unwrap_or(CL_SUCCESS)
}

/// [`inside`], for a call that returns its error code.
pub fn status(work: impl FnOnce() -> Status) -> cl_int {
    code_of(&inside(work))
}

/// [`inside`], for a call that returns a new object.
///
/// # Safety
/// `code` is null or may be written.
pub unsafe fn created(
    code: *mut cl_int,
    work: impl FnOnce() -> Status<*mut c_void>,
) -> *mut c_void {
    let result = inside(work);
    // SAFETY: the caller says so.
    unsafe { put(code, code_of(&result)) };
    result.unwrap_or(ptr::null_mut())
}

pub fn checked(code: cl_int) -> Status {
    require(code == CL_SUCCESS, code)
}

/// Runs a driver's call that returns a new object.
pub fn try_create(call: impl FnOnce(*mut cl_int) -> *mut c_void) -> Status<*mut c_void> {
    let mut code = CL_SUCCESS;
    let object = call(&mut code);
    checked(code).map(|()| object)
}

pub fn require(condition: bool, otherwise: cl_int) -> Status {
    condition.then_some(()).ok_or(otherwise)
}

/// # Safety
/// `place` is null or may be written.
pub unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller says so.
        unsafe { place.write_unaligned(value) };
    }
}

/// A list must be null if and only if it is empty, and else the error is `invalid`.
///
/// # Safety
/// `items` is null or points to `count` items that outlive the result.
pub unsafe fn list<'a, T>(count: u32, items: *const T, invalid: cl_int) -> Status<&'a [T]> {
    require(items.is_null() == (count == 0), invalid)?;
    // SAFETY: the caller says so.
    Ok(unsafe { optional_slice(items, count as usize) }.unwrap_or_default())
}

/// # Safety
/// As for [`list`].
pub unsafe fn optional_slice<'a, T>(items: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller says so.
    (!items.is_null()).then(|| unsafe { slice::from_raw_parts(items, count) })
}

/// A list as OpenCL takes it: an empty one must be null.
pub fn as_list<T>(items: &[T]) -> (u32, *const T) {
    match items.len() {
        0 => (0, ptr::null()),
        count => (count as u32, items.as_ptr()),
    }
}

/// The shape of an image that a call of OpenCL 1.1 makes.
pub fn image_shape(
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    }
}

/// A list of properties as the program gave it.
#[derive(Default)]
pub struct Properties(Vec<u64>);

impl Properties {
    /// # Safety
    /// `list` is null, or pairs of a name and a value that end with a zero.
    pub unsafe fn read(list: *const u64) -> Properties {
        let mut length = 0;
        // SAFETY: the caller says so.
        unsafe {
            while !list.is_null() && *list.add(length) != 0 {
                length += 2;
            }
            Properties(optional_slice(list, length + 1).map_or(Vec::new(), Vec::from))
        }
    }

    /// With the last zero. There are none if the list was null.
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    pub fn pairs(&self) -> &[[u64; 2]] {
        self.0.as_chunks().0
    }

    /// The value for each of `names`. Another name, or one that comes twice, is `invalid`.
    pub fn values<const N: usize>(
        &self,
        names: [u32; N],
        invalid: cl_int,
    ) -> Status<[Option<u64>; N]> {
        let mut values = [None; N];
        for &[name, value] in self.pairs() {
            let position = names.iter().position(|&known| u64::from(known) == name);
            let earlier = values[position.ok_or(invalid)?].replace(value);
            require(earlier.is_none(), invalid)?;
        }
        Ok(values)
    }
}

/// Writes as many of `items` as there is `room` for, and the number of all.
///
/// # Safety
/// `place` is null or has that room, and `count` is null or may be written.
pub unsafe fn put_list<T: Copy>(items: &[T], room: u32, place: *mut T, count: *mut u32) {
    // SAFETY: the caller says so.
    unsafe {
        if !place.is_null() {
            ptr::copy_nonoverlapping(items.as_ptr(), place, items.len().min(room as usize));
        }
        put(count, items.len() as u32);
    }
}

/// # Safety
/// `text` is null or a C string that outlives the result.
pub unsafe fn optional_text<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller says so.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Runs `work`, which may compile, whatever state the program's thread is in: its stack may be
/// small, and a program built with `-ffast-math` flushes denormals, which would change constants.
pub fn ready_to_compile<T>(work: impl FnOnce() -> T) -> T {
    let _mode = FloatMode::enter(false);
    stacker::maybe_grow(256 << 10, 8 << 20, work)
}
