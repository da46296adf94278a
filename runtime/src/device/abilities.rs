//! Which routes a device's driver offers, and why it offers no others.

use kiln_abi::gpu::{GpuArch, Sm};
use kiln_abi::target::{AddressBits, VectorIsa};
use kiln_compiler::{EXTENSIONS, INDEPENDENT_SUB_GROUPS, Options, SpirvSummary, SpirvVersion};
use kiln_icd::sys::*;

use crate::cl::ClDevice;
use crate::{DeviceKind, Route};

/// pocl's CUDA devices answer NVIDIA's queries too, but take no PTX.
pub(crate) const NVIDIA_PLATFORM: &str = "NVIDIA CUDA";

const AMD_PLATFORM: &str = "AMD Accelerated Parallel Processing";

/// Each error is the reason why the device does not have that route.
#[derive(Clone, Debug)]
pub(crate) struct Abilities {
    native: Result<(), &'static str>,
    /// The highest version that both the driver and Kiln know.
    pub spirv: Result<SpirvVersion, &'static str>,
    pub ptx: Result<Sm, &'static str>,
    pub amdgcn: Result<GpuArch, &'static str>,
    driver: Result<(), &'static str>,
    address_bits: AddressBits,
    is_cuda: bool,
    /// Such as 300, for OpenCL 3.0.
    pub version: u32,
    pub has_non_uniform_groups: bool,
    /// The extensions and features of OpenCL C that both the device and Kiln have.
    language: Vec<&'static str>,
}

fn require(condition: bool, otherwise: &'static str) -> Result<(), &'static str> {
    condition.then_some(()).ok_or(otherwise)
}

impl Abilities {
    /// A query that the driver does not know counts as a no.
    pub fn query(raw: ClDevice, platform: &str, kind: DeviceKind, bits: AddressBits) -> Abilities {
        let is_wide = require(
            bits == AddressBits::Bits64,
            "the device does not have 64-bit addresses",
        );
        let runs_native =
            raw.ask(CL_DEVICE_EXECUTION_CAPABILITIES).unwrap_or(0u64) & CL_EXEC_NATIVE_KERNEL != 0;
        let is_cuda = platform == kiln_platform::CUDA_NAME;
        let is_own = is_cuda || platform == kiln_platform::NAME;
        let no_spirv = match platform {
            NVIDIA_PLATFORM => "NVIDIA's driver takes no SPIR-V",
            super::POCL_PLATFORM => {
                "this pocl was built without SPIR-V; conda-forge's `pocl` 7.1 has it"
            }
            _ if is_own => "Kiln's own device has no other compiler to give SPIR-V to",
            _ => "the driver takes no SPIR-V; Intel's, Mesa's rusticl and pocl 7 do",
        };
        let extensions = raw.ask_text(CL_DEVICE_EXTENSIONS).unwrap_or_default();
        let version =
            opencl_version(&raw.ask_text(CL_DEVICE_VERSION).unwrap_or_default()).unwrap_or(120);
        // Kiln lacks some of what later versions require.
        let version = version.min(300);
        Abilities {
            language: shared_language(raw, version, &extensions),
            version,
            has_non_uniform_groups: match version {
                ..300 => version >= 200,
                _ => raw.has(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT),
            },
            native: require(kind == DeviceKind::Cpu, "the device is not a CPU")
                .and(is_wide)
                .and(require(runs_native, "the driver runs no native kernels"))
                .and(require(
                    VectorIsa::detect().is_some(),
                    "the CPU is not x86-64",
                )),
            spirv: highest_spirv_version(&raw.ask_text(CL_DEVICE_IL_VERSION).unwrap_or_default())
                .filter(|_| !is_own)
                .ok_or(no_spirv),
            ptx: require(
                platform == NVIDIA_PLATFORM || is_cuda,
                "only NVIDIA's driver takes PTX",
            )
            .and(is_wide)
            .and_then(|()| generation(raw)),
            amdgcn: require(
                platform == AMD_PLATFORM,
                "only ROCm takes AMD's code objects",
            )
            .and(is_wide)
            .and_then(|()| processor(raw)),
            driver: require(
                raw.has(CL_DEVICE_COMPILER_AVAILABLE),
                match platform {
                    _ if is_own => {
                        "Kiln's own device has no other compiler; install a driver, such as pocl"
                    }
                    _ => "the driver has no compiler",
                },
            ),
            address_bits: bits,
            is_cuda,
        }
    }

    pub fn obstacle(&self, route: Route) -> Option<&'static str> {
        match route {
            Route::Native => self.native.err(),
            Route::Spirv => self.spirv.err(),
            Route::Ptx => self.ptx.err(),
            Route::Amdgcn => self.amdgcn.err(),
            Route::Driver => self.driver.err(),
        }
    }

    pub fn language(&self, route: Route) -> Vec<&'static str> {
        let adds =
            matches!(route, Route::Native | Route::Ptx | Route::Amdgcn) && self.version >= 300;
        let has_doubles = self.language.contains(&"cl_khr_fp64");
        let has = |name: &&str| {
            let is_own = OWN_EXTENSIONS.iter().any(|part| name.contains(part));
            self.language.contains(name)
                || adds && is_own && (has_doubles || !name.contains("fp64"))
        };
        let mut names = Vec::from_iter(EXTENSIONS.iter().copied().filter(has));
        // A surface cannot be read with its format, and PTX has no depth textures.
        let is_beyond_ptx =
            |name: &str| name.ends_with("read_write_images") || name.ends_with("depth_images");
        names.retain(|name| route != Route::Ptx || self.is_cuda || !is_beyond_ptx(name));
        names.retain(|&name| route != Route::Native || name != INDEPENDENT_SUB_GROUPS);
        names
    }

    /// Host code and PTX need nothing of the driver's compiler, and on the `driver` route Kiln only
    /// reads the signatures.
    pub fn restrict(&self, options: &mut Options, route: Route) {
        let may_exceed = matches!(route, Route::Native | Route::Ptx | Route::Driver);
        options.set_device(self.version, &self.language(route), may_exceed);
    }

    /// The error completes "the module …". Some drivers crash on what they cannot take.
    pub fn check_spirv(&self, module: &SpirvSummary) -> Result<(), String> {
        let highest = self.spirv.unwrap_or_default();
        let mut needed = module.extensions.iter();
        if module.version > highest {
            let version = module.version;
            Err(format!(
                "is of SPIR-V {version}, but the device reads only up to {highest}"
            ))
        } else if module.address_bits != self.address_bits {
            let (ours, theirs) = (module.address_bits.bits(), self.address_bits.bits());
            Err(format!(
                "has {ours}-bit addresses, but the device has {theirs}-bit ones"
            ))
        } else if let Some(name) = needed.find(|name| !self.language.contains(name)) {
            Err(format!("needs `{name}`, which the device does not have"))
        } else {
            Ok(())
        }
    }
}

