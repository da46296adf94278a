//! What a device and its platform offer under the layer.
//!
//! An extension's functions lead straight into the driver, which would crash on the layer's
//! programs and kernels. So each that takes one is either served or hidden.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use opencl_sys::*;

use crate::boundary::Status;
use crate::info::{Info, ask};
use crate::loader::OWN;

/// How the names of hidden extensions start.
const HIDDEN_EXTENSIONS: [&str; 8] = [
    "cl_khr_command_buffer",
    "cl_pocl_command_buffer",
    "cl_khr_suggested_local_work_size",
    "cl_ext_buffer_device_address",
    "cl_intel_unified_shared_memory",
    "cl_intel_function_pointers",
    "cl_intel_program_scope_host_pipe",
    "cl_intel_concurrent_dispatch",
];

/// Parts of the names of hidden functions.
const HIDDEN_FUNCTIONS: [&str; 9] = [
    "Kernel",
    "Program",
    "CommandBuffer",
    "clCommand",
    "MutableCommand",
    "MemAllocINTEL",
    "HostPipe",
    "FunctionPointer",
    "GlobalVariable",
];

/// The size of a `cl_name_version`, and where its name starts.
const ENTRY_BYTES: usize = 68;
const NAME_OFFSET: usize = 4;

/// The address to give for an extension's function, unless it is the driver's.
pub fn function_address(name: &[u8]) -> Option<*mut c_void> {
    let name = String::from_utf8_lossy(name);
    let is_hidden = || HIDDEN_FUNCTIONS.iter().any(|part| name.contains(part));
    match &*name {
        "clCreateProgramWithILKHR" => OWN.0.clCreateProgramWithIL.map(|own| own as _),
        "clGetKernelSubGroupInfoKHR" => OWN.0.clGetKernelSubGroupInfo.map(|own| own as _),
        _ => is_hidden().then(ptr::null_mut),
    }
}

fn is_safe_extension(name: &str) -> bool {
    !(HIDDEN_EXTENSIONS.iter()).any(|start| name.starts_with(start))
}

/// # Safety
/// `platform` is null or a live OpenCL object.
pub unsafe fn platform_info(platform: cl_platform_id, name: u32) -> Status<Info> {
    // SAFETY: the driver checks the handle.
    let info = unsafe { ask!(clGetPlatformInfo(platform, name)) }?;
    Ok(match name {
        CL_PLATFORM_EXTENSIONS => keep_words(&info, is_safe_extension),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => keep_entries(&info, is_safe_extension),
        _ => info,
    })
}

/// # Safety
/// `device` is null or a live OpenCL object.
pub unsafe fn device_info(device: cl_device_id, name: u32) -> Status<Info> {
    // SAFETY: the driver checks the handle.
    let info = unsafe { ask!(clGetDeviceInfo(device, name)) }?;
    Ok(match name {
        CL_DEVICE_EXTENSIONS => keep_words(&info, is_safe_extension),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => keep_entries(&info, is_safe_extension),
        _ => info,
    })
}

fn until_nul(bytes: &[u8]) -> &str {
    let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    str::from_utf8(bytes).unwrap_or_default()
}

fn keep_words(list: &Info, is_kept: impl Fn(&str) -> bool) -> Info {
    let words = until_nul(&list.0).split_whitespace();
    let words: Vec<&str> = words.filter(|word| is_kept(word)).collect();
    Info::text(words.join(" "))
}

fn keep_entries(list: &Info, is_kept: impl Fn(&str) -> bool) -> Info {
    let entries = list.0.chunks_exact(ENTRY_BYTES);
    let entries = entries.filter(|entry| is_kept(until_nul(&entry[NAME_OFFSET..])));
    Info(entries.flatten().copied().collect())
}
