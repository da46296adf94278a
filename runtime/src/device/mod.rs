//! The machine's OpenCL devices, what each can do, and which to take.

mod abilities;
mod installation;
pub mod remote;

use std::fmt;

use kiln_abi::gpu::GpuArch;
use kiln_abi::target::AddressBits;
use kiln_compiler::SpirvVersion;
use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device as ClDevice,
};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};

use abilities::Abilities;
pub use installation::driver_problems;

use crate::error::During;
use crate::{Checks, Error, Result, Route};

/// What the loader answers when no driver is installed.
const CL_PLATFORM_NOT_FOUND_KHR: i32 = -1001;

const POCL_PLATFORM: &str = "Portable Computing Language";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
    Other,
}

impl DeviceKind {
    pub const fn name(self) -> &'static str {
        match self {
            DeviceKind::Cpu => "cpu",
            DeviceKind::Gpu => "gpu",
            DeviceKind::Other => "other",
        }
    }
}

/// What a device has and allows. The same limits hold on every route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub compute_units: usize,
    pub work_group_size: usize,
    pub local_size: [usize; 3],
    pub local_memory_bytes: u64,
    pub buffer_bytes: u64,
    /// A sub-buffer starts at a multiple of this many bytes.
    pub sub_buffer_align: usize,
}

#[derive(Clone, Debug)]
pub struct Device {
    raw: ClDevice,
    name: String,
    platform: String,
    driver_version: String,
    kind: DeviceKind,
    address_bits: AddressBits,
    limits: Limits,
    routes: Vec<Route>,
    abilities: Abilities,
}

impl Device {
    /// Every device of every driver, in the loader's order: at least one.
    pub fn all() -> Result<Vec<Device>> {
        let platforms = match get_platforms() {
            Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => return Err(Error::NoLoader),
            Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => return Err(no_device()),
            other => other.during("list its platforms")?,
        };
        // A driver whose hardware is missing fails here, and must not hide the others.
        let ids = platforms
            .iter()
            .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let devices = ids
            .map(|id| Device::wrap(ClDevice::new(id)))
            .collect::<Result<Vec<_>>>()?;
        if devices.is_empty() {
            return Err(no_device());
        }
        Ok(devices)
    }

    /// The device with this index in [`Device::all`], or the best with this text in its name or
    /// its driver's, or the best of all. Best is a GPU, then pocl, then the first. For the
    /// checker, a CPU takes the place of the GPU.
    pub fn select(wanted: Option<&str>, checks: &Checks) -> Result<Device> {
        let devices = Device::all()?;
        let wanted = wanted.unwrap_or_default();
        let preferred = match checks.fault_log {
            Some(_) => DeviceKind::Cpu,
            None => DeviceKind::Gpu,
        };
        let found = match wanted.parse::<usize>() {
            Ok(index) => devices.get(index),
            Err(_) => devices
                .iter()
                .filter(|device| device.matches(wanted))
                .min_by_key(|device| (device.kind != preferred, !device.is_pocl())),
        };
        found.cloned().ok_or_else(|| {
            let lines = devices.iter().enumerate();
            let lines: Vec<_> = lines.map(|(i, d)| format!("  {i}: {d}")).collect();
            Error::NoSuchDevice {
                wanted: wanted.to_owned(),
                devices: lines.join("\n"),
            }
        })
    }

    pub fn wrap(raw: ClDevice) -> Result<Device> {
        Device::query(raw).during("describe a device")
    }

