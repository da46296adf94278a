//! What a device and its platform offer under the layer: only what the route does.
//!
//! An extension's functions lead straight into the driver, which would crash on the layer's
//! programs and kernels. So each that takes one is either served or hidden.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_abi::gpu::GpuArch;
use kiln_abi::signature::SUB_GROUP_SIZES;
use kiln_icd::ask;
use kiln_icd::boundary::Status;
use kiln_icd::dispatch::OWN;
use kiln_icd::info::Info;
use kiln_icd::language::{
    HALF_FP_ATOMIC_CAPABILITIES, SINGLE_FP_ATOMIC_CAPABILITIES, language_info,
};
use kiln_icd::sys::*;
use kiln_programs::{SETTINGS, allows_foreign_programs};
use kiln_runtime::cl::ClDevice;
use kiln_runtime::{Device, Route};

use crate::commands;

/// How the names of hidden extensions start.
const HIDDEN_EXTENSIONS: &[&str] = &[
    "cl_khr_command_buffer",
    "cl_pocl_command_buffer",
    "cl_khr_suggested_local_work_size",
    "cl_ext_buffer_device_address",
    "cl_intel_function_pointers",
    "cl_intel_program_scope_host_pipe",
    "cl_intel_concurrent_dispatch",
];

/// How the names of extensions start that no compiler has a part in.
const HOST_EXTENSIONS: &[&str] = &[
    "cl_amd_device_",
    "cl_ext_device_fission",
    "cl_ext_migrate_memobject",
    "cl_intel_device_",
    "cl_intel_unified_shared_memory",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_egl_",
    "cl_khr_extended_versioning",
    "cl_khr_external_",
    "cl_khr_gl_event",
    "cl_khr_gl_sharing",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_pci_bus_info",
    "cl_khr_priority_hints",
    "cl_khr_semaphore",
    "cl_khr_terminate_context",
    "cl_khr_throttle_hints",
    "cl_nv_create_buffer",
    "cl_nv_device_attribute_query",
    "cl_pocl_content_size",
];

/// The same for those that concern programs which perhaps only the driver can read.
const IL_EXTENSIONS: &[&str] = &["cl_khr_spirv_"];

/// Parts of the names of hidden functions.
const HIDDEN_FUNCTIONS: &[&str] = &[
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

pub const PIPES: &str = "__opencl_c_pipes";
pub const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";

/// The newest OpenCL whose every requirement the layer meets, as a `cl_version` and as text.
const VERSION: u32 = make_version(3, 0, 0);
const VERSION_TEXT: &str = "3.0";

/// What a device gives that has passed no version of the conformance suite.
const NO_CONFORMANCE: &str = "v0000-01-01-00";

/// The address to give for an extension's function, unless it is the driver's.
pub fn function_address(name: &[u8]) -> Option<*mut c_void> {
    let name = String::from_utf8_lossy(name);
    commands::note_extension_function(&name);
    let is_hidden = || HIDDEN_FUNCTIONS.iter().any(|part| name.contains(part));
    let own = &OWN.get()?.0;
    match &*name {
        "clCreateProgramWithILKHR" => own.clCreateProgramWithIL.map(|function| function as _),
        "clGetKernelSubGroupInfoKHR" => own.clGetKernelSubGroupInfo.map(|function| function as _),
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
        CL_PLATFORM_VERSION => limit_version(&info, VERSION_TEXT),
        CL_PLATFORM_NUMERIC_VERSION => Info::of(info.first::<u32>()?.min(VERSION)),
        _ => info,
    })
}

/// # Safety
/// `device` is null or a live OpenCL object.
pub unsafe fn device_info(device: cl_device_id, name: u32) -> Status<Info> {
    let offer = || Offer::of(device);
    if is_of_own_code(name)
        && let Some(info) = offer()?.own_info(name)
    {
        return Ok(info);
    }
    // SAFETY: the driver checks the handle.
    let info = unsafe { ask!(clGetDeviceInfo(device, name)) }?;
    Ok(match name {
        CL_DEVICE_EXTENSIONS => {
            let listed = info.as_text().split_whitespace().map(|name| (name, 0));
            let entries = offer()?.list(listed, false);
            Info::text(Vec::from_iter(entries.iter().map(|entry| entry.0)).join(" "))
        }
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::versioned(offer()?.list(info.entries(), false)),
        CL_DEVICE_OPENCL_C_FEATURES => Info::versioned(offer()?.list(info.entries(), true)),
        CL_DEVICE_BUILT_IN_KERNELS if !allows_foreign_programs() => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION if !allows_foreign_programs() => Info(Vec::new()),
        // Programs file their binaries under it, and the driver could not read Kiln's.
        CL_DRIVER_VERSION => Info::text(format!("{} (Kiln)", info.as_text())),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text(NO_CONFORMANCE),
        // Since OpenCL 3.0, a later answer than 1.2 promises every feature of OpenCL C 2.0.
        CL_DEVICE_OPENCL_C_VERSION if offer()?.version >= 300 && refuses(device, PIPES) => {
            limit_version(&info, "1.2")
        }
        CL_DEVICE_VERSION | CL_DEVICE_OPENCL_C_VERSION => limit_version(&info, VERSION_TEXT),
        CL_DEVICE_NUMERIC_VERSION => Info::of(info.first::<u32>()?.min(VERSION)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            Info::versioned(info.entries().filter(|&(_, version)| version <= VERSION))
        }
        _ => match feature_behind(name) {
            Some(feature) if !offer()?.has_extension(feature) => Info(vec![0; info.0.len()]),
            _ => info,
        },
    })
}

