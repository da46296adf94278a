//! The answer to a `clGet…Info` call.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::{mem, ptr, slice};

use opencl_sys::{CL_INVALID_VALUE, cl_int};

use crate::boundary::{Status, checked, put, require};

/// A number or a handle: it has no padding, and any bytes make one.
pub trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for usize {}
impl Plain for *mut c_void {}

pub struct Info(pub Vec<u8>);

impl Info {
    pub fn of(value: impl Plain) -> Info {
        Info::list(&[value])
    }

    pub fn list<T: Plain>(values: &[T]) -> Info {
        // SAFETY: plain values have no padding.
        Info(unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }.to_vec())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Info {
        Info([text.as_ref(), &[0]].concat())
    }

    /// A driver's answer. `query` gets the last three arguments of its call.
    pub fn ask(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Status<Info> {
        let mut size = 0;
        checked(query(0, ptr::null_mut(), &mut size))?;
        let mut bytes = vec![0; size];
        if size > 0 {
            checked(query(size, bytes.as_mut_ptr().cast(), ptr::null_mut()))?;
        }
        Ok(Info(bytes))
    }

    pub fn items<T: Plain>(&self) -> impl Iterator<Item = T> {
        let chunks = self.0.chunks_exact(size_of::<T>());
        // SAFETY: each chunk is as large as the value, and any bytes make one.
        chunks.map(|chunk| unsafe { chunk.as_ptr().cast::<T>().read_unaligned() })
    }

    pub fn first<T: Plain>(&self) -> Status<T> {
        self.items().next().ok_or(CL_INVALID_VALUE)
    }

    /// # Safety
    /// `value` is null or has room for `size` bytes, and `size_ret` is null or may be written.
    pub unsafe fn write(&self, size: usize, value: *mut c_void, size_ret: *mut usize) -> Status {
        require(value.is_null() || size >= self.0.len(), CL_INVALID_VALUE)?;
        // SAFETY: the caller says so, and the answer fits.
        unsafe {
            if !value.is_null() {
                ptr::copy_nonoverlapping(self.0.as_ptr(), value.cast(), self.0.len());
            }
            put(size_ret, self.0.len());
        }
        Ok(())
    }
}

/// The driver's answer to a query, given all but its last three arguments.
macro_rules! ask {
    ($name:ident($($arg:expr),*)) => {
        $crate::info::Info::ask(|size, value, size_ret| {
            $crate::forward::driver!($name($($arg,)* size, value, size_ret))
        })
    };
}
pub(crate) use ask;

/// An answer that is one value, in one call and with no allocation.
pub fn single<T: Plain>(query: impl FnOnce(usize, *mut c_void) -> cl_int) -> Status<T> {
    // SAFETY: any bytes make a plain value.
    let mut value: T = unsafe { mem::zeroed() };
    checked(query(size_of::<T>(), (&raw mut value).cast())).map(|()| value)
}

/// As [`ask`], for a [`single`] value.
macro_rules! ask_for {
    ($name:ident($($arg:expr),*)) => {
        $crate::info::single(|size, value| {
            $crate::forward::driver!($name($($arg,)* size, value, std::ptr::null_mut()))
        })
    };
}
pub(crate) use ask_for;
