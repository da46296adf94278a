//! Where the answers of one of NVIDIA's cards differ from those of the CPU.

use kiln_cuda::Card;
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use super::info::ALL_ATOMICS;
use crate::cuda::WARP;

const NVIDIA: u32 = 0x10de;

pub fn info(card: &Card, name: u32) -> Option<Info> {
    let ([major, minor], [cuda, release]) =
        (card.properties.capability, card.properties.driver_version);
    let atomics = ALL_ATOMICS & !CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    Some(match name {
        // Programs choose their tunings by it. The vendor's name stays Kiln's, as they would take
        // NVIDIA's to promise its compiler.
        CL_DEVICE_VENDOR_ID => Info::of(NVIDIA),
        CL_DRIVER_VERSION => Info::text(format!(
            "{} CUDA {cuda}.{release}",
            env!("CARGO_PKG_VERSION")
        )),
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => Info::of(major),
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => Info::of(minor),
        CL_DEVICE_WARP_SIZE_NV => Info::of(WARP),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(WARP as usize),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => Info::of(1u32),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::of(atomics),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Info::of(atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::of(CL_EXEC_KERNEL),
        // What CUDA allows, less the arguments that describe the launch.
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::of(4096 - 64usize),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::of(1usize << 20),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => Info::of(64u32),
        CL_DEVICE_HOST_UNIFIED_MEMORY | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => {
            Info::of(CL_FALSE)
        }
        CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            Info::of(0u64)
        }
        _ => return None,
    })
}
