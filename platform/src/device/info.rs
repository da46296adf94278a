//! What a device tells of itself.

use std::ptr;

use kiln_icd::boundary::Status;
use kiln_icd::handle::Handle;
use kiln_icd::info::Info;
use kiln_icd::language::language_info;
use kiln_icd::sys::*;

use super::Device;

pub const VENDOR: &str = "Kiln";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: u32 = make_version(3, 0, 0);
pub const VERSION_TEXT: &str = concat!("OpenCL 3.0 Kiln ", env!("CARGO_PKG_VERSION"));

/// The most texels along an axis of an image.
pub const IMAGE_SIDE: usize = 16384;
pub const VOLUME_SIDE: usize = 2048;
pub const IMAGE_LAYERS: usize = 2048;

/// Kiln has no number from the PCI's list or from Khronos. This one lies beyond both.
const VENDOR_ID: u32 = u32::from_be_bytes(*b"Kiln");

const COMMAND_BUFFERS: &str = "cl_khr_command_buffer";

/// Those that OpenCL C has no part in.
const HOST_EXTENSIONS: [&str; 8] = [
    COMMAND_BUFFERS,
    "cl_khr_create_command_queue",
    "cl_khr_extended_versioning",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
];

/// The minor numbers.
const SPIRV_VERSIONS: [u32; 5] = [0, 1, 2, 3, 4];

const EXACT_FLOATS: u64 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
pub(super) const ALL_ATOMICS: u64 = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

impl Device {
    pub fn info(this: &Handle<Device>, name: u32) -> Status<Info> {
        let references = this.parent().map_or(1, |_| this.handed_out());
        (name == CL_DEVICE_REFERENCE_COUNT)
            .then(|| Info::of(references))
            .or_else(|| super::card::info(this.traits().card?, name))
            .or_else(|| this.identity(name))
            .or_else(|| this.language(name))
            .or_else(|| language_info(name, &this.traits().language))
            .or_else(|| this.execution(name))
            .or_else(|| this.memory(name))
            .or_else(|| absent(name))
            .ok_or(CL_INVALID_VALUE)
    }

    /// The most texels in an image over a buffer.
    pub fn image_buffer_texels(&self) -> usize {
        (self.traits().allocation_bytes as usize / 16).min(1 << 27)
    }