/// Parts of the names of what Kiln's own code has, whatever the driver's compiler has.
const OWN_EXTENSIONS: [&str; 6] = [
    "cl_khr_subgroup",
    "__opencl_c_subgroups",
    "integer_dot_product",
    "extended_bit_ops",
    "cl_ext_float_atomics",
    "__opencl_c_ext_fp",
];

/// Reads a text such as `OpenCL 3.0 PoCL`.
fn opencl_version(text: &str) -> Option<u32> {
    let (major, minor) = text.split(' ').nth(1)?.split_once('.')?;
    Some(u32::from(major.parse::<u8>().ok()?) * 100 + u32::from(minor.parse::<u8>().ok()?) * 10)
}

fn shared_language(raw: ClDevice, version: u32, extensions: &str) -> Vec<&'static str> {
    let features = raw.ask_all(CL_DEVICE_OPENCL_C_FEATURES);
    let has_extension = |name: &str| extensions.split(' ').any(|found| found == name);
    let has_images = raw.has(CL_DEVICE_IMAGE_SUPPORT);
    let is_listed = |name: &str| {
        let mut entries = features.iter().flat_map(|features| features.entries());
        entries.any(|(found, _)| found == name)
    };
    // Before OpenCL 3.0 there is no list of features, and 2.0 requires most of them.
    let has = |name: &&str| match name.strip_prefix("__opencl_c_") {
        None => has_extension(name),
        Some("images") => has_images,
        Some(_) if version >= 300 => is_listed(name),
        Some(feature @ ("fp64" | "subgroups" | "3d_image_writes")) => {
            has_extension(&format!("cl_khr_{feature}"))
        }
        Some(feature) => version >= 200 && (has_images || !feature.contains("image")),
    };
    EXTENSIONS.iter().copied().filter(has).collect()
}

fn generation(raw: ClDevice) -> Result<Sm, &'static str> {
    let (major, minor) = (
        raw.ask(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
        raw.ask(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV),
    );
    let (major, minor) =
        (major.ok().zip(minor.ok())).ok_or("the driver gives no compute capability")?;
    Sm::for_capability(major, minor).ok_or("the compute capability is below 5.0")
}

/// ROCm names a device as in `gfx90a:sramecc+:xnack-`. Kiln's code suits any setting of the features.
fn processor(raw: ClDevice) -> Result<GpuArch, &'static str> {
    let name = raw.ask_text(CL_DEVICE_NAME).unwrap_or_default();
    let arch = name
        .split(':')
        .next()
        .and_then(|name| name.parse::<GpuArch>().ok());
    (arch.filter(|arch| !arch.is_nvidia())).ok_or("Kiln does not know this processor")
}

/// Reads a list such as `SPIR-V_1.0 SPIR-V_1.1`, which some drivers cut to its last entry.
fn highest_spirv_version(il_versions: &str) -> Option<SpirvVersion> {
    let version = |il: &str| {
        let minor: usize = il.strip_prefix("SPIR-V_1.")?.parse().ok()?;
        SpirvVersion::ALL
            .into_iter()
            .take(minor.saturating_add(1))
            .next_back()
    };
    il_versions.split_whitespace().filter_map(version).max()
}
