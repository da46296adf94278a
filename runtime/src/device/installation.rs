//! What the OpenCL loader will find, and why a driver that the user may expect does not show up.
//! The loader keeps silent about that, so this repeats what it does, step by step.
#![allow(unsafe_code)]

use std::error::Error as _;
use std::ffi::{OsStr, OsString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs, mem, ptr};

use kiln_icd::dispatch::Table;
use kiln_icd::sys::*;
use libloading::Library;

use super::abilities::NVIDIA_PLATFORM;
use crate::cl::{ClPlatform, handles, open_loader};
use crate::{Device, DeviceKind};

const VENDORS: &str = "/etc/OpenCL/vendors";
const NVIDIA_LIBRARY: &str = "libnvidia-opencl.so.1";

/// The PCI number of each maker of GPUs, its name, and Debian's package of its driver.
const MAKERS: [(u32, &str, &str); 3] = [
    (0x10de, "NVIDIA", "nvidia-opencl-icd"),
    (0x1002, "AMD", "mesa-opencl-icd"),
    (0x8086, "Intel", "intel-opencl-icd"),
];

/// Whether Kiln's driver shows a program NVIDIA's cards. If NVIDIA's own does, a program that uses
/// every device would get each card twice.
pub fn driver_lists_cards() -> bool {
    let is_nvidias = |file: &Path| {
        fs::read_to_string(file).is_ok_and(|text| text.contains(NVIDIA_LIBRARY))
            && check_icd(file).is_none()
    };
    asks_for_cards().unwrap_or_else(|| {
        !icd_files(Path::new(VENDORS))
            .iter()
            .any(|file| is_nvidias(file))
    })
}

/// The same for the command and the library. Whoever names the drivers means no other GPU.
pub(super) fn command_lists_cards() -> bool {
    asks_for_cards().unwrap_or_else(|| chosen_drivers().is_none())
}

fn asks_for_cards() -> Option<bool> {
    variable("KILN_CUDA").map(|value| value != "0")
}

fn chosen_drivers() -> Option<OsString> {
    variable("OCL_ICD_VENDORS").or_else(|| variable("OPENCL_VENDOR_PATH"))
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// One sentence for each driver that is missing or does not work. `devices` are those that do.
pub fn driver_problems(devices: &[Device]) -> Vec<String> {
    let chosen = chosen_drivers();
    let place = chosen.as_ref().map_or(Path::new(VENDORS), Path::new);
    let mut problems = match place.extension().is_some_and(|ending| ending == "icd") {
        _ if place.is_dir() => icd_files(place)
            .iter()
            .filter_map(|f| check_icd(f))
            .collect(),
        true if !place.exists() => Vec::from_iter(check_icd(&Path::new(VENDORS).join(place))),
        true => Vec::from_iter(check_icd(place)),
        false if chosen.is_none() => Vec::new(),
        false => Vec::from_iter(platforms_of(place).err().map(|why| {
            format!(
                "OCL_ICD_VENDORS is neither a folder nor an .icd file, and as a library it {why}"
            )
        })),
    };
    if !open_loader() && (chosen.is_some() || !icd_files(place).is_empty()) {
        problems.push(
            "no driver can be used, as the OpenCL loader (libOpenCL.so.1) is not installed; \
             on Debian, install `ocl-icd-libopencl1`"
                .into(),
        );
    }
    problems.extend(platforms_without_devices());
    // A user who names the drivers means to leave the others out.
    if chosen.is_none() {
        let gpus = devices.iter().filter(|gpu| gpu.kind() == DeviceKind::Gpu);
        let served: Vec<u32> = gpus
            .filter_map(|gpu| gpu.raw().ask(CL_DEVICE_VENDOR_ID).ok())
            .collect();
        let has_nvidia = devices.iter().any(|gpu| gpu.platform() == NVIDIA_PLATFORM);
        if !has_nvidia && platforms_of(Path::new(NVIDIA_LIBRARY)).is_ok() {
            problems.push(format!(
                "NVIDIA's driver is installed, but no .icd file names it: \
                 write the line `{NVIDIA_LIBRARY}` to {VENDORS}/nvidia.icd"
            ));
        } else {
            problems.extend(unserved_gpus(&kiln_os::gpu_vendors(), &served));
        }
    }
    problems
}

/// Whether a loader that is asking Kiln's driver for its platform would list that first, ahead of a
/// GPU.
///
/// ocl-icd loads every driver before it asks any, and then puts GPUs first. But Khronos's loader
/// takes one after the other, in the order of the folder's entries, which no installer can choose.
pub fn would_displace_gpu() -> bool {
    let is_kilns = |name: &OsStr| name.to_string_lossy().contains("libkiln_opencl");
    // The user has asked for Kiln by name, or has a loader that looks elsewhere.
    if env::var_os("OCL_ICD_FILENAMES").is_some_and(|names| is_kilns(&names))
        || env::var_os("OPENCL_VENDOR_PATH").is_some()
    {
        return false;
    }
    let folder = env::var_os("OCL_ICD_VENDORS").unwrap_or(VENDORS.into());
    let files = icd_files(folder.as_ref()).into_iter();
    let libraries =
        files.filter_map(|file| Some(fs::read_to_string(file).ok()?.lines().next()?.into()));
    let (own, others): (Vec<OsString>, Vec<_>) =
        libraries.partition(|name: &OsString| is_kilns(name));
    let any_is_loaded = |names: &[OsString]| names.iter().any(|name| kiln_os::is_loaded(name));
    let has_gpu = |platform: *mut c_void| {
        let mut count = 0;
        // SAFETY: a platform starts with its table. With no room for devices, only their count is
        // written.
        unsafe {
            let list = (*platform.cast::<*const Table>().read()).clGetDeviceIDs;
            list.map(|list| list(platform, CL_DEVICE_TYPE_GPU, 0, ptr::null_mut(), &mut count));
        }
        count > 0
    };
    any_is_loaded(&own)
        && !any_is_loaded(&others)
        && (others
            .iter()
            .flat_map(|name| platforms_of(name.as_ref()))
            .flatten())
        .any(has_gpu)
}

fn icd_files(folder: &Path) -> Vec<PathBuf> {
    let is_icd = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "icd");
    let entries = fs::read_dir(folder).into_iter().flatten();
    let paths = entries.filter_map(|entry| Some(entry.ok()?.path()));
    let mut files: Vec<PathBuf> = paths.filter(is_icd).collect();
    files.sort();
    files
}

