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
impl<T: Plain, const N: usize> Plain for [T; N] {}

/// The size of a `cl_name_version`, and where its name starts.
const ENTRY_BYTES: usize = 68;
const NAME_OFFSET: usize = 4;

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

    /// A list of `cl_name_version`s.
    pub fn versioned<'a>(entries: impl IntoIterator<Item = (&'a str, u32)>) -> Info {
        let entries = entries.into_iter().flat_map(|(name, version)| {
            let mut entry = [&version.to_ne_bytes(), name.as_bytes()].concat();
            entry.resize(ENTRY_BYTES, 0);
            entry
        });
        Info(entries.collect())
    }

    /// The name and version of each entry in such a list.
    pub fn entries(&self) -> impl Iterator<Item = (&str, u32)> {
        let entries = self.0.chunks_exact(ENTRY_BYTES);
        let entries = entries.filter_map(<[u8]>::split_first_chunk::<NAME_OFFSET>);
        entries.map(|(version, name)| (until_nul(name), u32::from_ne_bytes(*version)))
    }

    pub fn as_text(&self) -> &str {
        until_nul(&self.0)
    }

    pub fn into_text(self) -> String {
        let bytes = self.0.split(|&byte| byte == 0).next();
        String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned()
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

fn until_nul(bytes: &[u8]) -> &str {
    let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    str::from_utf8(bytes).unwrap_or_default()
}

/// An answer that is one value, in one call and with no allocation.
pub fn single<T: Plain>(query: impl FnOnce(usize, *mut c_void) -> cl_int) -> Status<T> {
    // SAFETY: any bytes make a plain value.
    let mut value: T = unsafe { mem::zeroed() };
    checked(query(size_of::<T>(), (&raw mut value).cast())).map(|()| value)
}

/// The driver's answer to a query, given all but its last three arguments.
#[macro_export]
macro_rules! ask {
    ($name:ident($($arg:expr),*)) => {
        $crate::info::Info::ask(|size, value, size_ret| {
            $crate::driver!($name($($arg,)* size, value, size_ret))
        })
    };
}

/// As [`ask`], for a [`single`] value.
#[macro_export]
macro_rules! ask_for {
    ($name:ident($($arg:expr),*)) => {
        $crate::info::single(|size, value| {
            $crate::driver!($name($($arg,)* size, value, std::ptr::null_mut()))
        })
    };
}
