//! The calls that tell what platforms and devices offer.

use std::ffi::c_char;

use kiln_icd::boundary::Value;
use kiln_icd::boundary::{optional_text, status};
use kiln_icd::driver;
use kiln_icd::sys::*;

use super::usm;
use crate::devices;

kiln_icd::intercepts! {
    fn clGetPlatformInfo(
        platform: cl_platform_id, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| {
        devices::platform_info(platform, name)?.write(size, value, size_ret)
    });

    fn clGetDeviceInfo(
        device: cl_device_id, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| {
        devices::device_info(device, name)?.write(size, value, size_ret)
    });

    fn clGetExtensionFunctionAddress(name: *const c_char) -> Value,
    if address = optional_text(name).and_then(devices::function_address) => address;

    fn clGetExtensionFunctionAddressForPlatform(
        platform: cl_platform_id, name: *const c_char,
    ) -> Value,
    if address = optional_text(name).and_then(|text| {
        let below = || driver!(clGetExtensionFunctionAddressForPlatform(platform, name));
        (usm::find(text).filter(|_| !below().is_null())).or_else(|| devices::function_address(text))
    }) => address;
}