    fn query(raw: ClDevice) -> opencl3::Result<Device> {
        let kind = match raw.dev_type()? {
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            _ => DeviceKind::Other,
        };
        let address_bits = AddressBits::from_bits(raw.address_bits()?).unwrap_or_default();
        let platform = Platform::new(raw.platform()?).name()?;
        let abilities = Abilities::query(raw, &platform, kind, address_bits);
        let routes = Route::ALL.into_iter();
        let routes = routes.filter(|&route| abilities.obstacle(route).is_none());
        let local_size = raw.max_work_item_sizes()?;
        Ok(Device {
            raw,
            name: raw.name()?.trim().to_owned(),
            platform,
            driver_version: raw.driver_version()?,
            kind,
            address_bits,
            limits: Limits {
                compute_units: raw.max_compute_units()? as usize,
                work_group_size: raw.max_work_group_size()?,
                local_size: std::array::from_fn(|d| local_size.get(d).copied().unwrap_or(1)),
                local_memory_bytes: raw.local_mem_size()?,
                buffer_bytes: raw.max_mem_alloc_size()?,
                sub_buffer_align: (raw.mem_base_addr_align()? as usize / 8).max(1),
            },
            routes: routes.collect(),
            abilities,
        })
    }

    fn is_pocl(&self) -> bool {
        self.platform == POCL_PLATFORM
    }

    fn matches(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let server = self.server().unwrap_or_default();
        [&self.name, &self.platform, &self.driver(), &server]
            .iter()
            .any(|name| name.to_lowercase().contains(&text))
    }

    /// The highest version that both the driver and Kiln know.
    pub fn spirv_version(&self) -> Option<SpirvVersion> {
        self.abilities.spirv.ok()
    }

    /// Such as 300, for OpenCL 3.0.
    pub fn version(&self) -> u32 {
        self.abilities.version
    }

    /// What the driver reports. The `native` route runs such launches on any device.
    pub fn has_non_uniform_groups(&self) -> bool {
        self.abilities.has_non_uniform_groups
    }

    /// What the `ptx` route makes code for.
    pub fn arch(&self) -> Option<GpuArch> {
        self.abilities.ptx.ok().map(GpuArch::Nvidia)
    }

    /// What the device or this installation of Kiln lacks for `route`.
    pub fn why_not(&self, route: Route) -> Option<String> {
        match (self.abilities.obstacle(route), route) {
            (Some(obstacle), _) => Some(obstacle.into()),
            (None, Route::Native | Route::Ptx) => kiln_compiler::missing_for_machine_code(),
            (None, Route::Spirv | Route::Driver) => None,
        }
    }

    /// The extensions and features of OpenCL C that both the device and `route` have. A source sees
    /// a macro for each.
    pub fn language(&self, route: Route) -> Vec<&'static str> {
        self.abilities.language(route)
    }

    /// Makes a build's predefined macros those of this device on `route`.
    pub fn restrict(&self, options: &mut kiln_compiler::Options, route: Route) {
        self.abilities.restrict(options, route);
    }

    pub(crate) fn abilities(&self) -> &Abilities {
        &self.abilities
    }

    pub fn raw(&self) -> ClDevice {
        self.raw
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn platform(&self) -> &str {
        &self.platform
    }

    /// The driver's short name and version, such as `pocl 7.1` or `Intel 2026.21`.
    pub fn driver(&self) -> String {
        let name = match self.is_pocl() {
            true => Some("pocl"),
            false => self.platform.split([' ', '(']).next(),
        };
        let parts = self.driver_version.split(['.', '+', '-', ' ']);
        let version: Vec<_> = parts.take(2).collect();
        format!("{} {}", name.unwrap_or_default(), version.join("."))
    }

    /// What tells it and its driver from others, in any process. Cards of one model have the same.
    pub(crate) fn identity(&self) -> Vec<String> {
        vec![
            self.platform.clone(),
            self.name.clone(),
            self.driver_version.clone(),
            self.raw.version().unwrap_or_default(),
            format!("{:?} {:?}", self.arch(), self.spirv_version()),
            self.server().unwrap_or_default(),
        ]
    }

    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    pub fn address_bits(&self) -> AddressBits {
        self.address_bits
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The routes that the device's capabilities allow, best first.
    pub fn routes(&self) -> &[Route] {
        &self.routes
    }
}

fn no_device() -> Error {
    match remote::named_servers() {
        servers if servers.is_empty() => Error::NoDriver,
        servers => Error::NoServer(servers.join("`, `")),
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.driver())
    }
}
