//! The machine's OpenCL devices, what each can do, and which to take.

mod abilities;
mod installation;
pub mod remote;

use std::fmt;

use kiln_abi::gpu::GpuArch;
use kiln_abi::target::AddressBits;
use kiln_abi::variant::DeviceTraits;
use kiln_compiler::SpirvVersion;
use kiln_icd::boundary::Status;
use kiln_icd::sys::*;

use abilities::Abilities;
pub use installation::{driver_lists_cards, driver_problems, would_displace_gpu};

use crate::cl::{ClDevice, ClPlatform, embedded_cuda_platforms, embedded_platform};
use crate::error::During;
use crate::{Checks, Error, Result, Route};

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
    /// Every device of every driver, in the loader's order: at least one. Kiln's own comes last, so
    /// that installing it changes no other's index. Unless the loader has it, it is the embedded
    /// one. NVIDIA's cards, as Kiln reaches them through CUDA, follow it.
    pub fn all() -> Result<Vec<Device>> {
        Device::list(installation::command_lists_cards())
    }

    fn list(with_cards: bool) -> Result<Vec<Device>> {
        let describe = |platform: ClPlatform| platform.devices().into_iter().map(Device::wrap);
        let platforms = ClPlatform::all().during("list its platforms")?.into_iter();
        let mut devices = platforms.flat_map(describe).collect::<Result<Vec<_>>>()?;
        // Kernels need a card itself, which another copy of Kiln would keep to itself.
        devices.retain(|device| !device.is_cuda());
        // Whoever names servers does not mean this machine to stand in for them.
        let servers = remote::named_servers();
        if !servers.is_empty() && devices.iter().all(Device::is_kilns) {
            return Err(Error::NoServer(servers.join("`, `")));
        }
        if !devices.iter().any(Device::is_kilns) {
            devices.extend(describe(embedded_platform()).collect::<Result<Vec<_>>>()?);
        }
        devices.sort_by_key(Device::is_kilns);
        for device in with_cards
            .then(embedded_cuda_platforms)
            .into_iter()
            .flatten()
            .flat_map(describe)
        {
            devices.push(device?);
        }
        (Some(devices).filter(|all| !all.is_empty())).ok_or(Error::NoDriver)
    }

    /// The device with this index in [`Device::all`], or the best with this text in its name or
    /// its driver's, or the best of all. Best is a GPU, then pocl, then the first. For the
    /// checker, a CPU takes the place of the GPU.
    pub fn select(wanted: Option<&str>, checks: &Checks) -> Result<Device> {
        let wanted = wanted.unwrap_or_default();
        // The platform of NVIDIA's OpenCL has that word in its name too.
        let wants_cuda = wanted.eq_ignore_ascii_case("cuda");
        let devices = Device::list(wants_cuda || installation::command_lists_cards())?;
        let preferred = match checks.fault_log {
            Some(_) => DeviceKind::Cpu,
            None => DeviceKind::Gpu,
        };
        let found = match wanted.parse::<usize>() {
            Ok(index) => devices.get(index),
            Err(_) => devices
                .iter()
                .filter(|device| device.matches(wanted))
                .min_by_key(|device| {
                    let is_meant = wants_cuda && device.is_cuda();
                    (!is_meant, device.kind != preferred, !device.is_pocl())
                }),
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

    #[allow(unsafe_code)]
    fn query(raw: ClDevice) -> Status<Device> {
        // SAFETY: a device keeps its platform alive.
        let platform = unsafe { ClPlatform::new(raw.ask(CL_DEVICE_PLATFORM)?) };
        let platform = platform.ask_text(CL_PLATFORM_NAME)?;
        let kind = match raw.ask::<u64>(CL_DEVICE_TYPE)? {
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            // It may have been told to say that it is a GPU.
            _ if platform == kiln_platform::NAME => DeviceKind::Cpu,
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            _ => DeviceKind::Other,
        };
        let address_bits =
            AddressBits::from_bits(raw.ask(CL_DEVICE_ADDRESS_BITS)?).unwrap_or_default();
        let abilities = Abilities::query(raw, &platform, kind, address_bits);
        let routes = Route::ALL.into_iter();
        let routes =
            routes.filter(|&route| route.is_default() && abilities.obstacle(route).is_none());
        let local_size = Vec::from_iter(raw.ask_all(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.items());
        Ok(Device {
            raw,
            name: raw.ask_text(CL_DEVICE_NAME)?.trim().to_owned(),
            platform,
            driver_version: raw.ask_text(CL_DRIVER_VERSION)?,
            kind,
            address_bits,
            limits: Limits {
                compute_units: raw.ask::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)? as usize,
                work_group_size: raw.ask(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
                local_size: std::array::from_fn(|d| local_size.get(d).copied().unwrap_or(1)),
                local_memory_bytes: raw.ask(CL_DEVICE_LOCAL_MEM_SIZE)?,
                buffer_bytes: raw.ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
                sub_buffer_align: (raw.ask::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8)
                    .max(1),
            },
            routes: routes.collect(),
            abilities,
        })
    }

    /// Whether it is of Kiln's own platform, embedded or installed.
    pub fn is_kilns(&self) -> bool {
        self.platform == kiln_platform::NAME
    }

    /// Whether it is a card that Kiln reaches through CUDA.
    pub fn is_cuda(&self) -> bool {
        self.platform == kiln_platform::CUDA_NAME
    }

    fn is_pocl(&self) -> bool {
        self.platform == POCL_PLATFORM
    }

    fn matches(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        if self.is_cuda() && kiln_platform::NAME.to_lowercase().contains(&text) && !text.is_empty()
        {
            return false;
        }
        let server = self.server().unwrap_or_default();
        // The name of Kiln's has the processor's maker in it, whose driver is what the text means.
        let name = if self.is_kilns() {
            &self.platform
        } else {
            &self.name
        };
        [name, &self.platform, &self.driver(), &server]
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

    /// What the `ptx` or the `amdgcn` route makes code for.
    pub fn arch(&self) -> Option<GpuArch> {
        (self.abilities.ptx.map(GpuArch::Nvidia))
            .or(self.abilities.amdgcn)
            .ok()
    }

    /// What the device or this installation of Kiln lacks for `route`.
    pub fn why_not(&self, route: Route) -> Option<String> {
        match (self.abilities.obstacle(route), route) {
            (Some(obstacle), _) => Some(obstacle.into()),
            (None, Route::Native | Route::Ptx | Route::Amdgcn) => {
                kiln_compiler::missing_for_machine_code()
            }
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
            false if self.is_cuda() => Some(kiln_platform::CUDA_NAME),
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
            self.raw.ask_text(CL_DEVICE_VERSION).unwrap_or_default(),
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

    pub(crate) fn traits(&self) -> DeviceTraits {
        DeviceTraits {
            processors: self.limits.compute_units.max(1),
            group_threads: self.limits.work_group_size,
            takes_fast_math: self.arch().is_none(),
        }
    }

    /// The routes that the device's capabilities allow, best first.
    pub fn routes(&self) -> &[Route] {
        &self.routes
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.driver())
    }
}