    fn identity(&self, name: u32) -> Option<Info> {
        let is_divisible = self.is_divisible();
        Some(match name {
            CL_DEVICE_TYPE => Info::of(self.device_type),
            CL_DEVICE_NAME => Info::text(&self.traits().name),
            CL_DEVICE_VENDOR => Info::text(VENDOR),
            CL_DEVICE_VENDOR_ID => Info::of(VENDOR_ID),
            CL_DEVICE_PLATFORM => Info::of(self.platform()),
            CL_DEVICE_PROFILE => Info::text(PROFILE),
            CL_DEVICE_VERSION => Info::text(VERSION_TEXT),
            CL_DEVICE_NUMERIC_VERSION => Info::of(VERSION),
            CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
            // What a device gives that has passed no version of the conformance suite.
            CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
            CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => Info::of(CL_TRUE),
            CL_DEVICE_ADDRESS_BITS => Info::of(usize::BITS),
            CL_DEVICE_PARENT_DEVICE => Info::of(self.parent().map_or(ptr::null_mut(), Handle::raw)),
            CL_DEVICE_PARTITION_TYPE => Info::list(&self.partition),
            CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
                Info::of(self.units as u32 * u32::from(is_divisible))
            }
            CL_DEVICE_PARTITION_PROPERTIES if is_divisible => Info::of([
                CL_DEVICE_PARTITION_EQUALLY as usize,
                CL_DEVICE_PARTITION_BY_COUNTS as usize,
            ]),
            CL_DEVICE_PARTITION_PROPERTIES => Info::of(0usize),
            _ => return None,
        })
    }

    fn language(&self, name: u32) -> Option<Info> {
        let names = self.traits().language.iter().copied();
        let is_feature = |name: &&str| name.starts_with("__opencl_c_");
        let extensions = (names.clone().filter(|name| !is_feature(name)))
            .chain(HOST_EXTENSIONS)
            .chain(
                self.shares_memory()
                    .then_some("cl_intel_unified_shared_memory"),
            );
        let lanes = |bytes: u32| Info::of((self.traits().vector_bytes / bytes).min(16));
        Some(match name {
            CL_DEVICE_EXTENSIONS => Info::text(Vec::from_iter(extensions).join(" ")),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => {
                Info::versioned(extensions.map(|name| (name, version_of(name))))
            }
            CL_DEVICE_IL_VERSION => Info::text(
                SPIRV_VERSIONS
                    .map(|minor| format!("SPIR-V_1.{minor}"))
                    .join(" "),
            ),
            CL_DEVICE_ILS_WITH_VERSION => {
                Info::versioned(SPIRV_VERSIONS.map(|minor| ("SPIR-V", make_version(1, minor, 0))))
            }
            CL_DEVICE_OPENCL_C_FEATURES => {
                Info::versioned(names.filter(is_feature).map(|name| (name, VERSION)))
            }
            // A later answer would promise every feature of OpenCL C 2.0, pipes and blocks too.
            CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Kiln"),
            CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Info::of(make_version(1, 2, 0)),
            CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versioned(
                [(1, 0), (1, 1), (1, 2), (3, 0)]
                    .map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))),
            ),
            CL_DEVICE_SINGLE_FP_CONFIG => {
                Info::of(EXACT_FLOATS | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
            }
            CL_DEVICE_DOUBLE_FP_CONFIG => {
                Info::of(EXACT_FLOATS | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF)
            }
            CL_DEVICE_HALF_FP_CONFIG => Info::of(EXACT_FLOATS),
            CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::of(ALL_ATOMICS),
            CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
                Info::of(ALL_ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
            }
            CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
            | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
            | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => Info::of(CL_TRUE),
            // Kiln makes vectors of work-items, and needs none from the source.
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => Info::of(1u32),
            CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => lanes(1),
            CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => lanes(2),
            CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => lanes(4),
            CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => lanes(8),
            _ => return None,
        })
    }

    fn execution(&self, name: u32) -> Option<Info> {
        let traits = self.traits();
        Some(match name {
            CL_DEVICE_MAX_COMPUTE_UNITS => Info::of(self.units as u32),
            CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::of(self.backend.details().megahertz),
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::of(3u32),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::of(traits.local_size),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::of(traits.work_group_size),
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                Info::of(traits.vector_bytes as usize / 4)
            }
            CL_DEVICE_MAX_NUM_SUB_GROUPS => {
                Info::of(traits.work_group_size as u32 / traits.least_sub_group)
            }
            CL_DEVICE_MAX_PARAMETER_SIZE => Info::of(4096usize),
            CL_DEVICE_PRINTF_BUFFER_SIZE => Info::of(16usize << 20),
            CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::of(1usize),
            CL_DEVICE_EXECUTION_CAPABILITIES => Info::of(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
            CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
                Info::of(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR)
            }
            CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => Info::of(0u64),
            CL_DEVICE_QUEUE_ON_HOST_PROPERTIES
            | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
                Info::of(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
            }
            CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::of(CL_TRUE),
            _ => return None,
        })
    }

    fn memory(&self, name: u32) -> Option<Info> {
        let traits = self.traits();
        Some(match name {
            CL_DEVICE_GLOBAL_MEM_SIZE => Info::of(traits.memory_bytes),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE => Info::of(traits.allocation_bytes),
            CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::of(CL_READ_WRITE_CACHE),
            CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::of(self.backend.details().cache_bytes),
            CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::of(traits.cache_line_bytes),
            CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE
            | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
            | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => Info::of(traits.constant_bytes),
            CL_DEVICE_LOCAL_MEM_SIZE => Info::of(traits.local_bytes),
            // Programs that want a GPU refuse one with no local memory of its own.
            CL_DEVICE_LOCAL_MEM_TYPE if self.device_type == CL_DEVICE_TYPE_GPU => {
                Info::of(CL_LOCAL)
            }
            CL_DEVICE_LOCAL_MEM_TYPE => Info::of(CL_GLOBAL),
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::of(8 * traits.align as u32),
            CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::of(traits.align as u32),
            CL_DEVICE_HOST_UNIFIED_MEMORY | CL_DEVICE_IMAGE_SUPPORT => Info::of(CL_TRUE),
            CL_DEVICE_SVM_CAPABILITIES => Info::of(
                CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                    | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                    | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                    | CL_DEVICE_SVM_ATOMICS,
            ),
            CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
                ..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => Info::of(
                CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
                    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
            ),
            // Zero is the atomic's own size.
            CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
            | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
            | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::of(0u32),
            CL_DEVICE_MAX_CONSTANT_ARGS
            | CL_DEVICE_MAX_READ_IMAGE_ARGS
            | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
            | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => Info::of(128u32),
            CL_DEVICE_MAX_SAMPLERS => Info::of(16u32),
            CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => Info::of(IMAGE_SIDE),
            CL_DEVICE_IMAGE3D_MAX_WIDTH
            | CL_DEVICE_IMAGE3D_MAX_HEIGHT
            | CL_DEVICE_IMAGE3D_MAX_DEPTH => Info::of(VOLUME_SIDE),
            CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::of(IMAGE_LAYERS),
            CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => Info::of(self.image_buffer_texels()),
            CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
                Info::of(1u32)
            }
            _ => return None,
        })
    }
}

fn version_of(extension: &str) -> u32 {
    match extension {
        COMMAND_BUFFERS => make_version(0, 9, 8),
        _ => make_version(1, 0, 0),
    }
}

/// The answers about what no device has.
fn absent(name: u32) -> Option<Info> {
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => Info::of(0u32),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::of(0u64),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info(Vec::new()),
        _ => return None,
    })
}
