//! What a device tells of the extensions of OpenCL C that Kiln compiles by itself.

use kiln_abi::signature::SUB_GROUP_SIZES;
use opencl_sys::*;

use crate::info::Info;

// Of `cl_ext_float_atomics`. The bindings have no names for them.
pub const SINGLE_FP_ATOMIC_CAPABILITIES: u32 = 0x4231;
pub const DOUBLE_FP_ATOMIC_CAPABILITIES: u32 = 0x4232;
pub const HALF_FP_ATOMIC_CAPABILITIES: u32 = 0x4233;

/// Loads and stores, sums, and minima and maxima: in global memory, and from bit 16 in local.
const FLOAT_ATOMICS: u64 = 0b111 << 16 | 0b111;

/// `names` are the device's extensions and features.
pub fn language_info(name: u32, names: &[&str]) -> Option<Info> {
    let has = |extension| names.contains(&extension);
    Some(match name {
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR if has("cl_khr_integer_dot_product") => {
            Info::of(
                CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                    | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
            )
        }
        SINGLE_FP_ATOMIC_CAPABILITIES..=HALF_FP_ATOMIC_CAPABILITIES
            if has("cl_ext_float_atomics") =>
        {
            let is_offered = name == SINGLE_FP_ATOMIC_CAPABILITIES
                || name == DOUBLE_FP_ATOMIC_CAPABILITIES && has("cl_khr_fp64");
            Info::of(if is_offered { FLOAT_ATOMICS } else { 0 })
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            Info::of(u32::from(has("cl_khr_subgroups")))
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if has("cl_intel_required_subgroup_size") => {
            Info::of(SUB_GROUP_SIZES.map(|size| size as usize))
        }
        _ => return None,
    })
}
