//! Tables of OpenCL's functions. Every OpenCL object starts with the address of one.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::OnceLock;
use std::{mem, ptr};

pub use opencl_sys::cl_icd::cl_icd_dispatch as Table;

#[derive(Clone)]
#[repr(transparent)]
pub struct Dispatch(pub Table);

// SAFETY: the table holds only the addresses of functions, and never changes.
unsafe impl Send for Dispatch {}
// SAFETY: as above.
unsafe impl Sync for Dispatch {}

/// What Kiln's platform keeps in an entry that only Windows uses.
const MARK: usize = usize::from_ne_bytes(*b"Kiln ICD");
const MARK_OFFSET: usize = mem::offset_of!(Table, clGetDeviceIDsFromD3D10KHR);

impl Dispatch {
    pub fn empty() -> Dispatch {
        // SAFETY: every entry may be null.
        Dispatch(unsafe { mem::zeroed() })
    }

    /// Lets [`is_of_another_kiln`] recognise the objects that have this table.
    pub fn mark(&mut self) {
        let table: *mut usize = ptr::from_mut(self).cast();
        // SAFETY: the entry is a word of the table, and nobody calls it.
        unsafe { table.byte_add(MARK_OFFSET).write(MARK) };
    }
}

/// The table of every [`Handle`](crate::handle::Handle). Whatever makes those sets it first.
pub static OWN: OnceLock<Dispatch> = OnceLock::new();

/// Where Kiln's own calls go. In the layer that is the next layer or the loader, in Kiln's driver
/// the platform, and elsewhere the system's loader.
pub static BELOW: OnceLock<Dispatch> = OnceLock::new();

pub fn below() -> &'static Table {
    &BELOW.get().expect("it is set before the first call").0
}

/// Calls a function of [`below`].
#[macro_export]
macro_rules! driver {
    ($name:ident($($arg:expr),* $(,)?)) => {
        $crate::dispatch::below().$name.expect("the loader has this function")($($arg),*)
    };
}

/// Whether an object has the table [`OWN`].
///
/// # Safety
/// `object` is null or a live OpenCL object of any kind.
pub unsafe fn is_own(object: *mut c_void) -> bool {
    // SAFETY: every object starts with a table.
    let table = unsafe { object.cast::<*const Dispatch>().as_ref() };
    (table.zip(OWN.get())).is_some_and(|(&table, own)| ptr::eq(table, own))
}

/// Whether an object is of Kiln's platform in another library, as the layer sees those of Kiln's
/// driver.
///
/// # Safety
/// As for [`is_own`].
pub unsafe fn is_of_another_kiln(object: *mut c_void) -> bool {
    // SAFETY: every object starts with a table, which has had that entry since OpenCL 1.1.
    unsafe {
        let table = object.cast::<*const usize>().as_ref();
        table.is_some_and(|table| table.byte_add(MARK_OFFSET).read() == MARK) && !is_own(object)
    }
}