/// Whether the calls of a hidden feature fail. Without `--strict` they go on to the driver, as its
/// compiler takes the kernels that use the feature.
pub fn refuses(device: cl_device_id, feature: &str) -> bool {
    !allows_foreign_programs() && Offer::of(device).is_ok_and(|offer| !offer.has_extension(feature))
}

/// For a text such as `OpenCL 3.1 (Build 0)` or `OpenCL C 1.2`.
fn limit_version(text: &Info, limit: &str) -> Info {
    let mut words: Vec<&str> = text.as_text().split(' ').collect();
    let is_number = |word: &&mut &str| word.starts_with(|first: char| first.is_ascii_digit());
    if let Some(version) = words.iter_mut().find(is_number) {
        *version = (*version).min(limit);
    }
    Info::text(words.join(" "))
}

/// The extension or feature of OpenCL C without which a query's answer is zero.
fn feature_behind(query: u32) -> Option<&'static str> {
    match query {
        CL_DEVICE_IMAGE_SUPPORT => Some("__opencl_c_images"),
        CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE => Some(PIPES),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => Some(DEVICE_ENQUEUE),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => Some("cl_khr_command_buffer"),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => Some("cl_khr_integer_dot_product"),
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => Some("cl_khr_kernel_clock"),
        SINGLE_FP_ATOMIC_CAPABILITIES..=HALF_FP_ATOMIC_CAPABILITIES => Some("cl_ext_float_atomics"),
        _ => None,
    }
}

/// Whether [`Offer::own_info`] may answer the query.
fn is_of_own_code(query: u32) -> bool {
    matches!(
        query,
        CL_DEVICE_MAX_NUM_SUB_GROUPS
            | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
            | CL_DEVICE_SUB_GROUP_SIZES_INTEL
            | CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR
            | SINGLE_FP_ATOMIC_CAPABILITIES..=HALF_FP_ATOMIC_CAPABILITIES
    )
}

/// What a device has on the route that its kernels take.
struct Offer {
    /// The extensions and features of OpenCL C, or `None` if the driver compiles it.
    language: Option<Vec<&'static str>>,
    /// The most that a work-group has, if they are Kiln's own.
    sub_groups: Option<usize>,
    version: u32,
}

impl Offer {
    fn of(device: cl_device_id) -> Status<Offer> {
        // SAFETY: the driver checks the handle.
        let device =
            Device::wrap(unsafe { ClDevice::new(device) }).map_err(|error| error.code())?;
        let route = SETTINGS.routing.route.or(device.routes().first().copied());
        let route = route.filter(|&route| route != Route::Driver);
        let least = match route {
            Some(Route::Native) => Some(SUB_GROUP_SIZES[0]),
            Some(Route::Ptx | Route::Amdgcn) => device.arch().map(GpuArch::sub_group_size),
            _ => None,
        };
        let items = device.limits().work_group_size;
        Ok(Offer {
            language: route.map(|route| device.language(route)),
            sub_groups: least.map(|least| items.div_ceil(least as usize)),
            version: device.version(),
        })
    }

    /// What Kiln's code decides, and not the driver.
    fn own_info(&self, query: u32) -> Option<Info> {
        let (language, sub_groups) = (self.language.as_ref()?, self.sub_groups?);
        match query {
            _ if !language.contains(&"__opencl_c_subgroups") => None,
            CL_DEVICE_MAX_NUM_SUB_GROUPS => Some(Info::of(sub_groups as u32)),
            _ => language_info(query, language),
        }
    }

    /// What stays of the driver's list of extensions or of features, and then what Kiln adds.
    fn list<'a>(
        &self,
        listed: impl Iterator<Item = (&'a str, u32)>,
        of_features: bool,
    ) -> Vec<(&'a str, u32)> {
        let mut all = Vec::from_iter(listed.filter(|(name, _)| self.has_extension(name)));
        let version = if of_features {
            VERSION
        } else {
            make_version(1, 0, 0)
        };
        for &name in self.language.iter().flatten() {
            let is_new = all.iter().all(|entry| entry.0 != name);
            if is_new && name.starts_with("__opencl_c_") == of_features {
                all.push((name, version));
            }
        }
        all
    }

    fn has_extension(&self, name: &str) -> bool {
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let Some(language) = &self.language else {
            return is_safe_extension(name);
        };
        language.contains(&name)
            || starts_with_any(HOST_EXTENSIONS)
            || (starts_with_any(IL_EXTENSIONS) && allows_foreign_programs())
    }
}

fn keep_words(list: &Info, is_kept: impl Fn(&str) -> bool) -> Info {
    let words = list.as_text().split_whitespace();
    let words: Vec<&str> = words.filter(|word| is_kept(word)).collect();
    Info::text(words.join(" "))
}

fn keep_entries(list: &Info, is_kept: impl Fn(&str) -> bool) -> Info {
    Info::versioned(list.entries().filter(|(name, _)| is_kept(name)))
}
