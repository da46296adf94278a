//! What an OpenCL loader calls to find the driver's platform.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use kiln_icd::boundary::{Value, aside, checked, optional_text, put, require, status};
use kiln_icd::dispatch::{BELOW, Dispatch};
use kiln_icd::info::Info;
use kiln_icd::sys::*;
use kiln_icd::{ask, driver, entry_points};
use kiln_platform::Options;

use crate::host::Driver;
use crate::{launches, recording};

fn start() {
    aside(|| {
        BELOW.get_or_init(kiln_platform::table);
        kiln_programs::start(&Driver);
        let as_gpu = kiln_programs::wants_gpu();
        // The checker needs the CPU.
        let lists_cards = kiln_runtime::driver_lists_cards() && !kiln_programs::wants_checks();
        kiln_platform::start(
            table,
            Options {
                as_gpu,
                lists_cards,
            },
        );
    });
}

fn table() -> Dispatch {
    let mut table = kiln_platform::table();
    for install in [install, kiln_programs::install, launches::install] {
        install(&mut table.0);
    }
    kiln_programs::observe(&mut table);
    table
}

entry_points! {
    fn clGetExtensionFunctionAddressForPlatform(
        platform: cl_platform_id, name: *const c_char,
    ) -> Value
    => match ask!(clGetPlatformInfo(platform, CL_PLATFORM_NAME)) {
        Ok(_) => clGetExtensionFunctionAddress(name),
        Err(_) => std::ptr::null_mut(),
    };

    fn clGetDeviceInfo(
        device: cl_device_id, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => match name {
        // The platform has neither by itself.
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => status(|| {
            ask!(clGetDeviceInfo(device, name))?;
            Info::of(CL_TRUE).write(size, value, size_ret)
        }),
        _ => driver!(clGetDeviceInfo(device, name, size, value, size_ret)),
    };
}

/// Loaders find every other function through this one.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    start();
    // SAFETY: the loader gives a C string.
    match unsafe { optional_text(name) }.unwrap_or_default() {
        b"clIcdGetPlatformIDsKHR" => list_platforms as _,
        other => recording::find(other).unwrap_or_else(|| kiln_platform::extension_function(other)),
    }
}

#[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
unsafe extern "C" fn list_platforms(
    room: u32,
    platforms: *mut cl_platform_id,
    count: *mut u32,
) -> cl_int {
    // Loaders ask twice, and by then this has loaded the other drivers.
    static STANDS_BACK: LazyLock<bool> = LazyLock::new(kiln_runtime::would_displace_gpu);
    start();
    // SAFETY: the two functions ask the same of their caller.
    status(|| unsafe {
        put(count, 0);
        require(!*STANDS_BACK, CL_PLATFORM_NOT_FOUND_KHR)?;
        checked(driver!(clGetPlatformIDs(room, platforms, count)))
    })
}
