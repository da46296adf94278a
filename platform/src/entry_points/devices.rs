//! The calls of the platform and its devices.

use std::ffi::c_char;
use std::ptr;

use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use super::extension_function;
use crate::device::{Device, now};
use crate::identity::{self, Platform};

entry_points! {
    fn clGetPlatformIDs(room: u32, platforms: *mut cl_platform_id, count: *mut u32) -> cl_int
    => status(|| {
        check_room(room, platforms, count)?;
        put_list(&Vec::from_iter(Platform::listed().map(Handle::raw)), room, platforms, count);
        Ok(())
    });

    fn clGetPlatformInfo(
        platform: cl_platform_id, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| identity::info(Platform::of(platform)?, name)?.write(size, value, size_ret));

    fn clGetExtensionFunctionAddress(name: *const c_char) -> Value
    => extension_function(optional_text(name).unwrap_or_default());

    fn clGetExtensionFunctionAddressForPlatform(
        platform: cl_platform_id, name: *const c_char,
    ) -> Value
    => Platform::of(platform).map_or(ptr::null_mut(), |_| clGetExtensionFunctionAddress(name));

    fn clUnloadCompiler() -> cl_int => CL_SUCCESS;

    fn clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int
    => code_of(&Platform::of(platform));

    fn clGetDeviceIDs(
        platform: cl_platform_id, wanted: u64, room: u32, devices: *mut cl_device_id,
        count: *mut u32,
    ) -> cl_int
    => status(|| {
        let platform = Platform::of(platform)?;
        check_room(room, devices, count)?;
        put(count, 0);
        let found = Platform::devices(platform, wanted)?;
        put_list(&Vec::from_iter(found.iter().map(Handle::raw)), room, devices, count);
        Ok(())
    });

    fn clGetDeviceInfo(
        device: cl_device_id, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Device::info(&Handle::of(device)?, name)?.write(size, value, size_ret));

    fn clCreateSubDevices(
        device: cl_device_id, partition: *const isize, room: u32, devices: *mut cl_device_id,
        count: *mut u32,
    ) -> cl_int
    => status(|| {
        let parts = Device::divide(&Handle::of(device)?, read_partition(partition)?)?;
        require(devices.is_null() || parts.len() <= room as usize, CL_INVALID_VALUE)?;
        put(count, parts.len() as u32);
        for (index, part) in parts.into_iter().enumerate().filter(|_| !devices.is_null()) {
            put(devices.add(index), part.hand_out());
        }
        Ok(())
    });

    fn clRetainDevice(device: cl_device_id) -> cl_int
    => status(|| sub_device(device).map(|part| _ = part.map(Handle::hand_out)));

    fn clReleaseDevice(device: cl_device_id) -> cl_int
    => status(|| sub_device(device)?.map_or(Ok(()), Handle::take_back));

    fn clGetDeviceAndHostTimer(device: cl_device_id, own: *mut u64, host: *mut u64) -> cl_int
    => status(|| {
        Handle::<Device>::of(device)?;
        require(!own.is_null() && !host.is_null(), CL_INVALID_VALUE)?;
        let time = now();
        [own, host].into_iter().for_each(|place| put(place, time));
        Ok(())
    });

    fn clGetHostTimer(device: cl_device_id, host: *mut u64) -> cl_int
    => clGetDeviceAndHostTimer(device, &mut 0, host);
}

fn check_room<T>(room: u32, items: *mut T, count: *mut u32) -> Status {
    let is_valid = if items.is_null() {
        !count.is_null()
    } else {
        room > 0
    };
    require(is_valid, CL_INVALID_VALUE)
}

/// `None` for a root device, whose references are not counted.
///
/// # Safety
/// `device` is null or a live OpenCL object.
unsafe fn sub_device(device: cl_device_id) -> Status<Option<Handle<Device>>> {
    // SAFETY: the caller says so.
    let device = unsafe { Handle::<Device>::of(device) }?;
    Ok(Some(device).filter(|device| device.parent().is_some()))
}

/// With its last zero.
///
/// # Safety
/// `list` is null, or as `clCreateSubDevices` asks.
unsafe fn read_partition<'a>(list: *const isize) -> Status<&'a [usize]> {
    require(!list.is_null(), CL_INVALID_VALUE)?;
    // SAFETY: the caller says so. Counts end with a zero of their own, before that of the list.
    unsafe {
        let length = match *list {
            CL_DEVICE_PARTITION_EQUALLY => 3,
            CL_DEVICE_PARTITION_BY_COUNTS => 2 + (0..).take_while(|&at| *list.add(at) != 0).count(),
            _ => 1,
        };
        Ok(std::slice::from_raw_parts(list.cast(), length))
    }
}
