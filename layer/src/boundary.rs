//! The border with C: error codes, lists and out-pointers, and panics.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use kiln_executor::FloatMode;
use kiln_runtime::Error;
use opencl_sys::*;

pub type Status<T = ()> = Result<T, cl_int>;

/// Does the layer's work for one call. No panic leaves it.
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

/// The code for an error that no argument of the call explains.
pub fn driver_code(error: Error) -> cl_int {
    match error {
        Error::OpenCl { code, .. } => code,
        _ => CL_OUT_OF_RESOURCES,
    }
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