fn check_icd(file: &Path) -> Option<String> {
    let why = match fs::read_to_string(file) {
        Err(error) => format!("cannot be read: {error}"),
        Ok(text) => match text.lines().next().unwrap_or_default() {
            "" => "names no library; reinstall the driver, or remove the file".into(),
            library => format!(
                "names `{library}`, which {}",
                platforms_of(Path::new(library)).err()?
            ),
        },
    };
    Some(format!("{} {why}", file.display()))
}

/// At least one. The error completes "the library …".
fn platforms_of(name: &Path) -> Result<Vec<*mut c_void>, String> {
    type Lookup = unsafe extern "C" fn(*const c_char) -> Option<ListPlatforms>;
    type ListPlatforms = unsafe extern "C" fn(u32, *mut *mut c_void, *mut u32) -> i32;
    // SAFETY: the OpenCL loader loads the same library into this process.
    let library = unsafe { Library::new(name) }.map_err(|error| {
        let cause = error
            .source()
            .map_or(error.to_string(), |cause| cause.to_string());
        format!("does not load ({cause}); install the driver again, with what it depends on")
    })?;
    // A driver may have started threads, so it must never be unloaded.
    let library = mem::ManuallyDrop::new(library);
    // SAFETY: `cl_khr_icd` gives both functions these types, and the name ends with a NUL.
    let list_platforms = unsafe {
        let lookup = library.get::<Lookup>(b"clGetExtensionFunctionAddress");
        (lookup.ok()).and_then(|lookup| lookup(c"clIcdGetPlatformIDsKHR".as_ptr()))
    };
    let list_platforms = list_platforms.ok_or("is not an OpenCL driver")?;
    // SAFETY: there is room for as many as is said.
    let platforms = handles(|room, place, count| unsafe { list_platforms(room, place, count) });
    let platforms = platforms.ok().filter(|platforms| !platforms.is_empty());
    platforms.ok_or(format!("offers no platform; {CHECK_ACCESS}"))
}

const CHECK_ACCESS: &str =
    "check that its hardware is present, that its kernel module is loaded, and that you may use it";

fn platforms_without_devices() -> impl Iterator<Item = String> {
    let platforms = ClPlatform::all().unwrap_or_default().into_iter();
    platforms.filter_map(|platform| {
        let name = platform.ask_text(CL_PLATFORM_NAME).ok();
        let name = name.filter(|_| platform.devices().is_empty())?;
        Some(format!(
            "the driver `{name}` finds no device; {CHECK_ACCESS}"
        ))
    })
}

/// `present` are the makers of the machine's GPUs, and `served` those whose GPUs have a driver.
fn unserved_gpus(present: &[u32], served: &[u32]) -> Vec<String> {
    let makers = MAKERS.iter();
    let unserved = makers.filter(|(id, ..)| present.contains(id) && !served.contains(id));
    let advice = unserved.map(|(_, maker, package)| {
        format!("this machine has a GPU of {maker}'s that no driver offers; on Debian, install `{package}`")
    });
    advice.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_with_no_driver_gets_advice() {
        let advice = unserved_gpus(&[0x10de, 0x1002], &[0x1002]);
        assert!(matches!(&advice[..], [only] if only.ends_with("`nvidia-opencl-icd`")));
    }
}
