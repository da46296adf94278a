//! The one platform, and its devices.

use std::sync::OnceLock;

use kiln_icd::boundary::{Status, require};
use kiln_icd::dispatch::{Dispatch, OWN};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use crate::cpu::Cpu;
use crate::device::{self, Device};

pub const NAME: &str = device::VENDOR;

static PLATFORM: OnceLock<Handle<Platform>> = OnceLock::new();

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// The CPU says that it is a GPU, for programs that ask for nothing else.
    pub as_gpu: bool,
}

pub struct Platform {
    options: Options,
    /// The first is the default.
    devices: OnceLock<Vec<Handle<Device>>>,
}

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

/// Gives the platform, whose objects all have the functions that `table` gives. Only the first call
/// starts it.
pub fn start(table: fn() -> Dispatch, options: Options) -> cl_platform_id {
    let platform = PLATFORM.get_or_init(|| {
        OWN.get_or_init(table);
        let devices = OnceLock::new();
        Handle::new(Platform { options, devices })
    });
    platform.raw()
}

impl Platform {
    /// Null stands for the platform too.
    pub fn of(raw: cl_platform_id) -> Status<&'static Handle<Platform>> {
        let platform = PLATFORM.get();
        let platform = platform.filter(|platform| raw.is_null() || raw == platform.raw());
        platform.ok_or(CL_INVALID_PLATFORM)
    }

    /// At least one.
    pub fn devices(this: &Handle<Platform>, wanted: u64) -> Status<Vec<Handle<Device>>> {
        let is_valid =
            wanted == CL_DEVICE_TYPE_ALL || (1..2 * CL_DEVICE_TYPE_CUSTOM).contains(&wanted);
        require(is_valid, CL_INVALID_DEVICE_TYPE)?;
        let all = this.devices.get_or_init(|| {
            let shown = this.options.as_gpu.then_some(CL_DEVICE_TYPE_GPU);
            let cpu = Cpu::detect().map(|cpu| Device::root(this.raw(), Box::new(cpu), shown));
            Vec::from_iter(cpu)
        });
        let found = all.iter().filter(|&device| {
            wanted & device.device_type() != 0
                || (wanted & CL_DEVICE_TYPE_DEFAULT != 0 && *device == all[0])
        });
        let found: Vec<_> = found.cloned().collect();
        require(!found.is_empty(), CL_DEVICE_NOT_FOUND).map(|()| found)
    }
}

pub fn info(name: u32) -> Status<Info> {
    const EXTENSIONS: [&str; 2] = ["cl_khr_icd", "cl_khr_extended_versioning"];
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(device::PROFILE),
        CL_PLATFORM_VERSION => Info::text(device::VERSION_TEXT),
        CL_PLATFORM_NUMERIC_VERSION => Info::of(device::VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text(NAME),
        CL_PLATFORM_EXTENSIONS => Info::text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            Info::versioned(EXTENSIONS.map(|name| (name, make_version(1, 0, 0))))
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of(1u64),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("KILN"),
        _ => return Err(CL_INVALID_VALUE),
    })
}
