//! Every call that the layer takes, besides those that `commands` only counts.
//!
//! An entry may have a condition, such as that its object is the layer's. If that does not hold, the
//! call goes on to the driver as it is.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::c_void;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};

use crate::wrong_kind::refuse;

type Code = *mut cl_int;
type Value = *mut c_void;

macro_rules! entry_points {
    ($(
        fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $result:ty
        $(, if $found:pat = $condition:expr)? => $body:expr;
    )*) => {
        $(unsafe extern "C" fn $name($($arg: $ty),*) -> $result {
            // SAFETY: the caller keeps to OpenCL's specification, which is all that each
            // function called here asks.
            unsafe {
                let _pass_on = || driver!($name($($arg),*));
                $(let Some($found) = ($condition) else {
                    return _pass_on();
                };)?
                $body
            }
        })*

        pub fn install(table: &mut cl_icd::cl_icd_dispatch) {
            $(table.$name = Some($name);)*
        }
    };
}

mod kernels;
mod launches;
mod memory;
mod offers;
mod programs;
mod queues;

pub fn install(table: &mut cl_icd_dispatch) {
    kernels::install(table);
    launches::install(table);
    memory::install(table);
    offers::install(table);
    programs::install(table);
    queues::install(table);
    table.clGetKernelSubGroupInfoKHR = table.clGetKernelSubGroupInfo;
    // It takes a kernel, and is newer than any version that the layer serves.
    table.clGetKernelSuggestedLocalWorkSize = refuse::<CL_INVALID_OPERATION> as *const () as isize;
}
